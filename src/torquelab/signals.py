"""What passes between the plant and a controller. SI units; quaternions are x, y, z, w."""

# A cast would be a call for each reading.
# mypy: warn-return-any=False

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

OUT_OF_RANGE = "out_of_range/"  # a logged signal whose name starts so is a symptom


@dataclass(eq=False)
class Base:
    """The pose and velocity of a floating base.

    Attributes:
        position: of the base link's origin, in m and in the world.
        quaternion: x, y, z, w; it turns the base's axes into the world's.
        linear_velocity: of that origin, in m/s and in world axes.
        angular_velocity: in rad/s and in the base's own axes, as a gyroscope gives it.
    """

    position: Array
    quaternion: Array
    linear_velocity: Array = field(default_factory=lambda: np.zeros(3))
    angular_velocity: Array = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class _WrittenTwist:
    linear: tuple[float, float, float] = (0.0, 0.0, 0.0)
    angular: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Twist:
    """A velocity as on /cmd_vel: `linear` in m/s and `angular` in rad/s.

    A scenario writes it as {linear: [x, y, z], angular: [x, y, z]}, or as [forward, left, turn].
    """

    linear: Array
    angular: Array

    Written: ClassVar[Any] = _WrittenTwist | tuple[float, float, float]

    @classmethod
    def read(cls, written: Any) -> "Twist":
        """Make one from what a scenario has written: its two parts, or (forward, left, turn)."""
        if isinstance(written, tuple):
            forward, left, turn = written
            return cls(np.array([forward, left, 0.0]), np.array([0.0, 0.0, turn]))
        return cls(np.array(written.linear), np.array(written.angular))

    def written(self) -> dict[str, list[float]]:
        """Return it as a scenario writes it."""
        return {"linear": self.linear.tolist(), "angular": self.angular.tolist()}

    @property
    def planar(self) -> Array:
        """Forward and left in m/s, and turn in rad/s."""
        return np.array([self.linear[0], self.linear[1], self.angular[2]])

    def __array__(self, *_: object, **__: object) -> Array:
        return np.concatenate((self.linear, self.angular))


@dataclass(frozen=True)
class ObjectState:
    """An object's first link, and the state of its joints.

    Attributes:
        position, quaternion, linear_velocity, angular_velocity: as those of a Base.
        q, v: of its joints, in rad and rad/s or m and m/s; empty for a rigid object.
    """

    position: Array
    quaternion: Array
    linear_velocity: Array
    angular_velocity: Array
    q: Array
    v: Array


@dataclass(eq=False)
class Imu:
    """What an inertial measurement unit reads.

    Attributes:
        quaternion: x, y, z, w of its frame in the world.
        angular_velocity: in rad/s and in its own axes.
        acceleration: the specific force R' (a - g), in m/s². At rest it is 9.81 upwards.
    """

    quaternion: Array
    angular_velocity: Array
    acceleration: Array


class Observation:
    """What the sensors measure at one instant, with their noise, bias and delay.

    All but `q` and `v` is worked out only if it is read. Later steps leave it as it is.

    Attributes:
        time: s since the start or the last reset.
        q: each joint's position in rad or m, in the order of `Robot.joints`.
        v: each joint's velocity in rad/s or m/s.
    """

    __slots__ = ("_known", "q", "time", "v")

    def __init__(self, time: float, q: Array, v: Array, readings: dict[Any, Any]) -> None:
        self.time = time
        self.q = q
        self.v = v
        self._known = readings  # by the name of each property

    def _read(self, attribute: str) -> Any:
        return self._known[attribute]

    def has_read(self, attribute: str) -> bool:
        """Return whether an attribute that is worked out on use, such as "imu", has been read."""
        return attribute in self._known

    @property
    def effort(self) -> Array:
        """The effort applied to each joint in the step that just ended, in N·m or N."""
        return self._read("effort")

    @property
    def base(self) -> Base | None:
        """The pose and velocity of the floating base, or None on a fixed base."""
        return self._read("base")

    @property
    def imu(self) -> Imu | None:
        """What the IMU reads. It is None on a fixed base, unless the scenario mounts an IMU."""
        return self._read("imu")

    @property
    def contacts(self) -> dict[str, Array]:
        """N and then N·m on each link that the ground or an object pushes, in its own frame."""
        return self._read("contacts")

    @property
    def objects(self) -> Mapping[str, ObjectState]:
        """Each object's true state, by name."""
        return self._read("objects")

    @property
    def wrenches(self) -> dict[str, Array]:
        """What all beyond each force-torque sensor exerts on it: N, then N·m, in its frame."""
        return self._read("wrenches")

    @property
    def touches(self) -> dict[str, float]:
        """The sum of the normal forces on each touch sensor, in N."""
        return self._read("touches")

    @property
    def ranges(self) -> dict[str, float]:
        """The m to what each range sensor sees, or infinity if nothing is within its reach."""
        return self._read("ranges")

    @property
    def scans(self) -> dict[str, Array]:
        """Each lidar's ranges in m, in a row for each of several rings. A miss is infinite."""
        return self._read("scans")

    @property
    def images(self) -> dict[str, Array]:
        """Each depth camera's rows, from the top, in m along its axis. A miss is infinite."""
        return self._read("images")

    @property
    def heights(self) -> dict[str, Array]:
        """The m by which each height scan's frame is above the ground, along y and then x."""
        return self._read("heights")


@dataclass(slots=True)
class Command:
    """What each drive is to give: effort + kp (position - q) + kd (velocity - v).

    The drives work that out at the physics rate, from the true state. Each part has a value for
    each joint, and all but the effort may be left out.

    Attributes:
        effort: N·m or N.
        position: rad or m. Without it, there is no term in kp.
        velocity: rad/s or m/s. It is zero if only `position` or `kd` is given.
        kp, kd: the gains, which may also be one number. By default they are the drives' own.
    """

    effort: Array
    position: Array | None = None
    velocity: Array | None = None
    kp: Array | None = None
    kd: Array | None = None

    @property
    def parts(self) -> tuple[Array | None, ...]:
        """Effort, position, velocity, kp and kd."""
        return self.effort, self.position, self.velocity, self.kp, self.kd


def distinct(values: Array) -> Array:
    """Return each number or row once, in order. Asked for no counts, NumPy imports numpy.ma."""
    return np.unique(values, return_counts=True, axis=0 if values.ndim > 1 else None)[0]


def slices(*sizes: int) -> list[slice]:
    """Return where consecutive parts of a row are. Slicing is far quicker than np.split."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
