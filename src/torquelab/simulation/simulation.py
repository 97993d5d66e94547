"""The plant with its timing: whoever carries the messages, this decides what acts when."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from torquelab.errors import ControllerError, DivergenceError, InputError, unknown
from torquelab.physics.model import Push
from torquelab.physics.plant import Forward
from torquelab.physics.state import Row
from torquelab.scenario.options import Event
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.commands import checked
from torquelab.simulation.drive import Drive
from torquelab.simulation.log import Log

BLOCK_STEPS = 250


@dataclass(frozen=True)
class Timing:
    """A controller's rate in Hz (None is the physics rate) and its delay in s."""

    rate: float | None
    delay: float


class Simulation:
    """A step has two halves, with the controller between them:

    if simulation.is_tick:
        simulation.submit(law(simulation.observe()))
    simulation.advance()
    """

    step: int  # since the start or the last reset
    active: str
    is_tick: bool  # whether the active controller is due to answer the current state
    is_braking: bool
    _drive: Drive
    _next_chore: int

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.clock = scenario.clock
        self.plant = scenario.create_plant()
        self.sensors = scenario.create_sensors(self.plant)
        self.log, self._row_bytes = Log(self.plant.layout), len(self.plant.row)
        filled = {name: entry.filled() for name, entry in scenario.controllers.items()}
        self.timings = {name: Timing(law.rate, law.delay) for name, law in filled.items()}
        self.activation = 0  # counts up whenever the active controller must start afresh
        self.stamp_offset = 0  # a state's stamp is this plus its step
        self._start()

    @property
    def state(self) -> Row:
        return self.plant.state

    @property
    def time(self) -> float:
        return self.step / self.clock.rate

    @property
    def stamp(self) -> int:
        return self.stamp_offset + self.step

    @property
    def is_over(self) -> bool:
        return self.step == self.scenario.steps

    def observe(self) -> Observation:
        return self.sensors.observe(self.step, self.step / self.clock.rate)

    def touching(self) -> dict[str, float]:
        """Return how deep each link is in the ground or an object, in m."""
        return {link: -gap for link, gap in self.plant.link_gaps().items()}

    def forward(self, effort: Array | Command) -> Forward:
        """Evaluate what this step would do under `effort`, and change nothing."""
        return self.plant.forward(self._checked(effort))

    def submit(self, command: Command) -> None:
        """Hand in the active controller's answer to the current state."""
        self.take(self._checked(command))

    def take(self, command: Command, stamp: int | None = None) -> None:
        """Like `submit`, for a command that is checked already and may answer an earlier stamp."""
        step = self.step if stamp is None else stamp - self.stamp_offset
        self._drive.queue(command, step + self._delay)
        if self.log.keeps_commands:
            self.log.commands.append((self.active, self.stamp_offset + step, command))
        if self.is_braking:
            self._set_braking(False)

    def advance(self, most: int = 1) -> None:
        """Take one physics step, or up to `most` if no tick, event or command comes between.

        On DivergenceError, the state stays the last good one.
        """
        step = self.step
        if self.is_tick:
            self._next_tick = step + 1 if self._ticks.are_steps else self._ticks.after(step)
        if self._next_tick == step + 1:
            most = 1
        elif most > 1:
            most = min(most, self._next_tick - step, self._next_chore - step)
        command, count = self._drive.command(step, most)
        try:
            rows = self.plant.step(command, count)
        except DivergenceError as error:
            raise DivergenceError(f"diverged at {self.time:g} s: {error}") from None
        self.log.rows.append(rows)
        if self.sensors.lags:
            self.sensors.remember(rows)
        self.step = step = step + len(rows) // self._row_bytes
        self.is_tick = step >= self._next_tick
        if step >= self._next_chore:
            self._do_chores()

    def skip_ticks(self) -> None:
        """Ask no more until the next chore, as the active controller's answer never changes."""
        self.is_tick, self._next_tick = False, self._next_chore

    def switch(self, name: str) -> None:
        """Let `name` drive from this step. It ticks at once, and then on its own grid."""
        if name not in self.timings:
            raise unknown("controller", name, self.timings)
        if name != self.active:
            self.flush()
            self._activate(name)

    def set_timing(self, name: str, timing: Timing) -> None:
        """Change a controller's rate and delay, or add a controller."""
        is_changed = self.timings.get(name) != timing
        self.timings[name] = timing
        if is_changed and name == self.active:
            self._apply_timing()
            self._next_tick = self._ticks.after(self.step)

    def push(self, push: Push, duration: float, source: object = None) -> None:
        """Apply a push from this step on. It replaces an earlier one from the same `source`."""
        self.flush()
        self._pushes[source or object()] = push, self.step + self.clock.exact_steps(duration)
        self._do_chores()

    def brake(self) -> None:
        """The fallback: drop the effort and hold the joints until the next command comes."""
        self._drive.forget()
        self._set_braking(True)

    def pose(
        self, q: Array, v: Array, step: int, objects: tuple[Array, Array] | None = None
    ) -> None:
        """Make the models' q and v the state at `step`, which is this step or the next."""
        self.plant.place(q, v, objects=objects)
        if step == self.step:
            self.log.discard()
        self.log.rows.append(self.plant.row)
        self.sensors.remember(self.plant.row)
        self.step = step
        if step >= self._next_chore:
            self._do_chores()

    def teleport(self, q: Array, v: Array, objects: tuple[Array, Array] | None = None) -> None:
        """Take a step that ends at the model's q and v. The controller starts afresh there."""
        self.is_braking = False
        self._drive.forget()
        self.pose(q, v, self.step + 1, objects)
        self._activate(self.active)

    def reset(self, keep_state: bool = False) -> None:
        """Go back to the start in all but the stamps."""
        self.flush()
        self.stamp_offset = self.stamp + 1
        scenario, objects = self.scenario, self.scenario.world.objects
        if keep_state:
            self.plant.place(self.state.q, self.state.v)
        else:
            start = objects.initial_q, objects.initial_v
            self.plant.place(scenario.initial_q, scenario.initial_v, objects=start)
        self._start()

    def skip_to(self, stamp: int) -> None:
        """Give the current state a later stamp, and change nothing else."""
        self.flush()
        self.stamp_offset += stamp - self.stamp

    def flush(self) -> None:
        self.log.flush(self.step, self.stamp, self.active, tuple(self.plant.pushes))

    def _checked(self, command: Command | Array) -> Command:
        try:
            return checked(command, self.plant.robot)
        except (ControllerError, TypeError, ValueError) as error:
            raise InputError(f"controller '{self.active}': {error}") from error

    def _start(self) -> None:
        options = self.scenario.options
        self.step = 0
        self.is_braking = False
        self._drive = Drive(self.plant, self.clock.steps(options.handover))
        self._pushes: dict[object, tuple[Push, Fraction]] = {}  # with its end, in steps
        self._events: dict[int, list[Event]] = defaultdict(list)
        for event in options.events:
            self._events[self.clock.steps(event.at)].append(event)
        self._activate(self.scenario.active)
        self._do_chores()
        self.log.rows.append(self.plant.row)
        self.sensors.remember(self.plant.row)

    def _activate(self, name: str) -> None:
        self.active = name
        self.activation += 1
        self.is_tick = True
        self._apply_timing()
        self._drive.hand_over()

    def _apply_timing(self) -> None:
        timing = self.timings[self.active]
        self._ticks, self._delay = self.clock.ticks(timing.rate), self.clock.steps(timing.delay)

    def _set_braking(self, is_braking: bool) -> None:
        self.is_braking = is_braking
        self.plant.set_brakes(is_braking)

    def _do_chores(self) -> None:
        """Hand on the log, run the events that are due, and end the pushes that are over."""
        self.flush()
        for event in self._events.pop(self.step, ()):
            if event.switch:
                self.switch(event.switch)
            if push := event.push:
                wrench = np.array([*push.force, *push.torque])
                self._pushes[object()] = (
                    Push(push.link, wrench),
                    self.step + self.clock.exact_steps(push.duration),
                )
        self._pushes = {key: timed for key, timed in self._pushes.items() if timed[1] > self.step}
        # A push that ends within a step acts in proportion, so that its impulse is exact.
        self.plant.pushes = [
            Push(push.link, min(float(end - self.step), 1.0) * push.wrench)
            for push, end in self._pushes.values()
        ]
        ends = (max(math.floor(end), self.step + 1) for _, end in self._pushes.values())
        self._next_chore = min([self.step + BLOCK_STEPS, *self._events, *ends])
