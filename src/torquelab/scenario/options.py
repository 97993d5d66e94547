"""A scenario file's keys, with their types and defaults."""

from dataclasses import dataclass
from typing import Any

from torquelab.control.motion.references import Hold, ReferenceOptions
from torquelab.physics.options import PhysicsOptions
from torquelab.robot.options import RobotOptions
from torquelab.scenario.events import Event, Names
from torquelab.sensors.options import SensorOptions
from torquelab.settings import JointValues, Vector3, setting
from torquelab.world.options import WorldOptions

FORMAT = 2


@dataclass(frozen=True)
class BaseOptions:
    """Where the base starts. On a fixed base, `position` and `rpy` say where it is bolted."""

    position: Vector3 | None = setting(
        None,
        "Of the base link, in the world [m]. Default: the MJCF's; a floating URDF stands on the "
        "ground",
    )
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]. Default: the file's")
    clearance: float | None = setting(
        None,
        "Sets the height of a floating robot, as the gap between its lowest point and the ground "
        "[m]",
    )
    linear_velocity: Vector3 | None = setting(None, "In world axes [m/s]")
    angular_velocity: Vector3 | None = setting(None, "In the base's axes [rad/s]")


@dataclass(frozen=True)
class InitialOptions:
    """The state in which the robot starts."""

    keyframe: str | None = setting(
        None, "The name of a keyframe of the MJCF. The other keys change it"
    )
    q: JointValues | None = setting(
        None,
        "The joints' positions [rad or m]. Default: the MJCF's `ref`, ros2_control's "
        "`initial_value` or 0, moved into the joint's range",
    )
    v: JointValues | None = setting(
        None, "The joints' velocities [rad/s or m/s]. Default: the file's, else 0"
    )
    base: BaseOptions = setting(BaseOptions, "The pose and velocity of the base")


@dataclass(frozen=True)
class ScenarioOptions:
    """What to simulate. Only `robot.model` is required, and a run without ROS needs `duration`."""

    robot: RobotOptions = setting(description="The robot's file, and what to change in it")
    format: int = setting(FORMAT, "The version of these keys", minimum=1, maximum=FORMAT)
    description: str = setting("", "One line of text, for lists and reports")
    world: WorldOptions = setting(WorldOptions, "Gravity, the ground and objects")
    physics: PhysicsOptions = setting(PhysicsOptions, "The step and the solver")
    sensors: SensorOptions = setting(SensorOptions, "More sensors, and the noise and delay of all")
    initial: InitialOptions = setting(InitialOptions, "The state at the start")
    reference: ReferenceOptions = setting(
        Hold, "Where the joints should be over time. Default: `hold`"
    )
    controllers: dict[str, dict[str, Any]] = setting(
        dict,
        "The control laws, each under a name of ASCII letters, digits and underscores. Default: "
        "one that is `passive`",
    )
    active: Names | None = setting(
        None, "The controllers that drive at the start. Default: the first for each joint"
    )
    handover: float = setting(
        0.2, "The time over which the jump in effort at a switch fades [s]", minimum=0
    )
    command_timeout: float = setting(
        0.1,
        "How long a controller may be silent before the robot is braked, in free mode or on a "
        "real robot [s]",
        above=0,
    )
    events: list[Event] | str = setting(
        list,
        "What happens during the run. It may be the name of a file with one event on each line, "
        "as JSON",
    )
    expect: dict[str, Any] = setting(
        dict, "What the run must achieve: a value, or `min` and `max`, by key of the summary"
    )
    duration: float | None = setting(
        None,
        "The length of the run [s]. Without it, a ROS run lasts until it is stopped",
        minimum=0,
        maximum=1e9,
    )
    seed: int = setting(
        0, "Seeds the noise, drawn terrain and the controllers' random numbers", minimum=0
    )
    frames: list[str] | None = setting(
        None,
        "Links, sites and geoms whose poses go in states.csv. Default: the tool, and the frame "
        "of each `impedance`",
    )
    settling_band: JointValues | None = setting(
        None,
        'The error within which a joint has settled, for `settling_time` and the symptom "off '
        'target" [rad or m]. Default: 0.1 rad; for a slide, 2% of its travel and at most 0.01 m',
        above=0,
    )


def migrated(data: dict[str, Any]) -> dict[str, Any]:
    """Return a file in today's format. One of format 1 gets what was the default then."""
    if data.get("format") != 1 or not isinstance(data.get("robot"), dict):
        return data
    physics = data.get("physics") or {}
    return data | {
        "format": FORMAT,
        "robot": {"self_collision": False, "separate_objects": False} | data["robot"],
        "physics": {"implicit_servos": False} | physics if isinstance(physics, dict) else physics,
    }
