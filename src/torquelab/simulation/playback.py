"""A recording of what the wall clock decided: when a node's answers came, or what they were.

A file is CSV with no header. Each row has a controller's activation, the step at which the row
took effect, and one of these:

    start                   from here to the end of this activation, the file rules
    answer, TICK            its law's answer to the step TICK arrived
    ignored, TICK           likewise, but too late to count
    brake                   it had been silent for too long
    command, STEP, PARTS... a command arrived that acts from STEP; a part left out is empty
"""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.errors import ControllerError
from torquelab.signals import Command, Observation
from torquelab.simulation.commands import joint_values
from torquelab.simulation.host import Host
from torquelab.simulation.schedule import Slot
from torquelab.simulation.simulation import Simulation


def note(simulation: Simulation, slot: Slot, kind: str, *values: Any) -> None:
    if simulation.log.is_recorded:
        rows = simulation.log.entries.playback.setdefault(slot.name, [])
        rows.append([slot.activation.number, simulation.step, kind, *values])


def note_command(simulation: Simulation, slot: Slot, command: Command, step: int) -> None:
    if simulation.log.is_recorded:
        parts = ("" if p is None else " ".join(map(repr, p.tolist())) for p in command.parts)
        note(simulation, slot, "command", step + slot.delay, *parts)


class Playback:
    """Stands in for the messages that travelled between a simulator and one controller's node."""

    def __init__(self, file: Path, host: Host | None) -> None:
        """An external controller has no host."""
        self._file, self._host = file, host
        self._rows = self._read()
        self._next = next(self._rows, None)
        self._ruled: Slot | None = None
        self._asked: dict[int, tuple[Observation, int]] = {}  # by step, with the events done

    def serve(self, simulation: Simulation, slot: Slot) -> bool:
        """Call at every step. Return whether it rules that controller now."""
        now = slot.activation.number, simulation.step
        if self._host:
            self._asked[simulation.step] = simulation.observe(slot.robot), simulation.events.done
        while self._next and self._next[:2] <= now:
            (activation, _, kind, values), self._next = self._next, next(self._rows, None)
            if activation == slot.activation.number:
                try:
                    self._apply(simulation, slot, kind, values)
                except (ValueError, KeyError, IndexError, TypeError) as error:
                    raise self._damaged(error) from error
        is_ruled = self._ruled is slot or not self._host
        if not is_ruled:
            self._asked.clear()
        return is_ruled

    def _apply(self, simulation: Simulation, slot: Slot, kind: str, values: list[str]) -> None:
        if kind == "start":
            self._ruled = slot
        elif kind == "brake":
            simulation.schedule.brake(slot, simulation.plant)
        elif kind == "command":
            joints = simulation.scenario.world.robots[slot.robot].joints
            parts: Any = (
                joint_values(np.array(text.split(), float), joints) if text else None
                for text in values[1:]
            )
            simulation.take(slot, Command(*parts), int(values[0]) - slot.delay)
            self._asked.clear()
        elif self._host:
            tick = int(values[0])
            command = self._host.answer(slot.activation, *self._asked[tick])
            self._asked = {step: asked for step, asked in self._asked.items() if step > tick}
            if self._host.notes:
                simulation.take_notes(slot, self._host.notes, tick)
            if kind == "answer":
                simulation.take(slot, command, tick)

    def _read(self) -> Iterator[tuple[int, int, str, list[str]]]:
        try:
            with self._file.open(newline="", encoding="utf-8") as file:
                for activation, step, kind, *values in filter(None, csv.reader(file)):
                    yield int(activation), int(step), kind, values
        except (OSError, ValueError, csv.Error) as error:
            raise self._damaged(error) from error

    def _damaged(self, error: Exception) -> ControllerError:
        return ControllerError(f"its playback {self._file} does not fit this run: {error!r}")
