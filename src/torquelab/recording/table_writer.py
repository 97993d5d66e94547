"""Rows of numbers as a CSV file."""

import csv
from pathlib import Path

import numpy as np
import ujson

from torquelab.signals import Array

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


class TableWriter:
    """When a signal is first logged, the file is written again with its column."""

    def __init__(self, path: Path) -> None:
        self._path, self._width = path, 0
        self._file = path.open("x", newline="", encoding="utf-8")

    def add(self, names: list[str], rows: Array) -> None:
        if rows.shape[1] > self._width:
            self._widen(names)
        if len(rows):
            # Like csv, it writes the fewest digits that give a number back, but far faster.
            text = "".join([ujson.dumps(row.tolist())[1:-1] + "\n" for row in rows])
            if not np.isfinite(rows).all():
                text = text.replace("NaN", "nan").replace("Infinity", "inf")
            self._file.write(text)
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _widen(self, names: list[str]) -> None:
        width = len(names)
        self._file.close()
        wider = self._path.with_suffix(".wider")
        self._file = wider.open("w", newline="", encoding="utf-8")
        csv.writer(self._file, lineterminator="\n").writerow(map(as_text, names))
        with self._path.open(newline="", encoding="utf-8") as earlier:
            next(csv.reader(earlier), None)
            padding = ",nan" * (width - self._width) + "\n"
            self._file.writelines(line[:-1] + padding for line in earlier)
        self._file.flush()
        wider.replace(self._path)
        self._width = width
