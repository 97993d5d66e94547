"""What counts as much or little for each joint."""

import numpy as np

from torquelab.control.motion.approach import LEVER
from torquelab.robot.robot import Robot
from torquelab.signals import Array


def radians(robot: Robot) -> Array:
    """Return 1 for a hinge, and for a slide the m that count as one radian."""
    return np.where(np.array(robot.units) == "rad", 1.0, LEVER)


def strengths(robot: Robot) -> Array:
    """Return the effort limits. Where there is none, the robot's weight stands in, at 1 m."""
    return np.nan_to_num(robot.effort_limits, posinf=10 * robot.moving_mass)
