"""A table of numbers, as robots and spreadsheets write them."""

import csv
import math
import re
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import InputError
from torquelab.files import read_bytes
from torquelab.signals import Array

MOST_BYTES = 4 * 2**30

_SEPARATORS = ";\t,"
_MOST_ABOVE = 30  # lines above the first row: a title, comments, the names and their units
_OTHER_UNITS = re.compile(r"[\[(]?(deg|°|ms|[uµn]s|mm|rpm)\b|°", re.I)


def read_table(path: Path) -> dict[str, Array]:
    """Return its columns by name, with NaN in empty cells. A column of text has only those."""
    try:
        lines = read_bytes(path, MOST_BYTES).decode("utf-8-sig").splitlines(keepends=True)
        lines = [line for line in lines if line.strip(f"{_SEPARATORS} \r\n")]
        separator, names, first = _layout(lines[:_MOST_ABOVE])
        lines = lines[first:]
        if separator != ",":  # a decimal comma
            lines = [line.replace(",", ".") for line in lines]
        if lines and lines[-1][-1] not in "\r\n" and len(_cells(lines[-1], separator)) < len(names):
            lines.pop()  # it was cut off
        rows = _numbers(lines, separator, names) if lines else np.empty((0, len(names)))
    except (ValueError, csv.Error) as error:
        cause = error.__cause__ if isinstance(error.__cause__, InputError) else error
        raise InputError(f"cannot read {path} as a table of numbers in UTF-8: {cause}") from error
    if rows.shape[1] != len(names):
        raise InputError(f"{path} has {len(names)} names over {rows.shape[1]} columns")
    for name in (name for name in names if name and names.count(name) > 1):
        raise InputError(f"{path} has two columns named '{name}'")
    return {
        "time" if name.lower() == "time" else name: c for name, c in zip(names, rows.T, strict=True)
    }


def _layout(lines: list[str]) -> tuple[str, list[str], int]:
    """Return the separator, the names, and the number of the first row of values."""
    first = next((i for i, line in enumerate(lines) if i and _has_values(line)), 1)
    above = [line.lstrip("# ") for line in lines[:first]] or [""]
    sample = lines[first] if lines[first:] else above[-1]
    separator = next((s for s in _SEPARATORS if s in sample and s in above[-1]), " ")
    rows = [_cells(line, separator) for line in above]
    # A title is short or a comment. Units follow the names, and repeat themselves.
    best = max(range(len(rows)), key=lambda i: (len({*rows[i]} - {""}), above[i] in lines))
    names = rows[best]
    for units in rows[best + 1 :]:
        if other := next(filter(_OTHER_UNITS.match, units), None):
            raise ValueError(
                f"it has a column in {other}; take out the row of units, and see --column"
            )
    return separator, [name.removeprefix("'") for name in names], first


def _has_values(line: str) -> bool:
    words = [word for word in re.split(r'[\s;,"]+', line) if word]
    return 2 * sum(_number(word) is not None for word in words) >= len(words) and line[0] != "#"


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" \r\n")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _numbers(lines: list[str], separator: str, names: list[str]) -> Array:
    read = partial(
        np.loadtxt, lines, delimiter=separator.strip(" ") or None, quotechar='"', ndmin=2
    )
    try:
        return np.array(read())
    except ValueError:  # cells that are empty, text or dates take a slower reading
        some = zip(*(_cells(line, separator) for line in lines[:_MOST_ABOVE]), strict=False)
        are_numbers = (2 * sum(_number(c) is not None for c in own) >= len(own) for own in some)
        converters: Any = {
            index: partial(_value, name) if is_number else lambda _: math.nan
            for index, (name, is_number) in enumerate(zip(names, are_numbers, strict=False))
        }
        return np.array(read(converters=converters))


def _value(name: str, text: str) -> float:
    if (value := _number(text)) is None:
        raise InputError(f"its column '{name}' has '{text:.40}' among its numbers")
    return value


def _number(text: str) -> float | None:
    """A date and time counts in s."""
    try:
        return float(text.strip() or "nan")
    except ValueError:
        if not re.match(r"\s*\d{4}-\d\d-\d\d.\d\d:", text):
            return None
        time = datetime.fromisoformat(text.strip())
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
