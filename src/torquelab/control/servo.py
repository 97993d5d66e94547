import math

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.spline import at_rest
from torquelab.errors import InputError, listed
from torquelab.signals import Command, Observation


class Servo(Controller):
    """Sends the reference to the drives, whose own PD runs at the physics rate.

    The gains are the drives': an MJCF's, or `servo_kp` and `servo_kd` under robot.joints.
    """

    def setup(self) -> None:
        robot = self.robot
        self._has_kp, self._has_kd = robot.has_servo_kp, robot.has_servo_kd
        self._no_effort = at_rest(robot.default_positions).v
        if not (self._has_kp or self._has_kd):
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
            self._no_effort, target.q if self._has_kp else None, velocity if self._has_kd else None
        )
