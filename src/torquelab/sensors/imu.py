from collections.abc import Iterator
from typing import Any, Self

from torquelab import messages
from torquelab.messages import vector
from torquelab.messages.channels import Channel
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array, Imu

_PARTS = (
    dict.fromkeys(("quaternion_x", "quaternion_y", "quaternion_z", "quaternion_w"), "")
    | {f"gyro_{axis}": "rad/s" for axis in "xyz"}
    | {f"accelerometer_{axis}": "m/s²" for axis in "xyz"}
)


class InertialUnit(Sensor):
    """A frame's orientation, and its angular velocity and specific force in its own axes."""

    attribute, key = "imu", "imu"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._rig, self._frame, self.columns = (
            rig,
            rig.robot.imu_frame,
            rig.plant.layout.columns.imu,
        )
        self.imperfection = rig.imperfection("orientation", "gyro", "accelerometer")
        self.channels = [Channel("imu", _PARTS, "imu/data", messages.IMU, self._fields, (4, 3, 3))]

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        if rig.robot.imu_frame:
            yield cls(rig)

    def received(self, message: Any) -> Array:
        parts = message.orientation, message.angular_velocity, message.linear_acceleration
        return messages.numbers(*parts)

    def present(self, reading: Array) -> Imu:
        return Imu(reading[:4], reading[4:7], reading[7:])

    def _fields(self, quaternion: Array, rate: Array, acceleration: Array) -> messages.Fields:
        return {
            "header": messages.header(self._frame),
            "orientation": vector(quaternion),
            "angular_velocity": vector(rate),
            "linear_acceleration": vector(acceleration),
            "orientation_covariance": self._rig.covariance("orientation"),
            "angular_velocity_covariance": self._rig.covariance("gyro"),
            "linear_acceleration_covariance": self._rig.covariance("accelerometer"),
        }
