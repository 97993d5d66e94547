"""One stop of a real robot: its effort at each moment, and when the driver may let go."""

import math

import numpy as np

from torquelab.hardware.braking import Brake, damping_effort
from torquelab.hardware.estimator import Estimator
from torquelab.hardware.joint_model import JointModel, Posed
from torquelab.hardware.monitor import StateMonitor
from torquelab.signals import Array

_TRAVEL = 0.004  # s that a state and its effort spend on their ways
_GENTLE = 0.2  # s of braking. With no states it is as quick as it can be, as errors grow with time.
_SETTLING = 1.5  # s until the hold is exact enough to be left alone
_HOPE = 1.0  # s for which states that were lost may come back
_LONGEST = 3.5  # s; a launch kills its nodes 10 s after Ctrl-C


class Stop:
    """With good states it brakes and then holds. With none it does so by the model alone.

    A legged robot is damped instead, or with no states goes limp.
    """

    def __init__(
        self,
        model: JointModel,
        monitor: StateMonitor,
        estimator: Estimator,
        is_legged: bool,
        now: float,
    ) -> None:
        self._model, self._monitor, self._estimator = model, monitor, estimator
        self._is_legged, self._start, self._blind_since = is_legged, now, math.inf
        self._is_anchored, self._fault = False, monitor.fault
        if monitor.is_prompt(now):
            q, v, _ = monitor.joint_values
            self._plan(q, v, _GENTLE, now)
        else:
            self._plan(*estimator.motion, 0.0, now)

    @property
    def is_blind(self) -> bool:
        return self._blind_since < math.inf

    def effort(self, last: Array, now: float) -> Posed:
        """`last` is the effort that has acted since the last call."""
        monitor, (q, v, _) = self._monitor, self._monitor.joint_values
        self._estimator.advance(last, now)
        if monitor.is_in_doubt or monitor.age(now) > monitor.timeout:
            self._blind_since = min(self._blind_since, now)
        if not monitor.is_prompt(now):
            return self.holding_effort(now)
        if self.is_blind or monitor.fault != self._fault:  # the plan may be far from the truth
            self._blind_since, self._fault = math.inf, monitor.fault
            self._plan(q, v, _GENTLE, now)
        elif not self._is_anchored and self._has_rested_since(self._brake.end):
            # Friction stops a joint short. To pull it on would leave an effort that moves it.
            self._is_anchored = True
            self._plan(q, 0 * v, 0.0, now)
        lag = _TRAVEL + monitor.period + monitor.lateness
        if self._is_legged:
            return Posed(damping_effort(self._model, monitor.driven, q, v, lag), q)
        return Posed(self._brake.effort(q, v, lag, now), q)

    def holding_effort(self, now: float) -> Posed:
        """Return the best effort that needs no new state."""
        if self._is_legged:
            q = self._monitor.joint_values[0]
            return Posed(np.zeros(len(q)), q)
        if self._has_rested_since(self._start + _GENTLE):
            return self._estimator.holding
        return self._brake.blind_effort(self._estimator.load, now)

    def is_done(self, has_successor: bool, now: float) -> bool:
        """A successor holds the robot on states of its own."""
        end = self._brake.end
        if self.is_blind and (has_successor or now >= max(end, self._blind_since + _HOPE)):
            return True
        settled = end if has_successor else end + _SETTLING
        return self._has_rested_since(settled) or now >= self._start + _LONGEST

    def _has_rested_since(self, time: float) -> bool:
        return self._estimator.is_at_rest and self._estimator.rested_at > time

    def _plan(self, q: Array, v: Array, duration: float, now: float) -> None:
        load = self._estimator.load
        self._brake = Brake(self._model, self._monitor.driven, q, v, load, duration, now)
