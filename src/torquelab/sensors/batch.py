"""What the sensors observe of many states at once."""

from collections.abc import Callable
from functools import cache
from typing import Any

from torquelab.sensors.sensor import Sensor
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Indices, Observation

Sampler = Callable[[Sensor], tuple[Array, Indices]]  # the rows that it reads, and its noise's steps


class BatchReadings(Observation):
    """An Observation whose every array has the runs or the worlds along its first axes.

    `contacts` has every link, with zeros where it touches nothing.
    """

    __slots__ = ("_sensors", "of")

    def __init__(self, sensors: Sensors, time: Any, sampler: Sampler) -> None:
        def measured(sensor: Sensor) -> Array:
            rows, steps = sampler(sensor)
            values = sensor.measure(rows.reshape(-1, rows.shape[-1]), steps.ravel())
            return values.reshape(*rows.shape[:-1], sensor.size)

        self._sensors, self.of = sensors, cache(measured)
        values, count = self.of(sensors.all[0]), sensors.all[0].size // 3
        super().__init__(time, values[..., :count], values[..., count : 2 * count], {})

    def _read(self, attribute: str) -> Any:
        if attribute not in self._known:
            kind, sensors = self._sensors.kinds[attribute]
            self._known[attribute] = kind.gathered(sensors, self.of, of_many=True)
        return self._known[attribute]
