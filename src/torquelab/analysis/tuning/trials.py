"""Run one choice of values over the draws, and say how good it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from statistics import fmean

from torquelab.analysis.stability import THOROUGH, Stability, Verdict
from torquelab.analysis.summary import Summary
from torquelab.analysis.sweep.execution import Sweep
from torquelab.analysis.sweep.journal import Row
from torquelab.analysis.sweep.plan import Point
from torquelab.errors import InputError, unknown
from torquelab.scenario.document import Document
from torquelab.scenario.expectations import SUMMARY_KEYS, Bounds, found_in
from torquelab.scenario.scenario import Scenario


@dataclass(frozen=True)
class Objective:
    key: str  # of the summary, with dots into its maps and lists
    is_maximized: bool
    is_worst: bool  # of the draws, and otherwise their mean

    def __post_init__(self) -> None:
        if (first := self.key.partition(".")[0]) not in SUMMARY_KEYS:
            raise unknown("key of the summary", first, SUMMARY_KEYS)
        if first == "real_time_factor":
            raise InputError("the wall clock does not repeat, so it cannot be tuned")

    def over(self, values: Sequence[float]) -> float:
        return (min if self.is_maximized else max)(values) if self.is_worst else fmean(values)


class Grade(IntEnum):
    MET = 0
    UNMET = 1
    UNSTABLE = 2
    FAILED = 3


@dataclass(frozen=True)
class Trial:
    """One point over all the draws.

    Attributes:
        shortfall: among those of its grade, it is least for the nearest to a better one.
        value: the objective's, if every run has one.
        why: it is not met.
    """

    point: Point
    grade: Grade
    shortfall: float
    value: float | None
    why: str = ""

    @property
    def rank(self) -> tuple[Grade, float]:
        return self.grade, self.shortfall


class Trials(Sweep):
    """Its rows have the objective, and the verdict that `check` would give."""

    def __init__(self, document: Document, points: Sequence[Point], objective: Objective) -> None:
        super().__init__(document, points)
        self._objective = objective

    def row(self, index: int, point: Point) -> Row:
        try:
            return super().row(index, point)
        except InputError as error:  # a law may refuse some values within the ranges
            return {"run": index, **point, "status": "refused", "steps": 0, "unmet": error.keyed()}

    def trial(self, point: Point, rows: Sequence[Row]) -> Trial:
        objective, values = self._objective, [row.get(self._objective.key) for row in rows]
        value = None if None in values else objective.over([float(each or 0) for each in values])
        if failed := [row for row in rows if row["status"] != "finished"]:
            why = f"a run is {failed[0]['status']}: {failed[0].get('unmet') or ''}".strip(": ")
            return Trial(point, Grade.FAILED, -sum(row["steps"] for row in rows), None, why)
        if unstable := [row for row in rows if row["predicted_stable"] is False]:
            growth = max(row["predicted_growth_rate"] for row in unstable)
            return Trial(point, Grade.UNSTABLE, growth, value, "`check` calls it unstable")
        if why := next(filter(None, map(self._lack, rows)), ""):
            return Trial(point, Grade.UNMET, fmean(map(self._shortfall, rows)), value, why)
        assert value is not None
        return Trial(point, Grade.MET, -value if objective.is_maximized else value, value)

    def margins(self, scenario: Scenario) -> dict[str, tuple[Verdict, float | None]]:
        """Return each judged controller's verdict, and the longest delay that it bears, in s."""
        found = {}
        for name, (stability, own) in self._judged(scenario).items():
            verdict = stability.verdict(own)
            found[name] = verdict, stability.margins(own).longest_delay if verdict.stable else None
        return found

    def _lack(self, row: Row) -> str:
        has_fallen = row["fell"] and "fell" not in (self._document.data["expect"] or ())
        missing = f"it has no {self._objective.key}" * (row[self._objective.key] is None)
        return str(row.get("unmet") or "it falls" * bool(has_fallen) or missing)

    def _shortfall(self, row: Row) -> float:
        """Each bound counts by how far it is missed, and the final error a little."""
        unmet = row["unmet"].count("; ") + 1 if row.get("unmet") else 0
        total = unmet + bool(row["fell"]) + 1e-3 * math.log1p(row["final_error"] or 0)
        for key, ends in self.bounds.items():
            if (figure := row[key]) is None:
                total += 10
            elif not Bounds(**ends).admit(figure):
                nearest = min(
                    (e for e in ends.values() if e is not None), key=lambda e: abs(e - figure)
                )
                total += math.log1p(abs(figure - nearest) / (abs(nearest) or 1))
        return float(total)

    def _judged(self, scenario: Scenario) -> dict[str, tuple[Stability, str]]:
        """Return those that drive, each with its own name."""
        stabilities = {name: Stability(each, THOROUGH) for name, each in scenario.robots.items()}
        return {
            name: (stabilities[entry.robot], entry.own_name(name))
            for name, entry in scenario.controllers.items()
            if name in scenario.drivers
        }

    def _verdicts(self, scenario: Scenario) -> list[Verdict]:
        return [stability.verdict(own) for stability, own in self._judged(scenario).values()]

    def _figures(self, scenario: Scenario, summary: Summary) -> Row:
        key = self._objective.key
        value = found_in(summary, key) if summary["status"] == "finished" else None
        if not (value is None or isinstance(value, int | float)):
            raise InputError(f"{key} is no single number, but {value!r:.80}")
        return super()._figures(scenario, summary) | {key: value}
