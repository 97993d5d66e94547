"""What the sensors that cast many rays share."""

import zlib
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from torquelab import messages
from torquelab.errors import InputError
from torquelab.messages.channels import Channel
from torquelab.sensors.imperfection import Steps
from torquelab.sensors.mounted import MountedSensor
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array

MOST_RAYS = 2**21  # of one sensor


class RaySensor(MountedSensor):
    """Its reading is just where everything was at its last sample, and that step.

    The rays are cast from that when a law or a topic first wants them, in whichever process. So
    it costs nothing between samples, and no image has to travel to a controller's node.
    """

    parts: dict[str, str] = {"": ""}  # noqa: RUF012
    is_cast, is_tabled = True, False
    usual_rate: ClassVar[float]  # Hz
    usual_reach: ClassVar[float] = 30.0  # m
    shape: tuple[int, ...]

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        self.rate, self._seed = self.rate or self.usual_rate, rig.seed
        self.reach, self.nearest = (
            self._setting("reach", self.usual_reach),
            self._setting("nearest", 0.0),
        )
        self._std = float(np.max(self._setting("std", self.mount.std))) * rig.options.noise
        self._bias, self._stream = self._setting("bias", 0.0), zlib.crc32(name.encode())
        self._width = rig.plant.layout.columns.v[0]  # all of q, with which a row starts
        self._sampled = lru_cache(2)(self._sample)

    @property
    def size(self) -> int:
        return int(self._width) + 1

    def refuse_too_many(self, *counts: float) -> None:
        if not 0 < np.prod(counts, dtype=float) <= MOST_RAYS:
            rays = " by ".join(f"{count:g}" for count in counts)
            raise InputError(
                f"it has {rays} rays, and the limit is {MOST_RAYS}", (self.key, self.name)
            )

    def true_ranges(self, q: Array) -> Array:
        raise NotImplementedError

    def reseeded(self, seed: int) -> Self:
        other = copy(self)
        other._seed, other._sampled = seed, lru_cache(2)(other._sample)
        return other

    def measure(self, rows: Array, steps: Steps) -> Array:
        reading = rows[..., : self._width + 1].copy()
        reading[..., -1] = steps
        return reading

    def present(self, reading: Array) -> Array:
        return self._sampled(reading.tobytes())

    def present_all(self, readings: Array) -> Array:
        each = [self.present(reading) for reading in readings.reshape(-1, self.size)]
        return np.reshape(each, (*readings.shape[:-1], *self.shape))

    def channel(
        self, topic: str, kind: str, fields: Any, size: int, sent: Callable[[Array], Array]
    ) -> Channel:
        """Return one whose message has `size` floats, which `sent` makes of the ranges."""

        def as_sent(readings: Array) -> Any:
            rows = [sent(self.present(each)).ravel() for each in np.atleast_2d(readings)]
            return np.array(rows, np.float32).reshape(*readings.shape[:-1], size)

        return Channel(self.name, {}, topic, kind, fields, (size,), as_sent, number=np.float32)

    def image(self, values: Array) -> messages.Fields:
        """Return the fields of an Image in m, as REP 118 has it."""
        height, width = self.shape
        layout = {"height": height, "width": width, "encoding": "32FC1", "step": 4 * width}
        return {"header": messages.header(self.frame_id), **layout, "data": values.view(np.uint8)}

    def _sample(self, packed: bytes) -> Array:
        reading = np.frombuffer(packed)
        ranges = self.true_ranges(reading[:-1]).reshape(self.shape)
        if self.nearest:
            ranges[ranges < self.nearest] = -np.inf  # by REP 117
        if self._std:
            random = np.random.default_rng((self._seed, self._stream, int(reading[-1])))
            ranges += self._std * random.standard_normal(self.shape)
        if self._bias:
            ranges += self._bias
        ranges.setflags(write=False)
        return ranges


def from_origin(directions: Array) -> Array:
    """Return rays as a Plant takes them."""
    return np.pad(directions.reshape(-1, 3), ((0, 0), (3, 0)))
