"""What passes between the plant and a controller. SI units; quaternions are x, y, z, w."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Base:
    """A floating base: position and linear velocity in world axes, angular velocity in its own."""

    position: Array
    quaternion: Array
    linear_velocity: Array = field(default_factory=lambda: np.zeros(3))
    angular_velocity: Array = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class ObjectState:
    """An object's first link, in a Base's terms, and the state of its joints."""

    position: Array
    quaternion: Array
    linear_velocity: Array
    angular_velocity: Array
    q: Array
    v: Array


@dataclass(frozen=True)
class Imu:
    """Orientation in the world; rate and specific force (+g upwards at rest) in the IMU's axes."""

    quaternion: Array
    angular_velocity: Array
    acceleration: Array


@dataclass(frozen=True)
class Readings:
    """All that is measured besides joint positions and velocities."""

    effort: Array
    base: Base | None
    imu: Imu | None
    contacts: dict[str, Array]
    objects: Mapping[str, ObjectState] = field(default_factory=dict)


class Observation:
    """One measured instant, `time` seconds after the start or the last reset."""

    __slots__ = ("_readings", "q", "time", "v")

    def __init__(
        self, time: float, q: Array, v: Array, readings: Readings | Callable[[], Readings]
    ) -> None:
        self.time = time
        self.q = q
        self.v = v
        self._readings = readings

    def __reduce__(self) -> tuple[type, tuple[float, Array, Array, Readings]]:
        return Observation, (self.time, self.q, self.v, self.readings)

    @property
    def readings(self) -> Readings:
        # Most laws use only q and v, so the rest is worked out when first asked for.
        if callable(self._readings):
            self._readings = self._readings()
        return self._readings

    @property
    def effort(self) -> Array:
        """The effort applied in the step that just ended."""
        return self.readings.effort

    @property
    def base(self) -> Base | None:
        """None on a fixed base."""
        return self.readings.base

    @property
    def imu(self) -> Imu | None:
        """None on a fixed base, unless the scenario mounts an IMU."""
        return self.readings.imu

    @property
    def contacts(self) -> dict[str, Array]:
        """The force and torque on each link that the ground or an object pushes, in its frame."""
        return self.readings.contacts

    @property
    def objects(self) -> Mapping[str, ObjectState]:
        """Each object's true state, by name."""
        return self.readings.objects


@dataclass(slots=True)
class Command:
    """An effort for each joint and, optionally, setpoints for the drives' own servo."""

    effort: Array
    position: Array | None = None
    velocity: Array | None = None


def slices(*sizes: int) -> list[slice]:
    """Return where consecutive parts of a row are. Slicing is far quicker than np.split."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
