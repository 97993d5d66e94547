"""How a reading differs from the truth. The noise depends only on the seed and the step."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from torquelab.robot.rotations import quaternions
from torquelab.signals import Array, Indices

Steps = int | Indices  # one step, or a step for each row

_STEPS_PER_DRAW = 128
# p[_PLACES] * _SIGNS is the matrix that multiplies a quaternion by p from the right.
_PLACES = np.array([[3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2], [0, 1, 2, 3]])
_SIGNS = np.array([[1, 1, -1, 1], [-1, 1, 1, 1], [1, -1, 1, 1], [-1, -1, -1, 1]])


@dataclass(frozen=True, eq=False)
class Errors:
    """Those of one quantity. `std` has its shape, and the rest broadcast to that.

    Attributes:
        stream: a number of this quantity's own, which seeds its noise together with the run's seed.
        is_orientation: then the offset is a turn in its own axes, and the reading a quaternion.
    """

    stream: int
    std: Array
    bias: Any = 0.0
    cutoff: Any = np.inf
    resolution: Any = 0.0
    is_orientation: bool = False

    @property
    def variance(self) -> float:
        return float(self.std.max(initial=0)) ** 2

    @property
    def is_offset(self) -> bool:
        return bool(self.std.any() or np.any(self.bias))


@lru_cache(8)  # the base and the IMU share some quantities
def _offsets(errors: Errors, seed: int, draw: int) -> Array:
    """Return the bias plus the noise for each step of a draw; for an orientation, as a matrix."""
    offsets = np.zeros((_STEPS_PER_DRAW, *errors.std.shape))
    if errors.std.any():
        np.random.default_rng((seed, errors.stream, draw)).standard_normal(out=offsets)
        offsets *= errors.std
    offsets += errors.bias
    return quaternions(offsets)[:, _PLACES] * _SIGNS if errors.is_orientation else offsets


class Imperfection:
    """measured = true + bias + noise, rounded to the resolution and clipped at the cutoff.

    A reading has its quantities one after another, along their last axis.
    """

    def __init__(self, seed: int, *quantities: Errors) -> None:
        self._seed, self._quantities, self._turn = seed, quantities, None
        cutoffs, resolutions = list[Array](), list[Array]()
        for each in quantities:
            shape = (4,) if each.is_orientation else each.std.shape
            if each.is_orientation:
                self._turn = slice(first := sum(map(len, cutoffs)), first + 4)
            cutoffs.append(np.full(shape, np.inf if each.is_orientation else each.cutoff))
            resolutions.append(np.full(shape, each.resolution, dtype=float))
        cutoff, resolution = (np.concatenate(each, -1).ravel() for each in (cutoffs, resolutions))
        self._cutoff = None if np.isinf(cutoff).all() else cutoff
        self._resolution = resolution if resolution.any() else None
        self._is_offset = any(each.is_offset for each in quantities)
        self._is_turned = any(each.is_offset and each.is_orientation for each in quantities)
        self.is_ideal = not self._is_offset and self._cutoff is self._resolution is None
        self._draw = lru_cache(4)(self._drawn)

    def reseeded(self, seed: int) -> "Imperfection":
        other = copy(self)
        other._seed, other._draw = seed, lru_cache(4)(other._drawn)
        return other

    def measured(self, steps: Steps, values: Array) -> Array:
        """Turn true values, or rows of them, into readings in place, and return them."""
        if self.is_ideal and not self._turn:
            return values
        if self._is_offset:
            offset, turn = self._at(steps)
            values += offset
            if self._is_turned:
                values[..., self._turn] = (turn @ values[..., self._turn, None])[..., 0]
        if (own := self._turn) and (values.ndim > 1 or values[own.stop - 1] < 0):
            values[..., own] *= np.where(values[..., own.stop - 1, None] < 0, -1, 1)  # so w >= 0
        if (size := self._resolution) is not None:
            rounded = np.rint(values / np.where(size > 0, size, 1)) * size
            np.copyto(values, rounded, where=size > 0)
        if self._cutoff is not None:
            np.minimum(np.maximum(values, -self._cutoff), self._cutoff, out=values)
        return values

    def _at(self, steps: Steps) -> Sequence[Array]:
        if isinstance(steps, int):
            (offsets, turns), row = self._draw(steps // _STEPS_PER_DRAW), steps % _STEPS_PER_DRAW
            return offsets[row], turns[row]
        first, last = (int(end) // _STEPS_PER_DRAW for end in (steps[0], steps[-1]))
        tables = zip(*map(self._draw, range(first, last + 1)), strict=True)
        return [np.concatenate(table)[steps - first * _STEPS_PER_DRAW] for table in tables]

    def _drawn(self, draw: int) -> tuple[Array, Array]:
        offsets, turns = [], np.zeros(_STEPS_PER_DRAW)
        for each in self._quantities:
            offsets.append(_offsets(each, self._seed, draw))
            if each.is_orientation:
                turns, offsets[-1] = offsets[-1], np.zeros((_STEPS_PER_DRAW, 4))
        return np.concatenate(offsets, -1).reshape(_STEPS_PER_DRAW, -1), turns
