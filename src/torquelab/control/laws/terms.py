"""The input of a trained network, put together as its training did."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from torquelab.errors import InputError, listed, unknown, within
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.robot.robot import Robot
from torquelab.settings import JointValues, matching, per_joint, setting
from torquelab.signals import OUT_OF_RANGE, Array, Observation, Twist

_OF_BASE = ("linear_velocity", "angular_velocity", "gravity", "orientation", "height")
_BY_JOINT = ("position", "sin_position", "cos_position", "velocity", "effort", "action")
_TERMS_OF_KEYS = {
    "joints": _BY_JOINT,
    "frame": _OF_BASE,
    "at": ("linear_velocity",),
    "value": ("constant",),
    "sensor": ("height_scan",),
    **dict.fromkeys(("period", "phases", "cos_first", "standing_phase", "quickening"), ("phase",)),
}
_NO_COMMAND = 0.01  # of the size of (forward, left, turn)


@dataclass(frozen=True)
class Term:
    """One part of a network's input: (value - offset) × scale."""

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
        "height_scan",
    ] = setting(description="Which value it is")
    scale: JointValues = setting(1.0, "Multiplies the value")
    offset: JointValues = setting(0.0, "Is taken off the value before the scale")
    history: int = setting(1, "How many values of it stand in a row", minimum=1, maximum=1000)
    range: tuple[float, float] | None = setting(
        None,
        "The lowest and highest value that the training saw, before the scale. Leaving it is a "
        "symptom",
    )
    joints: list[str] | None = setting(
        None, "For a term by joint: only these joints. Default: all in `order`"
    )
    frame: str | None = setting(
        None,
        "For a term of the base: a link or site to read it at, such as the IMU's. Default: the "
        "base",
    )
    at: Literal["origin", "com"] = setting(
        "origin", "For `linear_velocity`: the point of that link at which it is taken"
    )
    period: float | None = setting(None, "For `phase`: the period of the clocks [s]", above=0)
    phases: list[float] | None = setting(
        None, "For `phase`: where each foot's clock starts [periods]. Default: one clock, at 0"
    )
    cos_first: bool = setting(False, "For `phase`: whether the cosines come before the sines")
    standing_phase: float | None = setting(
        None, "For `phase`: what every clock reads while the command is zero [periods]"
    )
    quickening: tuple[float, float] | None = setting(
        None,
        "For `phase`: the most Hz that the clocks gain, and the size of command at which they "
        "do. Below that, they gain in proportion",
        above=0,
    )
    value: list[float] | None = setting(None, "For `constant`: its numbers")
    sensor: str | None = setting(None, "For `height_scan`: its name under `sensors.height_scan`")
    clip: tuple[float, float] | None = setting(
        None, "Bounds the value after the offset, and before the scale"
    )


_Place = tuple[str | None, str]  # a term's `frame` and `at`


class _Frame(NamedTuple):
    """A frame's place in the world, and its velocities in its own axes."""

    position: Array
    rotation: Array
    linear_velocity: Array
    angular_velocity: Array


class _Clocks:
    """The gait's phase for each foot, in periods."""

    def __init__(self, term: Term) -> None:
        self._term, self._starts = term, np.array(term.phases or [0.0])
        self._time = self._gained = 0.0
        waves = ("cos", "sin") if term.cos_first else ("sin", "cos")
        feet = [str(foot) for foot in range(len(self._starts))] if term.phases else [""]
        self.labels = [wave + foot for wave in waves for foot in feet]

    def __call__(self, now: "_Now") -> Array:
        term, size = self._term, math.hypot(*now.command.planar)
        if term.quickening:
            most, full = term.quickening
            self._gained += most * min(size / full, 1) * (now.time - self._time)
            self._time = now.time
        angles = math.tau / (term.period or 1) * now.time + math.tau * (self._starts + self._gained)
        if term.standing_phase is not None and size < _NO_COMMAND:
            angles[:] = math.tau * term.standing_phase
        return np.concatenate((np.sin(angles), np.cos(angles))[:: -1 if term.cos_first else 1])


class _Now(NamedTuple):
    seen: Observation
    frames: dict[_Place, _Frame]
    command: Twist
    action: Array
    time: float


