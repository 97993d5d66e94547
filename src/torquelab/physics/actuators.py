"""The drives between a command and the joints: servo, effort limit, lag."""

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command


class Actuators:
    def __init__(self, robot: Robot, step: float) -> None:
        self._coordinates = robot.coordinates
        self._servo_kp = robot.by_joint(lambda joint: joint.servo_kp)
        self._servo_kd = robot.by_joint(lambda joint: joint.servo_kd)
        lag = robot.by_joint(lambda joint: joint.lag)
        retained = np.exp(-step / np.maximum(lag, 1e-300))  # of the effort, after one step
        columns = robot.coordinates.dofs, robot.effort_lower, robot.effort_upper, retained
        # The native step applies the limit and the lag.
        self.motors = list(zip(*(column.tolist() for column in columns), strict=True))

    def demand(self, command: Command, q: Array, v: Array) -> Array:
        """Return the command's effort plus the servo's, from the model's true q and v."""
        effort = command.effort
        if command.position is not None:
            effort = effort + self._servo_kp * (command.position - self._coordinates.positions(q))
            velocity = 0 if command.velocity is None else command.velocity
            effort += self._servo_kd * (velocity - self._coordinates.velocities(v))
        return effort
