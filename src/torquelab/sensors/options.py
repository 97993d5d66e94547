"""The scenario's `sensors` section."""

from dataclasses import dataclass

from torquelab.settings import JointValues, Vector3, setting

_Wrench = tuple[float, float, float, float, float, float]
LONGEST_DELAY, LOWEST_RATE = 1.0, 1.0  # s and Hz; the states of that long are kept


@dataclass(frozen=True)
class Deviations:
    """The standard deviation of each Gaussian noise. It is the MJCF's by default, or else 0."""

    position: JointValues | None = setting(None, "Of the encoders' positions [rad or m]", minimum=0)
    velocity: JointValues | None = setting(
        None, "Of the encoders' velocities [rad/s or m/s]", minimum=0
    )
    effort: JointValues | None = setting(None, "Of the measured efforts [N·m or N]", minimum=0)
    gyro: float | None = setting(
        None, "Of the angular velocity of the IMU and the base [rad/s]", minimum=0
    )
    accelerometer: float | None = setting(None, "Of the IMU's acceleration [m/s²]", minimum=0)
    orientation: float | None = setting(
        None, "Of the orientation of the IMU and the base [rad]", minimum=0
    )
    base_position: float | None = setting(None, "Of the base's position [m]", minimum=0)
    base_velocity: float | None = setting(None, "Of the base's linear velocity [m/s]", minimum=0)
    contact_force: float | None = setting(
        None, "Of the force on each link that touches [N]", minimum=0
    )
    contact_torque: float | None = setting(
        None, "Of the torque on each link that touches [N·m]", minimum=0
    )


@dataclass(frozen=True)
class Biases:
    """A constant that is added to each reading. It is 0 by default."""

    position: JointValues | None = setting(None, "Of the encoders' positions [rad or m]")
    velocity: JointValues | None = setting(None, "Of the encoders' velocities [rad/s or m/s]")
    effort: JointValues | None = setting(None, "Of the measured efforts [N·m or N]")
    gyro: float | Vector3 | None = setting(
        None, "Of the angular velocity of the IMU and the base [rad/s]"
    )
    accelerometer: float | Vector3 | None = setting(None, "Of the IMU's acceleration [m/s²]")
    orientation: float | Vector3 | None = setting(
        None, "Of the orientation: a rotation vector, in the sensor's axes [rad]"
    )
    base_position: float | Vector3 | None = setting(None, "Of the base's position [m]")
    base_velocity: float | Vector3 | None = setting(None, "Of the base's linear velocity [m/s]")
    contact_force: float | Vector3 | None = setting(
        None, "Of the force on each link that touches [N]"
    )
    contact_torque: float | Vector3 | None = setting(
        None, "Of the torque on each link that touches [N·m]"
    )


@dataclass(frozen=True)
class Delays:
    """How late each sample arrives. It is the MJCF's by default, or else 0."""

    encoders: float | None = setting(
        None, "Of the joints' states [s]", minimum=0, maximum=LONGEST_DELAY
    )
    imu: float | None = setting(None, "Of the IMU [s]", minimum=0, maximum=LONGEST_DELAY)
    base: float | None = setting(
        None, "Of the base's pose and velocity [s]", minimum=0, maximum=LONGEST_DELAY
    )
    contacts: float | None = setting(
        None, "Of the contact wrenches [s]", minimum=0, maximum=LONGEST_DELAY
    )
    objects: float | None = setting(
        None, "Of the objects' states [s]", minimum=0, maximum=LONGEST_DELAY
    )


@dataclass(frozen=True)
class Rates:
    """How often each sensor samples. It is the MJCF's by default, or else the physics rate."""

    encoders: float | None = setting(None, "Of the joints' states [Hz]", minimum=LOWEST_RATE)
    imu: float | None = setting(None, "Of the IMU [Hz]", minimum=LOWEST_RATE)
    base: float | None = setting(None, "Of the base's pose and velocity [Hz]", minimum=LOWEST_RATE)
    contacts: float | None = setting(None, "Of the contact wrenches [Hz]", minimum=LOWEST_RATE)
    objects: float | None = setting(None, "Of the objects' states [Hz]", minimum=LOWEST_RATE)


@dataclass(frozen=True)
class MountedOptions:
    """A sensor with a name. If the robot's file has one of that name, these keys change it."""

    frame: str | None = setting(
        None, "The link, site, geom or entry of `robot.frames` that it is on"
    )
    delay: float | None = setting(
        None, "How late each sample arrives [s]", minimum=0, maximum=LONGEST_DELAY
    )
    rate: float | None = setting(
        None, "How often it samples [Hz]. Default: the physics rate", minimum=LOWEST_RATE
    )


@dataclass(frozen=True)
class ForceTorqueOptions(MountedOptions):
    """Reads what everything beyond its frame exerts on it, in that frame and about its origin."""

    std: float | _Wrench | None = setting(
        None,
        "The standard deviation of the noise: of the force, and then of the torque [N, N·m]",
        minimum=0,
    )
    bias: float | _Wrench = setting(
        0.0, "Added to each reading: to the force, and then to the torque [N, N·m]"
    )


