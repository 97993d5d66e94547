"""A run as a rosbag2, written from the simulation's own log so that no step can be missed."""

from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from torquelab import messages
from torquelab.display.frames import FrameEncoder
from torquelab.display.moment import moment_of
from torquelab.display.scene import FRAME_RATE, Scene, steps_per_frame
from torquelab.display.scenery import scenery_markers
from torquelab.messages import Fields, Serializer
from torquelab.recording.robot_topics import RobotTopics
from torquelab.robot.urdf.writer import published_urdf
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Indices
from torquelab.simulation.log import Block

_FRAMES_PER_SCENERY = 5 * FRAME_RATE  # it is repeated for an RViz that starts late


class Store(Protocol):
    """An open MCAP bag."""

    def __init__(self, folder: Path) -> None: ...

    @staticmethod
    def serialize(kind: str, fields: Fields) -> bytes: ...

    def add_topic(self, topic: str, kind: str, latched: bool) -> None: ...

    def write(self, topics: Indices, nanoseconds: Indices, data: list[bytes]) -> None:
        """Write messages in the order of time. Topics are numbered as they were added."""

    def close(self) -> None: ...


class BagWriter:
    """Messages are filed under their simulated time."""

    def __init__(
        self, scenario: Scenario, rigs: dict[str, Sensors], store: Store, serialize: Serializer
    ) -> None:
        self._store, self._clock = store, scenario.clock
        self._plant = next(iter(rigs.values())).plant
        self._robots = {
            name: RobotTopics(scenario.robots[name], sensors, serialize, self._add)
            for name, sensors in rigs.items()
        }
        self._scene = Scene(scenario)
        moving = self._scene.joints(lambda _, joint: joint.kind != "fixed")
        self._frames = FrameEncoder(self._scene, moving, serialize)
        self._steps_per_frame = steps_per_frame(scenario.clock.rate)
        self._topics: dict[str, int] = {}
        self._waiting: list[tuple[int, Any, list[bytes]]] = []  # a topic, stamps and messages
        scenery = scenery_markers(scenario.world)
        self._scenery = serialize(messages.MARKERS, {"markers": scenery}) if scenery else b""
        for robot, prefix in scenario.world.prefixes.items():
            text = serialize(messages.STRING, {"data": published_urdf(robot.description)})
            self._add(f"{prefix}robot_description", messages.STRING, [0], [text], latched=True)
        fixed = self._scene.static_transforms(self._scene.joints(lambda _, j: j.kind == "fixed"))
        data = serialize(messages.TRANSFORMS, fixed)
        self._add("tf_static", messages.TRANSFORMS, [0], [data], latched=True)

    def encode(self, block: Block, readings: dict[str, Array]) -> int:
        """Return how many bytes of messages now wait for `write`."""
        for name, topics in self._robots.items():
            topics.add_states(block, readings[name])
        stamps = block.first_stamp + np.arange(len(block))
        if len(rows := np.flatnonzero(stamps % self._steps_per_frame == 0)):
            self._add_frames(block, rows)
        for name, topics in self._robots.items():
            topics.add_answers(block.of(name))
        for topic, kind, stamp, data in block.entries.messages:
            self._add(topic, kind, [self._clock.nanoseconds(stamp)], [data])
        return sum(sum(map(len, batch)) for _, _, batch in self._waiting)

    def close(self) -> None:
        self._store.close()

    def _add_frames(self, block: Block, rows: Indices) -> None:
        times, moments = self._clock.stamps(block.first_stamp + rows), []
        for row, nanoseconds in zip(rows.tolist(), times.tolist(), strict=True):
            frame = (block.first_stamp + row) // self._steps_per_frame
            if self._scenery and frame % _FRAMES_PER_SCENERY == 0:
                self._add("markers", messages.MARKERS, [nanoseconds], [self._scenery])
            state, step = block.layout.views(block.rows[row]), block.first_step + row
            signals = {name: held[row] for name, held in block.signals.items()}
            moments.append(
                moment_of(
                    self._plant, state, nanoseconds, step, block.drivers, block.pushes, signals
                )
            )
        self._add("tf", messages.TRANSFORMS, times, self._frames.transforms(moments))
        self._add("markers", messages.MARKERS, times, [*map(self._frames.markers, moments)])

    def _add(
        self, topic: str, kind: str, nanoseconds: Any, data: list[bytes], latched: bool = False
    ) -> None:
        if topic not in self._topics:
            self._topics[topic] = len(self._topics)
            self._store.add_topic(f"/{topic}", kind, latched)
        self._waiting.append((self._topics[topic], nanoseconds, data))

    def write(self) -> None:
        topics, stamps, batches = zip(*self._waiting, strict=True)
        self._waiting, times, data = [], np.concatenate(stamps), [*chain.from_iterable(batches)]
        order, numbers = times.argsort(kind="stable"), np.repeat(topics, [*map(len, batches)])
        self._store.write(numbers[order], times[order], [*map(data.__getitem__, order.tolist())])
