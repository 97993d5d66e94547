"""Run a scenario in-process, from its checks to its summary and files."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from torquelab.analysis.findings import Checkup, check_before_run
from torquelab.analysis.summary import Scorer, Summary
from torquelab.arguments import checks_arguments
from torquelab.errors import OUT_OF_MEMORY, ControllerError, RecordingError
from torquelab.recording.table import Table, readings_of
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array
from torquelab.simulation.log import BLOCK_STEPS, Block
from torquelab.simulation.runner import (
    CTRL_C,
    Ending,
    play_reference,
    refuse_unrunnable,
    run_to_end,
)
from torquelab.simulation.simulation import Simulation

if TYPE_CHECKING:
    from torquelab.recording.folder import RunFiles

_MOST_WINDOWS, _BLOCK_NUMBERS = 4, 600_000


@checks_arguments
def run(
    scenario: Scenario,
    listeners: Iterable[Callable[[Block], None]] = (),
    *,
    kinematic: bool = False,
) -> Summary:
    """Run a scenario as fast as it goes, and write no files.

    Args:
        scenario: from `load_scenario`. It needs a duration.
        listeners: each is called with the states, a Block of up to 1,000 steps at a time.
        kinematic: put the joints on the reference, with no dynamics and no controller.

    Returns:
        What summary.json would hold. A run that diverges has that `status`. The checks behind
        `findings` and `symptoms` take 0.01 to 0.1 s, and are made when either is first read, or
        else eight runs later. So it is a subclass of dict; `dict(summary)` is a plain one.

    Raises:
        ControllerError: if a controller raises or gives a command that cannot act. Its `summary`
            covers the run so far.
    """
    summary, ending = run_to_summary(scenario, listeners, kinematic=kinematic)
    if ending.status == "failed":
        error = ControllerError(ending.reason)
        error.summary = summary
        raise error from ending.error
    if ending.reason == CTRL_C:
        raise KeyboardInterrupt
    return summary


@dataclass(frozen=True)
class Result:
    """A whole run in memory, with a row for each state.

    Attributes:
        summary: as `run` returns it.
        time, q, v, effort: the true state; the effort is that of the step that ended at `time`.
        columns: every column of states.csv, by name.
    """

    summary: Summary
    time: Array
    q: Array
    v: Array
    effort: Array
    columns: dict[str, Array]


@checks_arguments
def simulate(scenario: Scenario) -> Result:
    """Run a scenario like `run`, and keep every state, sensor reading and logged signal as arrays.

    Its memory grows with the duration, by 8 bytes a step for each column.
    """
    rigs = scenario.create_sensors(scenario.create_plant())
    table, parts = Table(scenario, rigs), list[Array]()
    summary = run(
        scenario, [lambda block: parts.append(table.add(block, readings_of(block, rigs)))]
    )
    parts.append(table.finish())
    width = len(table.names)
    rows = np.vstack(
        [np.pad(p, ((0, 0), (0, width - p.shape[1])), constant_values=np.nan) for p in parts]
    )
    columns = dict(zip(table.names, rows.T, strict=True))

    def by_joint(part: str) -> Array:
        return rows[:, [table.names.index(f"{joint}/{part}") for joint in scenario.world.joints]]

    q, v, effort = map(by_joint, ("position", "velocity", "effort"))
    return Result(summary, columns["time"], q, v, effort, columns)


def run_to_summary(
    scenario: Scenario,
    listeners: Iterable[Callable[[Block], None]] = (),
    *,
    files: "RunFiles | None" = None,
    checkup: Checkup | None = None,
    kinematic: bool = False,
) -> tuple[Summary, Ending]:
    """Like `run`, but however the run ends, it returns."""
    refuse_unrunnable(scenario)
    kinematic = kinematic or scenario.kinematic
    checks = checkup or (Checkup([], {}, {}) if kinematic else partial(check_before_run, scenario))
    # Most of the cost of scoring a block is the same however long it is.
    windows = min(_MOST_WINDOWS, _BLOCK_NUMBERS // (BLOCK_STEPS * scenario.model.layout.width))
    simulation = Simulation(scenario, block_steps=BLOCK_STEPS * max(windows, 1))
    scorer = Scorer(simulation, checks)
    outside = [*listeners, *([files.add] if files else [])]
    seconds_outside = 0.0

    def tell(block: Block) -> None:
        nonlocal seconds_outside
        seconds_outside -= time.perf_counter()
        try:
            for listener in outside:
                listener(block)
        finally:
            seconds_outside += time.perf_counter()

    simulation.log.listeners.append(tell)
    simulation.log.is_recorded = files is not None
    start, summary = time.perf_counter(), None
    try:
        try:
            ending = (play_reference if kinematic else run_to_end)(simulation)
        except RecordingError as error:
            ending = Ending("interrupted", str(error))
        except MemoryError:
            ending = Ending("interrupted", OUT_OF_MEMORY)
        summary = scorer.summary(ending, time.perf_counter() - start - seconds_outside)
        return summary, ending
    finally:
        if files:
            files.close(summary)
