from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pinocchio as pin

from torquelab import messages
from torquelab.errors import within
from torquelab.messages import vector
from torquelab.messages.channels import Channel
from torquelab.physics.state import Row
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

    def __init__(self, rig: Rig, frame: str) -> None:
        super().__init__(rig)
        self._rig, self._robot, self._frame = rig, rig.robot, frame
        with within("imu"):
            self._frame_id = rig.robot.frame_id(frame)
        self._orientation, self._gyro, self._accelerometer = (
            rig.quantity(name) for name in ("orientation", "gyro", "accelerometer")
        )
        self.channels = [Channel("imu", _PARTS, "imu/data", messages.IMU, self._fields, (4, 3, 3))]

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        robot = rig.robot
        if frame := rig.options.imu or robot.description.imu or robot.base_link * robot.floating:
            yield cls(rig, frame)

    def measure(self, state: Row, step: int) -> Array:
        model, data = self._robot.model, self._robot.data
        change = (state.v - state.previous_v) / self._rig.plant.step_size
        pin.forwardKinematics(model, data, state.q, state.v, change)
        frame = model, data, self._frame_id
        rotation = pin.updateFramePlacement(*frame).rotation.copy()
        acceleration = pin.getFrameClassicalAcceleration(*frame, pin.LOCAL).linear
        return np.concatenate(
            (
                self._orientation.quaternion(step, rotation),
                self._gyro.measured(step, pin.getFrameVelocity(*frame, pin.LOCAL).angular),
                self._accelerometer.measured(step, acceleration - model.gravity.linear @ rotation),
            )
        )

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
