"""Tells old states from those that another clock has stamped: young ones show a pulse at once."""

import numpy as np

from torquelab.hardware.joint_model import JointModel
from torquelab.hardware.scales import radians, strengths
from torquelab.signals import Array, Indices

_PERIOD, _CYCLES = 0.16, 2  # s; a square wave in phase with a cosine leaves no speed or distance
_EFFORT, _ACCELERATION = 0.02, 3.0  # at most: of a joint's strength, and in rad/s²
_LATENCIES = np.arange(0, 0.03, 0.005)  # s
_CLEAR = 0.8  # correlation


class LatencyProbe:
    def __init__(self, model: JointModel, driven: Indices, q: Array, now: float) -> None:
        self._amplitude, robot = np.zeros(len(q)), model.robot
        gentle = model.inertia(q, driven) @ (_ACCELERATION * radians(robot))[driven]
        self._amplitude[driven] = gentle.clip(0, _EFFORT * strengths(robot)[driven])
        self._start, self.end = now, now + _CYCLES * _PERIOD
        self._times: list[float] = []
        self._responses: list[Array] = []

    def effort(self, v: Array, measured: Array, now: float) -> Array:
        """Note the robot's velocities and efforts, and return the pulse."""
        self._times.append(time := now - self._start)
        self._responses.append(np.concatenate((v, measured)))
        return self._amplitude * _square(np.array(time))

    def was_answered(self) -> bool:
        """Friction may keep the joints still, and not every robot measures its efforts."""
        times, responses = np.array(self._times), np.array(self._responses).T
        pulses = _square(times - _LATENCIES[:, None])
        expected = np.vstack((pulses, np.cumsum(pulses * np.gradient(times), axis=1)))
        with np.errstate(divide="ignore", invalid="ignore"):
            correlations = np.corrcoef(expected, responses)[: len(expected), len(expected) :]
        return bool((correlations > _CLEAR).any())


def _square(times: Array) -> Array:
    is_on = (times >= 0) & (times < _CYCLES * _PERIOD)
    wave: Array = np.sign(np.cos(2 * np.pi * times / _PERIOD)) * is_on
    return wave
