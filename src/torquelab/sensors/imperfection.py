"""How a reading differs from the truth. The noise depends only on the seed and the step."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from torquelab.robot.rotations import quaternions
from torquelab.signals import Array, Indices, slices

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

    @cached_property
    def is_noisy(self) -> bool:
        return bool(np.count_nonzero(self.std))

    @cached_property
    def is_offset(self) -> bool:
        return self.is_noisy or bool(np.count_nonzero(self.bias))


@lru_cache(8)  # the base and the IMU share some quantities
def _offsets(errors: Errors, seed: int, draw: int) -> Array:
    """Return the bias plus the noise for each step of a draw; for an orientation, as a matrix."""
    offsets = np.zeros((_STEPS_PER_DRAW, *errors.std.shape))
    if errors.is_noisy:
        np.random.default_rng((seed, errors.stream, draw)).standard_normal(out=offsets)
        offsets *= errors.std
    offsets += errors.bias
    return quaternions(offsets).take(_PLACES, 1) * _SIGNS if errors.is_orientation else offsets


class Imperfection:
    """measured = true + bias + noise, rounded to the resolution and clipped at the cutoff.

    A reading has its quantities one after another, along their last axis.
    """

    def __init__(self, seed: int, *quantities: Errors) -> None:
        self._seed, self._quantities = seed, quantities
        shapes = [(4,) if each.is_orientation else each.std.shape for each in quantities]
        self._parts = slices(*(shape[-1] for shape in shapes))
        self._shape = *shapes[0][:-1], self._parts[-1].stop
        cutoff, resolution = np.full(self._shape, np.inf), np.zeros(self._shape)
        for each, part in zip(quantities, self._parts, strict=True):
            if not each.is_orientation:
                cutoff[..., part], resolution[..., part] = each.cutoff, each.resolution
        turns = (p for each, p in zip(quantities, self._parts, strict=True) if each.is_orientation)
        self._turn: Any = next(turns, None)
        self._cutoff = cutoff.ravel() if np.count_nonzero(cutoff != np.inf) else None
        self._resolution = resolution.ravel() if np.count_nonzero(resolution) else None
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
        turn = self._turn
        if not isinstance(steps, np.ndarray):  # as for rows, in a third of the time
            if self._is_offset:
                draw, row = divmod(steps, _STEPS_PER_DRAW)
                offsets, turns = self._draw(draw)
                values += offsets[row]
                if self._is_turned:
                    values[turn] = turns[row].dot(values[turn])
            if turn and values.item(turn.stop - 1) < 0:
                values[turn] *= -1
        else:
            if self._is_offset:
                offsets, turns = self._at(steps)
                values += offsets
                if self._is_turned:
                    values[:, turn] = (turns @ values[:, turn, None])[..., 0]
            if turn:  # so that w >= 0
                values[:, turn] *= np.where(values[:, turn.stop - 1, None] < 0, -1, 1)
        if (size := self._resolution) is not None:
            rounded = np.rint(values / np.where(size > 0, size, 1)) * size
            np.copyto(values, rounded, where=size > 0)
        if self._cutoff is not None:
            np.minimum(np.maximum(values, -self._cutoff), self._cutoff, out=values)
        return values

    def _at(self, steps: Indices) -> Sequence[Array]:
        first, last = (int(end) // _STEPS_PER_DRAW for end in (steps.min(), steps.max()))
        tables = zip(*map(self._draw, range(first, last + 1)), strict=True)
        return [np.concatenate(table)[steps - first * _STEPS_PER_DRAW] for table in tables]

    def _drawn(self, draw: int) -> tuple[Array, Array]:
        offsets, turns = np.zeros((_STEPS_PER_DRAW, *self._shape)), np.zeros(_STEPS_PER_DRAW)
        for each, part in zip(self._quantities, self._parts, strict=True):
            if each.is_offset and each.is_orientation:
                turns = _offsets(each, self._seed, draw)
            elif each.is_offset:
                offsets[..., part] = _offsets(each, self._seed, draw)
        return offsets.reshape(_STEPS_PER_DRAW, -1), turns
