"""A controller that follows /cmd_vel and logs its error. It needs no rclpy."""

import numpy as np

from torquelab import Controller, Twist, topic


class Follow(Controller):
    """Moves the tool at the commanded velocity, by a damped inverse of its Jacobian."""

    velocity: Twist = topic("cmd_vel")  # m/s and rad/s, in world axes
    gain: float = 40.0  # 1/s

    def update(self, observation):
        dynamics = self.robot.at(observation.q, observation.v)
        jacobian = dynamics.jacobian(self.robot.tip)
        error = np.asarray(self.velocity) - jacobian @ observation.v
        self.log("error", np.linalg.norm(error))
        change = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-4 * np.eye(6), error)
        return dynamics.inverse_dynamics(self.gain * change)
