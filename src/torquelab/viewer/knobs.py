"""Dials for one controller's settings and inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from torquelab.robot.dynamics import Pose
from torquelab.settings.filling import options_of, typed_fields
from torquelab.signals import Twist
from torquelab.simulation.host import Host
from torquelab.viewer.panel import Panel, Span, number

_REACH = 4.0  # of a setting's slider, over its first value
_POSE_REACH, _LONGEST_DELAY = 0.5, 0.05  # m and s
_FIXED = ("joints",)
_TWIST_PARTS = {"forward": 0, "left": 1, "up": 2, "turn": 5}


class Knobs:
    """They are there while it drives, and have the values of its next tick."""

    def __init__(self, panel: Panel, host: Host) -> None:
        self._panel, self._host = panel, host
        self._folder, self._is_filled = panel.gui.add_folder(host.entry.name, visible=False), False

    def follow(self, is_driving: bool) -> None:
        self._folder.visible = is_driving
        if is_driving and not self._is_filled:
            self._is_filled = True
            with self._folder:
                self._add_inputs()
                self._add_settings()

    def _add_settings(self) -> None:
        host, panel = self._host, self._panel
        with host.entry.law.scoped():
            fields = typed_fields(host.entry.law.type)
        for name, (hint, field) in fields.items():
            value, read = host.upcoming(name), partial(host.upcoming, name)

            def write(new: Any, name: str = name) -> None:
                host.change({name: new})

            if "topic" in field.metadata:
                continue
            if name == "rate":
                self._add_rate(write)
            elif isinstance(value, bool):
                panel.add_choice(panel.gui.add_checkbox(name, value), read, write)
            elif isinstance(value, int | float):
                low, high = (
                    (0.0, _LONGEST_DELAY) if name == "delay" else _span(value, field.metadata)
                )
                is_whole = int in options_of(hint) and float not in options_of(hint)
                panel.add_dial(
                    name, (int(low), int(high)) if is_whole else (low, high), read, write
                )
            elif isinstance(value, np.ndarray) and len(host.entry.owned):
                self._add_joint_values(name, field.metadata, write)
            elif name not in _FIXED and _is_typable(value, hint):
                panel.add_dial(name, (0.0, 1.0), read, write)

    def _add_rate(self, write: Callable[[Any], None]) -> None:
        host = self._host
        most = float(host.entry.surroundings.physics_rate)
        self._panel.add_dial(
            "rate", (most / 100, most), lambda: host.upcoming("rate") or most, write
        )

    def _add_joint_values(self, name: str, bounds: Any, write: Callable[[Any], None]) -> None:
        """One dial sets them all, or scales them if they differ. A list is for each joint."""
        first = self._host.upcoming(name)[self._host.entry.owned]
        is_scaled = bool(np.ptp(first))
        unit = first if is_scaled else np.ones(len(first))
        largest = abs(unit).argmax()

        def read() -> Any:
            values = self._host.upcoming(name)[self._host.entry.owned]
            scale = float(values[largest] / unit[largest])
            return scale if np.allclose(scale * unit, values, 1e-9, 0) else values.tolist()

        def scale(by: Any) -> None:
            write(by if isinstance(by, list) else (number(by) * unit).tolist())

        if is_scaled:
            self._panel.add_dial(f"{name} ×", (0.0, _REACH), read, scale)
        else:
            self._panel.add_dial(name, _span(first[0], bounds), read, write)

    def _add_inputs(self) -> None:
        host, panel = self._host, self._panel
        for topic, (name, hint) in host.entry.inputs.items():
            kind, give = options_of(hint)[0], partial(host.set_input, topic)

            def read(name: str = name, kind: Any = kind) -> Any:
                return kind(host.upcoming(name) or 0)

            if kind is bool:
                panel.add_choice(panel.gui.add_checkbox(name, read()), read, give)
            elif kind is float:
                panel.add_dial(name, _span(read(), {}), read, give)
            elif kind is Twist:
                for part, index in _TWIST_PARTS.items():
                    if part != "up" or not host.controller.robot.floating:
                        self._add_part(topic, f"{name}: {part}", index, (-1.0, 1.0))
            elif kind is Pose and name in host.latest_signals:
                for index, axis in enumerate("xyz"):
                    middle = round(self._numbers(topic)[index], 2)
                    span = middle - _POSE_REACH, middle + _POSE_REACH
                    self._add_part(topic, f"{name}: {axis}", index, span)

    def _numbers(self, topic: str) -> list[float]:
        """Return a Twist or a Pose as numbers. One that is not set is where the law logs it."""
        name = self._host.entry.inputs[topic][0]
        if (value := self._host.upcoming(name)) is not None:
            return list(np.asarray(value).tolist())
        return list(self._host.latest_signals.get(name, [0.0] * 6))

    def _add_part(self, topic: str, label: str, index: int, span: Span) -> None:
        def write(value: Any) -> None:
            numbers = self._numbers(topic)
            numbers[index] = number(value)
            keys = ("position", "quaternion") if len(numbers) == 7 else ("linear", "angular")
            self._host.set_input(topic, {keys[0]: numbers[:3], keys[1]: numbers[3:]})

        self._panel.add_dial(label, span, lambda: round(self._numbers(topic)[index], 5), write)


def _is_typable(value: Any, hint: Any) -> bool:
    """Whether it is a word, a row of numbers, or a number that is not set."""
    if isinstance(value, tuple | list):
        return all(type(item) in (int, float) for item in value)
    return isinstance(value, str) or (value is None and float in options_of(hint))


def _span(value: float, bounds: Any) -> Span:
    reach = _REACH * abs(value) or 1.0
    least = bounds.get("minimum", bounds.get("exclusiveMinimum", 0 if value > 0 else -reach))
    return float(max(least, -reach)), float(min(bounds.get("maximum", np.inf), reach))
