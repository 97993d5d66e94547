from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from torquelab import messages
from torquelab.errors import NO_READING, ControllerError
from torquelab.messages import vector
from torquelab.messages.channels import Channel
from torquelab.sensors.sensor import Rig, Sensor, splitter
from torquelab.signals import Array, Imu

_PARTS = (
    dict.fromkeys(("quaternion_x", "quaternion_y", "quaternion_z", "quaternion_w"), "")
    | {f"gyro_{axis}": "rad/s" for axis in "xyz"}
    | {f"accelerometer_{axis}": "m/s²" for axis in "xyz"}
)
_FIELDS = {  # of the message, by the attribute of an Imu
    "quaternion": "orientation",
    "angular_velocity": "angular_velocity",
    "acceleration": "linear_acceleration",
}
_UNIT_TOLERANCE = 0.1
_RUNS = 4, 3, 3
_split = splitter(*_RUNS)


class _PartialImu(Imu):
    """A law that reads a part which is not measured fails by name. A NaN could go unnoticed."""

    def __init__(self, whole: Imu) -> None:
        vars(self).update({k: part for k, part in vars(whole).items() if not np.isnan(part).any()})

    def __getattr__(self, name: str) -> Any:
        if name in _FIELDS:
            raise ControllerError(f"{NO_READING}the {_FIELDS[name]} of imu/data")
        raise AttributeError(name)


class InertialUnit(Sensor):
    """A frame's orientation, and its angular velocity and specific force in its own axes."""

    attribute, key, may_lack_parts = "imu", "imu", True

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._rig, self._frame, self.columns = (
            rig,
            rig.robot.imu_frame,
            rig.layout.columns.imu,
        )
        self.imperfection = rig.imperfection("orientation", "gyro", "accelerometer")
        self.channels = [Channel("imu", _PARTS, "imu/data", messages.IMU, self._fields, _RUNS)]

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        if rig.robot.imu_frame:
            yield cls(rig)

    def received(self, message: Any) -> Array:
        """By the message's own rule, a covariance that starts with -1 marks a part as absent."""
        parts = [messages.numbers(getattr(message, name)) for name in _FIELDS.values()]
        for part, name in zip(parts, _FIELDS.values(), strict=True):
            if getattr(message, f"{name}_covariance")[0] == -1:
                part[:] = np.nan
        if not abs(np.linalg.norm(parts[0]) - 1) < _UNIT_TOLERANCE:
            parts[0][:] = np.nan
        return np.concatenate(parts)

    @classmethod
    def gathered(
        cls, sensors: Sequence[Self], read: Callable[[Self], Array], of_many: bool = False
    ) -> Any:
        imu = super().gathered(sensors, read)
        return _PartialImu(imu) if imu and not of_many and np.isnan(read(sensors[0])).any() else imu

    def present(self, reading: Array) -> Imu:
        return Imu(*_split(reading))

    def _fields(self, quaternion: Array, rate: Array, acceleration: Array) -> messages.Fields:
        return {
            "header": messages.header(self._rig.prefix + self._frame),
            "orientation": vector(quaternion),
            "angular_velocity": vector(rate),
            "linear_acceleration": vector(acceleration),
            "orientation_covariance": self._rig.covariance("orientation"),
            "angular_velocity_covariance": self._rig.covariance("gyro"),
            "linear_acceleration_covariance": self._rig.covariance("accelerometer"),
        }
