"""The scenario's `reference`: where the joints should be over time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from torquelab.arguments import number
from torquelab.control.spline import Reference, Setpoint, Spline, at_rest
from torquelab.control.trajectory import trajectory
from torquelab.errors import within
from torquelab.robot.robot import Robot
from torquelab.settings import JointValues, matching, per_joint, setting
from torquelab.signals import Array

_UNLIMITED_JOINT_SPEED = 1.0  # rad/s, for an untimed waypoint on a joint with no velocity limit
_QUINTIC_PEAK = 2.0  # bounds a piece's greatest speed over its mean; from rest to rest it is 1.875
_OUTLINED_TURNS, _OUTLINE_POINTS = 4, 241  # of a sine's slowest joint
_FOR_EVER = 2.0**20  # s
_SHORTEST_PIECE = 0.2  # s, of an untimed waypoint


@dataclass(frozen=True)
class Targets:
    """Turns a reference's keys into arrays."""

    robot: Robot
    initial: Array
    speeds: Array  # at which a keyframe's velocity servos are to turn
    with_lengths: Callable[[Array], Array]  # gives each tendon the length that the joints do

    def values(self, key: str, values: JointValues | None, default: Array | float) -> Array:
        with within(key):
            return per_joint(values, self.robot.joints, default)

    def positions(
        self, key: str, values: JointValues | None, default: Array | None = None
    ) -> Array:
        """A tendon that is not named goes along with the joints that it runs over."""
        default = self.initial if default is None else default
        positions, joints = self.values(key, values, default), self.robot.joints
        tendons = {actuator.name for actuator in self.robot.description.actuators}
        if not tendons or values is None or isinstance(values, list):
            return positions
        patterns = (
            [set(matching(name, joints)) for name in values] if isinstance(values, dict) else []
        )
        unnamed = tendons.difference(*(names for names in patterns if names <= tendons))
        is_derived = [joint in unnamed for joint in joints]
        moved = default + (self.with_lengths(positions) - self.with_lengths(default))
        return np.where(is_derived, moved, positions)


@dataclass(frozen=True)
class Hold:
    type: Literal["hold"] = "hold"
    target: JointValues | None = setting(None, "Default: the initial position")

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
    target: JointValues
    type: Literal["step"] = "step"
    at: float = setting(0.0, "When it jumps, s", minimum=0)

    def build(self, targets: Targets) -> Reference:
        return Spline(targets.initial, [self.at], [], targets.positions("target", self.target))


@dataclass(frozen=True)
class Ramp:
    target: JointValues
    type: Literal["ramp"] = "ramp"
    at: float = setting(0.0, "When it starts, s", minimum=0)
    duration: float = setting(1.0, "s, at constant velocity", minimum=1e-6)

    def build(self, targets: Targets) -> Reference:
        initial, target = targets.initial, targets.positions("target", self.target)
        line = np.pad([initial, target - initial], ((0, 4), (0, 0)))
        return Spline(initial, [self.at, self.at + self.duration], [line], target)


@dataclass(frozen=True)
class Sine:
    """offset + amplitude sin(2 pi frequency t + phase)"""

    amplitude: JointValues
    frequency: JointValues = setting(description="Hz", minimum=0)
    type: Literal["sine"] = "sine"
    offset: JointValues | None = setting(None, "Default: the initial position")
    phase: JointValues = setting(0.0, "rad")

    def build(self, targets: Targets) -> Reference:
        return _SineWave(
            targets.positions("offset", self.offset),
            targets.values("amplitude", self.amplitude, 0.0),
            2 * np.pi * targets.values("frequency", self.frequency, 0.0),
            targets.values("phase", self.phase, 0.0),
        )


class _SineWave:
    def __init__(self, offset: Array, amplitude: Array, angular_frequency: Array, phase: Array):
        self._offset, self._amplitude, self._phase = offset, amplitude, phase
        self._angular_frequency = angular_frequency
        self._peak_velocity = amplitude * angular_frequency
        self._curvature = -(angular_frequency**2)

    def at(self, time: float) -> Setpoint:
        if type(time) is not float or time != time:
            time = number("time", time)
        angle = self._angular_frequency * time + self._phase
        swing = self._amplitude * np.sin(angle)
        return Setpoint(
            self._offset + swing, self._peak_velocity * np.cos(angle), self._curvature * swing
        )

    def positions(self, times: Array) -> Array:
        angles = self._angular_frequency * times[:, None] + self._phase
        return self._offset + self._amplitude * np.sin(angles)

    def outline(self, until: float) -> Array:
        is_moving = self._peak_velocity != 0
        if not is_moving.any():
            return np.zeros(1)
        frequency, phase = self._angular_frequency[is_moving], self._phase[is_moving]
        quarters = (np.pi / 2 * np.arange(4)[:, None] - phase) % (2 * np.pi) / frequency
        end = min(until, _OUTLINED_TURNS * 2 * np.pi / frequency.min())
        return np.unique(np.append(np.linspace(0, end, _OUTLINE_POINTS), quarters).clip(max=until))


@dataclass(frozen=True)
class Waypoint:
    target: JointValues = setting(description="A joint left out stays where the last point put it")
    at: float | None = setting(None, "s; default: as soon as the velocity limits allow", above=0)


@dataclass(frozen=True)
class Waypoints:
    points: list[Waypoint]
    type: Literal["waypoints"] = "waypoints"

    def build(self, targets: Targets) -> Reference:
        robot, initial = targets.robot, targets.initial
        speeds = np.nan_to_num(robot.velocity_limits, posinf=_UNLIMITED_JOINT_SPEED)
        times, positions = [0.0], [initial]
        for index, point in enumerate(self.points):
            with within("points", index):
                positions.append(targets.positions("target", point.target, positions[-1]))
            shortest = _QUINTIC_PEAK * (abs(positions[-1] - positions[-2]) / speeds).max()
            times.append(point.at or times[-1] + max(shortest, _SHORTEST_PIECE))
        with within("points"):
            return trajectory(robot, at_rest(initial), times, np.array(positions))


ReferenceOptions = Hold | Step | Ramp | Sine | Waypoints
