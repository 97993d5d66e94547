"""A run as a rosbag2, written from the simulation's own log so that no step can be missed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from torquelab import messages
from torquelab.display.moment import Moment, moment_of
from torquelab.display.scene import FRAME_RATE, Scene, steps_per_frame
from torquelab.display.scenery import scenery_markers
from torquelab.messages import Fields
from torquelab.messages.commands import CommandStream
from torquelab.messages.signals import signal_encoder, signal_topic
from torquelab.robot.urdf.writer import published_urdf
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.sensors.streams import SensorStreams
from torquelab.simulation.log import Block, Driver

_FRAMES_PER_SCENERY = 5 * FRAME_RATE  # it is repeated for an RViz that starts late


class Store(Protocol):
    """An open MCAP bag."""

    def serialize(self, kind: str, fields: Fields) -> bytes: ...

    def add_topic(self, topic: str, kind: str, latched: bool) -> None: ...

    def write(self, topic: str, nanoseconds: int, data: bytes) -> None: ...

    def flush(self) -> None:
        """Hand what is written so far to the operating system."""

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
        self._signals: dict[str, tuple[str, Callable[[Any], bytes]]] = {}  # by topic
        self._scene = Scene(scenario)
        self._moving_joints = list(description.moving_joints())
        self._steps_per_frame = steps_per_frame(scenario.clock.rate)
        self._topics: set[str] = set()
        scenery = scenery_markers(scenario.world)
        self._scenery = store.serialize(messages.MARKERS, {"markers": scenery}) if scenery else b""
        fixed = [joint for joint in description.joints if joint.kind == "fixed"]
        for topic, kind, fields in (
            ("robot_description", messages.STRING, {"data": published_urdf(description)}),
            ("tf_static", messages.TRANSFORMS, self._scene.static_transforms(fixed)),
        ):
            self._write(topic, kind, 0, store.serialize(kind, fields), latched=True)

    def add(self, block: Block, readings: list[Readings]) -> None:
        for index, measured in enumerate(readings):
            step, stamp = block.first_step + index, block.first_stamp + index
            nanoseconds = self._clock.nanoseconds(stamp)
            for topic, data in self._states.encode(nanoseconds, step, measured):
                self._write(topic, self._states.types[topic], nanoseconds, data)
            frame, remainder = divmod(stamp, self._steps_per_frame)
            if not remainder:
                self._add_frame(frame, self._moment(block, index, nanoseconds))
        for controller, stamp, command in block.happenings.commands:
            nanoseconds = self._clock.nanoseconds(stamp)
            data = self._command_stream(controller).encode(nanoseconds, command)
            self._write(f"{controller}/effort", messages.JOINT_STATE, nanoseconds, data)
        for name, (stamps, values) in block.happenings.signals.items():
            controller, _, own_name = name.partition("/")
            self._add_signal(controller, own_name, stamps[1:], values[1:])
        for driver in (driver for driver in block.drivers if driver.is_scored):
            self._add_tracking(block, driver)
        for topic, kind, stamp, data in block.happenings.messages:
            self._write(topic, kind, self._clock.nanoseconds(stamp), data)
        self._last_q = block.states.q[-1]
        self._store.flush()

    def _add_signal(self, controller: str, name: str, stamps: Any, values: Any) -> None:
        topic = signal_topic(controller, name)
        for stamp, value in zip(stamps, values, strict=True):
            if topic not in self._signals:
                self._signals[topic] = signal_encoder(self._store.serialize, value)
            kind, encode = self._signals[topic]
            self._write(topic, kind, self._clock.nanoseconds(stamp), encode(value))

    def _add_tracking(self, block: Block, driver: Driver) -> None:
        """Add the reference and the error of each step that a command of it acted in."""
        stamps = [stamp for name, stamp, _ in block.happenings.commands if name == driver.name]
        rows = np.array(stamps, dtype=int) - block.first_stamp
        rows = rows[rows >= -1]
        targets = driver.reference.positions((block.first_step + rows) / self._clock.rate)
        q = np.vstack((block.states.q, self._last_q))[rows]
        errors = self._robot.difference(self._robot.coordinates.positions(q), targets)
        for name, values in (("reference", targets), ("error", errors)):
            if f"{driver.name}/{name}" not in block.happenings.signals:
                own = values[:, driver.owned]
                self._add_signal(driver.name, name, (block.first_stamp + rows).tolist(), own)

    def _command_stream(self, controller: str) -> CommandStream:
        if controller not in self._commands:
            entry = self._entries.get(controller)
            self._commands[controller] = CommandStream(
                self._robot.joints, self._store.serialize, owned=entry.owned if entry else None
            )
        return self._commands[controller]

    def _moment(self, block: Block, index: int, nanoseconds: int) -> Moment:
        state, step = block.layout.views(block.rows[index]), block.first_step + index
        signals = {name: held[index].tolist() for name, held in block.signals.items()}
        return moment_of(
            self._plant, state, nanoseconds, step, block.drivers, block.pushes, signals
        )

    def close(self) -> None:
        self._store.close()

    def _add_frame(self, frame: int, moment: Moment) -> None:
        nanoseconds = moment.nanoseconds
        if self._scenery and frame % _FRAMES_PER_SCENERY == 0:
            self._write("markers", messages.MARKERS, nanoseconds, self._scenery)
        for topic, kind, fields in (
            ("tf", messages.TRANSFORMS, self._scene.transforms(self._moving_joints, moment)),
            ("markers", messages.MARKERS, self._scene.markers(moment)),
        ):
            self._write(topic, kind, nanoseconds, self._store.serialize(kind, fields))

    def _write(
        self, topic: str, kind: str, nanoseconds: int, data: bytes, latched: bool = False
    ) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self._store.add_topic(f"/{topic}", kind, latched)
        self._store.write(f"/{topic}", nanoseconds, data)
