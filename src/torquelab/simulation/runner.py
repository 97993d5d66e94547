"""The in-process transport: commands travel by function call."""

import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from torquelab.control.motion.spline import BlockReference
from torquelab.errors import (
    ControllerError,
    DivergenceError,
    InputError,
    NonFiniteCommandError,
)
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, Command, Mask
from torquelab.simulation.direct import answer_directly, direct_ticks
from torquelab.simulation.host import Host
from torquelab.simulation.playback import Playback
from torquelab.simulation.schedule import Slot
from torquelab.simulation.simulation import Simulation

CTRL_C = "stopped by the user"

_WORTH_PREPARING = 30  # steps


@dataclass(frozen=True)
class Ending:
    status: Literal["finished", "diverged", "failed", "interrupted"]
    reason: str = ""
    error: BaseException | None = None  # why it failed


def refuse_unrunnable(scenario: Scenario) -> None:
    """Raise for what cannot run in this process."""
    with scenario.document.locating_errors():
        if scenario.steps is None:
            raise InputError("needs a 'duration' to run without ROS, such as --set duration=5")
    refuse_external(scenario, unless_recorded=True)


def refuse_external(scenario: Scenario, unless_recorded: bool = False) -> None:
    with scenario.document.locating_errors():
        for entry in (scenario.controllers[name] for name in scenario.drivers):
            if entry.is_external and not (unless_recorded and entry.playback):
                message = "an external controller needs ROS and its simulator: use ros2 launch"
                raise InputError(message, ("controllers", entry.name))


class Runner:
    """Lockstep would hold time at a controller's fault; here that ends the run."""

    def __init__(self, simulation: Simulation, names: Iterable[str] | None = None) -> None:
        """It hosts the controllers that the scenario lets drive, or else those named."""
        self.simulation, scenario = simulation, simulation.scenario
        entries = [scenario.controllers[name] for name in names or scenario.drivers]
        events = scenario.timeline.events
        self.hosts = {e.name: Host(e, events) for e in entries if not e.is_external}
        self._playbacks = {
            e.name: Playback(scenario.sources.setting_path(e.playback), self.hosts.get(e.name))
            for e in entries
            if e.playback
        }
        # A bag has every command, even those of no effort.
        is_lazy = not (simulation.log.is_recorded or events)
        self._idle = [e.name for e in entries if e.type == "passive" and is_lazy]
        self._asked, self._prepared = "", range(0)
        self._followers = {
            e.name for e in entries if e.name in self.hosts and e.law.reads_reference
        }

    def run(self, must_stop: Sized = (), steps: int = sys.maxsize) -> Ending | None:
        """Run unpaced. Return None if it has taken its steps or must stop, and could go on."""
        simulation = self.simulation
        schedule, last_stamp = simulation.schedule, simulation.stamp + steps
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                while (left := simulation.last_step - simulation.step) > 0:
                    if steps < sys.maxsize:
                        left = min(left, last_stamp - simulation.stamp)
                    if must_stop or left <= 0:
                        return None
                    if simulation.step not in self._prepared:
                        self._prepare_references()
                    if self._playbacks:
                        self._play_back()
                        left = 1
                    elif simulation.is_tick and schedule.only:
                        left -= self._ask_for_long(schedule.only, left, must_stop)
                    elif simulation.is_tick:
                        for slot in simulation.due:
                            self._ask(slot)
                    simulation.advance(left)
        except DivergenceError as error:
            return Ending("diverged", str(error))
        except ControllerError as error:
            if host := self.hosts.get(self._asked):
                slot = schedule.slots[self._asked]
                simulation.take_notes(slot, host.take_untold_events(), simulation.step)
            reason = f"controller '{self._asked}' failed at {simulation.time:g} s: {error}"
            if isinstance(error, NonFiniteCommandError):
                return Ending("diverged", reason)
            return Ending("failed", reason, error.__cause__)
        return Ending("finished")

    def _prepare_references(self) -> None:
        """Work out the setpoints of all the ticks up to the next event at once."""
        simulation = self.simulation
        self._prepared = range(simulation.step, min(simulation.next_event, simulation.last_step))
        if len(self._prepared) < _WORTH_PREPARING:
            return
        steps, due = np.arange(self._prepared.start, self._prepared.stop), dict[Any, Mask]()
        for name in self._followers & simulation.schedule.slots.keys():
            ticks, reference = simulation.schedule.slots[name].ticks, self.hosts[name].reference
            if isinstance(reference, BlockReference):
                due[reference] = due.get(reference, False) | (ticks.latest(steps) == steps)
        for reference, is_tick in due.items():
            reference.prepare(steps[is_tick] / simulation.clock.rate)

    def _ask_for_long(self, slot: Slot, most: int, must_stop: Sized) -> int:
        """Return how many steps it has taken on the way."""
        simulation, host, first = self.simulation, self.hosts[slot.name], self.simulation.step
        ticks = 0 if slot.name in self._idle else min(direct_ticks(simulation, slot, host), most)
        if ticks > 1:
            self._asked = slot.name
            self._hand_in(slot, host, answer_directly(simulation, host, ticks, must_stop))
        else:
            self._ask(slot)
        return simulation.step - first

    def _ask(self, slot: Slot) -> None:
        simulation, host = self.simulation, self.hosts[slot.name]
        self._asked = slot.name
        self._hand_in(
            slot,
            host,
            host.answer(slot.activation, simulation.observe(slot.robot), simulation.events.done),
        )

    def _hand_in(self, slot: Slot, host: Host, command: Command) -> None:
        simulation = self.simulation
        if host.notes:
            simulation.take_notes(slot, host.notes, simulation.step)
        simulation.take(slot, command)
        if slot.name in self._idle:  # its answer never changes
            slot.next_tick = simulation.next_event
            simulation.is_tick = simulation.schedule.find_next_tick() <= simulation.step

    def _play_back(self) -> None:
        simulation = self.simulation
        for name, slot in simulation.schedule.slots.items():
            self._asked, playback = name, self._playbacks.get(name)
            is_ruled = playback and playback.serve(simulation, slot)
            if slot.next_tick <= simulation.step and not is_ruled:
                self._ask(slot)


