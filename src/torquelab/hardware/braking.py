"""The laws with which the driver itself brings a robot to rest, and keeps it there."""

import numpy as np

from torquelab.hardware.joint_model import JointModel, Posed
from torquelab.signals import Array, Indices

_SHORTEST, _LONGEST = 0.05, 2.0  # s of braking
_BRAKING_EFFORT = 0.6  # of what gravity leaves; the rest is for feedback
_STIFFEST = 12.0  # rad/s, the natural frequency of the hold
# A loop that damps at the rate k is unstable once k times its lag is 1.57.
_HOLDING, _DAMPING = 0.5, 0.8


class Brake:
    """Slows the joints evenly to rest, and holds them there: by the model alone, or with feedback.

    It takes the `duration` in s, or less if a joint's stop is near, or more if the motors are weak.

    Attributes:
        end: when the joints are to be at rest, in s.
    """

    def __init__(
        self,
        model: JointModel,
        driven: Indices,
        q: Array,
        v: Array,
        load: Array,
        duration: float,
        now: float,
    ) -> None:
        self._model, self._driven, self._load, robot = model, driven, load, model.robot
        self._inertia = model.inertia(q, driven)
        spare = _BRAKING_EFFORT * (robot.effort_limits - abs(model.effort(q) + load)).clip(0)
        room = np.where(v > 0, robot.upper - q, q - robot.lower).clip(0)
        with np.errstate(divide="ignore", invalid="ignore"):
            by_effort = np.nanmax(abs(self._inertia @ v[driven]) / spare[driven], initial=_SHORTEST)
            by_room = np.nanmin(room / abs(v), initial=duration)  # it then uses half of that
        duration = min(max(by_room, by_effort), _LONGEST)
        self._rest, self._deceleration = q + v * duration / 2, v / duration
        self.end: float = now + duration

    def blind_effort(self, load: Array, now: float) -> Posed:
        q, v, a = self._plan(now)
        return Posed(self._model.effort(q, v, a) + load, q)

    def effort(self, q: Array, v: Array, lag: float, now: float) -> Array:
        """`lag` is the s from a state to its effort, which bounds the gains."""
        planned_q, planned_v, a = self._plan(now)
        frequency, driven = min(_STIFFEST, _HOLDING / (2 * lag)), self._driven
        correction = frequency**2 * (planned_q - q) + 2 * frequency * (planned_v - v)
        effort = self._model.effort(q, planned_v, a) + self._load
        effort[driven] += self._inertia @ correction[driven]
        return effort

    def _plan(self, now: float) -> tuple[Array, Array, Array]:
        left, rate = max(self.end - now, 0.0), self._deceleration
        return self._rest - rate * left**2 / 2, rate * left, -rate * (left > 0)


def damping_effort(model: JointModel, driven: Indices, q: Array, v: Array, lag: float) -> Array:
    """Return as much as is stable on a leg in the air. A legged robot sinks down under it."""
    effort, rate = np.zeros(len(v)), _DAMPING / lag
    effort[driven] = -rate * model.inertia(q, driven, is_base_free=True) @ v[driven]
    return effort
