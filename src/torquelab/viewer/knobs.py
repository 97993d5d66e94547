"""Sliders for one controller's settings and inputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from torquelab.robot.dynamics import Pose
from torquelab.settings.filling import options_of, typed_fields
from torquelab.signals import Twist
from torquelab.simulation.host import Host

_STEPS = 200  # of a slider
_REACH = 4  # of a setting's slider, over its first value
_POSE_REACH, _LONGEST_DELAY = 0.5, 0.05  # m and s


@dataclass
class _Knob:
    label: str
    span: tuple[float, float] | None  # None for a checkbox
    read: Callable[[], Any]
    write: Callable[[Any], object]
    handle: Any = None
    shown: Any = None  # what `read` last gave


class Knobs:
    """They are there while it drives, and follow what the scenario's events change."""

    def __init__(self, gui: Any, host: Host, wish: Callable[[Callable[[], object]], None]) -> None:
        self._gui, self._host, self._wish = gui, host, wish
        self._folder = gui.add_folder(host.entry.name, visible=False)
        self._knobs: list[_Knob] | None = None
        self._asked: dict[str, Any] = {}  # of each input, until the law has it

    def follow(self, is_driving: bool) -> None:
        self._folder.visible = is_driving
        if not (is_driving and self._host.seen):
            return
        if self._knobs is None:
            self._knobs = [*self._of_inputs(), *self._of_settings()]
            with self._folder:
                for knob in self._knobs:
                    self._add(knob)
        for knob in self._knobs:
            if (value := knob.read()) != knob.shown:
                knob.handle.value = knob.shown = value
                self._asked.clear()

    def _add(self, knob: _Knob) -> None:
        knob.shown = value = knob.read()
        if knob.span is None:
            knob.handle = self._gui.add_checkbox(knob.label, value)
        else:
            low, high = min(knob.span[0], value), max(knob.span[1], value)
            step = 10.0 ** np.floor(np.log10((high - low) / _STEPS))
            step = max(round(step), 1) if type(value) is int else float(step)
            knob.handle = self._gui.add_slider(knob.label, low, high, step, value)
        knob.handle.on_update(
            lambda event: event.client and self._wish(partial(knob.write, event.target.value))
        )

    def _value(self, name: str) -> Any:
        return getattr(self._host.controller, name)

    def _of_settings(self) -> Iterator[_Knob]:
        host = self._host
        with host.entry.law.scoped():
            fields = typed_fields(host.entry.law.type)
        for name, (_, field) in fields.items():
            value, read = self._value(name), partial(self._value, name)

            def write(new: Any, name: str = name) -> None:
                host.change({name: new})

            if "topic" in field.metadata:
                continue
            if name == "rate":
                most = host.entry.surroundings.physics_rate
                yield _Knob(name, (most / 100, most), lambda: self._value("rate") or most, write)  # noqa: B023
            elif isinstance(value, bool):
                yield _Knob(name, None, read, write)
            elif isinstance(value, int | float):
                span = (0.0, _LONGEST_DELAY) if name == "delay" else _span(value, field.metadata)
                yield _Knob(name, span, read, write)
            elif isinstance(value, np.ndarray):
                yield self._of_joint_values(name, field.metadata, write)

    def _of_joint_values(self, name: str, bounds: Any, write: Callable[[Any], None]) -> _Knob:
        """One slider sets them all, or scales them if they differ."""
        owned = self._host.entry.owned
        first = self._value(name)[owned]
        if not np.ptp(first):
            return _Knob(
                name, _span(first[0], bounds), lambda: float(self._value(name)[owned[0]]), write
            )
        largest = abs(first).argmax()
        return _Knob(
            f"{name} ×",
            (0.0, _REACH),
            lambda: float(self._value(name)[owned[largest]] / first[largest]),
            lambda scale: write((scale * first).tolist()),
        )

    def _of_inputs(self) -> Iterator[_Knob]:
        for topic, (name, hint) in self._host.entry.inputs.items():
            kind, give = options_of(hint)[0], partial(self._host.set_input, topic)
            if kind in (bool, float):
                span = None if kind is bool else _span(self._value(name) or 0.0, {})
                yield _Knob(name, span, lambda n=name, k=kind: k(self._value(n) or 0), give)  # type: ignore[misc]
            elif kind is Twist:
                for label, index in (("forward", 0), ("left", 1), ("up", 2), ("turn", 5)):
                    if label != "up" or not self._host.controller.robot.floating:
                        yield self._of_part(topic, name, f"{name}: {label}", index, (-1.0, 1.0))
            elif kind is Pose and (numbers := self._numbers(name)) is not None:
                for index, axis in enumerate("xyz"):
                    span = numbers[index] - _POSE_REACH, numbers[index] + _POSE_REACH
                    yield self._of_part(topic, name, f"{name}: {axis}", index, span)

    def _numbers(self, name: str) -> Any:
        """Return a Twist or a Pose as an array. One that is not set is where the law logs it."""
        value = self._value(name)
        return self._host.latest_signals.get(name) if value is None else np.asarray(value).tolist()

    def _of_part(self, topic: str, name: str, label: str, index: int, span: Any) -> _Knob:
        def write(value: float) -> None:
            numbers = self._asked.setdefault(name, list(self._numbers(name) or [0.0] * 6))
            numbers[index] = float(value)
            keys = ("position", "quaternion") if len(numbers) == 7 else ("linear", "angular")
            self._host.set_input(topic, {keys[0]: numbers[:3], keys[1]: numbers[3:]})

        def read() -> float:
            return round(float((self._numbers(name) or [0.0] * 6)[index]), 3)

        return _Knob(label, (round(span[0], 2), round(span[1], 2)), read, write)


def _span(value: float, bounds: Any) -> tuple[float, float]:
    reach = _REACH * abs(value) or 1
    least = next(
        (bounds[key] for key in ("minimum", "exclusiveMinimum") if bounds.get(key) is not None),
        None,
    )
    low = (0 if value > 0 else -reach) if least is None else max(least, -reach)
    return type(value)(low), type(value)(min(bounds.get("maximum") or np.inf, reach))
