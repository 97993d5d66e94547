"""The one way by which efforts reach a real robot."""

import math

import numpy as np

from torquelab.hardware.gravity import Gravity
from torquelab.hardware.listeners import Audience
from torquelab.hardware.monitor import StateMonitor
from torquelab.hardware.options import HardwareOptions
from torquelab.hardware.ports import Motors
from torquelab.hardware.scales import strengths
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_QUICKEST_REPEAT = 0.003  # s
_CAN_WAIT = 0.001  # s of a joint's full strength: the impulse that it may miss


class Outlet:
    """It sends only while a verified robot follows, and always within the motors' limits.

    Attributes:
        last: the efforts that were last sent, by the robot's joints, or None.
    """

    def __init__(
        self,
        robot: Robot,
        options: HardwareOptions,
        motors: Motors,
        gravity: Gravity,
        monitor: StateMonitor,
    ) -> None:
        self.motors, self.audience = motors, Audience(robot, options, motors.topic)
        self.last: Array | None = None
        self._robot, self._gravity, self._monitor = robot, gravity, monitor
        self._tolerance = _CAN_WAIT * strengths(robot)
        self._sent_at = self._wanted_at = -math.inf
        self._missed, self._cannot_wait = np.zeros(len(robot.joints)), False

    @property
    def heartbeat(self) -> float:
        """The s after which an effort is sent again, as it may have been lost: once a state."""
        return max(min(0.75 * self._monitor.period, self.audience.timeout / 5), _QUICKEST_REPEAT)

    def look(self, is_urgent: bool) -> None:
        if (survey := self.motors.survey(is_urgent)) is not self.audience.survey:
            self.audience.review(survey)
            self._cannot_wait &= bool(self.audience.strangers)
            if len(columns := self.audience.columns):
                self._monitor.drive(columns)

    def send(self, effort: Array, q: Array, now: float) -> None:
        """Send a law's effort, less what the robot adds itself at q."""
        self.send_as_it_is(self._limited(effort) + self._gravity.offset(q), now)

    def send_as_it_is(self, effort: Array, now: float) -> None:
        effort, last = self._limited(effort), self.last
        is_old = (
            last is not None and now < self._sent_at + self.heartbeat and (effort == last).all()
        )
        if is_old or not self.audience.can_hear or not np.isfinite(effort).all():
            return
        if self.audience.strangers and self._can_wait(effort, now):
            return
        self.motors.send(effort[self._monitor.driven])
        self.last, self._sent_at, self._wanted_at, self._missed[:] = effort, now, now, 0.0
        self._monitor.command[self._monitor.driven] = effort[self._monitor.driven]

    def _can_wait(self, effort: Array, now: float) -> bool:
        """A newcomer gets nothing while it is asked what it is, unless the robot needs a command.

        Most only watch, and to leave a moving robot with one effort is the greater danger.
        """
        if self.last is not None:
            self._cannot_wait |= now > self._sent_at + self.audience.timeout / 2
            self._missed += (effort - self.last) * (now - self._wanted_at)
            self._wanted_at = now
            self._cannot_wait |= bool((abs(self._missed) > self._tolerance).any())
        return not self._cannot_wait

    def _limited(self, effort: Array) -> Array:
        return np.minimum(np.maximum(effort, self._robot.effort_lower), self._robot.effort_upper)
