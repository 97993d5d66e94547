"""What the driver knows of a real robot when its states fail: its motion, and what holds it."""

import math

import numpy as np

from torquelab.hardware.joint_model import JointModel, Posed
from torquelab.hardware.monitor import StateMonitor
from torquelab.hardware.scales import radians, strengths
from torquelab.signals import Array

_WINDOW = 0.25  # s
_STILL = 0.005  # rad within which a joint at rest stays for a window
_SMOOTHING = 0.02  # s
_WINDOW_IN_MOTION = 0.1  # s
_MOST_FRICTION = 0.04  # of a joint's strength, beyond the model's


class Estimator:
    """The model moves the joints under the efforts that were sent, and good states correct that.

    Attributes:
        holding: the mean effort from when the robot last rested.
        load: the part of it that neither the model nor friction explains, such as a payload.
        rested_at: when it last did, in s.
    """

    def __init__(self, model: JointModel, monitor: StateMonitor, effort: Array, now: float) -> None:
        self._model, self._monitor, self._time = model, monitor, now
        self._still = _STILL * radians(model.robot)
        self._friction = model.robot.by_joint(lambda joint: joint.friction)
        self._most_friction = self._friction + _MOST_FRICTION * strengths(model.robot)
        self._corrections, self._corrected_for = np.zeros(len(effort)), 0.0
        self._directions: Array = np.zeros(len(effort))  # 0 if a joint has paused or turned
        self._q, self._v = monitor.joint_values[:2].copy()
        self.holding = Posed(effort, self._q.copy())
        self.load = self._load_of(self.holding)
        self._next_load: Array | None = None
        self.rested_at, self.is_at_rest = -math.inf, True
        self._open_window()

    @property
    def motion(self) -> tuple[Array, Array]:
        """The q and v. At rest that is without the noise, which blind braking would make real."""
        if self.is_at_rest:
            return self._monitor.joint_values[0].copy(), np.zeros(len(self._v))
        return self._q, self._v

    def advance(self, effort: Array, now: float) -> None:
        """`effort` has acted since the last call."""
        monitor, elapsed, self._time = self._monitor, now - self._time, now
        if not self.is_at_rest:
            acceleration = self._model.acceleration(self._q, self._v, effort - self.load)
            self._v = self._v + elapsed * acceleration * monitor.is_driven
            self._q = self._q + elapsed * self._v
        if monitor.is_prompt(now):
            q, v, _ = monitor.joint_values
            correction = (v - self._v) * elapsed / (elapsed + _SMOOTHING)
            self._v = self._v + correction
            if not self.is_at_rest:
                self._watch_motion(correction, elapsed)
            self._q = q + monitor.age(now) * self._v
            self._watch_rest(q, effort)

    def _watch_motion(self, correction: Array, elapsed: float) -> None:
        """What the model misses is the load, plus some friction against the motion."""
        directions = np.sign(self._v) * (abs(self._v) * _WINDOW > self._still)
        is_steady = (directions == self._directions) | (not self._corrected_for)
        self._directions = directions * is_steady
        self._corrections += correction
        self._corrected_for += elapsed
        if self._corrected_for >= _WINDOW_IN_MOTION:
            inertia = self._model.inertia(self._q, np.arange(len(correction)))
            excess = self.load - inertia @ self._corrections / self._corrected_for
            self._fit_load(excess, self._directions)
            self._corrections[:], self._corrected_for = 0.0, 0.0

    def _fit_load(self, excess: Array, directions: Array) -> None:
        """Change it as little as will explain an excess effort. Friction at rest has any sign."""
        lowest = excess - self._most_friction * (directions >= 0)
        highest = excess + self._most_friction * (directions <= 0)
        # Drag grows without bound too. A payload is taken to weigh no more than the robot does.
        most = np.maximum(abs(self.load), abs(self._model.effort(self._q)))
        self.load = self.load.clip(lowest, highest).clip(-most, most)

    def _watch_rest(self, q: Array, effort: Array) -> None:
        if (abs(q - self._first_q) > self._still).any():
            if self.is_at_rest:
                self._v = self._monitor.joint_values[1].copy()
                self._corrections[:], self._corrected_for = 0.0, 0.0
            self.is_at_rest, self._next_load = False, None
            self._open_window()
        self._sums += effort, q
        self._count += 1
        if self._time - self._opened >= _WINDOW:
            self.holding = Posed(*self._sums / self._count)
            self.rested_at, self.is_at_rest = self._time, True
            # A window may end in the effort that starts a motion, so its load waits for the next.
            if self._next_load is not None:
                self.load = self._next_load
            self._next_load = self._load_of(self.holding)
            self._open_window()

    def _open_window(self) -> None:
        self._first_q, self._opened = self._monitor.joint_values[0].copy(), self._time
        self._sums, self._count = np.zeros((2, len(self._first_q))), 0

    def _load_of(self, holding: Posed) -> Array:
        excess = holding.effort - self._model.effort(holding.q)
        load: Array = np.sign(excess) * np.maximum(abs(excess) - self._friction, 0.0)
        return load
