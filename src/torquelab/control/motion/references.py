"""The scenario's `reference`: where the joints should be over time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from torquelab.control.motion.excitation import Excite
from torquelab.control.motion.spline import BlockReference, Reference, Setpoint, Spline, by_time
from torquelab.control.motion.targets import Targets
from torquelab.control.motion.trajectory import knots_of
from torquelab.control.motion.waypoints import Waypoints
from torquelab.errors import within
from torquelab.settings import JointValues, setting
from torquelab.signals import Array, distinct, slices

_OUTLINED_TURNS, _OUTLINE_POINTS = 4, 241  # of a sine's slowest joint
_FOR_EVER = 2.0**20  # s
_SHORTEST_PIECE = 0.01  # s, between two rows of a file
_LONGEST_SAMPLE = 0.25  # s; rows that are farther apart are waypoints


@dataclass(frozen=True)
class Hold:
    """Stays at one position. The velocity servos of a keyframe keep turning."""

    type: Literal["hold"] = "hold"
    target: JointValues | None = setting(
        None, "Where the joints should be [rad or m]. Default: the initial position"
    )

    def build(self, targets: Targets) -> Reference:
        target = targets.positions("target", self.target)
        turns = _FOR_EVER * targets.speeds * np.isnan(targets.values("target", self.target, np.nan))
        if turns.any():
            return Ramp((target + turns).tolist(), duration=_FOR_EVER).build(
                replace(targets, initial=target)
            )
        return Spline(target, [0.0], [], target)


@dataclass(frozen=True)
class Step:
    """Jumps from the initial position to a target."""

    target: JointValues = setting(description="Where the joints should end [rad or m]")
    type: Literal["step"] = "step"
    at: float = setting(0.0, "When it jumps [s]", minimum=0)

    def build(self, targets: Targets) -> Reference:
        return Spline(targets.initial, [self.at], [], targets.positions("target", self.target))


@dataclass(frozen=True)
class Ramp:
    """Moves from the initial position to a target at a constant velocity."""

    target: JointValues = setting(description="Where the joints should end [rad or m]")
    type: Literal["ramp"] = "ramp"
    at: float = setting(0.0, "When it starts [s]", minimum=0)
    duration: float = setting(1.0, "How long it takes [s]", minimum=1e-6)

    def build(self, targets: Targets) -> Reference:
        initial, target = targets.initial, targets.positions("target", self.target)
        line = np.pad([initial, target - initial], ((0, 4), (0, 0)))
        return Spline(initial, [self.at, self.at + self.duration], [line], target)


@dataclass(frozen=True)
class Sine:
    """offset + amplitude sin(2 pi frequency t + phase)"""

    amplitude: JointValues = setting(description="The most from the offset [rad or m]")
    frequency: JointValues = setting(description="Swings in a second [Hz]", minimum=0)
    type: Literal["sine"] = "sine"
    offset: JointValues | None = setting(
        None, "The middle of the swing [rad or m]. Default: the initial position"
    )
    phase: JointValues = setting(0.0, "The angle of the sine at time 0 [rad]")

    def build(self, targets: Targets) -> Reference:
        return _SineWave(
            targets.positions("offset", self.offset),
            targets.values("amplitude", self.amplitude, 0.0),
            2 * np.pi * targets.values("frequency", self.frequency, 0.0),
            targets.values("phase", self.phase, 0.0),
        )


class _SineWave(BlockReference):
    """Joints mostly share a frequency, so it takes one sine and one cosine of each that differs."""

    def __init__(self, offset: Array, amplitude: Array, angular_frequency: Array, phase: Array):
        super().__init__()
        self._angular_frequency, self._phase = angular_frequency, phase
        self._peak_velocity = amplitude * angular_frequency
        self._frequencies = np.append(0.0, distinct(angular_frequency))
        is_own = self._frequencies[1:, None] == angular_frequency
        phasors = is_own * amplitude * np.exp(1j * phase)
        phasors = np.hstack([phasors * (1j * angular_frequency) ** order for order in range(3)])
        phasors = np.vstack((1j * np.pad(offset, (0, 2 * len(offset))), phasors))
        # q, v and a are the imaginary part of exp(i frequencies t) @ phasors.
        self._weights = np.stack((phasors.imag, phasors.real), 1).reshape(2 * len(phasors), -1)
        self._q, self._v, self._a = slices(*[len(offset)] * 3)

    def _waves(self, times: Any) -> Array:
        waves: Array = np.exp(self._frequencies * (1j * times)).view(float)
        return waves

    def _at(self, time: float) -> Setpoint:
        row = self._waves(time) @ self._weights
        return Setpoint(row[self._q], row[self._v], row[self._a])

    def _along(self, times: Array) -> Iterable[tuple[float, Setpoint]]:
        rows = (self._waves(times[:, None, None]) @ self._weights)[:, 0]  # each as in `_at`
        return by_time(times, rows[:, self._q], rows[:, self._v], rows[:, self._a])

    def positions(self, times: Array) -> Array:
        # With BLAS, a row's bits could depend on how many there are.
        rows: Array = np.einsum("tw,wj->tj", self._waves(times[:, None]), self._weights[:, self._q])
        return rows

    def outline(self, until: float) -> Array:
        is_moving = self._peak_velocity != 0
        if not is_moving.any():
            return np.zeros(1)
        frequency, phase = self._angular_frequency[is_moving], self._phase[is_moving]
        quarters = (np.pi / 2 * np.arange(4)[:, None] - phase) % (2 * np.pi) / frequency
        end = min(until, _OUTLINED_TURNS * 2 * np.pi / frequency.min())
        return distinct(np.append(np.linspace(0, end, _OUTLINE_POINTS), quarters).clip(max=until))


@dataclass(frozen=True)
class File:
    """Follows logged positions. A joint that the log lacks stays where it starts."""

    file: str = setting(
        description="A run's folder, a bag, or a CSV with the columns `time` and `JOINT/position`"
    )
    type: Literal["file"] = "file"
    at: float = setting(0.0, "When its first row is due [s]", minimum=0)

    def build(self, targets: Targets) -> Reference:
        """A joint that it lacks stays where it starts."""
        with within("file"):
            times, positions = targets.logged(Path(self.file))
        for column, start in zip(positions.T, targets.initial, strict=True):
            is_known = np.isfinite(column)
            column[:] = (
                np.interp(times, times[is_known], column[is_known]) if is_known.any() else start
            )
        # Every row of a quick log would turn its noise into acceleration.
        rows = np.unique((times / _SHORTEST_PIECE + 1e-6).astype(int), return_index=True)[1]
        rows = np.append(rows[: max(len(rows) - 1, 1)], len(times) - 1)
        times, positions = self.at + times[rows], positions[rows]
        is_sampled = len(times) > 2 and np.diff(times).max() <= _LONGEST_SAMPLE
        velocities = np.gradient(positions, times, axis=0, edge_order=2) if is_sampled else None
        return Spline.through(times.tolist(), knots_of(times.tolist(), positions, velocities))


ReferenceOptions = Hold | Step | Ramp | Sine | Waypoints | File | Excite
