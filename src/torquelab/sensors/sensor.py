"""What every kind of sensor derives from, and what it is built with."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, ClassVar, Self

import numpy as np

from torquelab.errors import within
from torquelab.messages.channels import Channel
from torquelab.physics.plant import Plant
from torquelab.sensors.imperfection import Errors, Imperfection, Steps
from torquelab.sensors.options import Deviations, SensorOptions
from torquelab.settings import own_name, per_joint
from torquelab.signals import Array, slices
from torquelab.world.world import prefix_of

# A quantity's place here is the number of its noise's stream, which stored runs depend on.
_QUANTITIES = tuple(vars(Deviations()))
_BY_JOINT = _QUANTITIES[:3]


class Rig:
    """The plant that the sensors are on, and what the scenario and the file say of them."""

    def __init__(self, plant: Plant, options: SensorOptions, seed: int, robot: str) -> None:
        self.plant, self.options, self.seed = plant, options, seed
        self.name, self.prefix, self.layout = robot, prefix_of(robot), plant.layout.of(robot)
        self.robot = plant.world.robots[robot]
        links = (plant.world.locate(link) for link in plant.contact_links)
        self.contact_links = tuple(link for owner, link in links if owner is self.robot)
        self.is_noisy = False
        self.quantity = cache(self._quantity)

    def errors(self, stream: int | str, std: Array, *more: Any) -> Errors:
        """A named sensor's stream comes from its name, so that adding one changes no other."""
        number = stream if isinstance(stream, int) else zlib.crc32(stream.encode()) + 2**32
        self.is_noisy |= bool(self.options.noise and std.any())
        return Errors(number, std * self.options.noise, *more)

    def imperfection(self, *quantities: str) -> Imperfection:
        return Imperfection(self.seed, *map(self.quantity, quantities))

    def covariance(self, *quantities: str) -> Array:
        """Return that of some vectors in a row, as a message has it."""
        return np.diag(np.repeat([self.quantity(name).variance for name in quantities], 3)).ravel()

    def _quantity(self, name: str) -> Errors:
        """Return the errors of one of the keys of `sensors.std`."""
        options, description = self.options, self.robot.description
        std, bias = getattr(options.std, name), getattr(options.bias, name)
        from_file: Any = description.noise.get(name, 0.0)
        cutoff: Any = description.cutoffs.get(name, np.inf)
        stream = _QUANTITIES.index(name)
        if name not in _BY_JOINT:
            shape = (len(self.contact_links), 3) if name.startswith("contact") else (3,)
            deviation = np.full(shape, from_file if std is None else std, dtype=float)
            return self.errors(stream, deviation, bias or 0.0, cutoff, 0.0, name == "orientation")
        joints = self.robot.joints
        with within("std", name):
            deviation = per_joint(std, joints, self._by_joint(from_file, 0.0))
        with within("bias", name):
            bias = per_joint(bias, joints, 0.0)
        with within("resolution"):
            resolution = per_joint(options.resolution if name == "position" else None, joints, 0.0)
        return self.errors(stream, deviation, bias, self._by_joint(cutoff, np.inf), resolution)

    def _by_joint(self, from_file: Any, default: float) -> Array:
        joints = self.robot.joints
        given = from_file.items() if isinstance(from_file, dict) else ()
        by_name = {own_name(name, joints): value for name, value in given}
        return np.array([by_name.get(joint, default) for joint in joints])


class Sensor:
    """A reading is a flat array: the numbers of each of its channels in turn.

    To add a kind, subclass this in a file of its own and list it in sensors.py.

    Attributes:
        attribute: of the Observation, which holds what `present` gives.
        key: under which the scenario's `sensors` section knows it.
        is_sparse: whether a channel is sent only while it is not zero, and then once more.
        may_lack_parts: whether a real one may measure only some of its numbers.
        is_cast: whether its reading is only a state, from which its values are worked out on use.
        is_tabled: whether its readings go in states.csv, which has the true state anyway.
    """

    attribute: ClassVar[str]
    key: ClassVar[str]
    is_sparse: ClassVar[bool] = False
    may_lack_parts: ClassVar[bool] = False
    is_cast: ClassVar[bool] = False
    is_tabled = True

    channels: Sequence[Channel] = ()
    columns: Any  # where its true values are in a state's row
    imperfection: Imperfection
    delay: float  # s
    rate: float | None  # Hz

    def __init__(self, rig: Rig) -> None:
        description, options = rig.robot.description, rig.options
        delay = getattr(options.delay, self.key)
        self.delay = description.sensor_delays.get(self.key, 0.0) if delay is None else delay
        self.rate = getattr(options.rate, self.key) or description.sensor_rates.get(self.key)

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        """Yield each sensor of this kind that the robot has."""
        yield cls(rig)

    @classmethod
    def gathered(
        cls, sensors: Sequence[Self], read: Callable[[Self], Array], of_many: bool = False
    ) -> Any:
        """Return the Observation's attribute, from the readings of each sensor of this kind."""
        if not sensors:
            return None
        return (sensors[0].present_all if of_many else sensors[0].present)(read(sensors[0]))

    def reseeded(self, seed: int) -> Self:
        """Return one that differs only in its noise."""
        other = copy(self)
        if hasattr(self, "imperfection"):
            other.imperfection = self.imperfection.reseeded(seed)
        return other

    @cached_property
    def size(self) -> int:
        return sum(len(channel.parts) for channel in self.channels)

    def measure(self, rows: Array, steps: Steps) -> Array:
        """Return a new reading from a state's row, or a reading for each of some rows."""
        return self.imperfection.measured(steps, self.true_values(rows))

    def true_values(self, rows: Array) -> Array:
        values: Array = rows[self.columns] if rows.ndim == 1 else rows.take(self.columns, -1)
        return values

    def received(self, message: Any) -> Array:
        """Return one channel's numbers from its message, which is how a real robot gives them."""
        raise NotImplementedError

    def present(self, reading: Array) -> Any:
        return reading

    def present_all(self, readings: Array) -> Any:
        """Likewise, for readings along any first axes, which every array then has too."""
        return self.present(readings)


def splitter(*sizes: int) -> Callable[[Array], tuple[Array, ...]]:
    """Return what cuts readings into parts along their last axis, in one call."""
    return itemgetter(*((..., part) for part in slices(*sizes)))


def nonzero_rows(rows: Array) -> list[int]:
    return list(dict.fromkeys(rows.nonzero()[0].tolist()))
