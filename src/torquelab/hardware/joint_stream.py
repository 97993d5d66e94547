"""Whether one publisher's joint states can be true."""

import math
from collections import deque
from statistics import median

import numpy as np
from numpy.typing import NDArray

from torquelab.hardware.scales import radians, strengths
from torquelab.hardware.stamps import UnbelievableError
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices

_PAST_STOP = 0.1  # rad that a calibration may be off by
_ENCODER_STEP = 0.05  # rad, at the coarsest
_ANY_SPEED = 25.0  # rad/s, for a joint that has no limit
_IMPACT = 0.01  # s in which a joint's velocity may change by its limit
_SHORTEST_INTERVAL = 1e-4  # s
_FINEST_STEP = 1e-6  # rad; a simulated joint at rest still shows the solver's residual
_NOISE_MEMORY, _NOISY = 32, 0.4  # messages; white noise turns back in two of three
# Of a joint's strength: the change in its command that must show in its state. Friction or a wall
# can hide a large one from a robot that measures no effort.
_SHOWS_IN_EFFORT, _SHOWS_IN_MOTION = 0.02, 0.1
_TRAVEL_MEMORY = 0.2  # s over which the velocities must add up to the change in position
_INTERVALS_KEPT, _INTERVALS_NEEDED = 16, 8


