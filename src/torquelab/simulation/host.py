"""Runs one controller and all that steers it, the same way in a node as in-process."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.loading.catalog import Law
from torquelab.control.motion.approach import Approach
from torquelab.control.motion.goals import TrajectoryOptions, joined
from torquelab.control.motion.spline import Reference, Spline
from torquelab.errors import ControllerError, InputError, unknown
from torquelab.scenario.entries import Entry
from torquelab.scenario.events import Event
from torquelab.scenario.timeline import settings_for
from torquelab.settings import own_name, plain
from torquelab.settings.filling import input_value, options_of
from torquelab.signals import Command, Observation, Twist
from torquelab.simulation.commands import checked
from torquelab.simulation.notes import Activation, Notes, Signals, Timing

_STILL = [0.0, 0.0, 0.0]  # a Twist, as a scenario writes it


class _Running:
    """While a law runs, it sees its own modules, and whatever it raises is a ControllerError."""

    def __init__(self, law: Law) -> None:
        self._law, self._scope = law, law.scope

    def __enter__(self) -> None:
        if self._scope:
            self._scope.__enter__()

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._scope:
            self._scope.__exit__()
        if error is None or isinstance(error, ControllerError):
            return
        if isinstance(error, Exception | SystemExit):
            raise ControllerError(self._law.describe(error)) from error


class Host:
    """What is meant for a controller takes effect at its next tick, the scenario's events first.

    What came from outside is reported with that tick's command, so a recording can put it there.
    Settings from outside outlast a switch and a reset. Inputs and trajectories outlast neither.

    Attributes:
        notes: those of the last answer, if there were any.
        seen: the last observation that it answered.
        running: the context in which its law is called.
    """

    def __init__(self, entry: Entry, events: Sequence[Event] = ()) -> None:
        self.entry = self._first_entry = self._next_entry = entry
        self.controller: Controller = entry.create()
        self.notes: Notes | None = None
        self.seen: Observation | None = None
        self.latest_signals: dict[str, Any] = {}
        self._events, self._events_done = events, 0
        self._activation: Activation | None = None
        self._robot, self.running = self.controller.robot, _Running(entry.law)
        self._owned = None if entry.owns_all else entry.owned
        self._own_settings: dict[str, Any] = {}  # all that came from outside
        self._new_settings: dict[str, Any] = {}
        self._new_inputs: dict[str, Any] = {}  # by topic
        self._new_trajectory: tuple[TrajectoryOptions, Spline] | None = None
        self._deadlines: dict[str, float] = {}  # by topic: when a velocity falls to zero
        self._has_news = self._has_been_used = self._gave_efforts = False
        self._untold: Notes | None = None  # it outlasts a tick at which the law fails
        self._sizes: dict[str, int] = {}  # of each signal; -1 for a number

    @property
    def reference(self) -> Reference:
        """The one that it will follow at its next tick."""
        return self._new_trajectory[1] if self._new_trajectory else self.controller.reference

    @property
    def timing(self) -> Timing:
        """Likewise."""
        return (
            Timing(*self._next_entry.timing) if self._new_settings else Timing(*self.entry.timing)
        )

    def upcoming(self, name: str) -> Any:
        """Return the value that a setting or an input will have at its next tick."""
        for topic, written in self._new_inputs.items():
            if self.entry.inputs[topic][0] == name:
                return input_value(self.entry.inputs[topic][1], written)
        is_new = name in self._new_settings
        return getattr(self._next_entry.filled() if is_new else self.controller, name)

    def take_untold_events(self) -> Notes:
        """Return what came from outside at a tick at which the law then failed."""
        notes = Notes(events=self._untold.events if self._untold else [])
        self._untold = self._untold and replace(self._untold, events=[])
        return notes

    def change(self, settings: Mapping[str, Any]) -> None:
        """Change settings from outside. The controller keeps its state. Raises InputError."""
        self._next_entry = self.entry.changed(self._new_settings | dict(settings))
        self._new_settings, self._has_news = self._new_settings | dict(settings), True

    def set_input(self, topic: str, written: Any) -> None:
        """Set an input from outside, to a value as a scenario writes it. Raises InputError."""
        if topic not in self.entry.inputs:
            raise unknown("input", topic, self.entry.inputs)
        input_value(self.entry.inputs[topic][1], written)
        self._new_inputs[topic], self._has_news = written, True

    def follow(self, trajectory: TrajectoryOptions) -> Spline:
        """Replace the reference from outside, and return the new one. Raises InputError."""
        assert self.seen
        if trajectory.start is None:
            trajectory = replace(trajectory, start=self.seen.time)
        self._new_trajectory = trajectory, self._joined(trajectory, self.seen)
        self._has_news = True
        return self._new_trajectory[1]

    def answer(
        self, activation: Activation, observation: Observation, events_done: int = 0
    ) -> Command:
        """A new activation gets a new instance, so no state outlives a switch or a reset."""
        if self._deadlines:
            self._time_out_inputs(observation.time)
        with self.running:
            if self._has_news or events_done != self._events_done or activation != self._activation:
                self._steer(activation, observation, events_done)
            return self.accept(self.controller.update(observation), observation)

    def accept(self, given: Any, observation: Observation) -> Command:
        """Check what the law has returned, and take what it has logged."""
        command = checked(given, self._robot, self._owned)
        if self.controller.logged_signals or self._untold or self.notes:
            self._take_notes()
        self.seen, self._gave_efforts = observation, type(given) is np.ndarray
        return command

    def is_routine(self, activation: Activation, events_done: int) -> bool:
        """Whether nothing is to steer it, and its last answer was efforts alone."""
        return (
            self._gave_efforts
            and not (self._has_news or self._untold)
            and (activation, events_done) == (self._activation, self._events_done)
        )

    def take_signals(self) -> Signals:
        """Return what the law has logged since the last call."""
        signals, self.controller.logged_signals = self.controller.logged_signals, {}
        for name, value in signals.items():
            size = -1 if type(value) is float else len(value)
            if self._sizes.get(name) != size:
                self._admit(name, size)
        self.latest_signals |= signals
        return signals

    def _time_out_inputs(self, time: float) -> None:
        """Whoever steered a real robot may have died."""
        for topic in [topic for topic, deadline in self._deadlines.items() if time >= deadline]:
            del self._deadlines[topic]
            if topic not in self._new_inputs:
                self.set_input(topic, _STILL)

    def _take_notes(self) -> None:
        self.notes, self._untold = self._untold, None
        if self.controller.logged_signals:
            self.notes = self.notes or Notes()
            self.notes.signals = self.take_signals()

    def _admit(self, name: str, size: int) -> None:
        if not (isinstance(name, str) and name and size):
            raise ControllerError(f"its signal {name!r} needs a name and a value")
        if self._sizes.setdefault(name, size) != size:
            raise ControllerError(f"its signal '{name}' has changed its size")

    def _steer(self, activation: Activation, observation: Observation, events_done: int) -> None:
        last, is_new = self._activation, activation != self._activation
        if not last or (activation.simulator, activation.resets) != (last.simulator, last.resets):
            self.entry, self._events_done = self._first_entry, activation.events_at_reset
        notes = self._untold = (None if is_new else self._untold) or Notes()
        inputs, trajectory = self._read_events(activation, events_done, is_new)
        self._own_settings |= self._new_settings
        if settings := self._own_settings if is_new else self._new_settings:
            keys = {f"controllers.{self.entry.name}.{key}": v for key, v in settings.items()}
            notes.events.append({"set": keys})
            self._set(settings, is_new)
        if is_new:
            is_unused = not self._has_been_used and self.entry is self._first_entry
            self.controller = self.controller if is_unused else self.entry.create()
            self.seen, self._has_been_used = None, True
            if speed := activation.approach_speed:
                reference = self.controller.reference
                self.controller.reference = Approach(reference, self._robot, observation, speed)
            self._new_inputs, self._new_trajectory, self._deadlines = {}, None, {}
        for topic, written in self._new_inputs.items() if activation.input_timeout else ():
            if written is not _STILL and Twist in options_of(self.entry.inputs[topic][1]):
                self._deadlines[topic] = observation.time + activation.input_timeout
        self._set_inputs(inputs | self._new_inputs, is_new)
        notes.events += [{"input": self._new_inputs}] if self._new_inputs else []
        if self._new_trajectory:
            notes.events.append({"trajectory": plain(self._new_trajectory[0])})
            self.controller.reference = notes.reference = self._new_trajectory[1]
        elif trajectory:
            try:
                notes.reference = self._joined(trajectory, self.seen or observation)
            except InputError as error:
                raise ControllerError(f"an event's trajectory is refused: {error}") from error
            self.controller.reference = notes.reference
        self._new_settings, self._new_inputs, self._new_trajectory = {}, {}, None
        self._has_news = False
        if is_new:
            self._note_timing()
            self.controller.reset(observation)
            self._activation = activation

    def _read_events(
        self, activation: Activation, events_done: int, is_new: bool
    ) -> tuple[dict[str, Any], TrajectoryOptions | None]:
        """Apply the settings that are due. Return the inputs that are, and the last trajectory."""
        inputs, trajectory, entry = dict[str, Any](), None, self.entry
        for index in range(self._events_done, min(events_done, len(self._events))):
            event = self._events[index]
            if settings := settings_for(entry.name, event.set or {}):
                self._own_settings = {
                    key: value for key, value in self._own_settings.items() if key not in settings
                }
                self._set(settings, is_new)
            if index >= activation.events_at_start and event.to in (None, entry.name):
                written = {entry.own_name(t): v for t, v in (event.input or {}).items()}
                inputs |= {topic: v for topic, v in written.items() if topic in entry.inputs}
                if event.trajectory and self._takes(given := entry.own_joints(event.trajectory)):
                    trajectory = replace(given, start=event.at) if given.start is None else given
        self._events_done = events_done
        return inputs, trajectory

    def _takes(self, trajectory: TrajectoryOptions) -> bool:
        joints = self.entry.joints
        names = (own_name(name, joints) for name in trajectory.joints or joints[:1])
        return self.entry.law.type.tracks_reference and any(name in joints for name in names)

    def _set(self, settings: Mapping[str, Any], is_new: bool) -> None:
        self.entry = self.entry.changed(settings)
        if not is_new:
            filled = self.entry.filled()
            for name in {key.partition(".")[0] for key in settings}:
                setattr(self.controller, name, getattr(filled, name))
            followed = self.controller.reference
            if isinstance(followed, Approach):  # constants come from where it leads
                self.controller.reference = self.entry.surroundings.reference
            self.entry.set_up(self.controller)
            if isinstance(followed, Approach):
                self.controller.reference = followed
            self._note_timing()
            self._set_inputs({}, log_all=True)

    def _set_inputs(self, written: Mapping[str, Any], log_all: bool) -> None:
        """An input is logged as a signal of its own name, unless the law logs that."""
        controller = self.controller
        for topic, (name, hint) in self.entry.inputs.items():
            if topic in written:
                setattr(controller, name, input_value(hint, written[topic]))
            if (log_all or topic in written) and (value := getattr(controller, name)) is not None:
                Controller.log(controller, name, np.asarray(value))

    def _note_timing(self) -> None:
        assert self._untold
        self._untold.timing = Timing(self.controller.rate, self.controller.delay)
        reference = self.controller.reference
        is_steered = (
            isinstance(reference, Spline) and reference is not self.entry.surroundings.reference
        )
        self._untold.is_scored = self.entry.is_scored or is_steered

    def _joined(self, trajectory: TrajectoryOptions, seen: Observation) -> Spline:
        return joined(self._robot, self.entry.owned, trajectory, self.controller.reference, seen)