@dataclass(frozen=True)
class TouchOptions(MountedOptions):
    """Sums the normal forces on a link, on one geom, or within an MJCF site's volume."""

    std: float | None = setting(None, "The standard deviation of the noise [N]", minimum=0)
    bias: float = setting(0.0, "Added to each reading [N]")


@dataclass(frozen=True)
class RangeOptions(MountedOptions):
    """Measures the distance along its frame's x axis."""

    std: float | None = setting(None, "The standard deviation of the noise [m]", minimum=0)
    bias: float = setting(0.0, "Added to each reading [m]")
    reach: float | None = setting(None, "With nothing this near, it reads infinity [m]", above=0)


@dataclass(frozen=True)
class RayOptions(RangeOptions):
    bias: float | None = setting(None, "Added to each reading [m]")  # type: ignore[assignment]
    rate: float | None = setting(
        None,
        "How often it samples [Hz]. Default: 10 for a lidar, 30 for a camera",
        minimum=LOWEST_RATE,
    )
    reach: float | None = setting(
        None, "With nothing this near, a ray reads infinity [m]. Default: 30", above=0
    )
    nearest: float | None = setting(
        None, "What is nearer than this reads minus infinity [m]. Default: 0", minimum=0
    )


@dataclass(frozen=True)
class LidarOptions(RayOptions):
    """Casts rays about its frame's z axis. With several rings, its array has a row for each."""

    rays: int | None = setting(None, "The rays in each ring. Default: 360", minimum=1)
    angles: tuple[float, float] | None = setting(
        None,
        "The angles of the first and last ray, from x about z [rad]. Default: a full turn from -π",
        minimum=-6.284,
        maximum=6.284,
    )
    rings: int | None = setting(None, "The rings of rays, the lowest first. Default: 1", minimum=1)
    elevations: tuple[float, float] | None = setting(
        None,
        "The angles of the first and last ring [rad]. Default: ±0.26, or 0 for one ring",
        minimum=-1.571,
        maximum=1.571,
    )


@dataclass(frozen=True)
class DepthOptions(RayOptions):
    """A depth camera. Its array has a row for each line, the top one first.

    It looks along its frame's x axis, or along z if the frame's name ends in `optical` or
    `optical_frame`. Depth is measured along that axis.
    """

    size: tuple[int, int] | None = setting(
        None, "Width and height [pixels]. Default: `[160, 120]`", minimum=1
    )
    fov: float | None = setting(
        None, "The field of view across its width [rad]. Default: 1.2", above=0, maximum=3.1
    )


@dataclass(frozen=True)
class HeightScanOptions(RangeOptions):
    """Measures its frame's height above a level grid that turns with it.

    Rows go from right to left, and columns from back to front. It sees through the whole robot.
    """

    rate: float | None = setting(
        None, "How often it samples [Hz]. Default: 50", minimum=LOWEST_RATE
    )
    reach: float | None = setting(
        None, "How far it sees above and below the frame [m]. Default: 20", above=0
    )
    size: tuple[float, float] = setting(
        (1.6, 1.0), "The grid's length ahead and across [m]", minimum=0
    )
    spacing: float = setting(0.1, "Between the grid's points [m]", above=0)

    @property
    def shape(self) -> tuple[int, int]:
        """The count of its rows, from right to left, and of its columns, from back to front."""
        columns, rows = (int(min(side / self.spacing, 1e9) + 1e-9) + 1 for side in self.size)
        return rows, columns


@dataclass(frozen=True)
class SensorOptions:
    """What the controllers are told of the true state.

    If the robot's file has a sensor of the same name as one here, these keys change it.
    """

    noise: bool = setting(True, "False turns all noise off")
    std: Deviations = setting(Deviations, "The noise of the sensors that every robot has")
    bias: Biases = setting(Biases, "Their biases")
    delay: Delays = setting(Delays, "Their delays")
    rate: Rates = setting(Rates, "Their rates")
    resolution: JointValues | None = setting(
        None,
        "The step to which the encoders' positions are rounded [rad or m]. Default: 0",
        minimum=0,
    )
    imu: str | None = setting(None, "The IMU's frame. Default: the MJCF's, else a floating base")
    force_torque: dict[str, ForceTorqueOptions] = setting(dict, "Force-torque sensors, by name")
    touch: dict[str, TouchOptions] = setting(dict, "Touch sensors, by name")
    range: dict[str, RangeOptions] = setting(dict, "Range sensors, by name")
    lidar: dict[str, LidarOptions] = setting(dict, "Lidars, by name")
    depth: dict[str, DepthOptions] = setting(dict, "Depth cameras, by name")
    height_scan: dict[str, HeightScanOptions] = setting(dict, "Height scans, by name")
