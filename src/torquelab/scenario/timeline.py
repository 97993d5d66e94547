"""A scenario's events, checked and in the order in which they happen."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from torquelab.clock import Clock
from torquelab.control.motion.goals import columns_of, goal_of
from torquelab.errors import InputError, listed, unknown, within
from torquelab.physics.holds import Holds
from torquelab.physics.model import Model
from torquelab.scenario.entries import Entry
from torquelab.scenario.events import Event, names_of
from torquelab.scenario.states import Motion, changed_state
from torquelab.settings import fill
from torquelab.settings.filling import input_value, typed_fields
from torquelab.world.world import prefix_of

MOST_EVENT_BYTES = 256 * 2**20  # of a file of them


def parse_events(content: bytes, name: str) -> list[Event]:
    """Read a JSON object from each line. A recording that was killed may end in half of one."""
    events, lines = [], content.split(b"\n")
    for number, line in enumerate(lines, 1):
        try:
            events += [fill(Event, json.loads(line))] if line.strip() else []
        except (ValueError, RecursionError) as error:
            if number < len(lines) or number == 1:
                raise InputError(f"{name}:{number}: it is not JSON: {error}") from error
        except InputError as error:
            raise InputError(f"{name}:{number}: {error.keyed()}") from error
    return events


def refuse_shared_joints(names: Sequence[str], controllers: Mapping[str, Entry]) -> None:
    """Raise unless these controllers can drive together."""
    owners: dict[str, str] = {}
    for name in names:
        if name not in controllers:
            raise unknown("controller", name, controllers)
        prefix = prefix_of(controllers[name].robot)
        for joint in (prefix + joint for joint in controllers[name].joints or ("",)):
            if owners.setdefault(joint, name) != name:
                raise InputError(
                    f"'{owners[joint]}' and '{name}' cannot drive together, as both own "
                    f"'{joint}'; give each its own `joints`"
                )
    if not names:
        raise InputError("must name a controller")


def by_controller(key: str) -> str:
    """Spell robots.ROBOT.controllers.NAME.KEY as controllers.ROBOT/NAME.KEY."""
    return re.sub(r"^robots\.(\w+)\.controllers\.", r"controllers.\1/", key)


def settings_for(name: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return what an event's `set` has for one controller."""
    keys = ((by_controller(key).split(".", 2), value) for key, value in changes.items())
    return {key[2]: value for key, value in keys if key[1] in (name, "*")}


class Timeline:
    """A reset of time among the events starts a new count, so they are sorted only between those.

    Attributes:
        events, steps: each event, and the step at which it happens.
        last_count: the index of the first event that the duration applies to.
    """

    def __init__(self, written: Sequence[Event], clock: Clock) -> None:
        counts = np.cumsum([False, *(event.resets_time for event in written)]).tolist()
        steps = [clock.steps(event.at) for event in written]
        self._numbers = sorted(
            range(len(written)), key=lambda i: (counts[i], written[i].resets_time, steps[i])
        )
        self.events = [written[number] for number in self._numbers]
        self.steps = [steps[number] for number in self._numbers]
        self.last_count = counts.index(counts[-1])

    def check(
        self, controllers: Mapping[str, Entry], model: Model, start: Motion, duration: float | None
    ) -> None:
        current = dict(controllers)
        for index, (number, event) in enumerate(zip(self._numbers, self.events, strict=True)):
            with within(number):
                if duration is not None and event.at > duration and index >= self.last_count:
                    message = f"{event.at:g} s is after the end of the run, at {duration:g} s"
                    raise InputError(message, ("at",))
                if event.resets_time and self.steps[index] < self._latest_before(index):
                    raise InputError("this reset comes before an event that stands above it")
                _check(event, current, model, start)
            current = dict(controllers) if event.resets_time else current

    def _latest_before(self, index: int) -> int:
        return self.steps[index - 1] if index and not self.events[index - 1].resets_time else 0


def _check(event: Event, controllers: dict[str, Entry], model: Model, start: Motion) -> None:
    world, holds = model.world, Holds.at_start(model.world)
    actions = [name for name in typed_fields(Event) if name not in ("at", "to")]
    if all(getattr(event, action) in (None, False) for action in actions):
        raise InputError(f"needs one of the keys {listed(actions)}")
    if event.switch is not None:
        with within("switch"):
            refuse_shared_joints(names_of(event.switch), controllers)
    for key in ("stop", "to"):
        for name in set(names_of(getattr(event, key))) - controllers.keys():
            raise unknown("controller", name, controllers, (key,))
    if event.push:
        with within("push", "link"):
            world.locate(event.push.link)
    if event.release:
        with within("release"):
            holds.releasing(model, event.release)
    if event.grip:
        with within("grip"):
            holds.gripping(model, event.grip, *start[:2])
    if event.state:
        with within("state"):
            changed_state(world, start, event.state)
    with within("set"):
        controllers.update(_changed(event.set or {}, controllers))
    addressed = [controllers[event.to]] if event.to else list(controllers.values())
    for topic, value in (event.input or {}).items():
        with within("input", topic):
            _check_input(topic, value, addressed)
    if (trajectory := event.trajectory) and trajectory.points:
        with within("trajectory"):
            if not event.to and "" not in world.robots:
                raise InputError("there are several robots, so say whom it is for with `to`")
            robot = world.robots[addressed[0].robot]
            owned = addressed[0].owned if event.to else np.arange(len(robot.joints))
            columns = columns_of(robot, addressed[0].own_joints(trajectory).joints, owned)
            goal_of(trajectory, columns, 0.0, robot.default_positions)


def _changed(
    changes: Mapping[str, Any], controllers: Mapping[str, Entry]
) -> Iterator[tuple[str, Entry]]:
    for key in changes:
        section, name, setting = (*by_controller(key).split(".", 2), "", "")[:3]
        if section != "controllers" or not setting:
            message = "only a controller's settings can change in a run: controllers.NAME.KEY"
            raise InputError(message, (key,))
        if name not in (*controllers, "*"):
            raise unknown("controller", name, controllers, (key,))
        if name != "*" and controllers[name].is_external:
            raise InputError(f"'{name}' is external, so its settings are its own", (key,))
    for name, entry in controllers.items():
        if (settings := settings_for(name, changes)) and not entry.is_placeholder:
            with within("controllers", name):
                yield name, entry.changed(settings)


def _check_input(topic: str, value: Any, addressed: Sequence[Entry]) -> None:
    hints = [e.inputs[own][1] for e in addressed if (own := e.own_name(topic)) in e.inputs]
    if not hints and not any(entry.is_placeholder for entry in addressed):
        raise unknown("input", topic, {name: None for each in addressed for name in each.inputs})
    for hint in hints:
        input_value(hint, value)
