"""The topics that carry each step's measurements and each command."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from torquelab import messages
from torquelab.messages import Fields, Serializer, Template, header, vector
from torquelab.robot.description import WORLD, rotation_of
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Command, Observation
from torquelab.world.world import World

_NO_WRENCH = np.zeros(6)


class StateStreams:
    """A link's contact topic carries each step in which it is pushed, and then one zero."""

    def __init__(self, world: World, sensors: Sensors, serialize: Serializer) -> None:
        robot = world.robot
        self._robot, self._sensors = robot, sensors
        self.types = {"joint_states": messages.JOINT_STATE}
        self._joints = Template(
            serialize, messages.JOINT_STATE, self._joint_state, [len(robot.joints)] * 3
        )
        if robot.floating:
            self.types["odom"] = messages.ODOMETRY
            self._odometry = Template(
                serialize, messages.ODOMETRY, self._odometry_fields, (3, 4, 3, 3)
            )
        if sensors.imu_frame:
            self.types["imu/data"] = messages.IMU
            self._imu = Template(serialize, messages.IMU, self._imu_fields, (4, 3, 3))
        self._contacts: dict[str, tuple[str, Template]] = {}
        for link in world.contact_links:
            topic = "contacts/" + re.sub(r"\W|^(?=\d)", "_", link, flags=re.ASCII)
            topic += f"_{len(self.types)}" * (topic in self.types)
            self.types[topic] = messages.WRENCH
            self._contacts[link] = topic, _wrench_template(serialize, link)
        self._touching: Sequence[str] = ()
        self.contact_links = {topic: link for link, (topic, _) in self._contacts.items()}

    def no_contact(self, topic: str, nanoseconds: int) -> bytes:
        """Return a zero for one of the contact topics."""
        return self._contacts[self.contact_links[topic]][1].encode(nanoseconds, _NO_WRENCH)

    def encode(self, nanoseconds: int, observation: Observation) -> Iterator[tuple[str, bytes]]:
        readings = observation.readings
        yield (
            "joint_states",
            self._joints.encode(nanoseconds, observation.q, observation.v, readings.effort),
        )
        if base := readings.base:
            twist = base.linear_velocity @ rotation_of(base.quaternion), base.angular_velocity
            yield "odom", self._odometry.encode(nanoseconds, base.position, base.quaternion, *twist)
        if imu := readings.imu:
            yield (
                "imu/data",
                self._imu.encode(
                    nanoseconds, imu.quaternion, imu.angular_velocity, imu.acceleration
                ),
            )
        if readings.contacts or self._touching:
            for link, wrench in (
                dict.fromkeys(self._touching, _NO_WRENCH) | readings.contacts
            ).items():
                topic, template = self._contacts[link]
                yield topic, template.encode(nanoseconds, wrench)
            self._touching = list(readings.contacts)

    def _joint_state(self, position: Array, velocity: Array, effort: Array) -> Fields:
        names = list(self._robot.joints)
        return {"name": names, "position": position, "velocity": velocity, "effort": effort}

    def _odometry_fields(
        self, position: Array, quaternion: Array, linear: Array, angular: Array
    ) -> Fields:
        return {
            "header": header(WORLD),
            "child_frame_id": self._robot.base_link,
            "pose": {
                "pose": messages.pose(position, quaternion),
                "covariance": self._covariance("base_position", "orientation"),
            },
            "twist": {
                "twist": {"linear": vector(linear), "angular": vector(angular)},
                "covariance": self._covariance("base_velocity", "gyro"),
            },
        }

    def _imu_fields(self, quaternion: Array, rate: Array, acceleration: Array) -> Fields:
        return {
            "header": header(self._sensors.imu_frame or ""),
            "orientation": vector(quaternion),
            "angular_velocity": vector(rate),
            "linear_acceleration": vector(acceleration),
            "orientation_covariance": self._covariance("orientation"),
            "angular_velocity_covariance": self._covariance("gyro"),
            "linear_acceleration_covariance": self._covariance("accelerometer"),
        }

    def _covariance(self, *kinds: str) -> Array:
        return np.diag(np.repeat([self._sensors.variances[kind] for kind in kinds], 3)).ravel()


def _wrench_template(serialize: Serializer, link: str) -> Template:
    def fields(wrench: Array) -> Fields:
        return {
            "header": header(link),
            "wrench": {"force": vector(wrench[:3]), "torque": vector(wrench[3:])},
        }

    return Template(serialize, messages.WRENCH, fields, [6])


class CommandStream:
    """`sender` goes in the frame_id, where it tells two nodes of one name apart."""

    def __init__(self, joints: Sequence[str], serialize: Serializer, sender: str = "") -> None:
        def fields(*runs: Array) -> Fields:
            arrays = zip(("position", "velocity", "effort")[-len(runs) :], runs, strict=True)
            return {"header": header(sender), "name": list(joints), **dict(arrays)}

        self._effort, self._velocity, self._servo = (
            Template(serialize, messages.JOINT_STATE, fields, [len(joints)] * count)
            for count in (1, 2, 3)
        )
        (self.efforts_start,) = self._effort.starts  # in a command that has no setpoints

    def encode(self, nanoseconds: int, command: Command) -> bytes:
        if command.position is None:
            if command.velocity is None:
                return self._effort.encode(nanoseconds, command.effort)
            return self._velocity.encode(nanoseconds, command.velocity, command.effort)
        velocity = np.zeros(len(command.effort)) if command.velocity is None else command.velocity
        return self._servo.encode(nanoseconds, command.position, velocity, command.effort)
