"""Lets only believable states reach the controllers of a real robot."""

from typing import Any

import numpy as np

from torquelab.errors import listed
from torquelab.hardware.joint_stream import JointStream
from torquelab.hardware.measurements import JOINT_STATES, Measurements, stamp_of
from torquelab.hardware.options import HardwareOptions
from torquelab.hardware.stamps import Stamps, UnbelievableError
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices

# Of the timeout: how late a state may come, and for how long feedback may act on one.
_PROMPT, _SOON = 0.25, 0.1
_OVERDUE = 2.5  # periods
_LATENESS_MEMORY = 16  # messages


class StateMonitor:
    """A message that is not believed is left out, so the last good one goes stale.

    Attributes:
        driven: the joints that get efforts. The others' states may come slowly.
        command: the efforts that act on the joints, as far as is known.
        lateness: the s by which their states come later than they could, on average.
        is_settling: until the robot is driven, a source may start over from any state and stamp.
        doubts_zeros: whether a state of nothing but zeros is from a driver that has read none yet.
    """

    def __init__(self, robot: Robot, measurements: Measurements, options: HardwareOptions) -> None:
        self._robot, self.measurements, self._options = robot, measurements, options
        self.command = np.full(len(robot.joints), np.nan)
        self.joint_values, self.timeout = measurements.joint_values, options.state_timeout
        self.is_settling, self.doubts_zeros, self.has_proved_young = True, False, False
        self.lateness = 0.0
        self._stamps: dict[object, Stamps] = {}  # by topic, or by the names of the joints
        self._streams: dict[object, JointStream] = {}
        self._heard: dict[object, float] = {}  # when each was last believed
        self._driving: list[object] = []  # those of the streams that have a driven joint

        self.drive(robot.effort_limits.nonzero()[0])

    @property
    def period(self) -> float:
        """The s between the states of the driven joints."""
        return max((self._streams[source].period for source in self._driving), default=0.0)

    @property
    def knows_period(self) -> bool:
        return all(self._streams[source].knows_its_period for source in self._driving)

    @property
    def is_in_doubt(self) -> bool:
        """Whether the stamps leave open that the states are old."""
        may_be_old = (self._stamps[source].may_be_old for source in self._driving)
        return not self.has_proved_young and any(may_be_old)

    @property
    def fault(self) -> str:
        """What is wrong with states that still serve to stop the robot, if anything is."""
        return next(filter(None, (self._streams[source].fault for source in self._driving)), "")

    def drive(self, joints: Indices) -> None:
        self.driven, self.is_driven = joints, np.isin(range(len(self._robot.joints)), joints)
        streams = self._streams.items()
        self._driving = [key for key, each in streams if np.isin(each.joints, joints).any()]

    def age(self, now: float) -> float:
        """Return that of the driven joints' state, in s."""
        return now - self.measurements.measured_at(self.driven)

    def is_prompt(self, now: float) -> bool:
        """Whether that is young enough for feedback."""
        patience = max(_SOON * self.timeout, _OVERDUE * self.period) + self.lateness
        return self.age(now) <= patience and not self.is_in_doubt

    def take(self, topic: str, message: Any, now: float, published: float = 0.0) -> None:
        """`published` is when, by its publisher's clock. `now` is of a steady clock. Both in s."""
        source = tuple(message.name) if topic == JOINT_STATES else topic
        if source not in self._stamps:
            self._stamps[source] = Stamps(self.timeout, self._options.clock_offset)
        if self.is_settling and now - self._heard.setdefault(source, now) > self.timeout:
            self._forget(source, now)
        try:
            stamp = stamp_of(message)
            age = self._stamps[source].age(stamp, published, now)
            if topic != JOINT_STATES:
                self.measurements.take_other(topic, message, now - age)
            elif found := self.measurements.joints_in(message):
                self._take_joints(source, *found, now, age, bool(stamp))
            self._heard[source] = now
        except UnbelievableError as error:
            self.measurements.flaws[topic] = str(error)

    def _forget(self, source: object, now: float) -> None:
        self._heard[source] = now
        self._stamps[source].forget()
        if source in self._streams:
            self._streams[source].forget()

    def _take_joints(
        self, source: object, joints: Indices, values: Array, now: float, age: float, stamped: bool
    ) -> None:
        stream = self._streams.get(source)
        if not (stream and np.array_equal(stream.joints, joints)):
            if stream and not self.is_settling:
                raise UnbelievableError("a position or velocity is not finite")
            self._streams[source] = JointStream(self._robot, joints, self.timeout)
            self.drive(self.driven)
        if source in self._driving and age > max(_PROMPT * self.timeout, _OVERDUE * self.period):
            raise UnbelievableError(f"it comes {age:.2f} s late, by its stamp")
        if self.is_settling and self.doubts_zeros and source in self._driving and not values.any():
            raise UnbelievableError("it is all zeros, as from a driver that has no reading yet")
        is_alive = self._streams[source].admit(values, now - age, stamped, self.command)
        self.lateness += (age - self.lateness) / _LATENESS_MEMORY * (source in self._driving)
        if is_alive.all():
            self.measurements.set_joints(joints, values, now - age)
            return
        self.measurements.set_joints(joints[is_alive], values[:, is_alive], now - age)
        frozen = listed(self._robot.joints[joint] for joint in joints[~is_alive])
        self.measurements.flaws[JOINT_STATES] = f"the values of {frozen} are frozen"
