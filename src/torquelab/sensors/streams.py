"""The sensors' readings as messages on their topics."""

from collections.abc import Iterator

import numpy as np

from torquelab.messages import Serializer
from torquelab.sensors.sensor import Sensor, nonzero_rows
from torquelab.sensors.sensors import Readings, Sensors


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
                topic = channel.topic + f"_{len(self.types)}" * (channel.topic in self.types)
                self.types[topic], self._encoders[topic] = channel.kind, channel.encoder(serialize)
                topics.append(topic)
                if sensor.is_sparse:
                    self._zeros[topic] = np.zeros(len(channel.parts))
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
        return self._encoders[topic](nanoseconds, self._zeros[topic])

    def encode(
        self, nanoseconds: int, step: int, readings: Readings
    ) -> Iterator[tuple[str, bytes]]:
        sensors, encoders = self._sensors, self._encoders
        for sensor, topics in self._topics.items():
            if sensors.lags and not (sensor is sensors.all[0] or sensors.is_fresh(sensor, step)):
                continue
            if len(reading := readings.of(sensor)) and reading[-1] != reading[-1]:
                continue  # a real robot has not sent it
            if not sensor.is_sparse:
                yield topics[0], encoders[topics[0]](nanoseconds, reading)
                continue
            rows = reading.reshape(len(topics), -1)
            now = nonzero_rows(rows)
            for index in dict.fromkeys(self._were_sent.get(sensor, []) + now):
                yield topics[index], encoders[topics[index]](nanoseconds, rows[index])
            self._were_sent[sensor] = now
