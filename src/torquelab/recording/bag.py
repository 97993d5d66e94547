"""A run as a rosbag2, written from the simulation's own log so that no step can be missed."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from torquelab import messages
from torquelab.display.frames import FrameEncoder
from torquelab.display.moment import moment_of
from torquelab.display.scene import FRAME_RATE, Scene, steps_per_frame
from torquelab.display.scenery import scenery_markers
from torquelab.messages import Fields, Template
from torquelab.messages.commands import CommandStream
from torquelab.messages.signals import signal_template, signal_topic
from torquelab.robot.urdf.writer import published_urdf
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Sensors
from torquelab.sensors.streams import SensorStreams
from torquelab.signals import Array, Indices
from torquelab.simulation.log import Block, Driver

_FRAMES_PER_SCENERY = 5 * FRAME_RATE  # it is repeated for an RViz that starts late


class Store(Protocol):
    """An open MCAP bag."""

    def serialize(self, kind: str, fields: Fields) -> bytes: ...

    def add_topic(self, topic: str, kind: str, latched: bool) -> None: ...

    def write(self, topics: Indices, nanoseconds: Indices, data: list[bytes]) -> None:
        """Write messages in the order of time. Topics are numbered as they were added."""

    def close(self) -> None: ...


OpenStore = Callable[[Path], Store]


class BagWriter:
    """Messages are filed under their simulated time."""

    def __init__(self, scenario: Scenario, sensors: Sensors, store: Store) -> None:
        self._store, self._clock = store, scenario.clock
        robot, description = scenario.robot, scenario.robot.description
        self._plant = sensors.plant
        self._states = SensorStreams(sensors, store.serialize)
        self._robot, self._entries, self._last_q = robot, scenario.controllers, scenario.initial_q
        self._commands: dict[str, CommandStream] = {}
        self._signals: dict[str, tuple[str, Template]] = {}  # by topic
        self._scene = Scene(scenario)
        self._frames = FrameEncoder(self._scene, list(description.moving_joints()), store.serialize)
        self._steps_per_frame = steps_per_frame(scenario.clock.rate)
        self._topics: dict[str, int] = {}
        self._waiting: list[tuple[int, Any, list[bytes]]] = []  # a topic, stamps and messages
        scenery = scenery_markers(scenario.world)
        self._scenery = store.serialize(messages.MARKERS, {"markers": scenery}) if scenery else b""
        fixed = [joint for joint in description.joints if joint.kind == "fixed"]
        for topic, kind, fields in (
            ("robot_description", messages.STRING, {"data": published_urdf(description)}),
            ("tf_static", messages.TRANSFORMS, self._scene.static_transforms(fixed)),
        ):
            self._add(topic, kind, [0], [store.serialize(kind, fields)], latched=True)

    def add(self, block: Block, readings: Array) -> None:
        clock, entries = self._clock, block.entries
        stamps = block.first_stamp + np.arange(len(block))
        for topic, times, sent in self._states.encode_all(
            clock.stamps(stamps), block.first_step, readings
        ):
            self._add(topic, self._states.types[topic], times, sent)
        if len(rows := np.flatnonzero(stamps % self._steps_per_frame == 0)):
            self._add_frames(block, rows)
        for name in dict.fromkeys(name for name, _, _ in entries.commands):
            self._add_commands(block, name)
        for name, (logged, values) in entries.signals.items():
            controller, _, own_name = name.partition("/")
            self._add_signal(controller, own_name, np.array(logged[1:]), np.array(values[1:]))
        for topic, kind, stamp, data in entries.messages:
            self._add(topic, kind, [clock.nanoseconds(stamp)], [data])
        self._last_q = block.states.q[-1]
        self._write()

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

    def _add_commands(self, block: Block, controller: str) -> None:
        own = [(stamp, each) for name, stamp, each in block.entries.commands if name == controller]
        stamps = np.array([stamp for stamp, _ in own])
        times, stream = self._clock.stamps(stamps), self._command_stream(controller)
        data = [*map(stream.encode, times.tolist(), [command for _, command in own])]
        self._add(f"{controller}/effort", messages.JOINT_STATE, times, data)
        for driver in block.drivers:
            if driver.name == controller and driver.is_scored:
                self._add_tracking(block, driver, stamps[stamps >= block.first_stamp - 1])

    def _add_tracking(self, block: Block, driver: Driver, stamps: Indices) -> None:
        """Add the reference and the error of each state that it answered."""
        rows = stamps - block.first_stamp
        targets = driver.reference.positions((block.first_step + rows) / self._clock.rate)
        q = np.vstack((block.states.q, self._last_q))[rows]
        errors = self._robot.difference(self._robot.coordinates.positions(q), targets)
        for name, values in (("reference", targets), ("error", errors)):
            if f"{driver.name}/{name}" not in block.entries.signals:
                self._add_signal(driver.name, name, stamps, values[:, driver.owned])

    def _add_signal(self, controller: str, name: str, stamps: Indices, values: Array) -> None:
        if values.size:
            if (topic := signal_topic(controller, name)) not in self._signals:
                self._signals[topic] = signal_template(self._store.serialize, values[0])
            (kind, template), times = self._signals[topic], self._clock.stamps(stamps)
            self._add(
                topic, kind, times, template.encode_all(times, values.reshape(len(times), -1))
            )

    def _command_stream(self, controller: str) -> CommandStream:
        if controller not in self._commands:
            entry = self._entries.get(controller)
            self._commands[controller] = CommandStream(
                self._robot.joints, self._store.serialize, owned=entry.owned if entry else None
            )
        return self._commands[controller]

    def _add(
        self, topic: str, kind: str, nanoseconds: Any, data: list[bytes], latched: bool = False
    ) -> None:
        if topic not in self._topics:
            self._topics[topic] = len(self._topics)
            self._store.add_topic(f"/{topic}", kind, latched)
        self._waiting.append((self._topics[topic], nanoseconds, data))

    def _write(self) -> None:
        topics, stamps, batches = zip(*self._waiting, strict=True)
        self._waiting, times, data = [], np.concatenate(stamps), [*chain.from_iterable(batches)]
        order, numbers = times.argsort(kind="stable"), np.repeat(topics, [*map(len, batches)])
        self._store.write(numbers[order], times[order], [*map(data.__getitem__, order.tolist())])