def run_to_end(simulation: Simulation) -> Ending:
    try:
        with noting_ctrl_c() as interrupts:
            return Runner(simulation).run(interrupts) or Ending("interrupted", CTRL_C)
    finally:
        simulation.flush()


def play_reference(simulation: Simulation) -> Ending:
    """Put the joints on the reference at every step, with no dynamics and no controller."""
    scenario = simulation.scenario
    for slot in simulation.schedule.slots.values():
        slot.is_scored = True
    with noting_ctrl_c() as interrupts:
        for step in range((scenario.steps or 0) + 1):
            if interrupts:
                break
            states = [
                _on_reference(each, step / scenario.clock.rate) for each in scenario.robots.values()
            ]
            q, v = map(np.concatenate, zip(*states, strict=True))
            simulation.pose(scenario.initial_motion._replace(q=q, v=v), step)
    simulation.flush()
    return Ending("interrupted", CTRL_C) if interrupts else Ending("finished")


def _on_reference(instance: RobotInstance, time: float) -> tuple[Array, Array]:
    robot, target = instance.robot, instance.reference.at(time)
    state = robot.at(target.q, robot.rates(target)[0], robot.start_base)
    return state.configuration, state.velocity


@contextmanager
def noting_ctrl_c() -> Iterator[list[int]]:
    """Stop between two steps, so that the files end whole. A second Ctrl-C stops at once."""
    interrupts: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield interrupts
        return

    def note(number: int, _: object) -> None:
        if interrupts:
            raise KeyboardInterrupt
        interrupts.append(number)

    previous = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupts
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
