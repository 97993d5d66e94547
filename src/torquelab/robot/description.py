"""A robot as its file describes it, whatever the file's format."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pinocchio as pin

from torquelab.robot.actuator import UNLIMITED, Actuator, Start
from torquelab.robot.linkages import Gearing, Linkage, Loop, Route, Thruster
from torquelab.robot.softness import Softness, is_soft
from torquelab.signals import Array

WORLD = "world"
_ORIGIN = np.zeros(3)
INERTIA_PLACES = np.array(
    [[0, 3, 4], [3, 1, 5], [4, 5, 2]]
)  # of xx, yy, zz, xy, xz, yz in a matrix
MOST_JOINTS = 600
EFFORT_UNITS = {"rad": "N·m", "m": "N"}  # by the unit of the joint's position

Color = tuple[float, float, float, float]


@dataclass(frozen=True)
class Surface:
    """What a URDF or the scenario states of how a shape meets others. None is left to the other."""

    condim: int | None = None
    friction: float | None = None
    torsional_friction: float | None = None  # m
    rolling_friction: float | None = None  # m
    time_constant: float | None = None  # s
    damping_ratio: float | None = None
    cross_friction: float | None = None  # across the next, along which `friction` acts
    friction_direction: tuple[float, ...] | None = None  # in the link's axes
    surface_velocity: tuple[float, ...] | None = None  # m/s, likewise
    geom_twist: tuple[float, ...] | None = None  # the same from an MJCF, in the shape's frame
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
        return is_soft(self.solimp)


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

    def widest_margin(self, geom: MjcfGeom) -> float:
        own = (pair for key, pair in self.pairs.items() if str(geom.number) in key.split())
        return max(contact.margin for contact in (geom.contact, *own))


@dataclass(frozen=True)
class Concavity:
    """The true surface of a mesh that is not its hull."""

    vertices: Any
    triangles: Any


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
    principal_axes: Array | None = None  # as the file has them; two equal moments leave a choice
    # It is a mere frame on its parent, for an MJCF's site or geom, or of the scenario's.
    marks: Literal["", "site", "geom"] = ""
    zone: Shape | None = None  # of a site, for a touch sensor
    geom: int = -1  # the number of the geom that it marks


@dataclass(frozen=True)
class Mimic:
    leader: str
    multiplier: float
    offset: float
    play: float = (
        0.0  # rad or m in all. With any, the follower is the rotor that drives its leader.
    )

    def at(self, leader_position: float) -> float:
        return self.multiplier * leader_position + self.offset

    def through(self, other: "Mimic") -> "Mimic":
        """Return how it follows the joint that its leader follows by `other`."""
        return Mimic(other.leader, self.multiplier * other.multiplier, self.at(other.offset))


@dataclass(frozen=True)
class Joint:
    """At position zero, the child link sits at `origin` in the parent link's frame.

    One with a `transmission` joins no links. It is a motor on a tendon or a thruster, which has a
    name, a position and a drive as a joint has.
    """

    name: str
    kind: Literal["fixed", "revolute", "prismatic", "ball", "floating"]
    parent: str
    child: str
    origin: pin.SE3 = field(default_factory=pin.SE3.Identity)
    axis: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))
    lower: float = -math.inf
    upper: float = math.inf
    swing: float = math.inf  # rad by which a ball can turn from zero
    effort_range: tuple[float, float] = UNLIMITED  # of a command; (0, 0) has no motor
    velocity_limit: float = math.inf
    armature: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    stiffness: float = 0.0
    spring_position: float = 0.0
    default_position: float = 0.0
    default_velocity: float = 0.0
    servo_kp: float = 0.0
    servo_kd: float = 0.0
    delay: float = 0.0  # s, from a command to the drive
    drive: tuple[Actuator, ...] = (Actuator(),)
    total_range: tuple[float, float] = UNLIMITED  # of what all motors give it, through tendons too
    counts_lift: bool = False  # gravity compensation is part of that
    efficiency: float = 1.0  # of its gear
    motor_constant: float = 1.0  # the effort that it gives, over the one that it reports
    aliases: tuple[str, ...] = ()  # of actuators that drive it alone, through a tendon
    transmission: Route | Thruster | None = None
    stop: Softness = Softness()
    mimic: Mimic | None = None

    @property
    def unit(self) -> str:
        """Of its position."""
        return "m" if self.kind == "prismatic" else "rad"

    @property
    def lag(self) -> float:
        """The longest of its actuators', in s."""
        return max(actuator.lag for actuator in self.drive)

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The names under which users see and drive this joint."""
        if self.kind in ("fixed", "floating") or self.mimic:
            return ()
        return tuple(f"{self.name}_{a}" for a in "xyz") if self.kind == "ball" else (self.name,)


@dataclass(frozen=True)
class Fluid:
    density: float = 0.0  # kg/m³
    viscosity: float = 0.0  # Pa·s
    wind: tuple[float, float, float] = (0.0, 0.0, 0.0)  # m/s


@dataclass(frozen=True)
class SensorMount:
    """A sensor that has a name, with what its file says of it."""

    kind: str  # its key under the scenario's `sensors`
    frame: str
    link: str = ""  # what it senses, if that is more than its frame
    std: tuple[float, ...] = (0.0,)  # one for all of its values, or one each
    cutoff: tuple[float, ...] = (math.inf,)
    delay: float = 0.0  # s
    rate: float | None = None  # Hz
    # Of a lidar or a camera: its place on that frame, and values for the scenario's keys.
    origin: pin.SE3 | None = None
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sucker:
    """An MJCF's adhesion actuator, which an event switches."""

    name: str
    link: str
    force: float  # N, when it is on
    start: float = 0.0  # N, until then


