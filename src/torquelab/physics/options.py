"""The scenario's `physics`, `world` and `sensors` sections."""

from dataclasses import dataclass
from typing import Literal

from torquelab.settings import JointValues, Vector3, setting


@dataclass(frozen=True)
class PhysicsOptions:
    rate: float | None = setting(None, "Hz; default: the MJCF's, else 1000", minimum=1, maximum=1e6)
    integrator: Literal["semi_implicit_euler", "explicit_euler", "rk4"] | None = setting(
        None, "Default: rk4 if the MJCF asks for it, else semi_implicit_euler"
    )
    iterations: int = setting(100, "The most for one constraint solve", minimum=1, maximum=10_000)
    tolerance: float = setting(1e-6, "The solve's residual, m/s or rad/s", above=0)


@dataclass(frozen=True)
class GroundOptions:
    """A key that is left out keeps what the robot's file says."""

    type: Literal["plane", "heightfield", "none"] | None = None
    position: Vector3 | None = setting(None, "Of the ground's centre, m")
    slope: float | None = setting(None, "rad", minimum=-1.57, maximum=1.57)
    heading: float = setting(0.0, "Of the uphill direction, from +x about z, rad")
    condim: Literal[1, 3, 4, 6] | None = setting(
        None, "1 frictionless, 3 sliding, 4 torsional, 6 rolling"
    )
    friction: float | None = setting(None, "Sliding coefficient", minimum=0)
    torsional_friction: float | None = setting(None, "m", minimum=0)
    rolling_friction: float | None = setting(None, "m", minimum=0)
    time_constant: float | None = setting(None, "s; default: two physics steps", above=0)
    damping_ratio: float | None = setting(None, "Below 1 it bounces", above=0)
    image: str | None = setting(None, "A PNG of heights; without it they are drawn from `seed`")
    size: tuple[float, float] | None = setting(None, "Of a heightfield along x and y, m", above=0)
    height: float | None = setting(
        None, "From a heightfield's lowest point to its highest, m", minimum=0
    )
    wavelength: float | None = setting(None, "Of drawn bumps, m", above=0)
    seed: int | None = setting(None, "Of drawn bumps; default: the scenario's", minimum=0)


@dataclass(frozen=True)
class WorldOptions:
    gravity: Vector3 | None = setting(None, "m/s²; default: the MJCF's, else [0, 0, -9.81]")
    ground: GroundOptions | Literal["plane", "heightfield", "none"] = setting(GroundOptions)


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
