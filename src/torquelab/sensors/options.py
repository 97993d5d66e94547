"""The scenario's `sensors` section."""

from dataclasses import dataclass

from torquelab.settings import JointValues, setting


@dataclass(frozen=True)
class Deviations:
    """The standard deviation of each noise. Default: the MJCF's, else 0."""

    position: JointValues | None = setting(None, "Encoders, rad or m", minimum=0)
    velocity: JointValues | None = setting(None, "rad/s or m/s", minimum=0)
    effort: JointValues | None = setting(None, "N·m or N", minimum=0)
    gyro: float | None = setting(
        None, "The IMU's and the base's angular velocity, rad/s", minimum=0
    )
    accelerometer: float | None = setting(None, "m/s²", minimum=0)
    orientation: float | None = setting(None, "Of the IMU and the base, rad", minimum=0)
    base_position: float | None = setting(None, "m", minimum=0)
    base_velocity: float | None = setting(None, "m/s", minimum=0)
    contact_force: float | None = setting(None, "N", minimum=0)
    contact_torque: float | None = setting(None, "N·m", minimum=0)


@dataclass(frozen=True)
class SensorOptions:
    noise: bool = setting(True, "False turns all noise off")
    std: Deviations = setting(Deviations)
    imu: str | None = setting(None, "The IMU's frame; default: the MJCF's, else a floating base")
