"""The scenario's `robot` section: which file, and what to change in it."""

from dataclasses import dataclass
from typing import Literal

from torquelab.errors import InputError
from torquelab.settings import Vector3, setting


@dataclass(frozen=True)
class JointOptions:
    """Replaces what the file says of a joint and its drive.

    Values are at the joint, after the gear, unless they say otherwise.
    """

    armature: float | None = setting(
        None, "Inertia that is added to the joint [kg·m² or kg]", minimum=0
    )
    damping: float | None = setting(None, "Viscous friction [N·m·s/rad or N·s/m]", minimum=0)
    friction: float | None = setting(None, "Dry friction [N·m or N]", minimum=0)
    lower: float | None = setting(None, "The lower stop [rad or m]")
    upper: float | None = setting(None, "The upper stop [rad or m]")
    effort_limit: float | None = setting(
        None, "The most that the motor gives [N·m or N]. 0 makes the joint passive", minimum=0
    )
    velocity_limit: float | None = setting(
        None,
        "Bounds references [rad/s or m/s]. It doesn't hold the joint back, but passing it is a "
        "symptom",
        above=0,
    )
    gear: float | None = setting(
        None,
        "Motor turns for one turn of the joint, for `motor_limit` and `rotor_inertia`. Commands "
        "stay efforts at the joint. Default: 1",
        above=0,
    )
    motor_limit: float | None = setting(
        None,
        "The motor's limit before the gear [N·m]. The effort limit is `gear` times this",
        above=0,
    )
    rotor_inertia: float | None = setting(
        None,
        "The rotor's inertia before the gear [kg·m²]. It adds to the armature, times `gear` "
        "squared",
        minimum=0,
    )
    lag: float | None = setting(
        None, "The time constant with which the motor's effort follows its command [s]", minimum=0
    )
    servo_kp: float | None = setting(
        None, "The stiffness of the drive's own servo [N·m/rad or N/m]", minimum=0
    )
    servo_kd: float | None = setting(
        None, "The damping of the drive's own servo [N·m·s/rad or N·s/m]", minimum=0
    )
    setpoint_lag: float | None = setting(
        None, "The time constant of a first-order filter on the servo's setpoints [s]", minimum=0
    )
    delay: float | None = setting(
        None,
        "The time that a command takes to reach the drive, rounded up to whole steps [s]",
        minimum=0,
        maximum=1,
    )
    no_load_speed: float | None = setting(
        None, "The speed at which the motor's effort has fallen to zero [rad/s or m/s]", above=0
    )
    stall_effort: float | None = setting(
        None,
        "The effort of the torque-speed curve at zero speed [N·m or N]. Default: the effort limit",
        above=0,
    )
    efficiency: float | None = setting(
        None,
        "The share of a driving effort that the gear passes on. To drive it back takes the held "
        "effort divided by this",
        above=0,
        maximum=1,
    )
    motor_constant: float | None = setting(
        None,
        "The effort that the motor really gives, divided by the one that it reports. Default: 1",
        above=0,
    )
    backlash: float | None = setting(
        None,
        "The whole play between the armature and the link [rad or m]. The encoder is on the link",
        minimum=0,
    )


@dataclass(frozen=True)
class SurfaceOptions:
    """How a link, an object or the ground meets what it touches.

    If only one of two surfaces gives a key, its value holds. If both do, the lower holds, unless
    the key says otherwise.
    """

    condim: Literal[1, 3, 4, 6] | None = setting(
        None, "Which friction acts: 1 none, 3 sliding, 4 torsional too, 6 rolling too. Default: 3"
    )
    friction: float | None = setting(
        None, "The coefficient of sliding friction. Default: 1", minimum=0
    )
    torsional_friction: float | None = setting(
        None, "Resists spinning about the normal [m]. Default: off", minimum=0
    )
    rolling_friction: float | None = setting(
        None, "Resists rolling, and turns torsional friction on too [m]. Default: off", minimum=0
    )
    time_constant: float | None = setting(
        None,
        "With which an overlap closes, if that is over two steps [s]. The longer of two holds. "
        "Default: a stiff contact",
        above=0,
    )
    damping_ratio: float | None = setting(
        None, "Of the contact; below 1 it bounces. Default: 1", above=0
    )
    friction_direction: Vector3 | None = setting(
        None,
        "The direction along which `friction` acts, in its own axes. On a wheel it doesn't turn. "
        "It needs `cross_friction`",
    )
    cross_friction: float | None = setting(
        None, "The coefficient across `friction_direction`", minimum=0
    )
    surface_velocity: Vector3 | None = setting(
        None,
        "Moves the surface like a belt, in its own axes [m/s]. Those of both surfaces act. "
        "Default: 0",
    )

    def __post_init__(self) -> None:
        if (self.cross_friction is None) == any(self.friction_direction or ()):
            raise InputError("needs both a friction_direction that isn't zero and a cross_friction")


