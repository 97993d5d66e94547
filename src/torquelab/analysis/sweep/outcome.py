"""What a sweep's runs are judged on, and which point did best."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median
from typing import Any

from torquelab.analysis.sweep.journal import PLAN, Row, read_rows
from torquelab.errors import InputError
from torquelab.scenario.expectations import Bounds

SUCCESS, GROWTH = "share that succeeded", "predicted_growth_rate"

_USUAL = ("pose_error", "rms_error", "final_error", "distance", "peak_effort")
_FEWEST_MEASURES, _MOST_MEASURES = 2, 4


@dataclass(frozen=True)
class Outcome:
    """A sweep's rows, with what is needed to read them.

    Attributes:
        grid: the values of each key that was varied.
        drawn: the keys that were drawn.
        bounds: the `min` and `max` of each figure that the scenario has them for.
        runs: how many were planned.
    """

    name: str
    grid: dict[str, list[Any]]
    drawn: list[str]
    bounds: dict[str, dict[str, float | None]]
    runs: int
    rows: Sequence[Row]

    @classmethod
    def read(cls, folder: Path) -> "Outcome":
        """Read a sweep's folder, as far as it has come."""
        if not (folder / PLAN).exists():
            raise InputError(f"{folder} has no {PLAN}; the sweep's own command writes it again")
        try:
            outcome = cls(**json.loads((folder / PLAN).read_bytes()), rows=read_rows(folder))
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"cannot read the sweep {folder}: {error}") from error
        if not outcome.rows:
            raise InputError(f"no run of the sweep {folder} has ended")
        return outcome

    @property
    def missing(self) -> int:
        return self.runs - len(self.rows)

    @cached_property
    def measures(self) -> list[str]:
        """The figures that the scenario bounds, and then the usual ones. The first one ranks."""
        keys = dict.fromkeys((*self.bounds, *_USUAL))
        known = [key for key in keys if any(row.get(key) is not None for row in self.rows)]
        count = sum(key in self.bounds for key in known)
        return known[: min(max(count, _FEWEST_MEASURES), _MOST_MEASURES)]

    def goal(self, measure: str) -> Bounds:
        """Return bounds that say which way is better, though they may be infinite."""
        if measure in self.bounds:
            return Bounds(**self.bounds[measure])
        return Bounds(min=-math.inf) if measure in (SUCCESS, "distance") else Bounds(max=math.inf)

    def rank(self, rows: Sequence[Row]) -> tuple[float, ...]:
        """It is least for the runs that succeeded most, and then for the best figures."""
        values = ((key, value_of(rows, key)) for key in (SUCCESS, *self.measures))
        return tuple(math.inf if v is None else self.goal(key).cost(v) for key, v in values)

    def best_text(self) -> str:
        """Name the best point of the grid, over its draws; or with no grid, the best draw."""
        points: dict[str, list[Row]] = {}
        keys = [key for key, values in self.grid.items() if len(values) > 1] or self.drawn
        for row in self.rows:
            points.setdefault(json.dumps([row[key] for key in keys]), []).append(row)
        best = min(points.values(), key=self.rank)
        figures = [
            f"{key} {value:.4g}"
            for key in self.measures
            if (value := value_of(best, key)) is not None
        ]
        if not (keys and figures):
            return ""
        point = ", ".join(f"{key}={text_of(best[0][key])}" for key in keys)
        draws = f" (medians; {sum(map(has_succeeded, best))} of {len(best)} succeeded)"
        words = "Best" if any(map(has_succeeded, best)) else "Nearest"
        return f"{words}: {point}, with {' and '.join(figures)}{draws * (len(best) > 1)}."

    @property
    def headings(self) -> list[str]:
        """The columns of a table for people. sweep.csv has the rest."""
        keys = ("status", "passed", "fell", *self.measures, "final_error", "settling_time")
        keys += ("peak_effort", "predicted_stable")
        known = (key for key in keys if any(row.get(key) is not None for row in self.rows))
        return list(dict.fromkeys((*self.grid, *self.drawn, *known)))


def has_succeeded(row: Row) -> bool:
    """A law that follows no reference has nothing to settle at."""
    if row.get("passed") is not None:
        return bool(row["passed"])
    has_settled = row["settling_time"] is not None or row["final_error"] is None
    return row["status"] == "finished" and has_settled and not row["fell"]


def value_of(rows: Sequence[Row], measure: str) -> float | None:
    """Return the median over the runs that finished."""
    if measure == SUCCESS:
        return fmean(map(has_succeeded, rows)) if rows else None
    if measure != GROWTH:
        rows = [row for row in rows if row["status"] == "finished"]
    values = [row[measure] for row in rows if row.get(measure) is not None]
    return median(values) if values else None


def text_of(value: Any, digits: int = 6) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.{digits}g}'):g}"
    return "-" if value is None else value if isinstance(value, str) else json.dumps(value)
