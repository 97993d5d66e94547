"""What a controller would have commanded on the states of a recorded robot."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from torquelab.analysis.findings import Checkup
from torquelab.analysis.summary import Scorer, Summary, aligned, not_judged
from torquelab.errors import NO_READING, InputError, listed
from torquelab.hardware.backend import MeasuredBackend
from torquelab.hardware.measurements import JOINT_STATES, Measurements
from torquelab.logs.bag_reading import Bag, opened_bag
from torquelab.logs.log import TABLE_SUFFIXES, JointLog, read_log
from torquelab.recording.folder import RunFiles
from torquelab.robot.description import EFFORT_UNITS
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array
from torquelab.simulation.log import Block
from torquelab.simulation.runner import CTRL_C, Ending, Runner, noting_ctrl_c
from torquelab.simulation.simulation import Simulation

_FIGURES = ("recorded_rms", "command_rms", "difference_rms", "difference_peak")
_NOT_IN_LOG = "its law reads what replay can't take from this log: "
_HOLD = 1e9  # s for which a reading counts, since a gap in a bag endangers nothing


class Feed:
    """A log's readings at each step, from the first time at which it has every joint's state."""

    def __init__(self, source: Bag | JointLog, scenario: Scenario) -> None:
        self._clock, self._step = scenario.clock, 0
        self._measurements = Measurements(
            scenario.instance.create_sensors(scenario.create_plant()), _HOLD
        )
        self._messages: Iterator[tuple[str, int, Any]]
        if isinstance(source, JointLog):
            self._topics = {(origin := str(source.path)): JOINT_STATES}
            self._messages = ((origin, *each) for each in _states(source, scenario.robot.joints))
        else:
            types, origin = self._measurements.types.items(), source.state_topic()
            found = ((source.topic(kind, topic), topic) for topic, kind in types)
            self._topics = {name: topic for name, topic in found if name} | {origin: JOINT_STATES}
            self._messages = source.messages(*self._topics)
        for topic in self._topics.values():
            self._measurements.expect(topic)
        self._next = next(self._messages, None)
        while lack := self._measurements.lack(0):
            if not self._next:
                raise InputError(f"{origin}: {lack.replace(' has come yet', '')}")
            self._start = self._next[1]
            self._take_until(self._start)

    def __len__(self) -> int:
        """It is 1 once the bag is used up, which is how a Runner is told to stop."""
        return int(self._next is None)

    def measure(self) -> Array:
        self._take_until(self._start + self._clock.nanoseconds(self._step))
        self._step += 1
        return self._measurements.readings(0)

    def _take_until(self, nanoseconds: int) -> None:
        while self._next and self._next[1] <= nanoseconds:
            self._measurements.take(self._topics[self._next[0]], self._next[2], 0)
            self._next = next(self._messages, None)


def _states(log: JointLog, joints: Sequence[str]) -> Iterator[tuple[int, Any]]:
    """Yield each row with its ns, as a JointState. Where it has no velocities, they are derived."""
    log.refuse_slow()
    rows = np.full((len(log.times), 3, len(joints)), np.nan)
    for index, joint in enumerate(joints):
        q, v, effort = (log.of(joint, part) for part in ("position", "velocity", "effort"))
        if q is None:
            raise InputError(
                f"{log.path} has no column {joint}/position (it has: {listed(log.columns)}); "
                "--column OURS=THEIRS names another"
            )
        is_there = np.isfinite(q)
        rows[is_there, 0, index] = positions = np.unwrap(q[is_there])
        if v is None and len(positions) > 1:
            rows[is_there, 1, index] = np.gradient(positions, log.times[is_there])
        elif v is not None:
            rows[:, 1, index] = v
        if effort is not None:
            is_there = np.isfinite(effort)
            rows[:, 2, index] = np.interp(log.times, log.times[is_there], effort[is_there])
    for time, (q, v, effort) in zip(log.times.tolist(), rows, strict=True):
        yield round(time * 1e9), SimpleNamespace(name=joints, position=q, velocity=v, effort=effort)


def opened(path: Path, names: Sequence[str]) -> AbstractContextManager[Bag | JointLog]:
    """`names` are as `read_log` takes them."""
    is_table = names or path.suffix.lower() in TABLE_SUFFIXES
    return nullcontext(read_log(path, names)) if is_table else opened_bag(path)


class Comparison:
    """Adds up each joint's recorded effort and its command, within the motor's limits."""

    def __init__(self, scenario: Scenario) -> None:
        self._robot, self._steps = scenario.robot, 0
        self._squares, self._peak = np.zeros((3, len(self._robot.joints))), np.zeros(1)

    def add(self, block: Block) -> None:
        robot, rows = self._robot, slice(block.first_step == 0, None)
        recorded = block.states.effort[rows]
        command = block.states.demand[rows].clip(robot.effort_lower, robot.effort_upper)
        self._steps += len(recorded)
        self._squares += np.square([recorded, command, command - recorded]).sum(axis=1)
        self._peak = np.maximum(self._peak, abs(command - recorded).max(axis=0, initial=0))

    def figures(self) -> dict[str, dict[str, Any]]:
        if not self._steps:  # zeros would read as a perfect match
            return {}
        columns = np.vstack((np.sqrt(self._squares / self._steps), self._peak)).T.tolist()
        return {
            joint: dict(zip(_FIGURES, column, strict=True)) | {"unit": EFFORT_UNITS[unit]}
            for joint, unit, column in zip(
                self._robot.joints, self._robot.units, columns, strict=True
            )
        }


def replay(feed: Feed, scenario: Scenario, files: RunFiles | None) -> Summary:
    """Return a run's summary, with `efforts` by joint. Time counts from the first whole state."""
    summary = None
    try:
        with noting_ctrl_c() as interrupts:
            comparison = Comparison(scenario)
            backend = MeasuredBackend(scenario, feed.measure)
            run = Simulation(scenario, backend)
            scorer = Scorer(run, Checkup([], {}, {}))
            run.log.listeners += [comparison.add, *([files.add] if files else [])]
            run.log.is_recorded = files is not None
            backend.begin()
            run.begin_again()
            runner, ending = Runner(run), None
            while not (ending or len(feed) or interrupts):
                ending = runner.run(feed, steps=100)
            run.flush()
        ending = ending or (Ending("interrupted", CTRL_C) if interrupts else Ending("finished"))
        ending = replace(ending, reason=ending.reason.replace(NO_READING, _NOT_IN_LOG))
        summary = (
            scorer.summary(ending, run.time) | not_judged() | {"efforts": comparison.figures()}
        )
        return summary
    finally:
        if files:
            files.close(summary)


def comparison_text(summary: Summary) -> str:
    rows = [
        [joint, *(f"{figures[key]:.4g} {figures['unit']}" for key in _FIGURES)]
        for joint, figures in summary["efforts"].items()
    ]
    return "\n".join(aligned([["joint", *(key.replace("_", " ") for key in _FIGURES)], *rows]))
