"""Seconds and rates as whole physics steps, in exact arithmetic."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any


@lru_cache(256)
def _exact(value: float) -> Fraction:
    """Return the simple fraction that a typed number means: 0.1 is 1/10, and 1000 / 3 is that."""
    fraction = Fraction(value)
    simpler = (fraction.limit_denominator(10**digits) for digits in (3, 6, 9))
    return next(
        (simple for simple in simpler if abs(simple - fraction) <= 1e-11 * fraction), fraction
    )


class Clock:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.step_size = 1 / rate
        self._rate = _exact(rate)
        self._nanoseconds = (10**9 / self._rate).as_integer_ratio()

    def steps(self, seconds: float) -> int:
        """Return the first step at or after a time."""
        return math.ceil(self.exact_steps(seconds))

    def exact_steps(self, seconds: float) -> Fraction:
        return _exact(seconds) * self._rate

    def nanoseconds(self, step: int) -> int:
        """Return a step's stamp."""
        numerator, denominator = self._nanoseconds
        return (2 * step * numerator + denominator) // (2 * denominator)

    def stamps(self, steps: Any) -> Any:
        """Return those of an array of steps."""
        numerator, denominator = self._nanoseconds
        if denominator == 1:
            return steps * numerator
        exact: Any = self.nanoseconds(steps.astype(object))  # 64 bits could overflow on the way
        return exact.astype(steps.dtype)

    def ticks(self, rate: float | None) -> "Ticks":
        return Ticks(self._rate / _exact(rate or self.rate))


class Ticks:
    """Step 0, and then the first step at or after each multiple of a period."""

    def __init__(self, steps_per_tick: Fraction) -> None:
        # The pattern repeats after `steps` steps, which hold `count` ticks.
        self.steps, self.count = steps_per_tick.as_integer_ratio()
        self.are_steps = steps_per_tick == 1

    def latest(self, step: Any) -> Any:
        """Return the last tick that is not after a step, or after each of an array of them."""
        return -(-(step * self.count // self.steps) * self.steps // self.count)

    def after(self, step: int) -> int:
        if self.count == 1:
            return (step // self.steps + 1) * self.steps
        multiple = step * self.count // self.steps + 1
        return -(-multiple * self.steps // self.count)
