"""How a reading differs from the truth. The noise depends only on the seed and the step."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.robot.description import quaternion_of
from torquelab.signals import Array

_STEPS_PER_DRAW = 128


class Imperfection:
    """measured = true + bias + noise, rounded to the resolution and clipped at the cutoff.

    `std` has the shape of a reading, and the rest broadcast to that. `stream` seeds the noise, and
    is the scenario's seed and a number of this quantity's own.
    """

    def __init__(
        self,
        stream: tuple[int, int],
        std: Array,
        bias: Any = 0.0,
        cutoff: Any = np.inf,
        resolution: Any = 0.0,
    ) -> None:
        self.variance = float(std.max(initial=0)) ** 2
        self._is_offset = bool(std.any() or np.any(bias))
        self._offsets = lru_cache(2)(partial(_offsets, stream, std, np.asarray(bias)))
        self._cutoff = None if np.all(np.isinf(cutoff)) else np.asarray(cutoff)
        self._resolution = np.asarray(resolution) if np.any(resolution) else None
        self.is_ideal = not self._is_offset and self._cutoff is self._resolution is None

    def offset(self, step: int) -> Array:
        """Return the bias plus the noise."""
        draw, row = divmod(step, _STEPS_PER_DRAW)
        offset: Array = self._offsets(draw)[row]
        return offset

    def measured(self, step: int, true: Array) -> Array:
        """Return `true` itself if there is nothing to change."""
        value = true + self.offset(step) if self._is_offset else true
        if (size := self._resolution) is not None:
            value = np.where(size > 0, np.rint(value / np.where(size > 0, size, 1)) * size, value)
        if self._cutoff is not None:
            value = np.minimum(np.maximum(value, -self._cutoff), self._cutoff)
        return value

    def quaternion(self, step: int, rotation: Array) -> Array:
        """Measure an orientation. The offset is a turn in its own axes."""
        return quaternion_of(
            rotation @ pin.exp3(self.offset(step)) if self._is_offset else rotation
        )


def _offsets(stream: tuple[int, int], std: Array, bias: Array, draw: int) -> Array:
    random = np.random.default_rng((*stream, draw))
    return np.array(std * random.standard_normal((_STEPS_PER_DRAW, *std.shape)) + bias)
