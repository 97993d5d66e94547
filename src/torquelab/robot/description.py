"""A robot as its file describes it, whatever the file's format."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pinocchio as pin

from torquelab.signals import Array

WORLD = "world"
_ORIGIN = np.zeros(3)
MOST_JOINTS = 600
EFFORT_UNITS = {"rad": "N·m", "m": "N"}  # by the unit of the joint's position

Color = tuple[float, float, float, float]


@dataclass(frozen=True)
class Softness:
    """How a constraint recovers: as a mass-independent spring and damper (MJCF's solref)."""

    time_constant: float | None = None  # s; None is two physics steps
    damping_ratio: float = 1.0


@dataclass(frozen=True)
class Surface:
    """How a shape meets the ground. `condim` says which of the frictions act."""

    condim: int = 3
    friction: float = 1.0
    torsional_friction: float = 0.005  # m
    rolling_friction: float = 0.0001  # m
    softness: Softness = Softness()
    margin: float = 0.0  # m by which the shape is inflated
    refusal: str = ""  # what the file asks of it that is not simulated


@dataclass(frozen=True)
class Shape:
    """A solid on a link, centred on `placement`, with its axis along z.

    `size` is a box's half sides, an ellipsoid's or sphere's radii, (radius, radius, half length)
    for a cylinder or capsule, and the scale of a mesh file.
    """

    kind: Literal["sphere", "ellipsoid", "capsule", "cylinder", "box", "mesh"]
    placement: pin.SE3
    size: Array
    color: Color | None = None
    surface: Surface = Surface()
    file: Path | str | None = None  # a str is an address that leads to no file
    vertices: Array | None = None  # of a mesh that is already loaded, scaled
    is_hull: bool = False  # the vertices are already those that contact uses


@dataclass(frozen=True)
class Link:
    name: str
    inertia: pin.Inertia = field(default_factory=pin.Inertia.Zero)
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    hidden: bool = False  # made up to join two joints; not in the user's file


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
class Ground:
    """The plane z = 0 of `placement`, or heights above it on a grid centred there."""

    placement: pin.SE3
    heights: Array | None = None  # m; a row runs along x, and rows go from -y to +y
    size: tuple[float, float] = (20.0, 20.0)  # m along x and y


@dataclass(frozen=True)
class Keyframe:
    q: dict[str, float]
    v: dict[str, float]
    base_placement: pin.SE3 | None
    base_velocity: Array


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
    ground: Ground | None = None
    imu: str | None = None
    noise: dict[str, float | dict[str, float]] = field(default_factory=dict)
    cutoffs: dict[str, float | dict[str, float]] = field(default_factory=dict)  # keyed like `noise`
    base_is_placed: bool = False  # the file says where a floating base starts
    remarks: tuple[tuple[str, str], ...] = ()  # (subject, what was assumed about it)
    urdf: str = ""  # the file's text, with any xacro expanded; empty if it is not a URDF
    folder: Path = Path()  # where that text's paths start

    def moving_joints(self) -> Iterator[Joint]:
        return (joint for joint in self.joints if joint.kind != "fixed")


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
