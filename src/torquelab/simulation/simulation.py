"""The plant with its timing: whoever carries the messages, this decides what acts when."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from torquelab.errors import ControllerError, DivergenceError, InputError, unknown, within
from torquelab.physics.model import Model, Push
from torquelab.physics.plant import Forward, State
from torquelab.physics.state import Row
from torquelab.scenario.events import JOINER, Event, StateOptions, names_of
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.states import Motion, changed_state
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill, plain
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.backend import Backend, SimulatedBackend
from torquelab.simulation.commands import checked
from torquelab.simulation.lineup import Lineup, Slot
from torquelab.simulation.log import BLOCK_STEPS, Driver, Happenings, Log
from torquelab.simulation.notes import Notes, Turn
from torquelab.simulation.rollout import Paths, rollout

_Pushes = dict[object, tuple[Push, Fraction]]  # each with its end, in steps


@dataclass(frozen=True)
class Snapshot:
    """All that a Simulation's next steps depend on. Any Simulation of its Scenario can take it."""

    model: Model
    plant: State
    step: int
    seed: int
    lineup: Lineup
    pushes: _Pushes
    turn: Turn
    events_done: int
    sensed: tuple[bytes, ...]  # the states that delayed sensors have yet to report

    def __deepcopy__(self, _: object) -> "Snapshot":
        return self  # it never changes

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Snapshot holds a solver's state, and cannot leave its process")


