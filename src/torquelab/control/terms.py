"""The input of a trained network, put together as its training did."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from torquelab.errors import InputError, within
from torquelab.robot.description import rotation_of
from torquelab.robot.robot import Robot
from torquelab.settings import setting
from torquelab.signals import Array, Observation, Twist

OUT_OF_RANGE = "out_of_range/"  # a signal that starts so is a symptom

_OF_BASE = ("linear_velocity", "angular_velocity", "gravity", "orientation", "height")


@dataclass(frozen=True)
class Term:
    term: Literal[
        "linear_velocity",
        "angular_velocity",
        "gravity",
        "orientation",
        "height",
        "command",
        "position",
        "sin_position",
        "cos_position",
        "velocity",
        "effort",
        "action",
        "phase",
        "constant",
    ]
    scale: float | list[float] = 1.0
    offset: float | list[float] = setting(0.0, "Taken off before the scale")
    history: int = setting(1, "Values of it in a row", minimum=1, maximum=1000)
    range: tuple[float, float] | None = setting(None, "That the training saw, before the scale")
    period: float | None = setting(None, "Of `phase`, s", above=0)
    value: list[float] | None = setting(None, "Of `constant`")


class _Now(NamedTuple):
    seen: Observation
    rotation: Array  # of the base
    command: Twist
    action: Array
    time: float


class _Part:
    def __init__(self, term: Term, read: Callable[[_Now], Any], labels: Sequence[str]) -> None:
        self.term, self.read, self.labels = term, read, labels
        self.past: deque[Array] = deque(maxlen=term.history)
        self.culprit = ""  # the signal of the first of its numbers to leave the range
        for key in ("scale", "offset"):
            if np.ndim(given := getattr(term, key)) and len(given) != len(labels):
                raise InputError(f"has {len(given)} values for {len(labels)}", (key,))
        self.scale, self.offset = np.array(term.scale), np.array(term.offset)


class Observer:
    """A history starts as copies of the first value.

    Attributes:
        excesses: how far each term that has ever left its range is outside it now, by signal.
    """

    def __init__(
        self,
        robot: Robot,
        order: list[int],
        default_pose: Array,
        terms: Sequence[Term],
        history: int,
        newest_first: bool,
    ) -> None:
        self._parts = []
        for index, term in enumerate(terms):
            with within(index):
                if term.term in _OF_BASE and not robot.floating:
                    raise InputError(f"'{term.term}' needs a floating base", ("term",))
                self._parts.append(_Part(term, *_reader(term, robot, order, default_pose)))
        self._past: deque[Array] = deque(maxlen=history)
        self._history, self._way = history, -1 if newest_first else 1
        self.excesses: dict[str, float] = {}

    @property
    def size(self) -> int:
        return self._history * sum(len(p.labels) * p.term.history for p in self._parts)

    def __str__(self) -> str:
        sizes = (f"{p.term.term} {len(p.labels) * p.term.history}" for p in self._parts)
        return " + ".join(sizes) + f", {self._history} times" * (self._history > 1)

    def go_on_from(self, other: "Observer") -> None:
        if str(other) == str(self):
            self._past = other._past
            for own, earlier in zip(self._parts, other._parts, strict=True):
                own.past = earlier.past

    def observe(self, seen: Observation, command: Twist, action: Array, time: float) -> Array:
        rotation = rotation_of(seen.base.quaternion) if seen.base else np.eye(3)
        now, values = _Now(seen, rotation, command, action, time), []
        for part in self._parts:
            raw = np.asarray(part.read(now))
            if part.term.range:
                self._watch(part, raw, *part.term.range)
            values += self._remembered(part.past, (raw - part.offset) * part.scale)
        return np.concatenate(self._remembered(self._past, np.concatenate(values)))

    def _remembered(self, past: deque[Array], value: Array) -> list[Array]:
        past.extend([value] * (1 if past else past.maxlen or 1))
        return list(past)[:: self._way]

    def _watch(self, part: _Part, raw: Array, lowest: float, highest: float) -> None:
        excess = np.maximum(lowest - raw, raw - highest)
        if not part.culprit and excess.max() > 0:
            part.culprit = f"{OUT_OF_RANGE}{part.term.term}/{part.labels[int(excess.argmax())]}"
        if part.culprit:
            self.excesses[part.culprit] = max(float(excess.max()), 0.0)


def _reader(
    term: Term, robot: Robot, order: list[int], default_pose: Array
) -> tuple[Callable[[Any], Any], Sequence[str]]:
    """Return what gives a term's numbers, and a name for each. The base's are in its own axes."""
    joints, pose = [robot.joints[index] for index in order], default_pose[order]
    for key, owner in (("period", "phase"), ("value", "constant")):
        if (getattr(term, key) is None) == (term.term == owner):
            raise InputError(f"'{key}' goes with the term '{owner}', and with no other")
    pace, value = math.tau / (term.period or 1), term.value or []
    readers: dict[str, tuple[Callable[[Any], Any], Sequence[str]]] = {
        "linear_velocity": (lambda now: now.seen.base.linear_velocity @ now.rotation, "xyz"),
        "angular_velocity": (lambda now: now.seen.base.angular_velocity, "xyz"),
        "gravity": (lambda now: -now.rotation[2], "xyz"),
        "orientation": (lambda now: np.roll(now.seen.base.quaternion, 1), "wxyz"),
        "height": (lambda now: now.seen.base.position[2:], "z"),
        "command": (lambda now: now.command.planar, ("forward", "left", "turn")),
        "position": (lambda now: now.seen.q[order] - pose, joints),
        "sin_position": (lambda now: np.sin(now.seen.q[order] - pose), joints),
        "cos_position": (lambda now: np.cos(now.seen.q[order] - pose), joints),
        "velocity": (lambda now: now.seen.v[order], joints),
        "effort": (lambda now: now.seen.effort[order], joints),
        "action": (lambda now: now.action, joints),
        "phase": (
            lambda now: (math.sin(pace * now.time), math.cos(pace * now.time)),
            ("sin", "cos"),
        ),
        "constant": (lambda _: value, [str(index) for index in range(len(value))]),
    }
    return readers[term.term]
