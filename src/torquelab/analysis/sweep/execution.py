"""Run a plan's points on Dask workers."""

import hashlib
import itertools
import logging
import pickle
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import reduce
from multiprocessing import resource_tracker
from typing import Any

from torquelab.analysis.findings import Checkup
from torquelab.analysis.runs import run_to_summary
from torquelab.analysis.stability import Stability, Verdict
from torquelab.analysis.summary import Summary, has_failed
from torquelab.analysis.sweep.journal import Row
from torquelab.analysis.sweep.plan import Point
from torquelab.errors import InputError, TorquelabError, require
from torquelab.scenario.document import Document
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.sources import Sources
from torquelab.simulation.runner import refuse_unrunnable

# The wall clock is left out, so that a table is the same on any workers.
_FIGURES = (
    "status",
    "steps",
    "final_error",
    "settling_time",
    "rms_error",
    "peak_effort",
    "saturated_fraction",
    "energy_drift",
    "fell",
    "state_hash",
)
_TRAVEL = ("distance", "mean_speed")
_MOST_IN_FLIGHT = 1000
_CONNECT_TIMEOUT = 10  # s


class Sweep:
    """A scenario with every file that its points need, so that workers need none."""

    def __init__(self, document: Document, points: Sequence[Point]) -> None:
        document = document.with_value("expect", document.data.get("expect"))  # a shipped one's too
        self._document, self._sources = document, Sources(document.folder)
        for point in points:
            scenario = self.scenario(point)
            refuse_unrunnable(scenario)
            self.bounds = {key: asdict(each) for key, each in scenario.expectations.bounds.items()}
            for entry in scenario.controllers.values():
                entry.paths(self._sources.carry)
        identity = repr((document.data, points)).encode() + self._sources.fingerprint()
        self.fingerprint = hashlib.sha256(identity).hexdigest()

    def row(self, index: int, point: Point) -> Row:
        scenario = self.scenario(point)
        summary, _ = run_to_summary(scenario, checkup=Checkup([], {}, {}))
        verdicts = self._verdicts(scenario)
        verdict = min(verdicts, key=lambda each: (False, None, True).index(each.stable))
        return {
            "run": index,
            **point,
            **{key: summary[key] for key in _FIGURES},
            **{
                f"robots.{name}.{key}" if name else key: summary.get("robots", {"": summary})[name][
                    key
                ]
                for name, robot in scenario.world.robots.items()
                for key in _TRAVEL * robot.floating
            },
            **{
                f"{name}/{statistic}": value
                for name, statistics in summary["signals"].items()
                for statistic, value in statistics.items()
            },
            **({"pose_error": summary["pose_error"]} if scenario.pose_targets else {}),
            **self._figures(scenario, summary),
            **(_judged(summary) if scenario.expectations else {}),
            "predicted_stable": verdict.stable,
            "predicted_growth_rate": verdict.mode and round(verdict.mode.growth_rate, 4),
        }

    def scenario(self, point: Point) -> Scenario:
        document = reduce(lambda d, item: d.with_value(*item), point.items(), self._document)
        return Scenario(document, self._sources)

    def _verdicts(self, scenario: Scenario) -> list[Verdict]:
        return [Stability(each).verdict(each.active[0]) for each in scenario.robots.values()]

    def _figures(self, scenario: Scenario, summary: Summary) -> Row:
        return scenario.expectations.figures(summary)


def _judged(summary: Summary) -> Row:
    return {"passed": not has_failed(summary), "unmet": "; ".join(summary["unmet"])}


class Workers(ExitStack):
    """They are started when the first run is asked for, and end with the `with`."""

    def __init__(self, sweep: Sweep, scheduler: str | None, count: int | None, runs: int) -> None:
        """`runs` is how many are left to do."""
        super().__init__()
        self._sweep, self._cluster = sweep, (scheduler, count, runs)
        self._client: Any = None

    def rows(self, points: dict[int, Point]) -> Iterator[Row]:
        """Yield them in the order in which they finish. Dask reruns those of a worker that dies."""
        if not points:
            return
        distributed = require("distributed", "sweep")
        if not self._client:
            self._client = self.enter_context(_client(distributed, *self._cluster))
            # A task and not scattered data, so that it outlives the worker that holds it.
            self._shared = self._client.submit(pickle.loads, pickle.dumps(self._sweep))
        client, row = self._client, type(self._sweep).row
        waiting = (client.submit(row, self._shared, *item) for item in points.items())
        running = distributed.as_completed(
            itertools.islice(waiting, _MOST_IN_FLIGHT), with_results=True, loop=client.loop
        )
        try:
            for batch in running.batches():
                yield from (row for _, row in batch)
                running.update(list(itertools.islice(waiting, len(batch))))
        except (distributed.KilledWorker, ModuleNotFoundError) as error:
            raise TorquelabError(f"the workers cannot run this sweep: {error}") from error


@contextmanager
def _client(
    distributed: Any, scheduler: str | None, workers: int | None, runs: int
) -> Iterator[Any]:
    with ExitStack() as stack:
        if scheduler is None:
            resource_tracker.ensure_running()  # its start would unblock the signal
            # The workers inherit this mask, so Ctrl-C reaches only us, and we end them in order.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
            cluster = distributed.LocalCluster(
                n_workers=min(workers or require("dask.system", "sweep").CPU_COUNT, runs),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            scheduler = stack.enter_context(cluster).scheduler_address
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            client = stack.enter_context(distributed.Client(scheduler, timeout=_CONNECT_TIMEOUT))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
        yield client
