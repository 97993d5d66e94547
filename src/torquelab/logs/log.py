"""Joint motion from a CSV, a run's folder or a bag, as robots and spreadsheets leave it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from torquelab.errors import InputError, listed, unknown
from torquelab.logs.bag_reading import opened_bag
from torquelab.logs.joint_states import JointStates
from torquelab.logs.table import read_table
from torquelab.signals import Array

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

_SLOWEST = 0.11  # s between rows


@dataclass(frozen=True)
class JointLog:
    """Columns named as in states.csv, each with NaN where it has no value.

    Attributes:
        times: s from the first row, rising.
    """

    path: Path
    times: Array
    columns: dict[str, Array]

    @property
    def interval(self) -> float:
        """The usual s between its rows."""
        return float(np.median(np.diff(self.times)))

    def refuse_slow(self) -> None:
        if self.interval > _SLOWEST:
            raise InputError(
                f"{self.path}: its rows are {self.interval:g} apart, but `time` must be in s, with "
                "10 rows a second or more; --column time=NAME/1000 takes milliseconds"
            )

    def of(self, joint: str, part: str) -> Array | None:
        """A column that has just a joint's name is its position."""
        names = [f"{joint}/{part}", *[joint] * (part == "position")]
        found = (self.columns[name] for name in names if name in self.columns)
        return next((values for values in found if np.isfinite(values).any()), None)


def read_log(path: Path, names: Sequence[str] = ()) -> JointLog:
    """Each of `names` is OURS=THEIRS, for a column that the file calls something else."""
    table = path / "states.csv" if (path / "states.csv").is_file() else path
    columns = read_table(table) if table.suffix.lower() in TABLE_SUFFIXES else _read_bag(path)
    found = [each for text in names for each in _renamed(text, columns, path)]
    renamed = {ours: columns[theirs] / divisor for ours, theirs, divisor in found}
    kept = {n: values for n, values in columns.items() if all(n != each[1] for each in found)}
    columns = kept | renamed
    if "time" not in columns:
        raise InputError(f"{path} has no column 'time' (it has: {listed(columns)})")
    times = columns.pop("time")
    if len(times) < 2:
        raise InputError(f"{path} needs two rows or more")
    for row in np.flatnonzero(~np.isfinite(times))[:1]:
        raise InputError(f"{path}: row {row + 1} of its values has no time")
    if (steps := np.diff(times)).min() < 0:
        row = int(np.argmax(steps < 0))
        raise InputError(f"{path}: its time goes back from {times[row]:g} to {times[row + 1]:g} s")
    is_last = np.append(steps > 0, True)  # of those with one stamp
    return JointLog(path, times[is_last] - times[0], {n: c[is_last] for n, c in columns.items()})


def _renamed(text: str, columns: Mapping[str, Array], path: Path) -> list[tuple[str, str, float]]:
    """A * on both sides stands for the same text, and /NUMBER at the end divides."""
    ours, equals, theirs = (part.strip() for part in text.partition("="))
    if not (ours and equals and theirs and ours.count("*") == theirs.count("*") < 2):
        raise InputError(f"--column {text}: must be OURS=THEIRS, with a * in both or in neither")
    scaled = re.fullmatch(r"(.+)/(-?\d+\.?\d*(?:e-?\d+)?)", theirs)
    for name, divisor in [(theirs, 1.0), *([(scaled[1], float(scaled[2]))] if scaled else ())]:
        pattern = re.compile("(.*)".join(map(re.escape, name.split("*"))), re.I * (ours == "time"))
        if divisor and (found := [match for match in map(pattern.fullmatch, columns) if match]):
            return [(ours.replace("*", "".join(m.groups())), m.string, divisor) for m in found]
    raise unknown(f"column of {path}", theirs, columns)


def _read_bag(path: Path) -> dict[str, Array]:
    """Each joint has values at the stamps of its own messages."""
    with opened_bag(path) as bag:
        if "" not in (robots := bag.robots()):
            raise InputError(f"it has several robots: {listed(robots)}")
        parts = list(JointStates(bag, robots[""]).as_published())
    times = np.unique(np.concatenate([rows[:, 0] for _, rows in parts]))
    columns: dict[str, Array] = {}
    for names, rows in parts:
        places = times.searchsorted(rows[:, 0])
        for name, values in zip(names, rows.T, strict=True):
            columns.setdefault(name, np.full(len(times), np.nan))[places] = values
    return columns
