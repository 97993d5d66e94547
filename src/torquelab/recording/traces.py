"""Stored runs and bags as curves for a report."""

import csv
import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError, listed
from torquelab.logs.bag_reading import opened_bag
from torquelab.logs.joint_states import JointStates
from torquelab.logs.log import TABLE_SUFFIXES, JointLog, read_log
from torquelab.recording.curves import Curve
from torquelab.recording.formats import FORMAT, from_format_1
from torquelab.recording.steering import EVENTS
from torquelab.recording.table_writer import from_text
from torquelab.recording.thinning import Stances, Thinner
from torquelab.world.world import prefix_of

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Trace:
    """A run or a bag, thinned.

    Attributes:
        columns: named as in states.csv, with those that a report derives.
        stances, places: as a Thinner has them.
        summary: a bag has none, and nor has a run that was cut off.
        events: each `at` is on the table's time.
    """

    path: Path
    columns: dict[str, Curve]
    stances: dict[str, Stances] = field(default_factory=dict)
    places: Mapping[str, Sequence[float]] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    events: list[dict[str, Any]] = field(default_factory=list)
    is_cut_off: bool = False

    @property
    def joints(self) -> list[str]:
        parts = (name.rpartition("/") for name in self.columns)
        return list(dict.fromkeys(joint for joint, _, part in parts if part == "position"))

    @property
    def span(self) -> tuple[float, float]:
        times = self.columns["time"].values
        return float(np.fmin.reduce(times)), float(np.fmax.reduce(times))


def read_traces(path: Path, names: Sequence[str] = ()) -> list[Trace]:
    """Read a run, a folder of runs that one command made, a bag or a table.

    `names` are as `read_log` takes them.
    """
    if names or path.suffix.lower() in TABLE_SUFFIXES:
        return [_of_log(read_log(path, names))]
    if (path / "states.csv").is_file():
        return [read_run(path)]
    if runs := sorted(path.glob("*/states.csv"), key=lambda table: table.stat().st_mtime):
        return [read_run(table.parent) for table in runs]
    return [_read_bag(path)]


def read_run(folder: Path, thinner: Thinner | None = None) -> Trace:
    """A `thinner` that has seen the whole table saves reading it."""
    try:
        stored = folder / "summary.json"
        summary = json.loads(stored.read_bytes()) if stored.exists() else {}
        if summary.get("format", FORMAT) > FORMAT:
            raise InputError(f"{folder} is from a later release of torquelab")
        events = _events(folder)
        if summary.get("format") == 1:
            summary, events = from_format_1(summary)
        if not thinner:
            thinner = Thinner(summary.get("pose_targets", {}))
            _read_table(folder / "states.csv", thinner)
        if not (columns := thinner.curves()):
            raise ValueError("it holds no states")
        kept = columns, thinner.stances, thinner.places
        return Trace(folder.resolve(), *kept, summary, events, not summary)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read the run {folder}: {error}") from error


def _of_log(log: JointLog) -> Trace:
    columns = log.columns
    if not any(name.endswith("/position") for name in columns):
        raise InputError(
            f"{log.path} has no column JOINT/position (it has: {listed(columns)}); "
            "--column OURS=THEIRS names another"
        )
    thinner, rows = Thinner({}), np.column_stack((log.times, *columns.values()))
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        thinner.add(["time", *columns], rows[first : first + _ROWS_AT_ONCE])
    return Trace(log.path.resolve(), thinner.curves())


def _read_bag(path: Path) -> Trace:
    """Each joint has the times of its own messages, so that no value is held across a silence."""
    thinners: dict[tuple[str, ...], Thinner] = {}
    with opened_bag(path) as bag:
        robots = bag.robots().items()
        for robot, (own, rows) in (
            (r, x) for r, t in robots for x in JointStates(bag, t).as_published()
        ):
            names = ["time", *(prefix_of(robot) + name for name in own[1:])]
            thinners.setdefault(tuple(names), Thinner({})).add(names, rows)
    parts: dict[str, list[Curve]] = {}
    for name, curve in (item for each in thinners.values() for item in each.curves().items()):
        parts.setdefault(name, []).append(curve)
    columns = {name: Curve.merged(curves) for name, curves in parts.items()}
    return Trace(path.resolve(), columns, is_cut_off=bag.is_cut_off)


def _read_table(path: Path, thinner: Thinner) -> None:
    with path.open(newline="", encoding="utf-8-sig") as file:
        names = [from_text(name) for name in next(csv.reader(file), [])]
        if "time" not in names:
            raise InputError(f"{path} has no column 'time'")
        # A run that was killed may end in half a row.
        lines = (
            line
            for line in file
            if line.lstrip(",\r\n") and (line[-1] in "\r\n" or line.count(",") + 1 == len(names))
        )
        while some := list(itertools.islice(lines, _ROWS_AT_ONCE)):
            rows = np.loadtxt(some, delimiter=",", quotechar='"', ndmin=2)
            thinner.add(names, rows.reshape(len(some), len(names)))


def _events(folder: Path) -> list[dict[str, Any]]:
    if not (folder / EVENTS).is_file():
        return []
    events, start = [], 0.0
    for event in map(json.loads, (folder / EVENTS).read_bytes().split(b"\n")[:-1]):
        events.append(event | {"at": start + event["at"]})
        if event.get("reset") not in (None, False, "state"):
            start = events[-1]["at"]
    return events
