"""The sources of force in a joint's drive. physics/native/actuation has their equations."""

import math
from dataclasses import dataclass, field, replace

Range = tuple[float, float]
UNLIMITED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Start:
    """What a file, or its keyframe, asks of an actuator, and what that one remembers."""

    effort: float = 0.0
    position: float = math.nan  # NaN asks for none
    velocity: float = 0.0
    # Its filtered or integrated setpoint. NaN is the joint's state, and infinity the first command.
    setpoint: float = math.nan
    activation: float = 0.0  # the effort that lags
    integral: float = 0.0  # as an effort


@dataclass(frozen=True)
class Actuator:
    """A motor or a servo. Every figure is at the joint, and the default is an ideal motor.

    A joint's actuators share a command: its gains in the ratio of their own, and its effort among
    those that take one, in the ratio of their limits.
    """

    takes_effort: bool = True
    kp: float = 0.0
    kd: float = 0.0
    ki: float = 0.0
    most_integral: float = math.inf  # as an effort
    feedforward_range: Range = UNLIMITED  # of a command's effort
    position_range: Range = UNLIMITED
    velocity_range: Range = UNLIMITED
    has_velocity_input: bool = False  # else a velocity only says how its position setpoint moves
    integrates: bool = False  # a velocity that comes alone into its position setpoint
    setpoint_lag: float = 0.0  # s
    slew_rate: float = math.inf  # of its position setpoint, per s
    setpoint_range: Range = UNLIMITED  # of what comes out of those three
    idle_position: float = math.nan  # what it holds until the first command has passed its delay
    stall_effort: float = math.inf  # with the next, the line that bounds its effort by its speed
    no_load_speed: float = math.inf
    demand_range: Range | None = None  # before the lag; None is the joint's `effort_range`
    lag: float = 0.0  # s
    activation_range: Range = UNLIMITED  # of the lag's own state
    # Its bias, offset - stiffness × q - damping × v, acts whatever is commanded.
    offset: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    force_range: Range | None = None  # of all that; None as above
    start: Start = Start()
    # By a unit of its effort: the effort on each joint, unless all of it is on its own, and its
    # force on a tendon that bounds the sum of several.
    loads: dict[str, float] = field(default_factory=dict)
    tendon: tuple[str, float, Range] | None = None

    @property
    def effort_range(self) -> Range:
        """What a command's effort can get from it."""
        bounds = [self.demand_range or UNLIMITED, self.activation_range]
        if not (self.offset or self.stiffness):
            bounds.append(self.force_range or UNLIMITED)
        return clipped(self.feedforward_range, *bounds)

    @property
    def is_linear(self) -> bool:
        """Whether its servo has no bound and no memory."""
        ranges = self.position_range, self.setpoint_range, self.demand_range, self.force_range
        has_memory = self.setpoint_lag or self.lag or self.ki or self.slew_rate < math.inf
        return not has_memory and all(each in (None, UNLIMITED) for each in ranges)

    def unbounded(self) -> "Actuator":
        """Return it with no bound on its effort but the joint's."""
        return replace(
            self,
            feedforward_range=UNLIMITED,
            demand_range=None,
            activation_range=UNLIMITED,
            force_range=None,
            tendon=None,
        )


def clipped(bounds: Range, *limits: Range) -> Range:
    for lower, upper in limits:
        bounds = min(max(bounds[0], lower), upper), min(max(bounds[1], lower), upper)
    return bounds


def scaled(bounds: Range, factor: float, shift: float = 0.0) -> Range:
    lower, upper = sorted(factor * bound for bound in bounds) if factor else (0.0, 0.0)
    return float(lower + shift), float(upper + shift)


def effort_takers(drive: tuple[Actuator, ...]) -> list[bool]:
    """Where a joint has only servos, a command's effort goes to those."""
    return [each.takes_effort or not any(a.takes_effort for a in drive) for each in drive]


def asked_of(drive: tuple[Actuator, ...]) -> tuple[float, float, float]:
    """Return the effort, position and velocity that a joint's actuators are asked at the start."""

    def mean(pairs: list[tuple[float, float]], default: float) -> float:
        total = sum(weight for _, weight in pairs)
        return sum(value * weight for value, weight in pairs) / total if total else default

    position = mean([(each.start.position, each.kp) for each in drive if each.kp], math.nan)
    velocity = mean([(a.start.velocity, a.kd) for a in drive if a.has_velocity_input], 0.0)
    return sum(each.start.effort for each in drive), position, velocity
