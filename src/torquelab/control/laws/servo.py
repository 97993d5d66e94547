import math
from typing import Any

import numpy as np

from torquelab.control.base import Controller
from torquelab.errors import InputError, listed
from torquelab.robot.description import Joint, follows_speed
from torquelab.signals import Command, Observation


class Servo(Controller):
    """Sends the reference to the drives, whose own PD runs at the physics rate.

    The gains are the drives': an MJCF's, or `servo_kp` and `servo_kd` under robot.joints. A motor
    with no servo gives what the keyframe's `ctrl` asks of it.
    """

    def setup(self) -> None:
        robot = self.robot
        self._has_kp, self._has_kd = robot.has_servo_kp, robot.has_servo_kd
        self._turns_balls = bool(robot.servo_kd @ robot.coordinates.is_of_ball)
        # A motor that the scenario has made a servo of is no longer one that a keyframe can mean.
        is_as_filed = robot.by_joint(lambda j: not j.servo_kp or any(each.kp for each in j.drive))
        self._effort = robot.keyframe_command.effort * is_as_filed
        # Beside a position servo, a velocity servo is asked for what the keyframe says too.
        self._velocity = robot.keyframe_command.velocity * ~robot.by_joint(follows_speed).astype(
            bool
        )
        if torn := listed(np.array(robot.joints)[robot.by_joint(_is_torn) > 0]):
            raise InputError(
                f"the keyframe asks the limited servos of {torn} for different setpoints, and a "
                "command has one for each joint",
                ("type",),
            )
        if not (self._has_kp or self._has_kd or self._effort.any()):
            raise InputError("needs servo_kp and servo_kd under robot.joints", ("type",))
        path = self.reference.positions(np.append(self.reference.outline(math.inf), -1.0))
        is_moved = np.ptp(path, axis=0) > 0
        is_deaf = is_moved & (robot.effort_limits > 0) & (robot.servo_kp + robot.servo_kd == 0)
        is_deaf &= np.isin(np.arange(len(is_deaf)), self.owned)
        if is_deaf.any():
            raise InputError(
                f"the reference moves {listed(np.array(robot.joints)[is_deaf])}, whose drive has "
                "no servo_kp or servo_kd under robot.joints",
                ("type",),
            )

    def update(self, observation: Observation) -> Command:
        target = self.reference.at(observation.time)
        velocity: Any = self.robot.rates(target)[0] if self._turns_balls else target.v
        velocity = velocity + self._velocity if self._has_kd else None
        return Command(self._effort, target.q if self._has_kp else None, velocity)


def _is_torn(joint: Joint) -> bool:
    """Servos with no limits act as one that is asked for the mean of their setpoints."""
    positions = [each for each in joint.drive if each.kp and not math.isnan(each.start.position)]
    speeds = [each for each in joint.drive if each.has_velocity_input]
    return any(
        len({getattr(each.start, part) for each in servos}) > 1
        and not all(each.is_linear for each in servos)
        for part, servos in (("position", positions), ("velocity", speeds))
    )
