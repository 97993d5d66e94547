"""The plant with its timing: whoever carries the messages, this decides what acts when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NoReturn

from numpy.typing import ArrayLike

from torquelab.arguments import checks_arguments
from torquelab.errors import ControllerError, DivergenceError, InputError, unknown, within
from torquelab.physics.model import Model
from torquelab.physics.plant import Forward, State
from torquelab.physics.state import Row
from torquelab.scenario.events import JOINER, Event, StateOptions
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.states import Motion
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.backend import Backend, SimulatedBackend
from torquelab.simulation.commands import checked
from torquelab.simulation.derivatives import Derivatives, dof_names
from torquelab.simulation.events import Events, SavedEvents
from torquelab.simulation.log import BLOCK_STEPS, Log, LogEntries
from torquelab.simulation.notes import Notes
from torquelab.simulation.rollout import Paths, rollout
from torquelab.simulation.schedule import Schedule, Slot


@dataclass(frozen=True)
class Snapshot:
    """All that a Simulation's next steps depend on. Any Simulation of its Scenario can take it."""

    model: Model
    plant: State
    step: int
    seed: int
    schedule: Schedule
    events: SavedEvents
    sensed: tuple[tuple[bytes, ...], ...]  # the states that delayed sensors have yet to report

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
        schedule: which controllers drive, and when each ticks.
        events: what happens to the run from outside them.
        log: what the run leaves behind.
        backend: where the next state comes from.
        step: physics steps since the start or the last reset.
        is_tick: whether a controller is due to answer the current state.
        seed: of the sensors' noise.
    """

    step: int
    is_tick: bool
    last_step: int  # of the run
    next_event: int  # the step at which the events or the log next have something to do

    @checks_arguments
    def __init__(
        self, scenario: Scenario, backend: Backend | None = None, block_steps: int = BLOCK_STEPS
    ) -> None:
        self.scenario, self.clock, self.seed = scenario, scenario.clock, scenario.options.seed
        self.backend = backend or SimulatedBackend(scenario)
        self.plant = self.backend.plant
        self._row_bytes = len(self.plant.row)
        self.log, self.schedule = Log(self.plant.layout, block_steps), Schedule(scenario)
        self.events = Events(self)
        self.events.start()
        self.log.is_open = True

    @property
    def sensors(self) -> Sensors:
        """What measures the true state for the controllers."""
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
        return self.log.stamp_offset + self.step

    @property
    def is_over(self) -> bool:
        """Whether the scenario's duration has passed."""
        return self.step >= self.last_step

    @property
    def active(self) -> str:
        """The name of the controller that drives, or several joined by `+`."""
        return JOINER.join(self.schedule.slots)

    @property
    def due(self) -> list[Slot]:
        """The active controllers that must answer the current state."""
        return [slot for slot in self.schedule.slots.values() if slot.next_tick <= self.step]

    def observe(self, robot: str = "") -> Observation:
        """Return what a controller would see now. Of several robots, `robot` names its own."""
        if type(robot) is not str or robot not in self.backend.rigs:
            raise unknown("robot", robot, self.backend.rigs)
        return self.backend.observe(self.step, self.step / self.clock.rate, robot)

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
                If there are several robots it is needed, and the command is for that one's robot.
        """
        slots = self.schedule.slots
        if controller is not None and not (isinstance(controller, str) and controller in slots):
            raise unknown("active controller", controller, slots)
        command = self._checked(command, slots[controller].robot if controller else "")
        for slot in slots.values() if controller is None else [slots[controller]]:
            self.take(slot, command)

    def take(self, slot: Slot, command: Command, step: int | None = None) -> None:
        """Like `submit`, for a slot's command that is checked and may answer an earlier step."""
        if step is None:
            step = self.step
        slot.queue.add(command, step + slot.delay)
        if self.log.is_recorded:
            self.log.add_command(slot.name, step, command)

    def take_notes(self, slot: Slot, notes: Notes, step: int) -> None:
        """Take in the notes of a slot's tick at `step`, before the command that came with them."""
        if notes.signals:
            self.log.add_signals(slot.name, step, notes.signals)
        for event in notes.events:
            to = {} if len(self.schedule.slots) == 1 or "set" in event else {"to": slot.name}
            self.log.entries.events.append(({"at": step / self.clock.rate} | event | to, True))
        if notes.timing:
            self.schedule.retime(slot, notes.timing, self.step)
            slot.is_scored = notes.is_scored
            self.is_tick = self.schedule.find_next_tick() <= self.step
        if notes.reference:
            self.flush()
            slot.reference, slot.is_scored = notes.reference, True

    def advance(self, most: int = 1) -> None:
        """Take one physics step, or up to `most` if no tick, event or command comes between.

        On DivergenceError, the state stays the last good one.
        """
        if not (type(most) is int or isinstance(most, Integral)) or most < 1:  # the first is quick
            raise InputError(f"advance takes a whole number of steps, at least 1, and not {most!r}")
        step, schedule = self.step, self.schedule
        only = schedule.only
        if self.is_tick and only and only.ticks.are_steps:  # the usual case, with no call
            schedule.next_tick = only.next_tick = step + 1
        elif self.is_tick:
            schedule.pass_tick(step)
        if most > 1:
            most = min(most, schedule.next_tick - step, self.next_event - step)
        command, count = (only.queue if only else schedule).command(self.plant, step, most)
        if schedule.is_braking:
            schedule.apply_brakes(self.plant)
        try:
            rows = self.backend.step(command, count)
        except DivergenceError as error:
            raise DivergenceError(f"diverged at {self.time:g} s: {error}") from None
        self.log.rows.append(rows)
        self.step = step = step + len(rows) // self._row_bytes
        self.is_tick = step >= schedule.next_tick
        if step >= self.next_event:
            self.events.run_due()

    @checks_arguments
    def rollout(
        self,
        efforts: ArrayLike | Command,
        threads: int = 1,
        *,
        starts: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        sensors: bool = False,
        contacts: bool = False,
    ) -> Paths:
        """Try sequences of commands from the current state, and change nothing.

        Each gives what submitting its commands and advancing, one step at a time, would give.

        Args:
            efforts: of shape (runs, steps, joints), or a Command whose parts broadcast to that.
            threads: among which the runs are shared.
            starts: a row for each run of `q`, `v`, `base` and `objects` by name, as Paths has them.
                Each run then begins as after a reset to that state. What is left out is as now.
            parameters: as `set_parameters` takes them, with a value or a row for each run.
            sensors, contacts: whether to return these too.
        """
        return rollout(self, efforts, threads, starts, parameters, sensors, contacts)

    @checks_arguments
    def set_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Replace some of the plant's numbers from now on, and put all others back as loaded.

        Args:
            parameters: by their keys in a scenario, such as "robot.links.forearm_link.mass". A
                pattern takes one value, or one for each name that it matches.
        """
        values = {key: [value] for key, value in parameters.items()}
        self.plant.parameters = self.plant.model.parameters.rows(values, 1)[0] if values else None

    def derivatives(self, effort: Array | Command) -> Derivatives:
        """Return A and B of the step that `effort` would take from here, and change nothing.

        They are those of the real step, with its contacts, friction, stops, loops and drives, each
        kept in the mode in which that step ends. The controller's delay is left out.

        Args:
            effort: for each joint, or a Command, whose setpoints and gains are held.
        """
        parts = self._checked(effort).parts
        found = self.plant.jacobians(tuple(None if each is None else each[None] for each in parts))[
            0
        ]
        if found[0, 0] != found[0, 0]:
            raise DivergenceError(f"the step at {self.time:g} s would diverge")
        return Derivatives(found[:, : len(found)], found[:, len(found) :], self._dof_names)

    @cached_property
    def _dof_names(self) -> tuple[str, ...]:
        return dof_names(self.plant.world)

    def snapshot(self) -> Snapshot:
        """Save the state with its solver, delayed commands, pushes, events and noise."""
        return Snapshot(
            self.plant.model,
            self.plant.save(),
            self.step,
            self.seed,
            self.schedule.copy(),
            self.events.save(),
            tuple(tuple(sensors.history) for sensors in self.backend.rigs.values()),
        )

    @checks_arguments
    def restore(self, saved: Snapshot) -> None:
        """Go back to a saved snapshot, from which the same commands give the same bits."""
        if saved.model is not self.plant.model:
            raise InputError("the snapshot is of another Scenario")
        self.flush()
        self.log.stamp_offset = self.stamp + 1 - saved.step
        self.plant.restore(saved.plant)
        self._reseed(saved.seed)
        for sensors, sensed in zip(self.backend.rigs.values(), saved.sensed, strict=True):
            sensors.history.clear()
            sensors.history.extend(sensed)
        self.step, self.schedule = saved.step, saved.schedule.copy()
        self.events.restore(saved.events)
        self.log.rows.append(self.plant.row)
        self.log.start_block(self.step)
        self.plan()

    def __copy__(self) -> "Simulation":
        other = Simulation(self.scenario)
        other.restore(self.snapshot())
        other.log.stamp_offset = self.log.stamp_offset
        return other

    def __deepcopy__(self, _: object) -> "Simulation":
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Simulation cannot leave its process; pickle its Scenario instead")

    @checks_arguments
    def reset(self, seed: int | None = None, state: Mapping[str, Any] | None = None) -> None:
        """Go back to the start in all but the stamps.

        Args:
            seed: of the sensors' noise from now on.
            state: changes to the initial one: `q`, `v`, `base` and `objects`, as in an event.
        """
        start = self.scenario.initial_motion
        if state is not None:
            with within("state"):
                start = self.scenario.changed_state(start, fill(StateOptions, dict(state)))
        self.events.note(Event(self.time, reset=True), is_live=True)
        self.flush()
        self._reseed(self.seed if seed is None else seed)
        self.events.done = 0
        self.events.restart(start)

    def begin_again(self) -> None:
        """Before any step is taken, start over from the state that the backend has now."""
        self.log.rows = []
        self.log.entries = LogEntries(messages=self.log.entries.messages)
        self.events = Events(self)
        self.events.start()

    def steer(self, **parts: Any) -> None:
        """Apply an event's parts now: switch, stop, push, grip, release, state or reset.

        A recording keeps it, so that the run repeats. Raises InputError, and then changes nothing.
        """
        event = fill(Event, {"at": self.time, **parts})
        if event.set or event.input or event.trajectory:
            raise InputError("settings, inputs and trajectories go to a controller's own host")
        self.events.steer(event)

    @checks_arguments
    def switch(self, names: str | Sequence[str]) -> None:
        """Let the controllers of these names drive from this step. Each ticks at once."""
        self.steer(switch=names if isinstance(names, str) else list(names))

    def pose(self, motion: Motion, step: int) -> None:
        """Make `motion` the state at `step`, which is this step or the next."""
        self.plant.place(motion.q, motion.v, objects=(motion.object_q, motion.object_v))
        if step == self.step:
            self.log.rows.clear()
        self.log.rows.append(self.plant.row)
        self.remember(self.plant.row)
        self.step = step
        if step >= self.log.block_end:
            self.flush()

    def remember(self, row: bytes) -> None:
        """Tell the sensors of the row of a state that was set, and not stepped to."""
        for sensors in self.backend.rigs.values():
            sensors.remember(row)

    def skip_to(self, stamp: int) -> None:
        """Give the current state a later stamp, and change nothing else."""
        self.flush()
        self.log.stamp_offset += stamp - self.stamp

    def flush(self) -> None:
        """Hand on what the log holds."""
        if self.log.rows and not self.backend.is_simulated:
            self.log.entries.readings = self.backend.take_readings()
            self.log.entries.playback.clear()  # no simulation would repeat this run
        self.log.cut(self.step, self.schedule.drivers, tuple(self.plant.pushes))

    def plan(self) -> None:
        """Call when the schedule or the events have changed."""
        self.next_event = min(self.log.block_end, self.step + self.events.quiet_steps())
        self.is_tick = self.schedule.find_next_tick() <= self.step
        self.last_step = self.events.last_step
        self.schedule.apply_brakes(self.plant)

    def _checked(self, command: Command | Array, robot: str = "") -> Command:
        own = self.plant.world.robots[robot] if robot else self.plant.robot
        try:
            if isinstance(command, str):
                raise TypeError(f"a command is numbers, not {command!r:.40}")
            return checked(command, own)
        except (ControllerError, TypeError, ValueError) as error:
            raise InputError(f"controller '{self.active}': {error}") from error

    def _reseed(self, seed: int) -> None:
        rigs = self.backend.rigs
        for name in (name for name in rigs if seed != self.seed and rigs[name].is_noisy):
            rigs[name] = rigs[name].reseeded(self.scenario.seed_of(name, seed))
        self.seed = seed
