"""What happens to a run from outside its controllers: switches, pushes, new states and resets."""

import math
import sys
import weakref
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from torquelab.physics.holds import Holds
from torquelab.physics.model import Push
from torquelab.scenario.events import Event, names_of
from torquelab.scenario.states import Motion
from torquelab.settings import plain
from torquelab.simulation.notes import Activation

if TYPE_CHECKING:
    from torquelab.simulation.simulation import Simulation

_Pushes = dict[object, tuple[Push, Fraction]]  # each with its end, in steps


class SavedEvents(NamedTuple):
    done: int
    activation: Activation
    pushes: _Pushes


class Events:
    """Applies a Simulation's events. Their settings, inputs and trajectories are for the hosts,
    which learn of them from `done`.

    Attributes:
        done: how many have happened, along the scenario's timeline.
    """

    def __init__(self, simulation: "Simulation") -> None:
        self._simulation: Simulation = weakref.proxy(simulation)  # which owns this
        self._scenario, self._timeline = simulation.scenario, simulation.scenario.timeline
        self.done, self._activation = 0, simulation.backend.first_activation
        self._pushes: _Pushes = {}
        self._is_state_logged = False  # it belongs to what the events at step 0 make of the run

    @property
    def last_step(self) -> int:
        """Of the run, which is endless until the last reset among its events is done."""
        steps, is_last = self._scenario.steps, self.done >= self._timeline.last_count
        has_end = is_last and self._simulation.backend.is_simulated
        return steps if steps is not None and has_end else sys.maxsize

    def quiet_steps(self) -> int:
        """Return how many steps can be taken before an event happens or a push changes."""
        step, steps = self._simulation.step, self._timeline.steps[self.done : self.done + 1]
        ends = (max(math.floor(end), step + 1) for _, end in self._pushes.values())
        return min([sys.maxsize, *steps, *ends]) - step

    def save(self) -> SavedEvents:
        return SavedEvents(self.done, self._activation, dict(self._pushes))

    def restore(self, saved: SavedEvents) -> None:
        self.done, self._activation, self._pushes = saved.done, saved.activation, dict(saved.pushes)

    def start(self) -> None:
        """Begin a count of time, from the state that the plant has."""
        simulation = self._simulation
        simulation.step, self._pushes, self._is_state_logged = 0, {}, False
        simulation.log.start_block(0)
        simulation.schedule.fades_in = simulation.backend.inherits_effort
        self._start_controllers(self._scenario.active, self.done)
        simulation.schedule.fades_in = False
        self.run_due()

    def restart(self, motion: Motion) -> None:
        """Time goes back to zero, and the stamps go on."""
        simulation = self._simulation
        simulation.log.stamp_offset = simulation.stamp + 1
        simulation.plant.pushes = ()
        objects, is_initial = (
            (motion.object_q, motion.object_v),
            motion is self._scenario.initial_motion,
        )
        simulation.plant.place(motion.q, motion.v, objects=objects, is_from_file=is_initial)
        self._activation = Activation(resets=self._activation.resets + 1, events_at_reset=self.done)
        self.start()

    def steer(self, event: Event) -> None:
        """Apply one that came from outside. Raises InputError, and then changes nothing."""
        simulation = self._simulation
        newcomers = simulation.schedule.newcomers(names_of(event.switch))
        for name in names_of(event.stop):
            simulation.schedule.newcomers([name])
        if event.push:
            self._scenario.world.locate(event.push.link)
        self._holds_after(event)
        if event.state:
            self._scenario.changed_state(simulation.state, event.state)
        event = replace(event, switch=newcomers or None)
        if event != Event(event.at):
            self.note(event, is_live=True)
            self.done = 0 if event.resets_time else self.done
            self._apply(event, self.done)
            self.run_due()

    def note(self, event: Event, is_live: bool) -> None:
        if (log := self._simulation.log).is_heard:
            log.entries.events.append((plain(event) | {"at": self._simulation.time}, is_live))

    def run_due(self) -> None:
        """Hand on the log if it is time, run the events that are due, and end what is over."""
        simulation, timeline, plant = self._simulation, self._timeline, self._simulation.plant
        if simulation.step >= simulation.log.block_end or self._pushes:
            simulation.flush()
        while self.done < len(timeline.steps) and timeline.steps[self.done] <= simulation.step:
            index, self.done = self.done, self.done + 1
            self.note(timeline.events[index], is_live=False)
            self._apply(timeline.events[index], index)
        self._log_first_state()
        step = simulation.step
        self._pushes = {key: timed for key, timed in self._pushes.items() if timed[1] > step}
        if self._pushes or plant.pushes:
            # A push that ends within a step acts in proportion, so that its impulse is exact.
            plant.pushes = [
                Push(push.link, min(float(end - step), 1.0) * push.wrench)
                for push, end in self._pushes.values()
            ]
        simulation.plan()

    def _apply(self, event: Event, index: int) -> None:
        simulation, scenario = self._simulation, self._scenario
        if event.state or event.reset:
            self._log_first_state()
        if event.switch or event.stop or event.push or event.grip or event.state or event.reset:
            simulation.flush()
        for name in simulation.schedule.newcomers(names_of(event.switch)):
            self._activate(name, index)
        if event.stop:
            self._stop(names_of(event.stop))
        if (push := event.push) and simulation.backend.is_simulated:
            end = simulation.step + simulation.clock.exact_steps(push.duration)
            wrench = np.array([*push.force, *push.torque])
            self._pushes[push.link if push.replaces else object()] = Push(push.link, wrench), end
        if (event.release or event.grip) and simulation.backend.is_simulated:
            simulation.plant.holds = self._holds_after(event)
        if event.state:
            self._teleport(scenario.changed_state(simulation.state, event.state), index)
        if event.reset == "state":
            self._teleport(scenario.initial_motion, index)
        elif event.reset:
            simulation.flush()
            is_kept = event.reset == "time"
            self.restart(Motion(*simulation.state[:4]) if is_kept else scenario.initial_motion)

    def _holds_after(self, event: Event) -> Holds:
        plant = self._simulation.plant
        holds = plant.holds.releasing(plant.model, event.release) if event.release else plant.holds
        return holds.gripping(plant.model, event.grip, *plant.state[:2]) if event.grip else holds

    def _teleport(self, motion: Motion, event_index: int) -> None:
        """Take a step that ends there. The controllers start afresh."""
        simulation = self._simulation
        if simulation.step < self.last_step:
            simulation.pose(motion, simulation.step + 1)
            self._start_controllers(list(simulation.schedule.slots), event_index)

    def _start_controllers(self, names: Sequence[str], event_index: int) -> None:
        self._stop(list(self._simulation.schedule.slots))
        for name in names:
            self._activate(name, event_index)

    def _activate(self, name: str, event_index: int) -> None:
        simulation, schedule = self._simulation, self._simulation.schedule
        before = set(schedule.slots)
        own = self._scenario.robots[schedule.candidates[name].robot]
        activation = self._activation._replace(events_at_start=event_index)
        reference = simulation.backend.starting(own.reference, simulation.time)
        schedule.start(name, activation, reference, simulation.step, simulation.plant)
        for displaced in before - schedule.slots.keys():
            simulation.log.end_signals(displaced)

    def _stop(self, names: Sequence[str]) -> None:
        self._simulation.schedule.stop(names)
        for name in names:
            self._simulation.log.end_signals(name)

    def _log_first_state(self) -> None:
        if not self._is_state_logged:
            self._is_state_logged = True
            self._simulation.log.rows.append(row := self._simulation.plant.row)
            self._simulation.remember(row)
