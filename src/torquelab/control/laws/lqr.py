from typing import ClassVar

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.optimal.regulator import Regulator
from torquelab.physics.linearization import jacobian
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation

_NEAR = 0.2  # rad or m; once the reference has gone further, it linearises again


class Lqr(Controller):
    """The linear-quadratic regulator of the robot at its reference, kept linear away from it.

    Near the reference, effort = its inverse dynamics + K (e, de/dt). K minimises the sum of
    ω⁴ e² + 2 ω² ė² + a², where a is the acceleration that the feedback gives. Further off, the
    motors give the acceleration that this would give the linearised robot, so a step settles as a
    small error does. It linearises again whenever the reference has moved by 0.2 rad.

    Joints without a motor count in the cost too, so it balances a cart-pole; those must be near the
    reference. It assumes a fixed base and no contact.
    """

    bandwidth: float = setting(
        8.0, "ω, at which each joint of a fully driven robot is critically damped [rad/s]", above=0
    )
    position_weight: PerJoint = setting(1.0, "The weight on ω⁴ e²", minimum=0)
    velocity_weight: PerJoint = setting(1.0, "The weight on 2 ω² ė²", minimum=0)
    effort_weight: PerJoint = setting(1.0, "The weight on a²", above=0)

    is_for_trees: ClassVar[bool] = True

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self._linearize(self.reference.at(0).q)

    def update(self, observation: Observation) -> Array:
        robot, target = self.robot, self.reference.at(observation.time)
        if abs(target.q - self._regulator.pose).max() > _NEAR:
            self._linearize(target.q)
        error, rate, _ = robot.tracking(target, observation.q, observation.v)
        state = robot.at(observation.q, observation.v)
        acceleration = robot.rates(target)[1] + self._response @ np.append(error, rate)
        effort = state.inverse_dynamics(acceleration)
        if len(limp := self._limp):  # they take the acceleration that needs no effort of them
            inertia = state.mass_matrix
            effort -= inertia[:, limp] @ np.linalg.solve(inertia[np.ix_(limp, limp)], effort[limp])
        return effort * self._is_driven

    def _linearize(self, pose: Array) -> None:
        is_foreign = ~np.isin(np.arange(len(pose)), self.owned)
        weights = self.position_weight, self.velocity_weight, self.effort_weight
        self._regulator = regulator = Regulator(
            self.robot,
            self.owned,
            pose,
            self.period,
            self.bandwidth,
            tuple(each + is_foreign for each in weights),
        )
        robot, count, free = self.robot, len(pose), regulator.free
        self._limp = np.setdiff1d(free, regulator.motors)
        self._is_driven = np.isin(np.arange(count), regulator.motors)

        def holding(away: Array) -> Array:
            state = robot.at(robot.coordinates.moved(pose, away[:count]), away[count:])
            return state.inverse_dynamics(np.zeros(count))

        # The linearised robot's acceleration under the gain, for each of (e, de/dt).
        forces = regulator.gain + jacobian(holding, np.zeros(2 * count))
        inertia = robot.at(pose).mass_matrix[np.ix_(free, free)]
        self._response = np.zeros((count, 2 * count))
        self._response[free] = np.linalg.solve(inertia, forces[free])
