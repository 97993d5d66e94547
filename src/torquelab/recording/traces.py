"""Stored runs and bags as curves, thinned so that a run of any length fits in a plot."""

import csv
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError
from torquelab.recording.bag_reading import Bag, opened_bag
from torquelab.recording.folder import FORMAT
from torquelab.recording.table import from_text
from torquelab.signals import Array

_BUCKETS = 1000
_PARTS = ("position", "velocity", "effort")


@dataclass(frozen=True)
class Trace:
    label: str
    columns: dict[str, Array]  # named as in states.csv, with JOINT/error added
    summary: dict[str, Any]  # empty for a bag from elsewhere

    @property
    def joints(self) -> list[str]:
        return [
            name.removesuffix("/position") for name in self.columns if name.endswith("/position")
        ]


def read_traces(path: Path) -> list[Trace]:
    """Read a run, a folder of runs that one command made, or a bag."""
    if (path / "states.csv").is_file():
        return [_read_run(path)]
    if runs := sorted(path.glob("*/states.csv"), key=lambda table: table.stat().st_mtime):
        return [_read_run(table.parent) for table in runs]
    with opened_bag(path) as bag:
        return [Trace(path.resolve().name, _joint_states(bag), {})]


def _read_run(folder: Path) -> Trace:
    try:
        stored = folder / "summary.json"
        summary = json.loads(stored.read_bytes()) if stored.exists() else {}
        if summary.get("format", FORMAT) > FORMAT:
            raise InputError(f"{folder} is from a later release of torquelab")
        with (folder / "states.csv").open(newline="", encoding="utf-8-sig") as file:
            count = sum(1 for _ in file)
            file.seek(0)
            reader = csv.reader(file)
            names = [from_text(name) for name in next(reader, [])]
            if "time" not in names:
                raise InputError(f"{folder / 'states.csv'} has no column 'time'")
            # A run that was killed may end in half a row.
            rows = (
                row
                for row in reader
                if any(row) and (len(row) == len(names) or reader.line_num < count)
            )
            columns = _thinned(names, rows, count)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"cannot read the run {folder}: {error}") from error
    return Trace(folder.resolve().name, columns, summary)


def _joint_states(bag: Bag) -> dict[str, Array]:
    """Several publishers may each send some of the joints, in any order, with fields left out."""
    topic = bag.state_topic()
    joints = dict.fromkeys(name for _, _, message in bag.messages(topic) for name in message.name)
    names = ["time", *(f"{joint}/{part}" for joint in joints for part in _PARTS)]

    def rows() -> Iterator[list[float]]:
        latest, start = dict.fromkeys(names, math.nan), None
        for _, recorded, message in bag.messages(topic):
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            if start is None:
                start = stamp, recorded
            # Some drivers leave the stamp at zero.
            latest["time"] = (stamp - start[0] if stamp else recorded - start[1]) / 1e9
            for part in _PARTS:
                latest.update(
                    zip((f"{n}/{part}" for n in message.name), getattr(message, part), strict=False)
                )
            yield list(latest.values())

    return _thinned(names, rows(), bag.count(topic))


def _thinned(names: list[str], rows: Iterable[Sequence[Any]], count: int) -> dict[str, Array]:
    """Keep each column's lowest and highest value in every bucket of rows, so no peak is lost."""
    joints = [name.removesuffix("/reference") for name in names if name.endswith("/reference")]
    joints = [joint for joint in joints if f"{joint}/error" not in names]
    targets, positions = (
        [names.index(f"{j}/{part}") for j in joints] for part in ("reference", "position")
    )
    kept, rows = [], iter(rows)
    while bucket := list(itertools.islice(rows, math.ceil(count / _BUCKETS))):
        values = np.array(bucket, dtype=float).reshape(len(bucket), len(names))
        values = np.hstack((values, values[:, targets] - values[:, positions]))
        ends = np.sort([values.argmin(axis=0), values.argmax(axis=0)], axis=0)
        kept.append(np.take_along_axis(values, ends, axis=0))
    if not kept:
        raise ValueError("it holds no states")
    return dict(
        zip([*names, *(f"{joint}/error" for joint in joints)], np.vstack(kept).T, strict=True)
    )
