"""What passes between a simulation and a controller's host, besides observations and commands."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torquelab.control.motion.spline import Spline

Signals = dict[str, float | list[float]]


class Activation(NamedTuple):
    """One controller's time at the controls. The events are counted along the timeline."""

    number: int = 0  # a new one gets a new instance of the law
    resets: int = 0  # of time, so far
    events_at_reset: int = 0  # the settings that earlier ones changed are undone
    events_at_start: int = 0  # the inputs and trajectories of earlier ones were not for it
    approach_speed: float = 0.0  # rad/s, at which a real robot is led to the reference
    input_timeout: float = 0.0  # s after which a real robot's velocity input falls to zero
    simulator: int = 0  # tells those apart that one node serves


class Timing(NamedTuple):
    rate: float | None  # Hz; None is the physics rate
    delay: float  # s


@dataclass
class Notes:
    """What a host says along with a command.

    Attributes:
        signals: what the law logged at this tick.
        events: what came from outside and took effect at this tick, as a scenario writes it.
        timing, is_scored: given at its first tick, and when a setting has changed.
        reference: the trajectory that it follows from now on.
    """

    signals: Signals = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)
    timing: Timing | None = None
    is_scored: bool = False
    reference: Spline | None = None
