"""The drives between a command and the joints: servo, effort limit, lag."""

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command


class Actuators:
    def __init__(self, robot: Robot, step: float) -> None:
        self._coordinates = robot.coordinates
        self._servo_kp, self._servo_kd = robot.servo_kp, robot.servo_kd
        lag = robot.by_joint(lambda joint: joint.lag)
        retained = np.exp(-step / np.maximum(lag, 1e-300))  # of the effort, after one step
        columns = robot.coordinates.dofs, robot.effort_lower, robot.effort_upper, retained
        # The native step applies the limit and the lag.
        self.motors = list(zip(*(column.tolist() for column in columns), strict=True))

    def demand(self, command: Command, q: Array, v: Array) -> Array:
        """Return the command's effort plus the servo's, from the model's true q and v."""
        coordinates, effort = self._coordinates, command.effort
        if command.position is None and command.velocity is None:
            return effort
        if command.position is not None:
            error = coordinates.difference(coordinates.positions(q), command.position)
            effort = effort + self._servo_kp * error
        velocity = 0 if command.velocity is None else command.velocity
        return effort + self._servo_kd * (velocity - coordinates.velocities(v))