class _Part:
    def __init__(self, term: Term, read: Callable[[_Now], Any], labels: Sequence[str]) -> None:
        self.term, self.read, self.labels = term, read, labels
        self.past: deque[Array] = deque(maxlen=term.history)
        self.culprit = ""  # the signal of the first of its numbers to leave the range
        self.scale, self.offset = self._values("scale", 1.0), self._values("offset", 0.0)

    def _values(self, key: str, default: float) -> Array:
        given = getattr(self.term, key)
        if isinstance(given, list) and len(given) != len(self.labels):
            raise InputError(f"has {len(given)} values for {len(self.labels)}", (key,))
        with within(key):
            return per_joint(given, list(self.labels), default)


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
                _refuse_misplaced_keys(term, robot)
                self._parts.append(_Part(term, *_reader(term, robot, order, default_pose)))
        self._robot = robot
        self._places: set[_Place] = {(t.frame, t.at) for t in terms if t.term in _OF_BASE}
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
                own.read = (
                    earlier.read if own.term.quickening and own.term == earlier.term else own.read
                )

    def observe(self, seen: Observation, command: Twist, action: Array, time: float) -> Array:
        frames = {place: self._frame(seen, *place) for place in self._places}
        now, values = _Now(seen, frames, command, action, time), []
        for part in self._parts:
            raw = np.asarray(part.read(now))
            if part.term.range:
                self._watch(part, raw, *part.term.range)
            shifted = raw - part.offset
            shifted = shifted.clip(*part.term.clip) if part.term.clip else shifted
            values += self._remembered(part.past, shifted * part.scale)
        return np.concatenate(self._remembered(self._past, np.concatenate(values)))

    def _frame(self, seen: Observation, name: str | None, at: str) -> _Frame:
        robot, base = self._robot, seen.base
        if name is None and base:
            rotation = rotation_of(base.quaternion)
            frame = _Frame(
                base.position, rotation, base.linear_velocity @ rotation, base.angular_velocity
            )
        else:
            assert name
            state = robot.at(seen.q, seen.v, base)
            twist = state.jacobian(name) @ robot.coordinates.independent(state.velocity)
            pose = state.pose(name)
            frame = _Frame(pose.position, pose.rotation, *twist.reshape(2, 3) @ pose.rotation)
        if at == "origin":
            return frame
        lever = robot.description.links[name or robot.base_link].inertia.lever
        return frame._replace(linear_velocity=frame[2] + np.cross(frame.angular_velocity, lever))

    def _remembered(self, past: deque[Array], value: Array) -> list[Array]:
        past.extend([value] * (1 if past else past.maxlen or 1))
        return list(past)[:: self._way]

    def _watch(self, part: _Part, raw: Array, lowest: float, highest: float) -> None:
        excess = np.maximum(lowest - raw, raw - highest)
        if not part.culprit and excess.max() > 0:
            part.culprit = f"{OUT_OF_RANGE}{part.term.term}/{part.labels[int(excess.argmax())]}"
        if part.culprit:
            self.excesses[part.culprit] = max(float(excess.max()), 0.0)


def _refuse_misplaced_keys(term: Term, robot: Robot) -> None:
    for key, terms in _TERMS_OF_KEYS.items():
        is_given = getattr(term, key) != getattr(Term, key)
        is_needed = key in ("period", "value", "sensor") and term.term in terms
        if is_given != is_needed and not (is_given and term.term in terms):
            names = listed(f"'{name}'" for name in terms)
            raise InputError(f"'{key}' goes with the term {names}, and with no other")
    if term.frame is not None:
        with within("frame"):
            robot.frame_id(term.frame)
    elif term.term in _OF_BASE and not robot.floating:
        raise InputError(f"'{term.term}' needs a floating base, or a 'frame'", ("term",))
    if term.at == "com" and not robot.description.links[term.frame or robot.base_link].inertia.mass:
        raise InputError("needs a frame that is a link with a mass", ("at",))


def _reader(
    term: Term, robot: Robot, order: list[int], default_pose: Array
) -> tuple[Callable[[Any], Any], Sequence[str]]:
    """Return what gives a term's numbers, and a name for each. A frame's are in its own axes."""
    acted = [robot.joints[index] for index in order]
    with within("joints"):
        known = acted if term.term == "action" else robot.joints
        joints = [n for pattern in term.joints or () for n in matching(pattern, known)] or acted
    own = [known.index(name) for name in joints]
    pose, value, clocks, place = (
        default_pose[own],
        term.value or [],
        _Clocks(term),
        (term.frame, term.at),
    )
    readers: dict[str, tuple[Callable[[Any], Any], Sequence[str]]] = {
        "linear_velocity": (lambda now: now.frames[place].linear_velocity, "xyz"),
        "angular_velocity": (lambda now: now.frames[place].angular_velocity, "xyz"),
        "gravity": (lambda now: -now.frames[place].rotation[2], "xyz"),
        "orientation": (lambda now: np.roll(_quaternion(now, place), 1), "wxyz"),
        "height": (lambda now: now.frames[place].position[2:], "z"),
        "command": (lambda now: now.command.planar, ("forward", "left", "turn")),
        "position": (lambda now: now.seen.q[own] - pose, joints),
        "sin_position": (lambda now: np.sin(now.seen.q[own] - pose), joints),
        "cos_position": (lambda now: np.cos(now.seen.q[own] - pose), joints),
        "velocity": (lambda now: now.seen.v[own], joints),
        "effort": (lambda now: now.seen.effort[own], joints),
        "action": (lambda now: now.action[own], joints),
        "phase": (clocks, clocks.labels),
        "constant": (lambda _: value, [str(index) for index in range(len(value))]),
        "height_scan": (lambda now: now.seen.heights[term.sensor].ravel(), _points(term, robot)),
    }
    return readers[term.term]


def _points(term: Term, robot: Robot) -> list[str]:
    scans = {n: each for n, each in robot.description.sensors.items() if each.kind == "height_scan"}
    if term.sensor and term.sensor not in scans:
        raise unknown("height scan", term.sensor, scans, ("sensor",))
    return (
        [*map(str, range(math.prod(scans[term.sensor].settings["shape"])))] if term.sensor else []
    )


def _quaternion(now: _Now, place: _Place) -> Array:
    """The base's keeps its sign as it turns, as a simulator's does."""
    base = now.seen.base
    return base.quaternion if base and not place[0] else quaternion_of(now.frames[place].rotation)