class JointStream:
    """Its `values` are three rows, of positions, velocities and efforts, for its `joints`.

    Attributes:
        period: the usual s between its states, or 0 while it has only ever repeated the first.
        fault: if velocities contradict the positions. Their differences then stand in for them.
    """

    def __init__(self, robot: Robot, joints: Indices, timeout: float) -> None:
        self.joints, self._names, self._timeout = joints, robot.joints, timeout
        scale, limits = radians(robot)[joints], robot.velocity_limits[joints]
        self._lower = robot.lower[joints] - _PAST_STOP * scale
        self._upper = robot.upper[joints] + _PAST_STOP * scale
        self._is_endless = np.isinf(self._upper - self._lower) & (scale == 1)
        self._wraps = bool(self._is_endless.any())
        self._top_speed = np.where(np.isinf(limits), _ANY_SPEED * scale, limits)
        self._slack, self._strength = _ENCODER_STEP * scale, strengths(robot)[joints]
        self._last: Array | None = None
        self._time, self._refused = -math.inf, self._lower
        self._has_refused = self._is_adrift = False
        self._change, self._reversals = np.zeros((2, 3, len(joints)))
        self._finest = np.full(len(joints), np.inf)  # step of each position
        self._command = np.full(len(joints), np.nan)  # when each joint's state last changed
        self._was_repeated = np.zeros(len(joints), dtype=bool)
        self._is_frozen = np.zeros(len(joints), dtype=bool)
        self._intervals: deque[float] = deque(maxlen=_INTERVALS_KEPT)
        self._travels = np.zeros((2, len(joints)))  # of late, by the positions and the velocities
        self._repeats, self.period, self.fault = 0, 0.0, ""

    @property
    def knows_its_period(self) -> bool:
        """A paused simulator repeats one unstamped state, and has no period until it is driven."""
        return len(self._intervals) >= _INTERVALS_NEEDED or (self._repeats > 0 and not self.period)

    def forget(self) -> None:
        """Let the next state be anywhere."""
        self._is_adrift = True
        self._intervals.clear()
        self._travels[:], self.fault = 0.0, ""

    def admit(
        self, values: Array, time: float, is_stamped: bool, command: Array
    ) -> NDArray[np.bool_]:
        """Return which of its joints are alive, or raise UnbelievableError.

        Args:
            values: a position that has wrapped round, or a velocity that is false, is mended.
            time: s at which they were measured.
            command: the efforts that act on all of the robot's joints; NaN before the first.
        """
        last, q = self._last, values[0]
        if ((q < self._lower) | (q > self._upper)).any():
            self._refuse(q, (q < self._lower) | (q > self._upper), "is out of its range")
        if last is None:
            self._last, self._time = values, time
            return np.ones(len(q), dtype=bool)
        if self._wraps:
            q -= math.tau * np.round((q - last[0]) / math.tau) * self._is_endless
        elapsed = time - self._time
        claimed = values[1].clip(-2 * self._top_speed, 2 * self._top_speed)
        is_sudden = abs(values[1] - last[1]) > self._top_speed * (1 + elapsed / _IMPACT)
        if self.fault or is_sudden.any():  # for all joints, as any may be as wrong
            values[1] = (q - last[0]) / max(elapsed, self.period, _SHORTEST_INTERVAL)
        change = values - last
        if not self._is_adrift:
            self._refuse_jump(q, last, change, min(max(elapsed, self.period), self._timeout))
        has_changed: NDArray[np.bool_] = np.logical_or.reduce(change != 0)
        is_alive = self._alive(values, change, has_changed, command[self.joints])
        if (has_changed.any() or (is_stamped and is_alive.any())) and not self._is_adrift:
            self._intervals.append(elapsed)
            self.period = median(self._intervals)
            self._compare_velocities(change[0], claimed * has_changed, elapsed)
        elif is_alive.all() and not is_stamped:
            self._repeats += 1
        self._last, self._time, self._has_refused, self._is_adrift = values, time, False, False
        return is_alive

    def _refuse_jump(self, q: Array, last: Array, change: Array, elapsed: float) -> None:
        moved = abs(change[0])
        is_far = moved > self._slack + 2 * elapsed * np.maximum(self._top_speed, abs(last[1]))
        if is_far.any():
            self._refuse(q, is_far, "is further from the last than the joint can move")
        # Given time, anything is within reach. A false value that persists must not become true.
        if self._has_refused and abs(q - self._refused).max() < moved.max():
            self._refuse(
                q, moved == moved.max(), "is further from the last than the joint can move"
            )

    def _compare_velocities(self, moved: Array, velocity: Array, elapsed: float) -> None:
        """A velocity of the wrong sign or scale makes any damping unstable, the stop's too."""
        if self.fault or elapsed > self._timeout:
            return
        self._travels *= 1 - elapsed / (elapsed + _TRAVEL_MEMORY)
        self._travels += moved, velocity * elapsed
        misses = abs(self._travels[0] - self._travels[1])
        is_wrong = misses > self._slack + abs(self._travels).max(axis=0) / 2
        if is_wrong.any():
            self.fault = f"the velocity of {self._first(is_wrong)} contradicts its positions"

    def _alive(
        self, values: Array, change: Array, has_changed: NDArray[np.bool_], command: Array
    ) -> NDArray[np.bool_]:
        """A joint may repeat its state to the bit only if nothing says that it should differ."""
        if has_changed.any():
            turns = change * self._change < 0
            # Only noise in every message counts: an encoder that flickers may also stop doing so.
            known = np.where(self._was_repeated, 0.0, self._reversals)
            np.copyto(self._reversals, known + (turns - known) / _NOISE_MEMORY, where=has_changed)
            np.minimum(self._finest, abs(change[0]), out=self._finest, where=change[0] != 0)
        self._change, self._was_repeated = change, ~has_changed
        np.copyto(self._command, command, where=has_changed | np.isnan(self._command))
        self._is_frozen &= ~has_changed
        if has_changed.all():
            return has_changed
        step = np.where(np.isinf(self._finest), _FINEST_STEP, self._finest.clip(_FINEST_STEP))
        shows = self._strength * (_SHOWS_IN_EFFORT if values[2].any() else _SHOWS_IN_MOTION)
        should_differ: NDArray[np.bool_] = (
            (self._reversals.max(axis=0) > _NOISY)
            | (abs(values[1]) * self._timeout > 2 * step)
            | (abs(command - self._command) > shows)
        )
        self._is_frozen |= should_differ & ~has_changed
        return ~self._is_frozen

    def _refuse(self, q: Array, is_wrong: NDArray[np.bool_], why: str) -> None:
        self._refused, self._has_refused = q, True
        position = q[is_wrong.argmax()]
        raise UnbelievableError(f"the position {position:.3g} of {self._first(is_wrong)} {why}")

    def _first(self, mask: NDArray[np.bool_]) -> str:
        return self._names[int(self.joints[mask.argmax()])]
