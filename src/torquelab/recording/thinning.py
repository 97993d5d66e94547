"""A table of any length as curves that fit in memory, with no peak lost and no point made up."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from torquelab.recording.curves import Curve, extremes
from torquelab.recording.derived import derived_columns
from torquelab.signals import Array

MOST_VALUES = 4_000_000

_MOST_ROWS, _FEWEST_ROWS = 25_000, 200
_MOST_STANCES = 10_000  # of each link
_GAP, _SHORTEST_GAP = 10, 0.05  # in usual intervals, and s


@dataclass
class Stances:
    """The first and last time of each stretch of rows in which a link bears weight.

    Attributes:
        until: the time after which there were too many to keep.
    """

    ends: "array[float]" = field(default_factory=lambda: array("d"))
    until: float = np.inf
    _is_down: bool = False

    def add(self, times: Array, is_down: NDArray[np.bool_]) -> None:
        if len(self.ends) >= 2 * _MOST_STANCES:
            self.until = self.ends[-1]
            return
        edges = np.flatnonzero(np.diff(is_down, prepend=False, append=False))
        edges[1::2] -= 1
        if self._is_down and is_down[0]:
            self.ends.pop()
            edges = edges[1:]
        self.ends.extend(times[edges].tolist())
        self._is_down = bool(is_down[-1])


class Thinner:
    """It keeps each column's lowest and highest value in every bucket of rows, with their times.

    The buckets double whenever there are too many. What a report derives is worked out first,
    since that cannot be done from what is kept.

    Attributes:
        stances: by column of upward force, for those that were ever above zero.
        places: whole rows at even steps, of the columns x, y and z; a path needs them together.
    """

    def __init__(self, pose_targets: Mapping[str, str]) -> None:
        self.stances: dict[str, Stances] = {}
        self.places: dict[str, array[float]] = {}
        self._pose_targets, self._rows, self._stride = pose_targets, 0, 1
        self._names = {"time": 0}
        self._kept: list[tuple[Array, Array]] = []  # times and values, two rows for each bucket
        self._count, self._bucket = 0, 2
        self._open = np.empty((0, 1))  # the last row, and the others of its bucket
        self._first = np.empty((0, 1))
        self._gaps = [np.empty((0, 2))]

    def add(self, names: list[str], rows: Array) -> None:
        """One column is `time`. Later rows may have more columns."""
        if not len(rows):
            return
        given = dict(zip(names, rows.T, strict=True))
        self._add_gaps(
            np.append((self._open if len(self._open) else self._first)[-1:, 0], given["time"])
        )
        self._add_stances(given)
        with np.errstate(all="ignore"):
            derived = dict(derived_columns(given, self._pose_targets))
        columns = [self._names.setdefault(name, len(self._names)) for name in (*names, *derived)]
        self._add_places(given)
        whole = np.full((len(self._open) + len(rows), len(self._names)), np.nan)
        whole[: len(self._open), : self._open.shape[1]] = self._open
        whole[len(self._open) :, columns] = np.column_stack((rows, *derived.values()))
        if not len(self._first):
            self._first, whole = whole[:1].copy(), whole[1:]
        end = max(len(whole) - 1, 0) // self._bucket * self._bucket
        self._kept.append(extremes(whole[:end, :1], whole[:end], self._bucket))
        self._open, self._count = whole[end:], self._count + len(self._kept[-1][0])
        while self._count > self._most_rows:
            self._kept = [extremes(*self._stacked(self._kept), 4)]
            self._count, self._bucket = len(self._kept[0][0]), 2 * self._bucket

    def curves(self) -> dict[str, Curve]:
        """Each starts at the first row and ends at the last."""
        if not len(self._first):
            return {}
        rest, last = self._open[:-1], self._open[-1:]
        parts = [(self._first[:, :1], self._first), *self._kept]
        parts += [extremes(rest[:, :1], rest, self._bucket), (last[:, :1], last)]
        times, rows = self._stacked(parts)
        times, gaps = np.broadcast_to(times, rows.shape), np.vstack(self._gaps)
        return {
            name: Curve(times[:, index], rows[:, index], gaps, self._bucket > 2)
            for name, index in self._names.items()
        }

    def _add_gaps(self, times: Array) -> None:
        steps = np.diff(times)
        if steps.max(initial=0) > _SHORTEST_GAP:
            longest = max(_GAP * float(np.median(steps[steps > 0])), _SHORTEST_GAP)
            if len(rows := np.flatnonzero(steps > longest)):
                self._gaps.append(np.column_stack((times[rows], times[rows + 1])))

    def _add_stances(self, given: dict[str, Array]) -> None:
        for name in (name for name in given if name.endswith("force_z")):
            if (is_down := given[name] > 0).any() or name in self.stances:
                self.stances.setdefault(name, Stances()).add(given["time"], is_down)

    def _add_places(self, given: dict[str, Array]) -> None:
        rows = slice(-self._rows % self._stride, None, self._stride)
        for name in (name for name in given if name[-2:] in ("/x", "/y", "/z")):
            self.places.setdefault(name, array("d")).extend(given[name][rows].tolist())
        self._rows += len(given["time"])
        while self._rows > self._stride * self._most_rows:
            self.places = {name: values[::2] for name, values in self.places.items()}
            self._stride *= 2

    @property
    def _most_rows(self) -> int:
        return min(max(MOST_VALUES // len(self._names), _FEWEST_ROWS), _MOST_ROWS)

    def _stacked(self, parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        """Until it has thinned, one column of times serves for all."""
        rows = np.full((sum(len(part) for _, part in parts), len(self._names)), np.nan)
        times, start = np.empty(rows.shape if self._bucket > 2 else (len(rows), 1)), 0
        for own_times, part in parts:
            place = slice(start, start := start + len(part))
            times[place] = own_times[:, :1]
            times[place, : own_times.shape[1]], rows[place, : part.shape[1]] = own_times, part
        return times, rows
