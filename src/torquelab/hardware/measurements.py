"""What a robot's own topics have said, as the readings of its sensors."""

from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import listed
from torquelab.messages.channels import Channel
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.sensors.sensor import Sensor
from torquelab.sensors.sensors import Sensors
from torquelab.settings import own_name
from torquelab.signals import Array, slices

JOINT_STATES = "joint_states"


class Measurements:
    """The latest of each reading. One that has not come within `timeout` s is NaN.

    Joints are matched by name, and may come in any order, among others, and in several messages.
    `now` is in s on any one clock.

    Attributes:
        types: the message of each topic that it can take.
    """

    def __init__(self, sensors: Sensors, timeout: float) -> None:
        self._sensors, self._timeout, self._robot = sensors, timeout, sensors.plant.robot
        self._values = np.full(sensors.size, np.nan)
        self._arrivals = np.full(sensors.size, -np.inf)
        self._places: dict[str, tuple[Sensor, Channel, slice]] = {}
        for sensor, part in sensors.parts.items():
            sizes = (len(channel.parts) for channel in sensor.channels)
            for channel, own in zip(sensor.channels, slices(part.start, *sizes)[1:], strict=True):
                self._places[channel.topic] = sensor, channel, own
            if not sensor.channels:  # nothing tells of the objects, so they stay as written
                self._values[part] = sensor.measure(np.frombuffer(sensors.plant.row), 0)
                self._arrivals[part] = np.inf
        self.types = {topic: channel.kind for topic, (_, channel, _) in self._places.items()}
        self._columns: dict[tuple[str, ...], tuple[list[int], list[int]]] = {}  # by names
        self._stamps: dict[object, tuple[int, int]] = {}
        self._has_odometry = False
        self._flaw = ""  # of the last joint states

    def expect(self, topic: str) -> None:
        """Note that a topic exists. Silence on a contact's then means that nothing touches."""
        sensor = self._places[topic][0]
        if sensor.is_sparse and self._arrivals[(part := self._sensors.parts[sensor]).start] < 0:
            self._values[part], self._arrivals[part] = 0, np.inf

    def take(self, topic: str, message: Any, now: float) -> None:
        """A message that repeats the last one's stamp is from a driver that has frozen."""
        if stamp := getattr(getattr(message, "header", None), "stamp", None):
            source, time = (topic, *getattr(message, "name", ())), (stamp.sec, stamp.nanosec)
            if any(time) and self._stamps.get(source) == time:
                return
            self._stamps[source] = time
        if topic == JOINT_STATES:
            self._take_joints(message, now)
            return
        sensor, _, part = self._places[topic]
        if np.isnan(values := sensor.received(message)).any():
            return
        self.expect(topic)
        self._values[part] = values
        self._arrivals[part] = np.maximum(self._arrivals[part], now)
        self._has_odometry |= sensor.key == "base"
        if sensor.key == "imu" and self._robot.floating and not self._has_odometry:
            self._take_attitude(message.header.frame_id, values, now)

    def readings(self, now: float) -> Array:
        """Return them packed, as `Sensors.unpacked` takes them."""
        return np.where(self._arrivals >= now - self._timeout, self._values, np.nan)

    def lack(self, now: float) -> str:
        """Say what keeps the joints' state from being whole and fresh, if anything does."""
        joints = self._robot.joints
        ages = now - self._arrivals[: len(joints)]
        if ages.max(initial=0) <= self._timeout:
            return ""
        names = listed(joints[index] for index in np.flatnonzero(ages > self._timeout))
        since = f"for {self._timeout:g} s" if np.isfinite(ages).all() else "yet"
        return f"no new state of {names} has come {since}{self._flaw}"

    def _take_joints(self, message: Any, now: float) -> None:
        joints, names = self._robot.joints, tuple(message.name)
        if names not in self._columns:
            own = [own_name(name, joints) for name in names]
            theirs = [index for index, name in enumerate(own) if name in joints]
            self._columns[names] = theirs, [joints.index(own[index]) for index in theirs]
        theirs, ours = self._columns[names]
        if not ours:
            return
        if not len(message.position) == len(message.velocity) == len(names):
            self._flaw = "; each joint needs a position and a velocity"
            return
        effort = message.effort if len(message.effort) == len(names) else np.zeros(len(names))
        values = np.array((message.position, message.velocity, effort))[:, theirs]
        if not np.isfinite(values.sum()):
            values[2] = np.where(np.isfinite(values[2]), values[2], 0)  # it is not measured
            if not (is_whole := np.isfinite(values).all(axis=0)).all():
                self._flaw = "; a position or velocity is not finite"
                values, ours = values[:, is_whole], np.array(ours)[is_whole].tolist()
        size = 3 * len(joints)
        self._values[:size].reshape(3, -1)[:, ours] = values
        self._arrivals[:size].reshape(3, -1)[:, ours] = now

    def _take_attitude(self, frame: str, imu: Array, now: float) -> None:
        """With no odometry, an IMU on the base still gives its orientation and angular velocity."""
        robot, place = self._robot, self._places["odom"][2]
        mount = robot.model.frames[robot.frame_id(frame if frame in robot.frames else robot.tip)]
        base = robot.model.frames[robot.frame_id(robot.base_link)]
        if mount.parentJoint == base.parentJoint:
            to_base = pin.SE3.actInv(base.placement, mount.placement).rotation
            values = self._values[place]
            values[3:7] = quaternion_of(rotation_of(imu[:4]) @ to_base.T)
            values[10:], self._arrivals[place] = to_base @ imu[4:7], now
