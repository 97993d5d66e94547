"""The sensors' readings as messages on their topics."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from torquelab.messages import Serializer
from torquelab.messages.channels import Encoder
from torquelab.sensors.sensor import Sensor, nonzero_rows
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.signals import Array, Indices


class SensorStreams:
    """A sensor is sent when it has a new sample, and `joint_states` at every step.

    A sparse sensor's topic carries each sample that is not zero, and then one zero.
    """

    def __init__(self, sensors: Sensors, serialize: Serializer) -> None:
        self._sensors = sensors
        self.types: dict[str, str] = {}  # by topic
        self._encoders = {}  # by topic
        self._topics = {}  # of each sensor's channels
        self._zeros = {}  # by sparse topic
        for sensor in (sensor for sensor in sensors.all if sensor.channels):
            self._topics[sensor] = topics = list[str]()
            for channel in sensor.channels:
                topic = sensors.prefix + channel.topic
                topic += f"_{len(self.types)}" * (topic in self.types)
                self.types[topic], self._encoders[topic] = channel.kind, Encoder(channel, serialize)
                topics.append(topic)
                if sensor.is_sparse:
                    self._zeros[topic] = np.zeros(len(channel.parts))
        self.cast_topics = [t for s, topics in self._topics.items() if s.is_cast for t in topics]
        self.sparse_topics = list(self._zeros)
        self._were_sent: dict[Sensor, list[int]] = {}  # the channels of each sparse sensor

    def is_idle(self, topic: str) -> bool:
        """Whether a sparse topic's last sample was zero."""
        return all(
            self._topics[sensor][index] != topic
            for sensor, sent in self._were_sent.items()
            for index in sent
        )

    def zero(self, topic: str, nanoseconds: int) -> bytes:
        """Return a zero for one of the sparse topics."""
        return self._encoders[topic].one(nanoseconds, self._zeros[topic])

    def encode(
        self, nanoseconds: int, step: int, readings: Readings, is_heard: Callable[[str], Any] = bool
    ) -> Iterator[tuple[str, bytes]]:
        """Rays are cast only for a topic that is heard."""
        sensors, encoders = self._sensors, self._encoders
        for sensor, topics in self._topics.items():
            if sensors.lags and not sensors.is_fresh(sensor, step):
                continue
            if sensor.is_cast:
                for topic in filter(is_heard, topics):
                    yield topic, encoders[topic].one(nanoseconds, readings.of(sensor))
                continue
            if not sensor.is_sparse:
                yield topics[0], encoders[topics[0]].one(nanoseconds, readings.of(sensor))
                continue
            rows = readings.of(sensor).reshape(len(topics), -1)
            now = nonzero_rows(rows)
            for index in dict.fromkeys(self._were_sent.get(sensor, []) + now):
                yield topics[index], encoders[topics[index]].one(nanoseconds, rows[index])
            self._were_sent[sensor] = now

    def encode_all(
        self, nanoseconds: Indices, first_step: int, readings: Array
    ) -> Iterator[tuple[str, Indices, list[bytes]]]:
        """Likewise for rows of packed readings. Yield each topic with its stamps and messages."""
        steps = first_step + np.arange(len(readings))
        for sensor, topics in self._topics.items():
            values = readings[:, self._sensors.parts[sensor]]
            has_come = ~np.isnan(values[:, -1:]).any(axis=1)  # a real robot need not send it
            (rows,) = np.nonzero(self._sensors.is_fresh(sensor, steps) & has_come)
            if not len(rows):
                continue
            values = np.tile(values[rows], len(topics) if sensor.is_cast else 1)
            values = values.reshape(len(rows), len(topics), -1)
            is_sent = np.ones(values.shape[:2], dtype=bool)
            if sensor.is_sparse:
                is_set: Any = values.any(axis=2)
                was_set = np.zeros(len(topics), dtype=bool)
                was_set[self._were_sent.get(sensor, [])] = True
                self._were_sent[sensor] = np.flatnonzero(is_set[-1]).tolist()
                is_sent = is_set | np.vstack((was_set, is_set[:-1]))
            for index in np.flatnonzero(is_sent.any(axis=0)):
                topic, own = topics[index], is_sent[:, index]
                stamps = nanoseconds[rows[own]]
                yield topic, stamps, self._encoders[topic].many(stamps, values[own, index])
