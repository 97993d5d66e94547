"""Joint motion as polynomials in time."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple, Protocol

import numpy as np

from torquelab.arguments import number
from torquelab.signals import Array, distinct

_POWERS = np.arange(6)
_SAMPLES_PER_PIECE = 200
_OUTLINE_PER_PIECE = 20
# The coefficients of a quintic on [0, 1], from q, v, a at its start and q, v, a at its end.
_HERMITE = np.linalg.inv(
    [
        [math.perm(k, order) * end ** max(k - order, 0) for k in range(6)]
        for end in (0, 1)
        for order in range(3)
    ]
).round(9)


class Setpoint(NamedTuple):
    """Position, velocity and acceleration in joint order."""

    q: Array
    v: Array
    a: Array


class Reference(Protocol):
    def at(self, time: float) -> Setpoint: ...

    def positions(self, times: Array) -> Array:
        """Return a row of positions for each time."""

    def outline(self, until: float) -> Array:
        """Return rising times, up to `until`, that cover the motion and its extremes."""


def at_rest(q: Array) -> Setpoint:
    return Setpoint(q.copy(), np.zeros(len(q)), np.zeros(len(q)))


class BlockReference(ABC):
    """A reference that can work out the setpoints of many ticks at once, with the same bits."""

    def __init__(self) -> None:
        self._prepared: dict[float, Setpoint] = {}

    @abstractmethod
    def _at(self, time: float) -> Setpoint: ...

    @abstractmethod
    def _along(self, times: Array) -> Iterable[tuple[float, Setpoint]]:
        """Return each of some rising times with its setpoint."""

    def prepare(self, times: Array) -> None:
        """Say at which times it is about to be asked."""
        self._prepared = dict(self._along(times))

    def at(self, time: float) -> Setpoint:
        if type(time) is not float or time != time:
            time = number("time", time)
        return self._prepared.pop(time, None) or self._at(time)


def by_time(times: Array, q: Array, v: Array, a: Array) -> Iterable[tuple[float, Setpoint]]:
    """Pair each time with its rows. A Setpoint's own constructor would double the cost."""
    setpoints: Any = map(tuple.__new__, repeat(Setpoint), zip(q, v, a, strict=True))
    return zip(times.tolist(), setpoints, strict=True)


def _basis(s: Any) -> list[list[Any]]:
    """Return the powers of a piece's fraction, or of an array of them, and two derivatives."""
    zero, s2 = 0 * s, s * s
    s3, s4 = s2 * s, s2 * s2
    return [
        [zero + 1, s, s2, s3, s4, s4 * s],
        [zero, zero + 1, 2 * s, 3 * s2, 4 * s3, 5 * s4],
        [zero, zero, zero + 2, 6 * s, 12 * s2, 20 * s3],
    ]


class Spline(BlockReference):
    """Rests at `first` before times[0], follows a piece between each two times, then rests."""

    def __init__(self, first: Array, times: Sequence[float], pieces: Sequence[Array], last: Array):
        super().__init__()
        self.times = list(times)
        self._pieces = pieces  # each holds a row of coefficients per power of the piece's fraction
        self._first, self._last = first.copy(), last.copy()

    @classmethod
    def through(cls, times: Sequence[float], knots: Sequence[Setpoint]) -> "Spline":
        """Join the knots with quintics, so that even acceleration is continuous."""
        pieces = [
            _HERMITE @ [span**order * value for knot in ends for order, value in enumerate(knot)]
            for span, *ends in zip(np.diff(times), knots, knots[1:], strict=False)
        ]
        return cls(knots[0].q, times, pieces, knots[-1].q)

    def plain(self) -> list[Any]:
        """Return its constructor's arguments as lists."""
        pieces = [piece.tolist() for piece in self._pieces]
        return [self._first.tolist(), self.times, pieces, self._last.tolist()]

    @classmethod
    def of_plain(cls, first: Any, times: Any, pieces: Any, last: Any) -> "Spline":
        return cls(np.array(first), times, list(np.array(pieces)), np.array(last))

    def _at(self, time: float) -> Setpoint:
        if time >= self.times[-1]:
            return at_rest(self._last)
        index = bisect_right(self.times, time) - 1
        if index < 0:
            return at_rest(self._first)
        span = self.times[index + 1] - self.times[index]
        q, v, a = np.array(_basis((time - self.times[index]) / span)) @ self._pieces[index]
        return Setpoint(q, v / span, a / (span * span))

    def _along(self, times: Array) -> Iterable[tuple[float, Setpoint]]:
        rows = np.zeros((3, len(times), len(self._last)))
        start, end = np.searchsorted(times, (self.times[0], self.times[-1]))
        rows[0, :start], rows[0, end:] = self._first, self._last
        if start < end:
            rows[:, start:end] = self._in_motion(times[start:end])
        return by_time(times, *rows)

    def _in_motion(self, times: Array) -> tuple[Array, Array, Array]:
        first, last = (bisect_right(self.times, end) - 1 for end in (times[0], times[-1]))
        knots, pieces = np.array(self.times[first : last + 2]), self._pieces[first : last + 1]
        indices = np.searchsorted(knots, times, side="right") - 1
        spans = np.diff(knots)[indices]
        bases = np.array(_basis((times - knots[indices]) / spans)).transpose(2, 0, 1).copy()
        q, v, a = (bases @ np.array(pieces)[indices]).transpose(1, 0, 2)
        return q, v / spans[:, None], a / (spans * spans)[:, None]

    def positions(self, times: Array) -> Array:
        if not np.count_nonzero(times < self.times[-1]):
            return self._last[None].repeat(len(times), axis=0)
        rows = np.where(times[:, None] >= self.times[-1], self._last, self._first)
        indices = np.searchsorted(self.times, times, side="right") - 1
        for index in set(indices.tolist()) & set(range(len(self._pieces))):
            start, end = self.times[index : index + 2]
            fractions = (times[indices == index, None] - start) / (end - start)
            rows[indices == index] = fractions**_POWERS @ self._pieces[index]
        return rows

    def outline(self, until: float) -> Array:
        pieces = (np.linspace(*ends, _OUTLINE_PER_PIECE + 1) for ends in pairwise(self.times))
        times = np.concatenate(([0.0], self.times, *pieces))
        return distinct(times.clip(max=until))

    def peak_speeds(self) -> Array:
        """Return each joint's greatest speed, with a row for each piece."""
        fractions = np.linspace(0, 1, _SAMPLES_PER_PIECE + 1)[:, None]
        basis = _POWERS[1:] * fractions ** _POWERS[:-1]
        peaks = [abs(basis @ piece[1:]).max(axis=0) for piece in self._pieces]
        return np.array(peaks / np.diff(self.times)[:, None])


def passing_velocities(times: Sequence[float], positions: Array) -> Array:
    """Return a velocity for each point that doesn't overshoot, and rest at both ends."""
    slopes = np.diff(positions, axis=0) / np.diff(times)[:, None]
    before, after = slopes[:-1], slopes[1:]
    goes_on = before * after > 0
    passing = np.divide(
        2 * before * after, before + after, out=np.zeros_like(before), where=goes_on
    )
    return np.pad(passing, ((1, 1), (0, 0)))