@dataclass(frozen=True)
class Keyframe:
    q: dict[str, float] = field(default_factory=dict)
    v: dict[str, float] = field(default_factory=dict)
    bases: dict[str, tuple[pin.SE3, Array]] = field(default_factory=dict)  # by floating joint
    drives: dict[str, tuple[Start, ...]] = field(default_factory=dict)  # by joint
    mounts: dict[str, pin.SE3] = field(default_factory=dict)  # of mocap bodies, in the world
    suction: dict[str, float] = field(default_factory=dict)  # N, by sucker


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
    implicit_servos: bool = False
    fluid: Fluid = Fluid()
    linkages: tuple[Linkage, ...] = ()
    actuators: tuple[Joint, ...] = ()  # each has a transmission
    latches: tuple[Loop, ...] = ()  # they start open, and an event closes them
    suckers: tuple[Sucker, ...] = ()
    ground: Shape | None = None
    objects: tuple[str, ...] = ()  # the first link of each tree in an MJCF that is not the robot
    mjcf_rules: MjcfRules | None = None
    imu: str | None = None
    accelerometer: str | None = None  # its frame, if that is not the IMU's
    noise: dict[str, float | dict[str, float]] = field(default_factory=dict)
    cutoffs: dict[str, float | dict[str, float]] = field(default_factory=dict)  # keyed like `noise`
    sensor_delays: dict[str, float] = field(default_factory=dict)  # s, of `encoders`, `imu`, `base`
    sensor_rates: dict[str, float] = field(default_factory=dict)  # Hz, likewise
    sensors: dict[str, SensorMount] = field(default_factory=dict)
    base_is_placed: bool = False  # the file says where a floating base starts
    remarks: tuple[tuple[str, str], ...] = ()  # (subject, what was assumed about it)
    urdf: str = ""  # the file's text, with any xacro expanded; empty if it is not a URDF
    folder: Path = Path()  # where that text's paths start

    def moving_joints(self) -> Iterator[Joint]:
        return (joint for joint in self.joints if joint.kind != "fixed")

    def loops(self) -> list[Loop | Gearing]:
        """Return the linkages that take freedoms away."""
        return [each for each in self.linkages if isinstance(each, Loop | Gearing)]

    def body_of(self, frame: str) -> str:
        """Return the link that a site or a geom is on, and any other link itself."""
        while self.links[frame].marks:
            frame = next(joint.parent for joint in self.joints if joint.child == frame)
        return frame

    def beyond(self, link: str) -> set[str]:
        """Return a link and all that it carries."""
        found = {link}
        found.update(joint.child for joint in self.joints if joint.parent in found)
        return found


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


def follows_speed(joint: Joint) -> bool:
    """Whether a velocity keeps it turning, with no position servo to hold it back."""
    return all(each.integrates or not each.kp for each in joint.drive)
