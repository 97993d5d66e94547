"""A sweep's folder: each row is saved as it finishes, so that an interrupted sweep can resume."""

import csv
import fcntl
import json
from pathlib import Path
from typing import Any

from torquelab.errors import InputError
from torquelab.recording.folder import claim_folder, write_json
from torquelab.recording.table_writer import as_text

Row = dict[str, Any]

ROWS, PLAN = "rows.jsonl", "plan.json"

_FORMAT = 1


class Journal:
    """rows.jsonl has a line that identifies the sweep, and then a line for each row.

    plan.json has what a report needs besides.
    """

    def __init__(self, folder: Path, fingerprint: str, plan: dict[str, Any]) -> None:
        self.folder = folder
        path = folder / ROWS
        if not path.exists():
            claim_folder(folder)
        self._file = path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"a sweep is already running in {folder}") from error
        *lines, unfinished = path.read_bytes().split(b"\n")
        identity = {"format": _FORMAT, "sweep": fingerprint}
        if lines and json.loads(lines[0]) != identity:
            raise InputError(
                f"{folder} holds a sweep of other values or files, which is never overwritten"
            )
        self._file.truncate(path.stat().st_size - len(unfinished))
        self.rows: dict[int, Row] = {row["run"]: row for row in map(json.loads, lines[1:])}
        if not lines:
            self._append(identity)
        write_json(folder / PLAN, plan)

    def add(self, row: Row) -> None:
        self._append(row)
        self.rows[row["run"]] = row

    def close(self) -> list[Row]:
        """Write sweep.csv, and return its rows."""
        self._file.close()
        rows = read_rows(self.folder)
        with (self.folder / "sweep.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerows([map(as_text, row) for row in rows[:1]])
            writer.writerows(map(_cell, row.values()) for row in rows)
        return rows

    def _append(self, line: Row) -> None:
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()


def read_rows(folder: Path) -> list[Row]:
    """Return the whole lines in the order of their runs, all with the same keys."""
    lines = (folder / ROWS).read_bytes().split(b"\n")[1:-1]
    rows = sorted(map(json.loads, lines), key=lambda row: row["run"])
    empty = {key: None for row in rows for key in row}  # runs may log different signals
    return [empty | row for row in rows]


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return as_text(value) if isinstance(value, str) else value
