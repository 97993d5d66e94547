"""A run's folder."""

import itertools
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from torquelab.errors import InputError, RecordingError
from torquelab.recording.background import Background
from torquelab.recording.bag import BagWriter, Store
from torquelab.recording.kept import KeptScenario
from torquelab.recording.table import Table, readings_of
from torquelab.recording.table_writer import TableWriter
from torquelab.recording.thinning import Thinner
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array
from torquelab.simulation.log import Block, LogEntries

# Recording stops while there is still room to close the files, so that they open afterwards.
_RESERVE_BYTES = 8 * 2**20
_INDEX_BYTES_PER_STEP = 1
_TEXT_PER_BYTE = 3  # at most, of a double in the table
_MOST_WAITING = 4  # calls to a writer; past this, physics waits for the disk


def refuse_used(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} already exists, and an earlier run is never overwritten")


def claim_folder(folder: Path) -> Path:
    refuse_used(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from error
    return folder


def new_folder(name: str) -> Path:
    """Create runs/NAME-DATE-TIME, numbered if that is taken."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for count in itertools.count(1):
        folder = Path("runs") / (stem if count == 1 else f"{stem}-{count}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot create {folder}: {error.strerror}") from error
        break
    return folder


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")


class RunFiles:
    """scenario.yaml, sources/, states.csv and summary.json in `folder`, and a bag in `bag`.

    Attributes:
        thinner: has the table as a report needs it, which saves reading that again.
    """

    def __init__(
        self, scenario: Scenario, folder: Path, bag: Path, store: type[Store], is_apart: bool = True
    ) -> None:
        """With `is_apart`, the bag and the table are each written by a process of their own."""
        self.folder, self._is_apart, self._apart = folder, is_apart, list[Background]()
        with self._writing():
            if bag == folder:
                folder.rmdir()  # a bag's writer insists on creating its folder
            opened = self._writer(partial(store, bag))
            self._csv: TableWriter = self._writer(partial(TableWriter, folder / "states.csv"))
            self._sensors = scenario.create_sensors(scenario.create_plant())
            self._table = Table(scenario, self._sensors)
            self.thinner = Thinner(scenario.pose_targets)
            self._bag = BagWriter(scenario, self._sensors, opened, store.serialize)
            self._kept = KeptScenario(scenario, folder)

    def add(self, block: Block) -> None:
        readings = readings_of(block, self._sensors)
        with self._writing():
            needed = _RESERVE_BYTES + _INDEX_BYTES_PER_STEP * block.first_stamp
            needed += _TEXT_PER_BYTE * sum(writer.backlog for writer in self._apart)
            needed += self._bag.encode(block, readings)
            if shutil.disk_usage(self.folder).free < needed:
                raise OSError("the disk is full; what was recorded so far is kept")
            self._kept.add(block)
            self._bag.write()
            self._add_rows(self._table.add(block, readings))

    def close(self, summary: dict[str, Any] | None = None, rest: LogEntries | None = None) -> None:
        """`rest` is what was logged after the last state."""
        with self._writing():
            with closing(self._csv), closing(self._bag):
                self._kept.add_steering(rest or LogEntries())
                self._add_rows(self._table.finish())
            self._kept.finish(bool(summary and summary["status"] in ("failed", "diverged")))
            if summary:
                write_json(self.folder / "summary.json", summary)

    def _writer(self, create: Callable[[], Any]) -> Any:
        if not self._is_apart:
            return create()
        self._apart.append(Background(create, _MOST_WAITING))
        return self._apart[-1]

    def _add_rows(self, rows: Array) -> None:
        self._csv.add(self._table.names, rows)
        self.thinner.add(self._table.names, rows)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RecordingError(
                f"cannot write to {self.folder}: {error.strerror or error}"
            ) from error
