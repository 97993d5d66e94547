"""A search from its start to its result. It resumes by going through its journal's rows again."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.analysis.sweep.execution import Workers
from torquelab.analysis.sweep.journal import Journal
from torquelab.analysis.sweep.outcome import text_of
from torquelab.analysis.sweep.plan import MOST_RUNS, Point
from torquelab.analysis.tuning.search import Range, point_at, search
from torquelab.analysis.tuning.trials import Grade, Objective, Trial, Trials
from torquelab.errors import InputError
from torquelab.scenario.document import Document
from torquelab.scenario.expectations import found_in
from torquelab.scenario.scenario import Scenario

_FEWEST = 4  # points


@dataclass(frozen=True)
class Tuned:
    """What a search has found.

    Attributes:
        best: it may not be met. Its point is empty if nothing beat the start.
        delays: the longest that each controller bears, in s; or None, if it has no verdict.
    """

    start: Trial
    best: Trial
    scenario: Scenario
    delays: dict[str, float | None]


class Tuning:
    def __init__(
        self,
        document: Document,
        ranges: Sequence[Range],
        objective: Objective,
        draws: Sequence[Point],
        count: int,
        seed: int,
    ) -> None:
        """It tries `count` points, each on all the draws. The first is the scenario as it is."""
        self.runs = count * len(draws)
        if count < _FEWEST or not 0 < self.runs <= MOST_RUNS:
            raise InputError(f"it takes {_FEWEST} points or more, and from 1 to {MOST_RUNS} runs")
        self.ranges, self.objective = ranges, objective
        self._draws, self._count, self._seed = draws, count, seed
        ends = [point_at(ranges, np.full(len(ranges), end)) for end in (0.0, 1.0)]
        self.trials = Trials(document, [*draws, *ends], objective)
        scenario = self.trials.scenario({})
        for key in (each.key.split(".") for each in ranges):
            if key[0] == "controllers" and key[1] in scenario.controllers.keys() - {
                *scenario.drivers
            }:
                raise InputError(f"'{key[1]}' never drives; pass --set active={key[1]}")
        identity = repr((self.trials.fingerprint, ranges, objective, count, seed))
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()

    def run(self, journal: Journal, workers: Workers, tell: Callable[[], Any]) -> Tuned:
        """`tell` is called after each run."""
        tried: list[Trial] = []

        def ranks(points: list[Point]) -> list[Any]:
            first, size = len(tried) * len(self._draws), len(self._draws)
            runs = dict(enumerate((draw | p for p in points for draw in self._draws), first))
            for row in workers.rows({i: run for i, run in runs.items() if i not in journal.rows}):
                journal.add(row)
                tell()
            for start, point in zip(range(first, first + len(runs), size), points, strict=True):
                rows = [journal.rows[index] for index in range(start, start + size)]
                tried.append(self.trials.trial(point, rows))
            return [each.rank for each in tried[-len(points) :]]

        batches = search(self.ranges, self._count - 1, self._seed)
        found = ranks([{}, *next(batches)])[1:]
        if journal.rows[0]["status"] == "refused":
            raise InputError(journal.rows[0]["unmet"])
        with suppress(StopIteration):
            while True:
                found = ranks(batches.send(found))
        return self._result(tried)

    def value_in(self, scenario: Scenario, key: str) -> Any:
        """Return what a scenario has for a key, or None if that is not one place in it."""
        try:
            return found_in(scenario.resolved(), key)
        except InputError:
            return None

    def _result(self, tried: list[Trial]) -> Tuned:
        """Under draws, the scenario itself has not been judged yet."""
        for best in sorted(tried, key=lambda each: each.rank):
            scenario = self.trials.scenario(best.point if best.grade < Grade.FAILED else {})
            margins = self.trials.margins(scenario)
            if best.grade > Grade.MET or all(v.stable is not False for v, _ in margins.values()):
                return Tuned(tried[0], best, scenario, {n: d for n, (_, d) in margins.items()})
        unstable = Trial({}, Grade.UNSTABLE, 0, None, "`check` calls it unstable")
        return Tuned(tried[0], unstable, scenario, {})

    def summary(self, tuned: Tuned) -> dict[str, Any]:
        start = self.trials.scenario({})

        def of(trial: Trial) -> dict[str, Any]:
            values = {
                each.key: self.value_in(start, each.key) for each in self.ranges
            } | trial.point
            return {"values": values, self.objective.key: trial.value, "unmet": trial.why}

        return {
            "is_met": tuned.best.grade == Grade.MET,
            "start": of(tuned.start),
            "result": of(tuned.best),
            "longest_delays": tuned.delays,
            "runs": self.runs,
        }

    def table(self, tuned: Tuned) -> list[list[str]]:
        summary, key = self.summary(tuned), self.objective.key
        both = summary["start"], summary["result"]
        over = (", worst" if self.objective.is_worst else ", mean") * (len(self._draws) > 1)
        return [
            ["", "start", "result" if summary["is_met"] else "nearest"],
            *([r.key, *(text_of(each["values"][r.key]) for each in both)] for r in self.ranges),
            [key + over, *(text_of(each[key], 4) for each in both)],
        ]
