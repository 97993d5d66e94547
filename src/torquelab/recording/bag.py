"""A run as a rosbag2, written from the simulation's own log so that no step can be missed."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from torquelab import messages
from torquelab.display.scene import FRAME_RATE, Scene, Snapshot
from torquelab.display.scenery import scenery_markers
from torquelab.messages import Fields
from torquelab.messages.commands import CommandStream
from torquelab.robot.urdf.writer import published_urdf
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.sensors.streams import SensorStreams
from torquelab.simulation.log import Block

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
        self._commands = CommandStream(robot.joints, store.serialize)
        self._scene = Scene(scenario)
        self._moving_joints = list(description.moving_joints())
        self._steps_per_frame = max(round(scenario.clock.rate / FRAME_RATE), 1)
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
                state = block.layout.views(block.rows[index])
                contacts = self._plant.wrenches(state)
                self._add_frame(
                    frame,
                    Snapshot(
                        nanoseconds,
                        step,
                        block.controller,
                        state.q,
                        state.object_q,
                        contacts,
                        block.pushes,
                    ),
                )
        for controller, stamp, command in block.commands:
            nanoseconds = self._clock.nanoseconds(stamp)
            data = self._commands.encode(nanoseconds, command)
            self._write(f"{controller}/effort", messages.JOINT_STATE, nanoseconds, data)
        self._store.flush()

    def close(self) -> None:
        self._store.close()

    def _add_frame(self, frame: int, snapshot: Snapshot) -> None:
        nanoseconds = snapshot.nanoseconds
        if self._scenery and frame % _FRAMES_PER_SCENERY == 0:
            self._write("markers", messages.MARKERS, nanoseconds, self._scenery)
        for topic, kind, fields in (
            ("tf", messages.TRANSFORMS, self._scene.transforms(self._moving_joints, snapshot)),
            ("markers", messages.MARKERS, self._scene.markers(snapshot)),
        ):
            self._write(topic, kind, nanoseconds, self._store.serialize(kind, fields))

    def _write(
        self, topic: str, kind: str, nanoseconds: int, data: bytes, latched: bool = False
    ) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self._store.add_topic(f"/{topic}", kind, latched)
        self._store.write(f"/{topic}", nanoseconds, data)
