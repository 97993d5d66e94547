"""The scenario's `robot` section: which file, and what to change in it."""

from dataclasses import dataclass
from typing import Literal

from torquelab.errors import InputError
from torquelab.settings import Vector3, setting


@dataclass(frozen=True)
class JointOptions:
    """Replaces what the file says of a joint and its drive."""

    armature: float | None = setting(None, "Added inertia, kg·m² or kg", minimum=0)
    damping: float | None = setting(None, "Viscous friction, N·m·s/rad or N·s/m", minimum=0)
    friction: float | None = setting(None, "Dry friction, N·m or N", minimum=0)
    lower: float | None = setting(None, "Lower stop, rad or m")
    upper: float | None = setting(None, "Upper stop, rad or m")
    effort_limit: float | None = setting(None, "At the joint, N·m or N; 0 is no motor", minimum=0)
    velocity_limit: float | None = setting(
        None, "Bounds references; passing it is a symptom", above=0
    )
    gear: float | None = setting(None, "Motor turns per joint turn; default 1", above=0)
    motor_limit: float | None = setting(None, "Before the gear, N·m", above=0)
    rotor_inertia: float | None = setting(None, "Before the gear, kg·m²", minimum=0)
    lag: float | None = setting(None, "Time constant of the motor's effort, s", minimum=0)
    servo_kp: float | None = setting(None, "Stiffness of the drive's own servo", minimum=0)
    servo_kd: float | None = setting(None, "Damping of the drive's own servo", minimum=0)
    setpoint_lag: float | None = setting(
        None, "Time constant of the servo's setpoints, s", minimum=0
    )
    delay: float | None = setting(None, "From a command to this drive, s", minimum=0, maximum=1)
    no_load_speed: float | None = setting(
        None, "At the joint, where the motor's effort has fallen to zero, rad/s or m/s", above=0
    )
    stall_effort: float | None = setting(
        None, "Where that line meets zero speed; default: the effort limit", above=0
    )
    efficiency: float | None = setting(
        None, "The share of an effort that the gear passes on", above=0, maximum=1
    )
    motor_constant: float | None = setting(
        None, "The effort that the motor really gives, over the one that it reports", above=0
    )
    backlash: float | None = setting(
        None, "The whole play between the armature and the link, rad or m", minimum=0
    )


@dataclass(frozen=True)
class SurfaceOptions:
    """How something meets what it touches. A key that is left out is left to the other."""

    condim: Literal[1, 3, 4, 6] | None = setting(
        None, "1 frictionless, 3 sliding, 4 torsional, 6 rolling"
    )
    friction: float | None = setting(None, "Sliding coefficient", minimum=0)
    torsional_friction: float | None = setting(None, "m", minimum=0)
    rolling_friction: float | None = setting(None, "m", minimum=0)
    time_constant: float | None = setting(None, "s; default: two physics steps", above=0)
    damping_ratio: float | None = setting(None, "Below 1 it bounces", above=0)
    friction_direction: Vector3 | None = setting(
        None, "Along which `friction` acts, in its own axes. On a wheel it doesn't turn."
    )
    cross_friction: float | None = setting(None, "The coefficient across that", minimum=0)
    surface_velocity: Vector3 | None = setting(None, "As of a belt: m/s, in its own axes")

    def __post_init__(self) -> None:
        if (self.cross_friction is None) == any(self.friction_direction or ()):
            raise InputError("needs both a friction_direction that isn't zero and a cross_friction")


@dataclass(frozen=True)
class LinkOptions(SurfaceOptions):
    """Replaces what the file says of a link."""

    mass: float | None = setting(None, "kg; alone, it scales the inertia too", above=0)
    com: Vector3 | None = setting(None, "Its centre of mass in its own frame, m")
    inertia: tuple[float, float, float, float, float, float] | None = setting(
        None, "About that centre and in its own axes: xx, yy, zz, xy, xz, yz, kg·m²"
    )


@dataclass(frozen=True)
class Payload:
    link: str = setting(description="The link that carries it")
    mass: float = setting(description="kg, as a point", above=0)
    position: Vector3 = setting((0.0, 0.0, 0.0), "m, in the link's frame")


@dataclass(frozen=True)
class FrameOptions:
    link: str = setting(description="The link that carries it")
    position: Vector3 = setting((0.0, 0.0, 0.0), "m, in the link's frame")
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "rad")


@dataclass(frozen=True)
class Attachment:
    """Another file, fixed to a frame. Its names become NAME/..."""

    model: str = setting(description="A shipped name, or a URDF, xacro or MJCF file")
    frame: str = setting(description="The link or site that carries it")
    position: Vector3 = setting((0.0, 0.0, 0.0), "m, in that frame")
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "rad")
    arguments: dict[str, str | bool | int | float] = setting(dict, "For a xacro file")


@dataclass(frozen=True)
class RobotOptions:
    model: str = setting(description="A shipped name, or a URDF, xacro or MJCF file")
    arguments: dict[str, str | bool | int | float] = setting(dict, "For a xacro file")
    body: str | None = setting(None, "Of an MJCF with several robots: the first body of this one")
    attach: dict[str, Attachment] = setting(dict, "Tools and other parts, by name")
    base: Literal["fixed", "floating"] | None = setting(None, "Default: what the file says")
    effort_limits: bool = setting(True, "Clip each effort to its limit")
    joint_limits: bool = setting(True, "Stop each joint at the ends of its range")
    lock: list[str] | dict[str, float] = setting(list, "Joints to weld, optionally at a position")
    joints: dict[str, JointOptions] = setting(dict, "Changes by joint name or pattern")
    links: dict[str, LinkOptions] = setting(dict, "Masses and surfaces by link name or pattern")
    frames: dict[str, FrameOptions] = setting(dict, "More frames, for sensors or as a tool")
    self_collision: bool = setting(True, "Whether its links touch each other")
    srdf: str | None = setting(None, "An SRDF, whose disable_collisions pairs don't touch")
    separate_objects: bool = setting(
        True,
        "Whether an MJCF's loose bodies and mechanisms are objects, and not the robot's joints",
    )
    mass_scale: float = setting(1.0, "Multiplies every link's mass and inertia", above=0)
    payload: Payload | None = setting(None, "A mass that the robot carries")
    tool: str | None = setting(None, "The frame to trace; default: the end of the longest chain")
