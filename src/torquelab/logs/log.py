"""Joint motion from a CSV, a run's folder or a bag, as robots and spreadsheets leave it."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError, listed, unknown
from torquelab.files import read_bytes
from torquelab.logs.bag_reading import opened_bag
from torquelab.logs.joint_states import JointStates
from torquelab.signals import Array

MOST_BYTES = 4 * 2**30
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

_SEPARATORS = ";\t,"


@dataclass(frozen=True)
class JointLog:
    """Columns named as in states.csv, each with NaN where it has no value.

    Attributes:
        times: s from the first row, rising.
    """

    path: Path
    times: Array
    columns: dict[str, Array]

    def of(self, joint: str, part: str) -> Array | None:
        """A column that has just a joint's name is its position."""
        names = [f"{joint}/{part}", *[joint] * (part == "position")]
        found = (self.columns[name] for name in names if name in self.columns)
        return next((values for values in found if np.isfinite(values).any()), None)


def read_log(path: Path, names: Sequence[str] = ()) -> JointLog:
    """Each of `names` is OURS=THEIRS, for a column that the file calls something else."""
    table = path / "states.csv" if (path / "states.csv").is_file() else path
    columns = _read_table(table) if table.suffix.lower() in TABLE_SUFFIXES else _read_bag(path)
    renamed = dict(pair for text in names for pair in _renamed(text, columns, path))
    kept = {name: values for name, values in columns.items() if name not in renamed.values()}
    columns = kept | {ours: columns[theirs] for ours, theirs in renamed.items()}
    if "time" not in columns:
        raise InputError(f"{path} has no column 'time' (it has: {listed(columns)})")
    times = columns.pop("time")
    if len(times) < 2 or not np.isfinite(times).all():
        raise InputError(f"{path} needs two rows or more, each with its time")
    if (steps := np.diff(times)).min() < 0:
        row = int(np.argmax(steps < 0))
        raise InputError(f"{path}: its time goes back from {times[row]:g} to {times[row + 1]:g} s")
    is_last = np.append(steps > 0, True)  # of those with one stamp
    return JointLog(path, times[is_last] - times[0], {n: c[is_last] for n, c in columns.items()})


def _renamed(text: str, columns: Mapping[str, Array], path: Path) -> list[tuple[str, str]]:
    """A * on both sides stands for the same text."""
    ours, equals, theirs = (part.strip() for part in text.partition("="))
    if not (ours and equals and theirs and ours.count("*") == theirs.count("*") < 2):
        raise InputError(
            f"--column {text}: must have the form OURS=THEIRS, with a * in both or neither"
        )
    pattern = re.compile("(.*)".join(map(re.escape, theirs.split("*"))), re.I * (ours == "time"))
    if not (found := [match for match in map(pattern.fullmatch, columns) if match]):
        raise unknown(f"column of {path}", theirs, columns)
    return [(ours.replace("*", "".join(match.groups())), match.string) for match in found]


def _read_table(path: Path) -> dict[str, Array]:
    try:
        file = io.StringIO(read_bytes(path, MOST_BYTES).decode("utf-8-sig"), newline=None)
        heading = file.readline()
        separator = next((each for each in _SEPARATORS if each in heading), " ")
        names = next(
            csv.reader([heading.strip("# \n")], delimiter=separator, skipinitialspace=True)
        )
        lines = [line for line in file if line.strip(f"{separator} \n")]
        if separator != ",":  # a decimal comma
            lines = [line.replace(",", ".") for line in lines]
        if lines and not lines[-1].endswith("\n") and lines[-1].count(separator) < len(names) - 1:
            lines.pop()  # it was cut off
        rows = _numbers(lines, separator.strip(" ") or None) if lines else np.empty((0, len(names)))
    except (ValueError, csv.Error) as error:
        raise InputError(f"cannot read {path} as a table of numbers in UTF-8: {error}") from error
    names = [name.strip().removeprefix("'") for name in names]
    if rows.shape[1] != len(names):
        raise InputError(f"{path} has {len(names)} names over {rows.shape[1]} columns")
    for name in (name for name in names if name and names.count(name) > 1):
        raise InputError(f"{path} has two columns named '{name}'")
    return {
        "time" if name.lower() == "time" else name: c for name, c in zip(names, rows.T, strict=True)
    }


def _numbers(lines: list[str], separator: str | None) -> Array:
    try:
        return np.loadtxt(lines, delimiter=separator, quotechar='"', ndmin=2)
    except ValueError:  # an empty cell has no value, and takes a slower reading
        cell: Any = lambda text: float(text.strip() or "nan")  # noqa: E731
        return np.loadtxt(lines, delimiter=separator, quotechar='"', ndmin=2, converters=cell)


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
