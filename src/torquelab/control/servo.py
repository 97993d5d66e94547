import math

import numpy as np

from torquelab.control.base import Controller
from torquelab.errors import InputError, listed
from torquelab.signals import Command, Observation


class Servo(Controller):
    """Sends the reference to the drives, whose own PD runs at the physics rate.

    The gains are the drives': an MJCF's, or `servo_kp` and `servo_kd` under robot.joints. A motor
    with no servo gives what the keyframe's `ctrl` asks of it.
    """

    def setup(self) -> None:
        robot = self.robot
        self._has_kp, self._has_kd = robot.has_servo_kp, robot.has_servo_kd
        # A motor that the scenario has made a servo of is no longer one that a keyframe can mean.
        is_as_filed = robot.by_joint(lambda j: not j.servo_kp or any(each.kp for each in j.drive))
        self._effort = robot.keyframe_command.effort * is_as_filed
        if not (self._has_kp or self._has_kd or self._effort.any()):
            raise InputError("needs servo_kp and servo_kd under robot.joints", ("type",))
        path = self.reference.positions(np.append(self.reference.outline(math.inf), -1.0))
        is_moved = np.ptp(path, axis=0) > 0
        is_deaf = is_moved & (robot.effort_limits > 0) & (robot.servo_kp + robot.servo_kd == 0)
        if is_deaf.any():
            raise InputError(
                f"the reference moves {listed(np.array(robot.joints)[is_deaf])}, whose drive has "
                "no servo_kp or servo_kd under robot.joints",
                ("type",),
            )

    def update(self, observation: Observation) -> Command:
        target = self.reference.at(observation.time)
        velocity = self.robot.rates(target)[0] if self.robot.coordinates.balls else target.v
        return Command(
            self._effort, target.q if self._has_kp else None, velocity if self._has_kd else None
        )
