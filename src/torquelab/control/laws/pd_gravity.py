from typing import ClassVar

from torquelab.control.base import Controller
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation


class PdGravity(Controller):
    """effort = kp e + kd de/dt + g(q), where e = reference - q.

    With a true model it comes to rest exactly on a constant reference. It assumes a fixed base and
    a motor on every joint.
    """

    kp: PerJoint = setting(
        description="The gain on the error in position [N·m/rad or N/m]", minimum=0
    )
    kd: PerJoint = setting(
        description="The gain on the error in velocity [N·m·s/rad or N·s/m]", minimum=0
    )

    is_for_trees: ClassVar[bool] = True

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self.require_motors()

    def update(self, observation: Observation) -> Array:
        target = self.reference.at(observation.time)
        error, rate, _ = self.robot.tracking(target, observation.q, observation.v)
        feedback = self.kp * error + self.kd * rate
        return feedback + self.robot.at(observation.q, observation.v).uncompensated_gravity
