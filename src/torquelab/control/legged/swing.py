"""A foot's way through the air, to a foothold and a time that may change at every tick."""

import numpy as np

from torquelab.signals import Array

_BANDWIDTH = 40.0  # rad/s
_SETTLING = 0.05  # s; so near its end, it only eases towards its foothold


class Swing:
    """Horizontally it is a cubic from where it should now be. Vertically it is a smooth arch.

    Attributes:
        phase: from 0 at lift-off to 1 where it should land. Past that, it feels for the ground.
    """

    def __init__(self, position: Array, clearance: float, descent: float) -> None:
        x, y, self._start_height = position.tolist()
        self._place, self._velocity = complex(x, y), 0j
        self._clearance, self._descent = clearance, descent  # m and m/s
        self.phase = self._overtime = 0.0

    def acceleration(
        self,
        position: Array,
        velocity: Array,
        foothold: complex,
        height: float,
        left: float,
        period: float,
    ) -> Array:
        """Move on by a period, and return what the foot's acceleration should be."""
        span = max(left, _SETTLING)
        pull = (6 * (foothold - self._place) / span - 4 * self._velocity) / span
        self._velocity += pull * period
        self._place += self._velocity * period
        z, rise, lift = self._vertical(height, left, period)
        (x, y, at_z), (forward, aside, up) = position.tolist(), velocity.tolist()
        pull += _feedback(self._place - complex(x, y), self._velocity - complex(forward, aside))
        return np.array((pull.real, pull.imag, lift + _feedback(z - at_z, rise - up).real))

    def _vertical(self, height: float, left: float, period: float) -> tuple[float, float, float]:
        if left <= period:
            self.phase, self._overtime = 1.0, self._overtime + period
            return height - self._descent * self._overtime, -self._descent, 0.0
        pace = (1 - self.phase) / left
        s = self.phase = self.phase + pace * period
        arch, climb = 16 * self._clearance, height - self._start_height
        return (
            self._start_height + climb * s * s * (3 - 2 * s) + arch * (s * (1 - s)) ** 2,
            pace * s * (1 - s) * (6 * climb + 2 * arch * (1 - 2 * s)),
            pace**2 * (climb * (6 - 12 * s) + arch * (2 - 12 * s * (1 - s))),
        )


def _feedback(error: complex, rate: complex) -> complex:
    return _BANDWIDTH * (_BANDWIDTH * error + 2 * rate)