class Simulation:
    """A scenario that is stepped by hand. A step has two halves, with your law between them:

        if simulation.is_tick:
            simulation.submit(law(simulation.observe()))
        simulation.advance()

    The scenario's controllers lend their joints, rates and delays, and are not run.

    Attributes:
        step: physics steps since the start or the last reset.
        is_tick: whether a controller is due to answer the current state.
        seed: of the sensors' noise.
    """

    step: int
    is_tick: bool
    _pushes: _Pushes
    last_step: int  # of the run; it is endless until the last reset among its events is done

    def __init__(
        self, scenario: Scenario, backend: Backend | None = None, block_steps: int = BLOCK_STEPS
    ) -> None:
        self.scenario, self.clock, self.seed = scenario, scenario.clock, scenario.options.seed
        self.backend = backend or SimulatedBackend(scenario)
        self.plant = self.backend.plant
        self.log, self._row_bytes = Log(self.plant.layout), len(self.plant.row)
        self.lineup, self._block_steps = Lineup(scenario), block_steps
        self.stamp_offset = 0  # a state's stamp is this plus its step
        self.events_done = 0  # along the scenario's timeline
        self.is_braking = False
        self._turn = self.backend.first_turn
        self._start()
        self.log.is_open = True

    @property
    def sensors(self) -> Sensors:
        return self.backend.sensors

    @property
    def state(self) -> Row:
        """The true state, in read-only arrays that later steps leave alone."""
        return self.plant.state

    @property
    def time(self) -> float:
        """s since the start or the last reset."""
        return self.step / self.clock.rate

    @property
    def stamp(self) -> int:
        """The step that messages are stamped with. Unlike `step`, it never goes back."""
        return self.stamp_offset + self.step

    @property
    def is_over(self) -> bool:
        """Whether the scenario's duration has passed."""
        return self.step >= self.last_step

    @property
    def active(self) -> str:
        """The name of the controller that drives, or several joined by `+`."""
        return JOINER.join(self.lineup.slots)

    @property
    def due(self) -> list[Slot]:
        """The active controllers that must answer the current state."""
        return [slot for slot in self.lineup.slots.values() if slot.next_tick <= self.step]

    @property
    def drivers(self) -> tuple[Driver, ...]:
        slots = self.lineup.slots.values()
        return tuple(Driver(s.name, s.owned, s.reference, s.is_scored) for s in slots)

    def observe(self) -> Observation:
        """Return what a controller would see now."""
        return self.backend.observe(self.step, self.step / self.clock.rate)

    def touching(self) -> dict[str, float]:
        """Return how deep each link is in the ground or an object, in m."""
        return {link: -gap for link, gap in self.plant.link_gaps().items()}

    def forward(self, effort: Array | Command) -> Forward:
        """Work out what this step would do under `effort`, and change nothing.

        Returns:
            The `effort` after the drives' limits, the `acceleration`, the `contacts` by link, and
            the solver's `iterations` and `residual`.
        """
        return self.plant.forward(self._checked(effort))

    def submit(self, command: Array | Command, controller: str | None = None) -> None:
        """Hand in an answer to the current state. It acts after the delay, until the next does.

        Args:
            command: an effort for each joint, or a Command. It is copied.
            controller: the one that it stands for; by default each that drives takes its part.
        """
        slots, command = self.lineup.slots, self._checked(command)
        if controller is not None and controller not in slots:
            raise unknown("active controller", controller, slots)
        for slot in slots.values() if controller is None else [slots[controller]]:
            self.take(slot, command)

    def take(self, slot: Slot, command: Command, step: int | None = None) -> None:
        """Like `submit`, for a command that is checked already and may answer an earlier step."""
        if step is None:
            step = self.step
        slot.queue.add(command, step + slot.delay)
        if self.log.is_recorded:
            self.log.happenings.commands.append((slot.name, self.stamp_offset + step, command))

    def take_notes(self, slot: Slot, notes: Notes, step: int) -> None:
        """Take in what a host said at its tick at `step`, before the command that came with it."""
        if notes.signals:
            self.log.add_signals(slot.name, self.stamp_offset + step, notes.signals)
        for event in notes.events:
            to = {} if len(self.lineup.slots) == 1 or "set" in event else {"to": slot.name}
            self.log.happenings.events.append(({"at": step / self.clock.rate} | event | to, True))
        if notes.timing:
            self.lineup.retime(slot, notes.timing, self.step)
            slot.is_scored = notes.is_scored
            self._find_next_tick()
        if notes.reference:
            self.flush()
            slot.reference, slot.is_scored = notes.reference, True

    def advance(self, most: int = 1) -> None:
        """Take one physics step, or up to `most` if no tick, event or command comes between.

        On DivergenceError, the state stays the last good one.
        """
        if not (type(most) is int or isinstance(most, Integral)) or most < 1:  # the first is quick
            raise InputError(f"advance takes a whole number of steps, at least 1, and not {most!r}")
        step, only, plant = self.step, self.lineup.only, self.plant
        if self.is_tick and only:
            following = step + 1 if only.ticks.are_steps else only.ticks.after(step)
            self._next_tick = only.next_tick = following
        elif self.is_tick:
            for slot in self.due:
                slot.next_tick = slot.ticks.after(step)
            self._find_next_tick()
        if self._next_tick == step + 1:
            most = 1
        elif most > 1:
            most = min(most, self._next_tick - step, self._next_chore - step)
        command, count = (only.queue if only else self.lineup).command(plant, step, most)
        if self.is_braking:
            self._apply_brakes()
        try:
            rows = self.backend.step(command, count)
        except DivergenceError as error:
            raise DivergenceError(f"diverged at {self.time:g} s: {error}") from None
        self.log.rows.append(rows)
        self.step = step = step + len(rows) // self._row_bytes
        self.is_tick = step >= self._next_tick
        if step >= self._next_chore:
            self._do_chores()

    def rollout(self, efforts: ArrayLike, threads: int = 1) -> Paths:
        """Try sequences of efforts from the current state, and change nothing.

        Each gives what submitting its efforts and advancing, one step at a time, would give.

        Args:
            efforts: of shape (runs, steps, joints).
            threads: among which the runs are shared.
        """
        return rollout(self, efforts, threads)

    def snapshot(self) -> Snapshot:
        """Save the state with its solver, delayed commands, pushes, events and noise."""
        return Snapshot(
            self.plant.model,
            self.plant.save(),
            self.step,
            self.seed,
            self.lineup.copy(),
            dict(self._pushes),
            self._turn,
            self.events_done,
            tuple(self.sensors.history),
        )

    def restore(self, saved: Snapshot) -> None:
        """Go back to a snapshot, from which the same commands give the same bits."""
        if saved.model is not self.plant.model:
            raise InputError("the snapshot is of another Scenario")
        self.flush()
        self.stamp_offset = self.stamp + 1 - saved.step
        self.plant.restore(saved.plant)
        self._reseed(saved.seed)
        self.sensors.history.clear()
        self.sensors.history.extend(saved.sensed)
        self.step, self.lineup, self._pushes = saved.step, saved.lineup.copy(), dict(saved.pushes)
        self._turn, self.events_done = saved.turn, saved.events_done
        self.log.rows.append(self.plant.row)
        self._block_end = self.step + self._block_steps
        self._plan()

    def __copy__(self) -> "Simulation":
        other = Simulation(self.scenario)
        other.restore(self.snapshot())
        other.stamp_offset = self.stamp_offset
        return other

    def __deepcopy__(self, _: object) -> "Simulation":
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Simulation cannot leave its process; pickle its Scenario instead")

    def reset(self, seed: int | None = None, state: Mapping[str, Any] | None = None) -> None:
        """Go back to the start in all but the stamps.

        Args:
            seed: of the sensors' noise from now on.
            state: changes to the initial one: `q`, `v`, `base` and `objects`, as in an event.
        """
        start = self.scenario.initial_motion
        if state is not None:
            with within("state"):
                start = changed_state(self.scenario.world, start, fill(StateOptions, dict(state)))
        self._note(Event(self.time, reset=True), is_live=True)
        self.flush()
        self._reseed(self.seed if seed is None else seed)
        self.events_done = 0
        self._restart(start)

    def begin_again(self) -> None:
        """Before any step is taken, start over from the state that the backend has now."""
        self.log.rows = []
        self.log.happenings = Happenings(messages=self.log.happenings.messages)
        self.events_done, self._turn = 0, self.backend.first_turn
        self._start()

    def steer(self, **parts: Any) -> None:
        """Let something happen now: `switch`, `stop`, `push`, `state` or `reset`, as in an event.

        A recording keeps it, so that the run repeats. Raises InputError, and then changes nothing.
        """
        event = fill(Event, {"at": self.time, **parts})
        if event.set or event.input or event.trajectory:
            raise InputError("settings, inputs and trajectories go to a controller's own host")
        newcomers = self.lineup.newcomers(names_of(event.switch))
        for name in names_of(event.stop):
            self.lineup.newcomers([name])
        if event.push:
            self.scenario.world.locate(event.push.link)
        if event.state:
            changed_state(self.scenario.world, self.state, event.state)
        event = replace(event, switch=newcomers or None)
        if event != Event(event.at):
            self._note(event, is_live=True)
            self.events_done = 0 if event.resets_time else self.events_done
            self._apply(event, self.events_done)
            self._do_chores()

    def switch(self, names: str | Sequence[str]) -> None:
        """Let a controller drive from this step. It ticks at once, and then on its own grid."""
        self.steer(switch=names if isinstance(names, str) else list(names))

    def brake(self, slot: Slot) -> None:
        """The fallback: drop its effort, and hold the joints until its next command acts."""
        slot.queue.brake()
        self._apply_brakes()

    def skip_ticks(self, slot: Slot) -> None:
        """Ask no more until the next chore, as this controller's answer never changes."""
        slot.next_tick = self._next_chore
        self._find_next_tick()

    def pose(self, motion: Motion, step: int) -> None:
        """Make this the state at `step`, which is this step or the next."""
        self._place(motion)
        if step == self.step:
            self.log.rows.clear()
        self._add_state()
        self.step = step
        if step >= self._block_end:
            self.flush()

    def skip_to(self, stamp: int) -> None:
        """Give the current state a later stamp, and change nothing else."""
        self.flush()
        self.stamp_offset += stamp - self.stamp

    def flush(self) -> None:
        """Hand on what the log holds."""
        self._block_end = self.step + self._block_steps
        if self.log.rows and not self.backend.is_simulated:
            self.log.happenings.readings = self.backend.take_readings()
            self.log.happenings.playback.clear()  # no simulation would repeat this run
        self.log.cut(self.step, self.stamp, self.drivers, tuple(self.plant.pushes))

    def quiet_steps(self) -> int:
        """Return how many steps can be taken before an event happens or a push changes."""
        steps = self.scenario.timeline.steps[self.events_done : self.events_done + 1]
        ends = (max(math.floor(end), self.step + 1) for _, end in self._pushes.values())
        return min([sys.maxsize, *steps, *ends]) - self.step

    def direct_ticks(self) -> int:
        """Return for how many steps each has a tick whose command just acts, in that step alone."""
        only = self.lineup.only if self.backend.is_simulated else None
        if not only or only.delay or self.log.is_recorded or self.sensors.lags:
            return 0
        is_direct = only.ticks.are_steps and only.queue.is_plain(self.step) and only.queue.is_empty
        return self._next_chore - self.step if is_direct else 0

    def _checked(self, command: Command | Array) -> Command:
        try:
            return checked(command, self.plant.robot)
        except (ControllerError, TypeError, ValueError) as error:
            raise InputError(f"controller '{self.active}': {error}") from error

    def _reseed(self, seed: int) -> None:
        if seed != self.seed and self.sensors.is_noisy:
            self.backend.sensors = self.sensors.reseeded(seed)
        self.seed = seed

    def _place(self, motion: Motion) -> None:
        self.plant.place(motion.q, motion.v, objects=(motion.object_q, motion.object_v))

    def _add_state(self) -> None:
        self.log.rows.append(self.plant.row)
        self.sensors.remember(self.plant.row)

    def _restart(self, motion: Motion) -> None:
        self.stamp_offset = self.stamp + 1
        self.plant.pushes = ()
        self._place(motion)
        self._turn = Turn(resets=self._turn.resets + 1, events_at_reset=self.events_done)
        self._start()

    def _start(self) -> None:
        self.step, self._block_end = 0, self._block_steps
        self._pushes = {}
        self._is_state_logged = False  # it belongs to what the events at step 0 make of the run
        self.lineup.fades_in = self.backend.inherits_effort
        self._begin_afresh(self.scenario.active, self.events_done)
        self.lineup.fades_in = False
        self._do_chores()

    def _begin_afresh(self, names: Sequence[str], event_index: int) -> None:
        self._stop(list(self.lineup.slots))
        for name in names:
            self._activate(name, event_index)

    def _activate(self, name: str, event_index: int) -> None:
        before = set(self.lineup.slots)
        turn = self._turn._replace(events_at_start=event_index)
        reference = self.backend.starting(self.scenario.reference, self.time)
        self.lineup.start(name, turn, reference, self.step, self.plant)
        for displaced in before - self.lineup.slots.keys():
            self.log.end_signals(displaced)

    def _stop(self, names: Sequence[str]) -> None:
        self.lineup.stop(names)
        for name in names:
            self.log.end_signals(name)

    def _note(self, event: Event, is_live: bool) -> None:
        if self.log.listeners or not self.log.is_open:
            self.log.happenings.events.append((plain(event) | {"at": self.time}, is_live))

    def _apply(self, event: Event, index: int) -> None:
        """The hosts apply the rest, as they learn from `events_done`."""
        if event.state or event.reset:
            self._log_first_state()
        if event.switch or event.stop or event.push or event.state or event.reset:
            self.flush()
        for name in self.lineup.newcomers(names_of(event.switch)):
            self._activate(name, index)
        if event.stop:
            self._stop(names_of(event.stop))
        if (push := event.push) and self.backend.is_simulated:
            end = self.step + self.clock.exact_steps(push.duration)
            wrench = np.array([*push.force, *push.torque])
            self._pushes[push.link if push.replaces else object()] = Push(push.link, wrench), end
        if event.state:
            self._teleport(changed_state(self.scenario.world, self.state, event.state), index)
        if event.reset == "state":
            self._teleport(self.scenario.initial_motion, index)
        elif event.reset:
            self.flush()
            is_kept = event.reset == "time"
            self._restart(Motion(*self.state[:4]) if is_kept else self.scenario.initial_motion)

    def _teleport(self, motion: Motion, event_index: int) -> None:
        """Take a step that ends there. The controllers start afresh."""
        self._find_last_step()
        if not self.is_over:
            self.pose(motion, self.step + 1)
            self._begin_afresh(list(self.lineup.slots), event_index)

    def _log_first_state(self) -> None:
        if not self._is_state_logged:
            self._is_state_logged = True
            self._add_state()

    def _do_chores(self) -> None:
        """Hand on the log, run the events that are due, and end the pushes that are over."""
        timeline = self.scenario.timeline
        if self.step >= self._block_end or self._pushes:
            self.flush()
        while (index := self.events_done) < len(timeline.steps) and timeline.steps[
            index
        ] <= self.step:
            self.events_done += 1
            self._note(timeline.events[index], is_live=False)
            self._apply(timeline.events[index], index)
        self._log_first_state()
        self._pushes = {key: timed for key, timed in self._pushes.items() if timed[1] > self.step}
        if self._pushes or self.plant.pushes:
            # A push that ends within a step acts in proportion, so that its impulse is exact.
            self.plant.pushes = [
                Push(push.link, min(float(end - self.step), 1.0) * push.wrench)
                for push, end in self._pushes.values()
            ]
        self._plan()

    def _plan(self) -> None:
        self._next_chore = min(self._block_end, self.step + self.quiet_steps())
        self._find_next_tick()
        self._find_last_step()
        self._apply_brakes()

    def _find_next_tick(self) -> None:
        ticks = (slot.next_tick for slot in self.lineup.slots.values())
        self._next_tick = min(ticks, default=sys.maxsize)
        self.is_tick = self._next_tick <= self.step

    def _find_last_step(self) -> None:
        steps, is_last = self.scenario.steps, self.events_done >= self.scenario.timeline.last_count
        has_end = is_last and self.backend.is_simulated
        self.last_step = steps if steps is not None and has_end else sys.maxsize

    def _apply_brakes(self) -> None:
        self.is_braking = any(slot.queue.is_braking for slot in self.lineup.slots.values())
        self.plant.set_brakes(self.is_braking)
