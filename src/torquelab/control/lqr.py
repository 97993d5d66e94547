import numpy as np

from torquelab.control.base import Controller
from torquelab.control.regulator import Regulator
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation

_NEAR = 0.2  # rad or m; once the reference has gone further, it linearises again


class Lqr(Controller):
    """effort = the reference's inverse dynamics + K (e, de/dt), with the K of a linearisation.

    See Regulator for the cost. Joints without a motor count in it too, so it balances a cart-pole.
    It assumes a fixed base, no contact, and a state that is near the reference.
    """

    bandwidth: float = setting(8.0, "rad/s", above=0)
    position_weight: PerJoint = setting(1.0, minimum=0)
    velocity_weight: PerJoint = setting(1.0, minimum=0)
    effort_weight: PerJoint = setting(1.0, above=0)

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self._linearize(self.reference.at(0).q)

    def update(self, observation: Observation) -> Array:
        robot, target = self.robot, self.reference.at(observation.time)
        if abs(target.q - self._regulator.pose).max() > _NEAR:
            self._linearize(target.q)
        error, rate, _ = robot.tracking(target, observation.q, observation.v)
        velocity, acceleration = robot.rates(target)
        feedforward = robot.at(target.q, velocity).inverse_dynamics(acceleration)
        return feedforward * (robot.effort_limits > 0) + self._regulator.gain @ np.append(
            error, rate
        )

    def _linearize(self, pose: Array) -> None:
        is_foreign = ~np.isin(np.arange(len(pose)), self.owned)
        weights = self.position_weight, self.velocity_weight, self.effort_weight
        self._regulator = Regulator(
            self.robot,
            self.owned,
            pose,
            self.period,
            self.bandwidth,
            tuple(each + is_foreign for each in weights),
        )
