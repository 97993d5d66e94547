"""All of a robot's sensors, and which state each one's reading at a step is of."""

from collections import deque
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, cast

import numpy as np

from torquelab.clock import Clock
from torquelab.errors import NO_READING, ControllerError, InputError, listed
from torquelab.physics.plant import Plant
from torquelab.sensors.contacts import Contacts
from torquelab.sensors.depth import DepthCamera
from torquelab.sensors.encoders import Encoders
from torquelab.sensors.force_torque import ForceTorque
from torquelab.sensors.height_scan import HeightScan
from torquelab.sensors.imu import InertialUnit
from torquelab.sensors.lidar import Lidar
from torquelab.sensors.mounted import MountedSensor
from torquelab.sensors.objects import ObjectTracker
from torquelab.sensors.odometry import Odometry
from torquelab.sensors.options import LONGEST_DELAY, LOWEST_RATE, SensorOptions
from torquelab.sensors.range import Range
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.sensors.touch import Touch
from torquelab.signals import Array, Observation, slices

KINDS: tuple[type[Sensor], ...] = (
    Encoders,
    Odometry,
    InertialUnit,
    Contacts,
    ObjectTracker,
    ForceTorque,
    Touch,
    Range,
    Lidar,
    DepthCamera,
    HeightScan,
)

Sample = tuple[bytes, int]  # a state's row, and its step
_UNREAD = np.zeros(0)


class Sensors:
    """A sensor samples at its own ticks, and a sample is read from its delay later until the next.

    Before the first has arrived, that one is read all the same.
    """

    def __init__(
        self, plant: Plant, options: SensorOptions, seed: int, clock: Clock, robot: str = ""
    ) -> None:
        rig = Rig(plant, options, seed, robot)
        self.plant, self.prefix = plant, rig.prefix
        self.kinds = {kind.attribute: (kind, list(kind.fitted(rig))) for kind in KINDS}
        self.all = [sensor for _, sensors in self.kinds.values() for sensor in sensors]
        sizes = [sensor.size for sensor in self.all]
        self.size, self.parts = sum(sizes), dict(zip(self.all, slices(*sizes), strict=True))
        self._encoders = cast("Encoders", self.all[0])
        self._joint_count = len(rig.robot.joints)
        self._timings = {}  # the delay in steps and the ticks of each that lags
        for sensor in self.all:
            rate = min(sensor.rate or clock.rate, clock.rate)
            if sensor.delay > LONGEST_DELAY or rate < min(LOWEST_RATE, clock.rate):
                raise InputError(
                    f"a sensor's delay is at most {LONGEST_DELAY:g} s, and its rate at least "
                    f"{LOWEST_RATE:g} Hz; set those of the file's {sensor.key} here"
                )
            if sensor.delay or rate < clock.rate:
                self._timings[sensor] = clock.steps(sensor.delay), clock.ticks(rate)
        ages = (delay + ticks.after(0) + 1 for delay, ticks in self._timings.values())
        # The last rows. If any sensor lags, `remember` must be given each one.
        self.history: deque[bytes] = deque([plant.row], max(ages, default=0))
        self.lags, self.is_noisy = bool(self._timings), rig.is_noisy
        self._is_true = self._encoders.is_exact and self._encoders not in self._timings
        self.prompt = {  # by attribute, each that is alone in it and is not late
            sensor.attribute: sensor
            for sensor in self.all
            if not (isinstance(sensor, MountedSensor) or sensor in self._timings)
        }
        self._coordinates = coordinates = rig.robot.coordinates
        self._has_balls = bool(coordinates.balls)
        q, v = plant.live.q[plant.world.in_q[robot]], plant.live.v[plant.world.in_v[robot]]
        self._live = q, coordinates.joint_slots, v, coordinates.dofs

    def reseeded(self, seed: int) -> "Sensors":
        """Return the same sensors with other noise, and with no history."""
        other, new = copy(self), {sensor: sensor.reseeded(seed) for sensor in self.all}
        other.kinds = {
            attribute: (kind, [new[sensor] for sensor in sensors])
            for attribute, (kind, sensors) in self.kinds.items()
        }
        other.all, other._encoders = list(new.values()), cast("Encoders", new[self._encoders])
        other.prompt = {attribute: new[sensor] for attribute, sensor in self.prompt.items()}
        other.parts = {new[sensor]: part for sensor, part in self.parts.items()}
        other._timings = {new[sensor]: timing for sensor, timing in self._timings.items()}
        other.history = deque([self.plant.row], self.history.maxlen)
        return other

    def remember(self, rows: bytes) -> None:
        """Take in the states of the next steps."""
        width = 8 * self.plant.layout.width
        first = max(len(rows) - width * (self.history.maxlen or 0), 0)
        self.history.extend(rows[at : at + width] for at in range(first, len(rows), width))

    def observe(self, step: int, time: float) -> "Readings":
        """Measure the plant's current state, which is that of `step`."""
        now, late = (self.plant.row, step), None
        if self.lags:
            late = {}
            for sensor in self._timings:
                sampled = self.sampled(sensor, step)
                late[sensor] = self.history[sampled - step - 1], sampled
        if self._is_true:
            q, slots, v, dofs = self._live
            positions = self._coordinates.positions(q) if self._has_balls else q[slots]
            return Readings(time, positions, v[dofs], self, now, late)
        return self.of_samples(time, now, late)

    def read_all(self, rows: Array, first_step: int) -> Array:
        """Take in the states of the next steps, and return a row of packed readings for each."""
        steps, readings = first_step + np.arange(len(rows)), np.empty((len(rows), self.size))
        known = np.vstack((*map(np.frombuffer, self.history), rows)) if self.lags else rows
        for sensor, part in self.parts.items():
            if sensor in self._timings:
                sampled = self.sampled(sensor, steps)
                readings[:, part] = sensor.measure(known[sampled - steps[-1] - 1], sampled)
            else:
                readings[:, part] = sensor.measure(rows, steps)
        if self.lags:
            self.remember(rows.tobytes())
        return readings

    def is_fresh(self, sensor: Sensor, steps: Any) -> Any:
        """Whether a new sample has arrived at a step, or at each of an array of them."""
        if sensor not in self._timings or sensor is self._encoders:  # that topic has every step
            return steps >= 0
        return (steps == 0) | (self.sampled(sensor, steps) != self.sampled(sensor, steps - 1))

    def unpacked(self, time: float, values: Array) -> "Readings":
        """Return the observation whose readings gave `values` when they were packed."""
        return self._with_encoders(Readings(time, _UNREAD, _UNREAD, self, values))

    def of_samples(
        self, time: float, now: Sample, late: Mapping[Sensor, Sample] | None
    ) -> "Readings":
        """Return the observation of a state, and of earlier ones for those that lag."""
        return self._with_encoders(Readings(time, _UNREAD, _UNREAD, self, now, late))

    def _with_encoders(self, seen: "Readings") -> "Readings":
        # Copies, so that a law gets arrays that are aligned and writable under either transport.
        values, count = seen.of(self._encoders), self._joint_count
        seen.q, seen.v = values[:count].copy(), values[count : 2 * count].copy()
        return seen

    @property
    def lagging(self) -> list[Sensor]:
        return list(self._timings)

    def sampled(self, sensor: Sensor, steps: Any) -> Any:
        """Return the step of the sample that is read at a step, or at each of an array of them."""
        if sensor not in self._timings:
            return steps
        delay, ticks = self._timings[sensor]
        return ticks.latest((steps - delay) * (steps > delay))


