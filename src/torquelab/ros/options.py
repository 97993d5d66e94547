"""The nodes' parameters and the launch files' arguments."""

import json
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

from torquelab.hardware.options import HardwareOptions
from torquelab.scenario.document import parse_yaml
from torquelab.settings import fill, setting
from torquelab.settings.filling import options_of, typed_fields

Options = TypeVar("Options")


@dataclass(frozen=True)
class _Driving:
    controller: str = setting("", "The one that drives; default: the scenario's")
    record: str = setting("", "A new folder for the bag")
    record_topics: list[str] | str = setting(list, "Topics of your own, for that bag too")


@dataclass(frozen=True)
class Pacing(_Driving):
    mode: Literal["lockstep", "free"] = setting("lockstep", "Whether physics waits for commands")
    real_time_factor: float = setting(1.0, "0 is as fast as it goes", minimum=0)
    paused: bool = setting(False, "Whether time stands still")


@dataclass(frozen=True)
class SimulatorOptions(Pacing):
    wait_for_controller: bool = setting(False, "In free mode too, wait for the first command")
    clock_rate: float = setting(
        0.0, "Of /clock, in Hz of simulated time; 0 is every step", minimum=0
    )
    push_duration: float = setting(0.1, "For which a message on `push` acts, s", above=0)


@dataclass(frozen=True)
class DisplayOptions:
    base_tf: bool = setting(True, "False leaves the base's transform to your own estimator")
    odom_frame: str = setting("odom", "That estimator's root, which is then fixed at `world`")


@dataclass(frozen=True)
class DriverOptions(HardwareOptions, _Driving):
    topics: dict[str, str] = setting(
        dict, "The robot's own name for joint_states, imu/data and so on"
    )


@dataclass(frozen=True)
class SharedLaunchOptions(_Driving):
    scenario: str = setting("", "A shipped name or a file")
    robot_description: str = setting(
        "", "A URDF's text, or a robot's file, in place of robot.model"
    )
    params_file: str = setting("", "ROS parameters for the nodes, such as a controllers.yaml")
    control_rate: float | None = setting(None, "Of every controller, Hz", above=0)
    overrides: list[str] | str = setting(list, "KEY.PATH=VALUE, or a list of them")
    namespace: str = setting("", "Moves every topic, /clock and /tf included")


@dataclass(frozen=True)
class LaunchOptions(SharedLaunchOptions, Pacing, DisplayOptions):
    rviz: bool = setting(True, "Start RViz, if there is a screen")
    robot_state_publisher: bool = setting(True, "False if your bringup has its own")
    network: bool = setting(False, "Let other hosts see and reach the simulation")


@dataclass(frozen=True)
class RobotLaunchOptions(SharedLaunchOptions, DriverOptions):
    pass


def as_list(given: list[str] | str | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def parse_arguments(kind: type[Options], texts: dict[str, str]) -> Options:
    """Read launch arguments. An empty one takes its default."""
    fields = typed_fields(cast("type", kind))

    def value(name: str, text: str) -> Any:
        hint = fields[name][0]
        is_text = hint is str or (str in options_of(hint) and not text.startswith("["))
        return text if is_text else parse_yaml(text.encode(), name)

    return fill(kind, {name: value(name, text) for name, text in texts.items() if text})


def to_parameter(value: Any) -> Any:
    """A value that ROS has no type for is YAML in a string. A map is quoted, as in a command."""
    if isinstance(value, dict):
        return "'" + json.dumps(value).replace("'", "''") + "'"
    is_uniform = isinstance(value, list) and {*map(type, value)} in ({float}, {int}, {str}, {bool})
    is_yaml = value is None or (isinstance(value, list) and not is_uniform)
    return json.dumps(value) if is_yaml else value
