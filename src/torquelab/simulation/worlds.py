"""Many worlds of one scenario, each at its own time, which are stepped together."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import numpy as np

from torquelab.physics.holds import Holds
from torquelab.physics.model import Push
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.batch import BatchReadings
from torquelab.sensors.sensor import Sensor
from torquelab.signals import Array, Indices, Mask, Observation
from torquelab.simulation.events import SavedEvents
from torquelab.simulation.rollout import some
from torquelab.simulation.simulation import Simulation

NEVER = sys.maxsize

_Samples = tuple[Array, Indices]  # a row for each world, and the step of its noise
_Past = tuple[SavedEvents, Holds, tuple[Push, ...]]


class Worlds:
    """One command drives all the joints of a world, at each tick of one rate.

    Only their states are kept. One Simulation serves them all: a world is lent to it for as long as
    it takes to run that world's events.

    Attributes:
        steps: of each since its start.
        last_steps: at which each one's duration has passed.
    """

    def __init__(
        self,
        scenario: Scenario,
        count: int,
        rate: float | None,
        is_servoed: bool,
        longest_delay: int,
        threads: int,
    ) -> None:
        """With `is_servoed`, a command is positions, and else efforts. The delay is in steps."""
        self.scenario, self._simulation = scenario, Simulation(scenario)
        self.sensors, self._ticks = self._simulation.sensors, scenario.clock.ticks(rate)
        self._plants = [scenario.create_plant() for _ in range(min(threads, count))]
        self._pool = ThreadPoolExecutor(len(self._plants)) if self._plants[1:] else None
        plant, joints = self._plants[0], len(scenario.robot.joints)
        self._native, self._from_file = plant.copies(count), plant.save()
        plant.place(scenario.initial_q, scenario.initial_v)
        self._posed, self.first_motion = plant.save(), np.concatenate(scenario.initial_motion)
        self._first_past = (
            self._simulation.events.save()._replace(done=0, pushes={}),
            plant.holds,
            (),
        )
        self._pasts: dict[int, _Past] = {}
        self._lent: int | None = None
        self._first_event = min([NEVER, *scenario.timeline.steps[:1]])
        self.steps, self._delays, self._next_events, self.last_steps = np.zeros(
            (4, count), np.int64
        )
        # A ring of the last rows of each world, for the sensors that lag.
        self._rows = np.empty((count, self.sensors.history.maxlen or 1, plant.layout.width))
        self._all, self._is_servoed = np.arange(count), is_servoed
        self._held, self._no_effort = np.zeros((2, count, joints))
        # A ring of the commands that are on their way, and the step from which each acts.
        depth = longest_delay and 2 + longest_delay * self._ticks.count // self._ticks.steps
        self._waiting, self._due = np.zeros((depth, count, joints)), np.full((depth, count), NEVER)
        self._tick = self._draws = 0
        self._samples: dict[Sensor, tuple[Indices, Indices]] = {}  # their steps, and their noise's

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "an environment cannot be copied or pickled; make another from its scenario"
        )

    def reseed(self, seed: int) -> None:
        if self.sensors.is_noisy:
            self.sensors, self._samples, self._draws = self.sensors.reseeded(seed), {}, 0

    def restart(
        self, chosen: Indices, motions: Array | None, parameters: Mapping[str, Any], delays: Any
    ) -> None:
        """Start some from rows of q and v, or else as the scenario does, with delays in steps."""
        self._take_back()
        plant, start = self._plants[0], self._from_file if motions is None else self._posed
        values = plant.parameter_rows(parameters, len(chosen)) if parameters else None
        rows = self._rows[chosen, 0] = plant.restart_copies(
            self._native, start, chosen, motions, values
        )
        self.steps[chosen], self._delays[chosen], self._due[:, chosen] = 0, delays, NEVER
        self._next_events[chosen], self.last_steps[chosen] = self._first_event, self._first_end
        self._held[chosen] = self.scenario.world.positions(rows) if self._is_servoed else 0
        for sampled, _ in self._samples.values():
            sampled[chosen] = -1
        for world in self._pasts.keys() & chosen.tolist() if self._pasts else ():
            del self._pasts[world]
        self._run_events()

    @property
    def _first_end(self) -> int:
        steps, has_resets = self.scenario.steps, self.scenario.timeline.last_count
        return NEVER if steps is None or has_resets else steps

    def advance(self, commands: Array, is_idle: Mask | None = None) -> Mask:
        """Go on to each world's next tick, but for those that are idle. Return which diverged."""
        self._take_back()
        steps, due = self.steps, self._due
        ends = np.minimum(self._ticks.after(steps), np.maximum(self.last_steps, steps + 1))  # type: ignore[arg-type]
        if is_idle is not None:
            ends[is_idle] = steps[is_idle]
        self._tick += 1
        if len(due):
            self._waiting[self._tick % len(due)] = commands
            due[self._tick % len(due)] = np.where(ends > steps, steps + self._delays, NEVER)
        else:
            self._held[:] = commands
        diverged = np.zeros(len(steps), bool)
        while np.count_nonzero(steps < ends):
            until = np.minimum(ends, self._next_events)
            for slot in range(self._tick + 1, self._tick + 1 + len(due)):  # the oldest first
                has_come = due[slot := slot % len(due)] <= steps
                self._held[has_come], due[slot, has_come] = self._waiting[slot, has_come], NEVER
                np.minimum(until, due[slot], out=until)
            self._step(until)
            diverged |= steps < until
            ends[diverged] = 0
            for world, before in self._run_events():
                if steps[world] < before:  # its time was reset
                    ends[world], due[:, world] = 0, NEVER
        return diverged

    def lend(self, world: int) -> Simulation:
        """Return a Simulation that is one of the worlds, until anything else is asked of them."""
        simulation = self._simulation
        if self._lent != world:
            self._take_back()
            events, *rest = self._pasts.get(world, self._first_past)
            simulation.plant.borrow(self._native, world, *rest)  # type: ignore[arg-type]
            simulation.step, self._lent = int(self.steps[world]), world
            simulation.events.restore(events)
        return simulation

    def observe(self) -> BatchReadings:
        now, late = self._next_samples()
        time = self.steps / self.scenario.clock.rate
        return BatchReadings(self.sensors, time, lambda sensor: late.get(sensor, now))

    def observe_first(self) -> Observation:
        """Return what the first world's sensors read, as a controller would have it."""
        now, late = self._next_samples()
        first, *others = [
            (rows[0].tobytes(), draws.item(0)) for rows, draws in (now, *late.values())
        ]
        time = self.steps.item(0) / self.scenario.clock.rate
        return self.sensors.of_samples(time, first, dict(zip(late, others, strict=True)))

    def _next_samples(self) -> tuple[_Samples, dict[Sensor, _Samples]]:
        """Return those of the current states, and those that each sensor that lags is to read."""
        self._take_back()
        count, depth = self._rows.shape[:2]
        rows = self._rows[self._all, self.steps % depth] if depth > 1 else self._rows[:, 0].copy()
        late, draws, self._draws = {}, self._draws + self._all, self._draws + count
        for sensor in self.sensors.lagging:
            sampled = self.sensors.sampled(sensor, self.steps)
            last, own = self._samples.get(sensor, (-1, draws))
            self._samples[sensor] = sampled, own = sampled, np.where(sampled == last, own, draws)
            late[sensor] = self._rows[self._all, sampled % depth], own
        return (rows, draws), late

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()

    def _step(self, until: Indices) -> None:
        held, count = self._held, len(self.steps)
        parts = ((self._no_effort, held) if self._is_servoed else (held, None)) + (None,) * 3
        stride = max(count // (4 * len(self._plants)), 1) if self._pool else count
        firsts = iter(range(0, count, stride))

        def work(plant: Any) -> None:
            for first in firsts:
                own = slice(first, first + stride)
                arrays = some((self.steps, until, self._rows), own)
                plant.advance_copies(self._native, first, some(parts, own), *arrays)

        others = (
            [self._pool.submit(work, plant) for plant in self._plants[1:]] if self._pool else []
        )
        work(self._plants[0])
        for each in others:
            each.result()

    def _run_events(self) -> list[tuple[int, int]]:
        """Return the worlds that had any, each with the step at which it had."""
        worlds = (self.steps >= self._next_events).nonzero()[0].tolist()
        found = [(world, int(self.steps[world])) for world in worlds]
        for world in worlds:
            self.lend(world).events.run_due()
        self._take_back()
        return found

    def _take_back(self) -> None:
        if (world := self._lent) is None:
            return
        simulation, self._lent = self._simulation, None
        events, plant, step = simulation.events, simulation.plant, simulation.step
        plant.give_back(self._native, world)
        self._pasts[world] = events.save(), plant.holds, tuple(plant.pushes)
        self.steps[world], self.last_steps[world] = step, events.last_step
        self._next_events[world] = step + events.quiet_steps()
        self._rows[world, step % self._rows.shape[1]] = np.frombuffer(plant.row)
