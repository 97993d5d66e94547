import numpy as np

from torquelab.control.base import Controller
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation


class Pd(Controller):
    """effort = kp e + kd de/dt + ki integral(e), where e = reference - q.

    It uses no model and suits any robot. Without ki, gravity leaves an error of about g(q) / kp.
    The integral stops growing while the effort is at its limit, so it does not wind up.
    """

    kp: PerJoint = setting(description="The gain on the error [N·m/rad or N/m]", minimum=0)
    kd: PerJoint = setting(description="The gain on its rate [N·m·s/rad or N·s/m]", minimum=0)
    ki: PerJoint = setting(0.0, "The gain on its integral [N·m/(rad·s) or N/(m·s)]", minimum=0)

    def setup(self) -> None:
        self._integrates = bool(self.ki.any())
        self._turns_balls = bool((self.kp + self.kd + self.ki) @ self.robot.coordinates.is_of_ball)

    def reset(self, observation: Observation) -> None:
        self._integral = np.zeros(len(observation.q))  # as an effort, so a new ki makes no jump

    def update(self, observation: Observation) -> Array:
        target = self.reference.at(observation.time)
        if self._turns_balls:
            error, rate, _ = self.robot.tracking(target, observation.q, observation.v)
        else:
            error, rate = target.q - observation.q, target.v - observation.v
        effort = self.kp * error + self.kd * rate
        return self._with_integral(effort, error) if self._integrates else effort

    def _with_integral(self, effort: Array, error: Array) -> Array:
        effort = effort + self._integral
        is_blocked = np.where(
            error > 0, effort >= self.robot.effort_upper, effort <= self.robot.effort_lower
        )
        self._integral = self._integral + np.where(is_blocked, 0, self.ki * self.period * error)
        return effort
