"""How a reference is reached from wherever a real robot stands."""

from typing import TypeVar

import numpy as np

from torquelab.control.motion.spline import Reference, Setpoint
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Observation

LEVER = 0.2  # m; turns the approach's rad/s into m/s

Share = TypeVar("Share", float, Array)

_SHORTEST = 0.5  # s
_QUINTIC_PEAK = 1.875  # its greatest speed over its mean


class Approach:
    """start + s(t) (reference(t) - start), where s is a quintic from 0 to 1, and from rest to rest.

    Attributes:
        speed: the rad/s at which it closes the distance.
    """

    def __init__(self, reference: Reference, robot: Robot, seen: Observation, speed: float) -> None:
        self._reference, self._start, self._time, self.speed = reference, seen.q, seen.time, speed
        speeds = speed * np.where(np.array(robot.units) == "rad", 1, LEVER)
        speeds = np.minimum(speeds, robot.velocity_limits / 2)
        self._duration = duration_of(abs(reference.at(seen.time).q - seen.q) / speeds)

    def at(self, time: float) -> Setpoint:
        target, duration = self._reference.at(time), self._duration
        if (x := max(time - self._time, 0.0) / duration) >= 1:
            return target
        share, away = eased(x), target.q - self._start
        rate = 30 * (x * (1 - x)) ** 2 / duration
        curvature = 60 * x * (1 - x) * (1 - 2 * x) / duration**2
        return Setpoint(
            self._start + share * away,
            rate * away + share * target.v,
            curvature * away + 2 * rate * target.v + share * target.a,
        )

    def positions(self, times: Array) -> Array:
        shares = eased(((times[:, None] - self._time) / self._duration).clip(0, 1))
        return self._start + shares * (self._reference.positions(times) - self._start)

    def outline(self, until: float) -> Array:
        return self._reference.outline(until)


def duration_of(steady_times: Array) -> float:
    """Return how long an approach takes, from the s that each distance takes at its top speed."""
    return max(_QUINTIC_PEAK * float(steady_times.max(initial=0)), _SHORTEST)


def eased(x: Share) -> Share:
    return x**3 * (10 + x * (6 * x - 15))
