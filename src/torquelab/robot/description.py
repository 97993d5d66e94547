"""A robot as its file describes it, whatever the file's format."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pinocchio as pin

from torquelab.signals import Array

WORLD = "world"
_ORIGIN = np.zeros(3)
_RIGID_SOLIMP = (0.9, 0.95, 0.001, 0.5, 2.0)
MOST_JOINTS = 600
EFFORT_UNITS = {"rad": "N·m", "m": "N"}  # by the unit of the joint's position

Color = tuple[float, float, float, float]


@dataclass(frozen=True)
class Softness:
    """How a constraint recovers: as a mass-independent spring and damper (MJCF's solref)."""

    time_constant: float | None = None  # s; None is two physics steps
    damping_ratio: float = 1.0
    # MJCF's solimp and the inverse mass that it is relative to. With none, no load makes it yield.
    impedance: tuple[float, ...] | None = None

    @classmethod
    def of_mjcf(cls, solref: Sequence[float], solimp: Sequence[float], inverse_mass: float) -> Self:
        """MuJoCo's default solimp is how it approximates what is rigid, so that stays rigid."""
        ends = (min(max(value, 1e-4), 1 - 1e-4) for value in solimp[:2])
        impedance = (*ends, *solimp[2:], inverse_mass) if _is_soft(solimp) else None
        if solref[0] > 0:
            return cls(solref[0], solref[1], impedance)
        # The negative form gives stiffness and damping directly; none is the limit of a little.
        stiffness, damping = max(-solref[0], 1e-9), max(-solref[1], 1e-9)
        return cls(2 / damping, damping / (2 * math.sqrt(stiffness)), impedance)


@dataclass(frozen=True)
class Surface:
    """What a URDF or the scenario states of how a shape meets others. None is left to the other."""

    condim: int | None = None
    friction: float | None = None
    torsional_friction: float | None = None  # m
    rolling_friction: float | None = None  # m
    time_constant: float | None = None  # s
    damping_ratio: float | None = None
    refusal: str = ""  # what the file asks of it that is not simulated


@dataclass(frozen=True)
class MjcfContact:
    """The settings of a geom or a pair, as MuJoCo means them."""

    condim: int
    margin: float
    friction: tuple[float, ...]  # sliding, torsional, rolling
    solref: tuple[float, ...]
    solimp: tuple[float, ...]

    @property
    def is_soft(self) -> bool:
        return _is_soft(self.solimp)


@dataclass(frozen=True)
class MjcfGeom:
    """A weld is the first of some bodies that are rigidly joined. The world's is 0."""

    number: int
    body: int
    weld: int
    weld_parent: int
    contype: int
    conaffinity: int
    priority: int
    inverse_mass: float  # of its body, on average over directions
    contact: MjcfContact


@dataclass(frozen=True)
class MjcfRules:
    """What an MJCF says of contact besides each geom's own settings."""

    pairs: dict[str, MjcfContact]  # by the two geoms' numbers, rising, with a space between
    excludes: tuple[tuple[int, int], ...] = ()  # of bodies
    spares_parents: bool = True
    friction_mix: str = "max"
    pyramid_impratio: float | None = None  # None with the elliptic cone

    @staticmethod
    def key_of(*numbers: int) -> str:
        return "{} {}".format(*sorted(numbers))

    def pair(self, *geoms: MjcfGeom) -> MjcfContact | None:
        return self.pairs.get(self.key_of(*(geom.number for geom in geoms)))

    def lets_touch(self, a: MjcfGeom, b: MjcfGeom) -> bool:
        is_kin = a.weld and b.weld and (a.weld == b.weld_parent or b.weld == a.weld_parent)
        is_spared = (is_kin and self.spares_parents) or tuple(
            sorted((a.body, b.body))
        ) in self.excludes
        masks_meet = a.contype & b.conaffinity or b.contype & a.conaffinity
        return bool(self.pair(a, b) or (masks_meet and not is_spared))

    def widest_margin(self, geom: MjcfGeom) -> float:
        own = (pair for key, pair in self.pairs.items() if str(geom.number) in key.split())
        return max(contact.margin for contact in (geom.contact, *own))


@dataclass(frozen=True)
class Concavity:
    """The true surface of a mesh that is not its hull."""

    vertices: Any
    triangles: Any
    tolerance: float  # m by which it may fall short of the hull where the mesh is convex


@dataclass(frozen=True)
class Shape:
    """A solid on a link, centred on `placement`, with its axis along z.

    `size` is a box's half sides, an ellipsoid's or sphere's radii, (radius, radius, half length)
    for a cylinder or capsule, the scale of a mesh file, and half the extent of a heightfield or of
    what is drawn of a plane. A plane is z = 0, and solid below.
    """

    kind: Literal[
        "sphere", "ellipsoid", "capsule", "cylinder", "box", "mesh", "plane", "heightfield"
    ]
    placement: pin.SE3
    size: Array
    color: Color | None = None
    surface: Surface = Surface()
    geom: MjcfGeom | None = None
    file: Path | str | None = None  # a str is an address that leads to no file
    vertices: Array | None = None  # of a mesh that is already loaded, scaled
    triangles: Any = None  # rows of three vertices
    is_hull: bool = False  # those two are the hull's, ready for contact
    concavity: Concavity | None = None
    fault: str = ""  # why a mesh could not be made ready
    heights: Array | None = None  # m; a row runs along x, and rows go from -y to +y


@dataclass(frozen=True)
class Link:
    name: str
    inertia: pin.Inertia = field(default_factory=pin.Inertia.Zero)
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    hidden: bool = False  # made up to join two joints; not in the user's file
    gravity_compensation: float = 0.0  # the share of its weight that something unseen carries


@dataclass(frozen=True)
class Mimic:
    leader: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Joint:
    """At position zero, the child link sits at `origin` in the parent link's frame."""

    name: str
    kind: Literal["fixed", "revolute", "prismatic", "ball", "floating"]
    parent: str
    child: str
    origin: pin.SE3 = field(default_factory=pin.SE3.Identity)
    axis: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))
    lower: float = -math.inf
    upper: float = math.inf
    effort_range: tuple[float, float] = (-math.inf, math.inf)  # (0, 0) has no motor
    velocity_limit: float = math.inf
    armature: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0
    spring_position: float = 0.0
    default_position: float = 0.0
    default_velocity: float = 0.0
    lag: float = 0.0  # s, of its motor
    servo_kp: float = 0.0
    servo_kd: float = 0.0
    stop: Softness = Softness()
    mimic: Mimic | None = None

    @property
    def unit(self) -> str:
        """Of its position."""
        return "m" if self.kind == "prismatic" else "rad"

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The names under which users see and drive this joint."""
        if self.kind in ("fixed", "floating") or self.mimic:
            return ()
        return tuple(f"{self.name}_{a}" for a in "xyz") if self.kind == "ball" else (self.name,)


@dataclass(frozen=True)
class Keyframe:
    q: dict[str, float] = field(default_factory=dict)
    v: dict[str, float] = field(default_factory=dict)
    bases: dict[str, tuple[pin.SE3, Array]] = field(default_factory=dict)  # by floating joint


@dataclass(frozen=True)
class Description:
    """A tree of links under WORLD. `joints` is depth first, so a parent comes before its child."""

    name: str
    links: dict[str, Link]
    joints: tuple[Joint, ...]
    keyframes: dict[str, Keyframe] = field(default_factory=dict)
    gravity: tuple[float, float, float] = (0.0, 0.0, -9.81)
    rate: float = 1000.0  # Hz
    integrator: str = "semi_implicit_euler"
    ground: Shape | None = None
    objects: tuple[str, ...] = ()  # the first link of each tree in an MJCF that is not the robot
    mjcf_rules: MjcfRules | None = None
    imu: str | None = None
    noise: dict[str, float | dict[str, float]] = field(default_factory=dict)
    cutoffs: dict[str, float | dict[str, float]] = field(default_factory=dict)  # keyed like `noise`
    base_is_placed: bool = False  # the file says where a floating base starts
    remarks: tuple[tuple[str, str], ...] = ()  # (subject, what was assumed about it)
    urdf: str = ""  # the file's text, with any xacro expanded; empty if it is not a URDF
    folder: Path = Path()  # where that text's paths start

    def moving_joints(self) -> Iterator[Joint]:
        return (joint for joint in self.joints if joint.kind != "fixed")


def _is_soft(solimp: Sequence[float]) -> bool:
    return not all(map(math.isclose, solimp, _RIGID_SOLIMP))


def placement(
    xyz: Array | tuple[float, ...], rpy: Array | tuple[float, ...] = (0, 0, 0)
) -> pin.SE3:
    return pin.SE3(pin.rpy.rpyToMatrix(np.array(rpy, dtype=float)), np.array(xyz, dtype=float))


def inertia_of(mass: float, centre: Array, about_centre: Array) -> pin.Inertia:
    """Pinocchio's constructor rejects a tensor that no body can have; `check` reports those."""
    moments = about_centre[np.tril_indices(3)]
    inertia = pin.Inertia.FromDynamicParameters(np.concatenate(([1, 0, 0, 0], moments)))
    inertia.mass, inertia.lever = mass, centre
    return inertia


def motion(joint: Joint, position: float) -> pin.SE3:
    """Return how a revolute or prismatic joint at `position` moves its child."""
    if joint.kind == "revolute":
        return pin.SE3(pin.exp3(joint.axis * position), np.zeros(3))
    return placement(joint.axis * position)


def quaternion_of(rotation: Array) -> Array:
    """Return x, y, z, w with w >= 0."""
    # Not pin.Quaternion(rotation), which never frees its copy of the matrix.
    coefficients: Array = pin.SE3ToXYZQUAT(pin.SE3(rotation, _ORIGIN))[3:]
    return coefficients if coefficients[3] >= 0 else -coefficients


def rotation_of(quaternion: Array) -> Array:
    rotation: Array = pin.Quaternion(np.array(quaternion, dtype=float)).normalized().matrix()
    return rotation
