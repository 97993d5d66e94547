"""A scenario that a person steers in this process. It is recorded like any steered run."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from torquelab.analysis.findings import check_before_run
from torquelab.analysis.summary import Scorer, Summary
from torquelab.display.moment import Moment, current_moment
from torquelab.errors import InputError
from torquelab.recording.folder import RunFiles
from torquelab.ros.stores import installed_store
from torquelab.scenario.scenario import Scenario
from torquelab.simulation.runner import CTRL_C, Ending, Runner
from torquelab.simulation.simulation import Simulation


class Session:
    """It pauses at a fault or a divergence, and a reset lets it go on."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        for name, entry in scenario.controllers.items():  # now every law answers for itself
            scenario.controllers[name] = replace(entry, playback=None)
        self.simulation = simulation = Simulation(scenario)
        names = [name for name, entry in scenario.controllers.items() if not entry.is_external]
        self._runner = Runner(simulation, names)
        self.hosts = self._runner.hosts
        self._scorer = Scorer(simulation, check_before_run(scenario))
        self.files = RunFiles(scenario, folder, folder / "bag", installed_store())
        simulation.log.listeners.append(self.files.add)
        simulation.log.is_recorded = True
        self.ending: Ending | None = None
        self._owed = self._busy = 0.0  # steps, and s
        self._start_laws()

    def advance(self, seconds: float, budget: float = sys.float_info.max) -> None:
        """Simulate about that long, but for no more than `budget` s of the wall clock."""
        self._owed += seconds * self.simulation.clock.rate
        start = time.perf_counter()
        while self._owed >= 1 and not self.ending:
            steps = min(int(self._owed), 10)
            self.ending, self._owed = self._runner.run(steps=steps), self._owed - steps
            if time.perf_counter() - start > budget:
                self._owed = 0.0
        self._busy += time.perf_counter() - start

    def reset(self) -> None:
        self.simulation.steer(reset=True)
        self.ending, self._owed, self._busy = None, 0.0, 0.0
        self._start_laws()

    def steer(self, **parts: Any) -> None:
        """Switch or push, as in an event. Raises InputError."""
        if self.ending:
            raise InputError("the run has ended")
        before = self.simulation.schedule.activation
        self.simulation.steer(**parts)
        if self.simulation.schedule.activation != before:
            self._start_laws()

    def _start_laws(self) -> None:
        """A law has its instance from its first tick, so take that even while paused."""
        self.ending = self._runner.run(steps=1)

    def moment(self) -> Moment:
        return current_moment(self.simulation)

    def close(self) -> Summary:
        summary = None
        try:
            self.simulation.flush()
            summary = self._scorer.summary(self.ending or Ending("interrupted", CTRL_C), self._busy)
            return summary
        finally:
            self.files.close(summary, self.simulation.log.entries)
