"""Stored runs and bags as curves for a report."""

import csv
import itertools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError
from torquelab.recording.bag_reading import opened_bag
from torquelab.recording.folder import FORMAT
from torquelab.recording.joint_states import JointStates
from torquelab.recording.steering import EVENTS
from torquelab.recording.table import from_text
from torquelab.recording.thinning import Thinner
from torquelab.signals import Array

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Trace:
    label: str
    columns: dict[str, Array]  # named as in states.csv, with those that a Thinner derives
    summary: dict[str, Any] = field(default_factory=dict)  # a bag from elsewhere has none
    events: list[dict[str, Any]] = field(default_factory=list)  # each `at` is on the table's time

    @property
    def joints(self) -> list[str]:
        names = (name.removesuffix("/position") for name in self.columns)
        return [name for name in names if f"{name}/position" in self.columns]


def read_traces(path: Path) -> list[Trace]:
    """Read a run, a folder of runs that one command made, or a bag."""
    if (path / "states.csv").is_file():
        return [read_run(path)]
    if runs := sorted(path.glob("*/states.csv"), key=lambda table: table.stat().st_mtime):
        return [read_run(table.parent) for table in runs]
    thinner = Thinner({})
    with opened_bag(path) as bag:
        states = JointStates(bag)
        for _, rows in states:
            thinner.add(states.names, rows)
    return [Trace(path.resolve().name, thinner.columns())]


def read_run(folder: Path, thinner: Thinner | None = None) -> Trace:
    """A `thinner` that has seen the whole table saves reading it."""
    try:
        stored = folder / "summary.json"
        summary = json.loads(stored.read_bytes()) if stored.exists() else {}
        if summary.get("format", FORMAT) > FORMAT:
            raise InputError(f"{folder} is from a later release of torquelab")
        if not thinner:
            thinner = Thinner(summary.get("pose_targets", {}))
            _read_table(folder / "states.csv", thinner)
        if not len((columns := thinner.columns()).get("time", ())):
            raise ValueError("it holds no states")
        return Trace(folder.resolve().name, columns, summary, _events(folder, summary))
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read the run {folder}: {error}") from error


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


def _events(folder: Path, summary: dict[str, Any]) -> list[dict[str, Any]]:
    if not (folder / EVENTS).is_file():  # format 1 kept only the switches
        return [{"at": s["time"], "switch": s["controller"]} for s in summary.get("switches", ())]
    events, start = [], 0.0
    for event in map(json.loads, (folder / EVENTS).read_bytes().split(b"\n")[:-1]):
        events.append(event | {"at": start + event["at"]})
        if event.get("reset") not in (None, False, "state"):
            start = events[-1]["at"]
    return events
