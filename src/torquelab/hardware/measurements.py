"""What a robot's own topics have said, as the readings of its sensors."""

import math
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import listed
from torquelab.messages.channels import Channel
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.sensors.sensor import Sensor
from torquelab.sensors.sensors import Sensors
from torquelab.settings import own_name
from torquelab.signals import Array, Indices, slices

JOINT_STATES = "joint_states"


class Measurements:
    """The latest of each reading. One that has not come within `timeout` s is NaN.

    Joints are matched by name, and may come in any order, among others, and in several messages.
    `now` is in s on any one clock.

    Attributes:
        types: the message of each topic that it can take.
        names: the robot's own for any of those topics, to say where a state is missing.
        joint_values: the latest q, v and effort, however old.
        flaws: by topic, what was last wrong with a message that was left out.
    """

    def __init__(self, sensors: Sensors, timeout: float) -> None:
        self._sensors, self._timeout, self._robot = sensors, timeout, sensors.plant.robot
        self._values = np.full(sensors.size, np.nan)
        self._arrivals = np.full(sensors.size, -np.inf)
        self._places: dict[str, tuple[Sensor, Channel, slice]] = {}
        for sensor, part in (item for item in sensors.parts.items() if not item[0].is_cast):
            sizes = (len(channel.parts) for channel in sensor.channels)
            for channel, own in zip(sensor.channels, slices(part.start, *sizes)[1:], strict=True):
                self._places[channel.topic] = sensor, channel, own
            if not sensor.channels:  # nothing tells of the objects, so they stay as written
                self._values[part] = sensor.measure(np.frombuffer(sensors.plant.row), 0)
                self._arrivals[part] = np.inf
        self.types = {topic: channel.kind for topic, (_, channel, _) in self._places.items()}
        size = 3 * len(self._robot.joints)
        self.joint_values = self._values[:size].reshape(3, -1)
        self._joint_arrivals = self._arrivals[:size].reshape(3, -1)
        self._columns: dict[tuple[str, ...], tuple[Indices, Indices]] = {}  # by names
        self._has_odometry = False
        self.names: dict[str, str] = {}
        self.flaws: dict[str, str] = {}

    def expect(self, topic: str) -> None:
        """Note that a topic exists. Silence on a contact's then means that nothing touches."""
        sensor = self._places[topic][0]
        if sensor.is_sparse and self._arrivals[(part := self._sensors.parts[sensor]).start] < 0:
            self._values[part], self._arrivals[part] = 0, np.inf

    def take(self, topic: str, message: Any, now: float) -> None:
        """Take a message as it is."""
        if topic != JOINT_STATES:
            self.take_other(topic, message, now)
        elif found := self.joints_in(message):
            self.set_joints(*found, now)

    def take_other(self, topic: str, message: Any, now: float) -> None:
        sensor, _, part = self._places[topic]
        values = sensor.received(message)
        if np.isnan(values).any() and not sensor.may_lack_parts:
            return
        self.expect(topic)
        self._values[part] = values
        self._arrivals[part] = np.maximum(self._arrivals[part], now)
        self._has_odometry |= sensor.key == "base"
        if sensor.key == "imu" and self._robot.floating and not self._has_odometry:
            self._take_attitude(message.header.frame_id, values, now)

    def joints_in(self, message: Any) -> tuple[Indices, Array] | None:
        """Return those of the robot's that a JointState has, and their rows of q, v and effort."""
        joints, names = self._robot.joints, tuple(message.name)
        if names not in self._columns:
            own = [own_name(name, joints) for name in names]
            theirs = np.flatnonzero([name in joints for name in own])
            self._columns[names] = theirs, np.array([joints.index(own[i]) for i in theirs], int)
        theirs, ours = self._columns[names]
        if not len(ours):
            return None
        if not len(message.position) == len(message.velocity) == len(names):
            self.flaws[JOINT_STATES] = "each joint needs a position and a velocity"
            return None
        effort = message.effort if len(message.effort) == len(names) else np.zeros(len(names))
        values = np.array((message.position, message.velocity, effort), float)[:, theirs]
        if not np.isfinite(values.sum()):
            values[2] = np.where(np.isfinite(values[2]), values[2], 0)  # it is not measured
            if not (is_whole := np.isfinite(values).all(axis=0)).all():
                self.flaws[JOINT_STATES] = "a position or velocity is not finite"
                return (ours[is_whole], values[:, is_whole]) if is_whole.any() else None
        return ours, values

    def set_joints(self, joints: Indices, values: Array, now: float) -> None:
        self.joint_values[:, joints] = values
        self._joint_arrivals[:, joints] = now

    def measured_at(self, joints: Indices) -> float:
        """Return the time of the oldest state among some joints."""
        return min(self._joint_arrivals[0, joints].tolist(), default=math.inf)

    def readings(self, now: float) -> Array:
        """Return them packed, as `Sensors.unpacked` takes them."""
        return np.where(self._arrivals >= now - self._timeout, self._values, np.nan)

    def lack(self, now: float) -> str:
        """Say what keeps the joints' state from being whole and fresh, if anything does."""
        arrivals = self._joint_arrivals[0]
        if now - min(arrivals.tolist(), default=now) <= self._timeout:
            return ""
        stale = np.flatnonzero(now - arrivals > self._timeout)
        names = listed(self._robot.joints[index] for index in stale)
        since = f"for {self._timeout:g} s" if np.isfinite(arrivals).all() else "yet"
        flaw = f"; {self.flaws[JOINT_STATES]}" if JOINT_STATES in self.flaws else ""
        topic = f" on {self.names[JOINT_STATES]}" if self.names else ""
        return f"no new state of {names} has come {since}{topic}{flaw}"

    def _take_attitude(self, frame: str, imu: Array, now: float) -> None:
        """With no odometry, an IMU on the base still gives its orientation and angular velocity."""
        robot, place = self._robot, self._places["odom"][2]
        mount = robot.model.frames[robot.frame_id(frame if frame in robot.frames else robot.tip)]
        base = robot.model.frames[robot.frame_id(robot.base_link)]
        if mount.parentJoint == base.parentJoint and not np.isnan(imu[:7]).any():
            to_base = pin.SE3.actInv(base.placement, mount.placement).rotation
            values = self._values[place]
            values[3:7] = quaternion_of(rotation_of(imu[:4]) @ to_base.T)
            values[10:], self._arrivals[place] = to_base @ imu[4:7], now


def stamp_of(message: Any) -> float:
    """Return it in s, or 0 for a message that has none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return float(stamp.sec + 1e-9 * stamp.nanosec) if stamp else 0.0