@dataclass(frozen=True)
class LinkOptions(SurfaceOptions):
    """Replaces what the file says of a link."""

    mass: float | None = setting(
        None, "The link's mass [kg]. Given alone, it scales the inertia too", above=0
    )
    com: Vector3 | None = setting(None, "The centre of mass, in the link's frame [m]")
    inertia: tuple[float, float, float, float, float, float] | None = setting(
        None, "xx, yy, zz, xy, xz, yz, about the centre of mass and in the link's axes [kg·m²]"
    )


@dataclass(frozen=True)
class Payload:
    """A point mass that the robot carries."""

    link: str = setting(description="The link that carries it")
    mass: float = setting(description="Its mass [kg]", above=0)
    position: Vector3 = setting((0.0, 0.0, 0.0), "In the link's frame [m]")


@dataclass(frozen=True)
class FrameOptions:
    """A named frame, fixed to a link."""

    link: str = setting(description="The link that carries it")
    position: Vector3 = setting((0.0, 0.0, 0.0), "In the link's frame [m]")
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "Roll, pitch and yaw, in the link's frame [rad]")


@dataclass(frozen=True)
class Attachment:
    """Another file, fixed to a frame. Its links, joints and sensors get its name in front."""

    model: str = setting(description="A shipped name, or a URDF, xacro or MJCF file")
    frame: str = setting(description="The link or site that carries it")
    position: Vector3 = setting((0.0, 0.0, 0.0), "In that frame [m]")
    rpy: Vector3 = setting((0.0, 0.0, 0.0), "Roll, pitch and yaw, in that frame [rad]")
    arguments: dict[str, str | bool | int | float] = setting(dict, "The arguments of a xacro file")


@dataclass(frozen=True)
class RobotOptions:
    """The robot's file, and what to change in it."""

    model: str = setting(
        description="A URDF, xacro or MJCF file, as a path or a `package://` address; or a name "
        "from `torquelab list`"
    )
    arguments: dict[str, str | bool | int | float] = setting(
        dict, "The arguments of a xacro file. `inspect` and `check` take them as `--arg NAME=VALUE`"
    )
    body: str | None = setting(None, "In an MJCF with several robots, the first body of this one")
    attach: dict[str, Attachment] = setting(
        dict,
        "Tools and other parts, each from a file of its own. A part's links, joints and sensors "
        "are named `NAME/...`",
    )
    base: Literal["fixed", "floating"] | None = setting(
        None, "Whether the base is bolted down or free. Default: the file's"
    )
    effort_limits: bool = setting(True, "Whether each effort is clipped to its limit")
    joint_limits: bool = setting(True, "Whether each joint stops at the ends of its range")
    lock: list[str] | dict[str, float] = setting(
        list, "Joints to weld. A map gives the position of each [rad or m]"
    )
    joints: dict[str, JointOptions] = setting(
        dict, "Changes to joints and their drives, by name or pattern"
    )
    links: dict[str, LinkOptions] = setting(
        dict, "Changes to masses and surfaces, by link name or pattern"
    )
    frames: dict[str, FrameOptions] = setting(dict, "More frames, for sensors or as a tool")
    self_collision: bool = setting(True, "Whether its links touch each other")
    srdf: str | None = setting(None, "An SRDF file, whose `disable_collisions` pairs don't touch")
    separate_objects: bool = setting(
        True,
        "Whether an MJCF's loose bodies and mechanisms are objects, and not the robot's joints",
    )
    mass_scale: float = setting(1.0, "Multiplies every link's mass and inertia", above=0)
    payload: Payload | None = setting(None, "A point mass that the robot carries")
    tool: str | None = setting(
        None,
        "The frame that RViz and the report trace. Default: the end of the longest chain, or a "
        "floating base",
    )