class Readings(Observation):
    """What the sensors observe. Most laws use few of them, so each is measured on first use."""

    __slots__ = ("_late", "_row", "_sensors", "_source")

    def __init__(
        self,
        time: float,
        q: Array,
        v: Array,
        sensors: Sensors,
        source: Sample | Array,
        late: Mapping[Sensor, Sample] | None = None,
    ) -> None:
        """`source` is the current sample, or all readings as they are packed."""
        self.time, self.q, self.v = time, q, v
        self._sensors, self._source, self._late = sensors, source, late
        self._known = {}
        self._row: Array | None = None

    def of(self, sensor: Sensor) -> Array:
        known, source = self._known, self._source
        if sensor in known:
            reading: Array = known[sensor]
        elif not isinstance(source, tuple):
            reading = source[self._sensors.parts[sensor]].copy()
        else:
            row, step = self._late.get(sensor, source) if self._late else source
            reading = sensor.measure(np.frombuffer(row), step)
        known[sensor] = reading
        return reading

    def packed(self) -> Array:
        return np.concatenate([self.of(sensor) for sensor in self._sensors.all])

    def _read(self, attribute: str) -> Any:
        known, source = self._known, self._source
        if attribute in known:
            return known[attribute]
        sensor = self._sensors.prompt.get(attribute)
        if sensor and type(source) is tuple:  # as below, in half the calls
            if (row := self._row) is None:
                row = self._row = np.frombuffer(source[0])
            value = sensor.present(sensor.measure(row, source[1]))
        else:
            kind, sensors = self._sensors.kinds[attribute]
            if type(source) is not tuple:
                _refuse_absent(sensors, self.of)
            value = kind.gathered(sensors, self.of)
        known[attribute] = value
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        readings = {attribute: self._read(attribute) for attribute in self._sensors.kinds}
        return Observation, (self.time, self.q, self.v, readings)


def _refuse_absent(sensors: list[Sensor], read: Callable[[Sensor], Array]) -> None:
    """Of a real robot, a reading that has not come is NaN."""
    for sensor in sensors:
        if len(reading := read(sensor)) and reading[-1] != reading[-1] and np.isnan(reading).all():
            raise ControllerError(NO_READING + listed(each.topic for each in sensor.channels))
