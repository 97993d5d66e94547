from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from torquelab import messages
from torquelab.messages import vector
from torquelab.messages.channels import Channel
from torquelab.robot.description import WORLD, rotation_of
from torquelab.robot.rotations import matrices
from torquelab.sensors.sensor import Rig, Sensor, splitter
from torquelab.signals import Array, Base

_PARTS = (
    dict.fromkeys("xyz", "m")
    | dict.fromkeys(("qx", "qy", "qz", "qw"), "")
    | dict.fromkeys(("vx", "vy", "vz"), "m/s")
    | dict.fromkeys(("wx", "wy", "wz"), "rad/s")
)
_RUNS = 3, 4, 3, 3
_split = splitter(*_RUNS)


class Odometry(Sensor):
    """A floating base's pose and twist, as an estimator would give them."""

    attribute, key = "base", "base"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._rig = rig
        columns = rig.layout.columns
        self.columns = np.concatenate((columns.q[:7], columns.v[:6]))
        self.imperfection = rig.imperfection(
            "base_position", "orientation", "base_velocity", "gyro"
        )
        self.is_tabled = bool(self.delay or self.rate or not self.imperfection.is_ideal)
        self.channels = [
            Channel("odom", _PARTS, "odom", messages.ODOMETRY, self._fields, _RUNS, _as_sent)
        ]

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        if rig.robot.floating:
            yield cls(rig)

    def received(self, message: Any) -> Array:
        pose, twist = message.pose.pose, message.twist.twist
        reading = messages.numbers(pose.position, pose.orientation, twist.linear, twist.angular)
        reading[7:10] = rotation_of(reading[3:7]) @ reading[7:10]
        return reading

    def present(self, reading: Array) -> Base:
        return Base(*_split(reading))

    def _fields(
        self, position: Array, turn: Array, linear: Array, angular: Array
    ) -> messages.Fields:
        return {
            "header": messages.header(WORLD),
            "child_frame_id": self._rig.prefix + self._rig.robot.base_link,
            "pose": {
                "pose": messages.pose(position, turn),
                "covariance": self._rig.covariance("base_position", "orientation"),
            },
            "twist": {
                "twist": {"linear": vector(linear), "angular": vector(angular)},
                "covariance": self._rig.covariance("base_velocity", "gyro"),
            },
        }


def _as_sent(reading: Array) -> Array:
    """The message has the whole twist in the base's frame."""
    sent = reading.copy()
    sent[..., 7:10] = (reading[..., None, 7:10] @ matrices(reading[..., 3:7]))[..., 0, :]
    return sent
