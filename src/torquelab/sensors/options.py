"""The scenario's `sensors` section."""

from dataclasses import dataclass

from torquelab.settings import JointValues, Vector3, setting

_Wrench = tuple[float, float, float, float, float, float]
LONGEST_DELAY, LOWEST_RATE = 1.0, 1.0  # s and Hz; the states of that long are kept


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
class Biases:
    """What is added to each reading, in the units of its noise."""

    position: JointValues | None = None
    velocity: JointValues | None = None
    effort: JointValues | None = None
    gyro: float | Vector3 | None = None
    accelerometer: float | Vector3 | None = None
    orientation: float | Vector3 | None = setting(None, "A rotation vector, in the sensor's axes")
    base_position: float | Vector3 | None = None
    base_velocity: float | Vector3 | None = None
    contact_force: float | Vector3 | None = None
    contact_torque: float | Vector3 | None = None


@dataclass(frozen=True)
class Delays:
    """In s. Default: the MJCF's, else 0."""

    encoders: float | None = setting(None, minimum=0, maximum=LONGEST_DELAY)
    imu: float | None = setting(None, minimum=0, maximum=LONGEST_DELAY)
    base: float | None = setting(None, minimum=0, maximum=LONGEST_DELAY)
    contacts: float | None = setting(None, minimum=0, maximum=LONGEST_DELAY)
    objects: float | None = setting(None, minimum=0, maximum=LONGEST_DELAY)


@dataclass(frozen=True)
class Rates:
    """In Hz. Default: the MJCF's, else the physics rate."""

    encoders: float | None = setting(None, minimum=LOWEST_RATE)
    imu: float | None = setting(None, minimum=LOWEST_RATE)
    base: float | None = setting(None, minimum=LOWEST_RATE)
    contacts: float | None = setting(None, minimum=LOWEST_RATE)
    objects: float | None = setting(None, minimum=LOWEST_RATE)


@dataclass(frozen=True)
class MountedOptions:
    """A sensor with a name. If the robot's file has one of that name, these keys change it."""

    frame: str | None = setting(None, "A link, site or geom")
    delay: float | None = setting(None, "s", minimum=0, maximum=LONGEST_DELAY)
    rate: float | None = setting(None, "Hz; default: the physics rate", minimum=LOWEST_RATE)


@dataclass(frozen=True)
class ForceTorqueOptions(MountedOptions):
    std: float | _Wrench | None = setting(None, "Of the noise: N, then N·m", minimum=0)
    bias: float | _Wrench = setting(0.0, "N, then N·m")


@dataclass(frozen=True)
class TouchOptions(MountedOptions):
    std: float | None = setting(None, "Of the noise, N", minimum=0)
    bias: float = setting(0.0, "N")


@dataclass(frozen=True)
class RangeOptions(MountedOptions):
    std: float | None = setting(None, "Of the noise, m", minimum=0)
    bias: float = setting(0.0, "m")
    reach: float | None = setting(None, "m; past it, it sees nothing", above=0)


@dataclass(frozen=True)
class RayOptions(RangeOptions):
    bias: float | None = setting(None, "m")  # type: ignore[assignment]
    rate: float | None = setting(None, "Hz; default: 10, or 30 for a camera", minimum=LOWEST_RATE)
    reach: float | None = setting(None, "m; default: 30. Past it, it sees nothing.", above=0)
    nearest: float | None = setting(None, "m; what is nearer reads minus infinity", minimum=0)


@dataclass(frozen=True)
class LidarOptions(RayOptions):
    rays: int | None = setting(None, "In each ring; default: 360", minimum=1)
    angles: tuple[float, float] | None = setting(
        None,
        "Of the first and last ray, from x about z, rad; default: a full turn from -π",
        minimum=-6.284,
        maximum=6.284,
    )
    rings: int | None = setting(None, "Default: 1", minimum=1)
    elevations: tuple[float, float] | None = setting(
        None,
        "Of the first and last ring, rad; default: ±0.26, or 0 for one",
        minimum=-1.571,
        maximum=1.571,
    )


@dataclass(frozen=True)
class DepthOptions(RayOptions):
    size: tuple[int, int] | None = setting(None, "Width and height; default: 160, 120", minimum=1)
    fov: float | None = setting(None, "Across its width, rad; default: 1.2", above=0, maximum=3.1)


@dataclass(frozen=True)
class HeightScanOptions(RangeOptions):
    rate: float | None = setting(None, "Hz; default: 50", minimum=LOWEST_RATE)
    reach: float | None = setting(None, "m above and below the frame; default: 20", above=0)
    size: tuple[float, float] = setting((1.6, 1.0), "Ahead and across, m", minimum=0)
    spacing: float = setting(0.1, "m", above=0)

    @property
    def shape(self) -> tuple[int, int]:
        """The count of its rows, from right to left, and of its columns, from back to front."""
        columns, rows = (int(min(side / self.spacing, 1e9) + 1e-9) + 1 for side in self.size)
        return rows, columns


@dataclass(frozen=True)
class SensorOptions:
    noise: bool = setting(True, "False turns all noise off")
    std: Deviations = setting(Deviations)
    bias: Biases = setting(Biases)
    delay: Delays = setting(Delays)
    rate: Rates = setting(Rates)
    resolution: JointValues | None = setting(None, "Of the encoders, rad or m", minimum=0)
    imu: str | None = setting(None, "The IMU's frame; default: the MJCF's, else a floating base")
    force_torque: dict[str, ForceTorqueOptions] = setting(dict, "By name")
    touch: dict[str, TouchOptions] = setting(dict, "By name")
    range: dict[str, RangeOptions] = setting(dict, "By name; each looks along its frame's x axis")
    lidar: dict[str, LidarOptions] = setting(dict, "By name; each turns about its frame's z axis")
    depth: dict[str, DepthOptions] = setting(
        dict, "By name; each looks along its frame's x axis, or along z of a ..._optical_frame"
    )
    height_scan: dict[str, HeightScanOptions] = setting(dict, "By name; a level grid on a frame")
