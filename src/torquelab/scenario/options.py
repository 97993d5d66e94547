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
    position: Vector3 | None = setting(None, "m; default: the MJCF's, else standing on the ground")
    rpy: Vector3 | None = setting(None, "rad")
    clearance: float | None = setting(
        None, "Sets the height: m from the lowest point to the ground"
    )
    linear_velocity: Vector3 | None = setting(None, "m/s, in world axes")
    angular_velocity: Vector3 | None = setting(None, "rad/s, in the base's axes")


@dataclass(frozen=True)
class InitialOptions:
    keyframe: str | None = setting(None, "Of the MJCF; the other keys change it")
    q: JointValues | None = setting(None, "Default: the file's or 0, moved into the range")
    v: JointValues | None = None
    base: BaseOptions = setting(BaseOptions)


@dataclass(frozen=True)
class ScenarioOptions:
    robot: RobotOptions
    format: int = setting(FORMAT, "The version of these keys", minimum=1, maximum=FORMAT)
    description: str = setting("", "One line, for lists and reports")
    world: WorldOptions = setting(WorldOptions)
    physics: PhysicsOptions = setting(PhysicsOptions)
    sensors: SensorOptions = setting(SensorOptions)
    initial: InitialOptions = setting(InitialOptions)
    reference: ReferenceOptions = setting(Hold)
    controllers: dict[str, dict[str, Any]] = setting(dict, "By name; default: one that is passive")
    active: Names | None = setting(None, "At the start; default: the first for each joint")
    handover: float = setting(0.2, "Over which a switch's jump in effort fades, s", minimum=0)
    command_timeout: float = setting(
        0.1, "In free mode, the silence that brakes the robot, s", above=0
    )
    events: list[Event] | str = setting(list, "Or a file with one on each line, as JSON")
    expect: dict[str, Any] = setting(dict, "Values or {min, max} bounds, by key of the summary")
    duration: float | None = setting(
        None, "s; without it, ROS runs until stopped", minimum=0, maximum=1e9
    )
    seed: int = setting(0, "Of all noise and random draws", minimum=0)
    frames: list[str] | None = setting(
        None, "Links and sites to record; default: the tool, and any of impedance"
    )
    settling_band: JointValues | None = setting(
        None,
        "The error within which a joint has settled; default: 0.1 rad, or up to 0.01 m",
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
