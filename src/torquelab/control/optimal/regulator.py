"""The linear-quadratic regulator that holds a robot at a pose."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_discrete_are

from torquelab.errors import InputError
from torquelab.physics.linearization import Linearization, smoothed
from torquelab.physics.options import PhysicsOptions
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices


class Regulator:
    """It minimises the sum over time of ω⁴ e² + 2 ω² v² + a², each weighted by joint.

    e and v are the errors, and a is the acceleration that the feedback gives. With weights of 1 and
    a motor on every joint, each joint is then critically damped at the bandwidth ω.

    Attributes:
        gain: effort = holding - gain @ (e, v), with a row of zeros for each joint without a motor.
        motors, free: the joints that it drives, and those with the ones that nothing drives.
        cost: what is still to pay from (e, v) is its quadratic form.
    """

    def __init__(
        self,
        robot: Robot,
        owned: Indices,
        pose: Array,
        step: float,
        bandwidth: float,
        weights: tuple[Array | float, ...] = (1.0, 1.0, 1.0),
    ) -> None:
        state, count = robot.at(pose), len(pose)
        motors = owned[robot.effort_limits[owned] > 0]
        if not len(motors):
            raise InputError("needs a joint with a motor", ("type",))
        alone = (
            Robot(replace(robot.description, linkages=())) if robot.description.linkages else robot
        )
        linear = Linearization.at(smoothed(alone, PhysicsOptions(), step), state)
        a, b = linear.without_lag()
        # Other controllers hold their own joints, and a drive's lag is taken as short.
        free = np.union1d(owned, np.flatnonzero(robot.effort_limits == 0))
        kept, lags = np.append(free, count + free), slice(2 * count, None)
        settled = np.linalg.solve(np.eye(len(a) - 2 * count) - a[lags, lags], b[lags])
        a, b = a[np.ix_(kept, kept)], (b[kept] + a[kept, lags] @ settled)[:, motors]
        of_position, of_velocity, of_effort = (np.broadcast_to(each, count) for each in weights)
        q = np.append(bandwidth**4 * of_position, 2 * bandwidth**2 * of_velocity)[kept]
        response = np.linalg.inv(state.mass_matrix)[:, motors] * np.sqrt(of_effort[motors])
        r = response.T @ response
        try:
            cost = solve_discrete_are(a, b, np.diag(q + 1e-9), r)
        except (np.linalg.LinAlgError, ValueError) as error:
            raise InputError("the motors cannot hold the robot at its target", ("type",)) from error
        self.pose, self.holding = pose, linear.effort * np.isin(np.arange(count), motors)
        self.gain, self.cost = np.zeros((count, 2 * count)), np.zeros((2 * count, 2 * count))
        self.gain[np.ix_(motors, kept)] = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)
        self.cost[np.ix_(kept, kept)] = cost * step
        self.motors, self.free = motors, free
