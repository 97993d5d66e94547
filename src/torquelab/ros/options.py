"""The simulator's parameters and the launch's arguments."""

from dataclasses import dataclass
from typing import Any, Literal

from torquelab.scenario.document import parse_yaml
from torquelab.settings import fill, setting
from torquelab.settings.filling import typed_fields


@dataclass(frozen=True)
class _Shared:
    controller: str = setting("", "The one that drives; default: the scenario's")
    mode: Literal["lockstep", "free"] = setting("lockstep", "Whether physics waits for commands")
    real_time_factor: float = setting(1.0, "0 is as fast as it goes", minimum=0)
    paused: bool = setting(False, "Whether time stands still")
    record: str = setting("", "A new folder for the bag")


@dataclass(frozen=True)
class SimulatorOptions(_Shared):
    wait_for_controller: bool = setting(False, "In free mode too, wait for the first command")
    clock_rate: float = setting(
        0.0, "Of /clock, in Hz of simulated time; 0 is every step", minimum=0
    )
    push_duration: float = setting(0.1, "For which a message on `push` acts, s", above=0)


@dataclass(frozen=True)
class LaunchOptions(_Shared):
    scenario: str = setting("ur5e_sine", "A shipped name or a file")
    control_rate: float | None = setting(None, "Of every controller, Hz", above=0)
    overrides: list[str] | str = setting(list, "KEY.PATH=VALUE, or a list of them")
    rviz: bool = setting(True, "Start RViz, if there is a screen")
    namespace: str = setting("", "Moves every topic, /clock and /tf included")
    network: bool = setting(False, "Let other hosts see and reach the simulation")


def parse_arguments(texts: dict[str, str]) -> LaunchOptions:
    """Read launch arguments. An empty one takes its default."""
    fields = typed_fields(LaunchOptions)

    def value(name: str, text: str) -> Any:
        is_text = fields[name][0] is str or (name == "overrides" and not text.startswith("["))
        return text if is_text else parse_yaml(text.encode(), name)

    return fill(LaunchOptions, {name: value(name, text) for name, text in texts.items() if text})
