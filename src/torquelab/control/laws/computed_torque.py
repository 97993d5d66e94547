from typing import ClassVar

from torquelab.control.base import Controller
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation


class ComputedTorque(Controller):
    """effort = M(q) (a_reference + kp e + kd de/dt) + bias(q, v), where e = reference - q.

    It also cancels the joints' damping and springs. With a true model, each joint's error obeys
    e'' + kd e' + kp e = 0. It assumes a fixed base, a motor on every joint, and no contact.
    """

    kp: PerJoint = setting(100.0, "The gain on the error in position [1/s²]", minimum=0)
    kd: PerJoint = setting(20.0, "The gain on the error in velocity [1/s]", minimum=0)

    is_for_trees: ClassVar[bool] = True

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self.require_motors()

    def update(self, observation: Observation) -> Array:
        target = self.reference.at(observation.time)
        error, rate, feedforward = self.robot.tracking(target, observation.q, observation.v)
        acceleration = feedforward + self.kp * error + self.kd * rate
        return self.robot.at(observation.q, observation.v).inverse_dynamics(acceleration)
