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
    controller: str = setting(
        "", "The controller that drives, or several as `arm+hand`. Default: the scenario's"
    )
    record: str = setting("", "A new folder for the bag")
    record_topics: list[str] | str = setting(
        list, "Topics of your own for that bag, such as `[/scan, /odometry/filtered]`"
    )


@dataclass(frozen=True)
class Pacing(_Driving):
    mode: Literal["lockstep", "free"] = setting(
        "lockstep", "Whether physics waits for each command, or runs on like hardware"
    )
    real_time_factor: float = setting(
        1.0, "Simulated time over wall time; 0 is as fast as it goes", minimum=0
    )
    paused: bool = setting(False, "Whether time stands still")


@dataclass(frozen=True)
class SimulatorOptions(Pacing):
    """The simulator node's, besides `scenario` and `overrides`.

    `controller`, `paused` and `real_time_factor` can change while it runs.
    """

    wait_for_controller: bool = setting(
        False, "Whether it waits for the first command in free mode too"
    )
    clock_rate: float = setting(
        0.0,
        "The rate of /clock in simulated time [Hz]. It is every step at 0, and while an "
        "`external` controller drives",
        minimum=0,
    )
    push_duration: float = setting(
        0.1, "How long a message on `push` acts, unless another replaces it [s]", above=0
    )


@dataclass(frozen=True)
class DisplayOptions:
    base_tf: bool = setting(
        True,
        "False leaves the base's transform to your own estimator, as REP 105 has it. The true "
        "pose is still on `odom`",
    )
    odom_frame: str = setting(
        "odom",
        "The root of that estimator's frames, which is then fixed at `world`. Give `map` if it "
        "has one",
    )


@dataclass(frozen=True)
class DriverOptions(HardwareOptions, _Driving):
    topics: dict[str, str] = setting(
        dict, "The robot's own name for `joint_states`, `imu/data` or any other sensor's topic"
    )


@dataclass(frozen=True)
class SharedLaunchOptions(_Driving):
    scenario: str = setting("", "A shipped name, a file or a `package://` address")
    robot_description: str = setting(
        "", "A URDF's text, or a robot's file, in place of `robot.model`"
    )
    params_file: str = setting(
        "", "A ROS parameter file for every node, such as gains or a controllers.yaml"
    )
    control_rate: float | None = setting(
        None, "The rate of every controller [Hz]. Default: the scenario's", above=0
    )
    overrides: list[str] | str = setting(list, "`KEY.PATH=VALUE`, or a YAML list of quoted ones")
    namespace: str = setting(
        "",
        "Moves every topic but /diagnostics, with /clock and /tf too. A relative name goes under "
        "that of a `PushRosNamespace`",
    )


@dataclass(frozen=True)
class LaunchOptions(SharedLaunchOptions, Pacing, DisplayOptions):
    """Starts a simulation. With no `scenario` and no `robot_description`, it runs `ur5e_sine`."""

    rviz: bool = setting(True, "Whether to start RViz, if there is a screen")
    robot_state_publisher: bool = setting(
        True, "False if your bringup starts its own; give that one `use_sim_time`"
    )
    network: bool = setting(False, "Whether other hosts may see and reach the simulation")


@dataclass(frozen=True)
class RobotLaunchOptions(SharedLaunchOptions, DriverOptions):
    """Runs a scenario's controllers on a real robot.

    For a slide, 0.2 m counts as one radian in these defaults.
    """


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
