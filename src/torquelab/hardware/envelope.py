"""The motions that stop a real robot's run: overspeed, and a runaway error."""

import numpy as np

from torquelab.errors import within
from torquelab.hardware.options import HardwareOptions
from torquelab.hardware.scales import radians
from torquelab.robot.robot import Robot
from torquelab.settings import per_joint
from torquelab.signals import Array, Indices
from torquelab.simulation.log import Driver, targets_of

_OVERSPEED = 1.1  # of the limit, which a plan may use in full
_MAX_ERROR = 0.5  # rad
_INTERVAL = 0.01  # s between two looks at the reference
_QUICKEST = 10.0  # rad/s; a reference that moves faster has stepped


class Envelope:
    def __init__(self, robot: Robot, options: HardwareOptions) -> None:
        self._robot, scale = robot, radians(robot)
        with within("max_error"):
            self._max_error = per_joint(options.max_error, robot.joints, _MAX_ERROR * scale)
        self._top_speed = _OVERSPEED * robot.velocity_limits
        self._quickest = np.minimum(robot.velocity_limits, _QUICKEST * scale)
        self._time, self._targets = -_INTERVAL, np.zeros(len(scale))
        self._excused = np.full(len(scale), np.inf)

    def overspeed(self, v: Array, driven: Indices) -> str:
        for joint in driven[(abs(v) > self._top_speed)[driven]]:
            robot = self._robot
            return (
                f"{robot.joints[joint]} moves at {abs(v[joint]):.3g} {robot.units[joint]}/s, past "
                f"its limit of {robot.velocity_limits[joint]:.3g}"
            )
        return ""

    def is_due(self, time: float) -> bool:
        return time >= self._time + _INTERVAL

    def runaway(self, drivers: tuple[Driver, ...], time: float, q: Array, driven: Indices) -> str:
        """The error that a step in the reference makes is excused, until it has been made up."""
        (targets,), is_scored = targets_of(drivers, np.array([time]), len(q))
        errors = abs(self._robot.difference(q, targets))
        jumps = abs(targets - self._targets)
        jumps[jumps <= self._quickest * (time - self._time)] = 0
        self._excused = np.where(is_scored, np.minimum(self._excused + jumps, errors), np.inf)
        self._time, self._targets = time, targets
        for joint in driven[(errors - self._excused > self._max_error)[driven]]:
            return (
                f"{self._robot.joints[joint]} is {errors[joint]:.3g} {self._robot.units[joint]} "
                "from its reference, past max_error"
            )
        return ""
