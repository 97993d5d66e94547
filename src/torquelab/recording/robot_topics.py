"""One robot's part of a bag: its sensors, its controllers' commands, and their signals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from torquelab import messages
from torquelab.messages import Serializer, Template
from torquelab.messages.commands import CommandStream
from torquelab.messages.signals import signal_template, signal_topic
from torquelab.scenario.instance import RobotInstance
from torquelab.sensors.sensors import Sensors
from torquelab.sensors.streams import SensorStreams
from torquelab.signals import Array, Command, Indices
from torquelab.simulation.log import Answers, Block, Driver

Add = Callable[[str, str, Any, list[bytes]], None]  # a topic, its type, stamps in ns and messages


class RobotTopics:
    def __init__(
        self, instance: RobotInstance, sensors: Sensors, serialize: Serializer, add: Add
    ) -> None:
        self._clock, self._serialize, self._add = instance.clock, serialize, add
        self._states, self._prefix = SensorStreams(sensors, serialize), sensors.prefix
        self._robot, self._entries, self._last_q = (
            instance.robot,
            instance.controllers,
            instance.initial_q,
        )
        self._commands: dict[str, CommandStream] = {}
        self._signals: dict[str, tuple[str, Template]] = {}  # by topic

    def add_states(self, block: Block, readings: Array) -> None:
        stamps = self._clock.stamps(block.first_stamp + np.arange(len(block)))
        for topic, times, sent in self._states.encode_all(stamps, block.first_step, readings):
            self._add(topic, self._states.types[topic], times, sent)

    def add_answers(self, block: Block) -> None:
        """The block is its robot's own."""
        for (name, has), answers in block.entries.commands.items():
            self._add_commands(block, name, has, answers)
        for name, (logged, values) in block.entries.signals.items():
            controller, _, own_name = name.partition("/")
            self._add_signal(controller, own_name, np.array(logged[1:]), np.array(values[1:]))
        self._last_q = block.states.q[-1]

    def _add_commands(
        self, block: Block, controller: str, has: tuple[bool, ...], answers: Answers
    ) -> None:
        stamps, packed = np.array(answers[0]), np.frombuffer(b"".join(answers[1]))
        given = iter(packed.reshape(len(stamps), sum(has), len(self._robot.joints)).swapaxes(0, 1))
        parts: Any = [next(given) if is_there else None for is_there in has]
        times = self._clock.stamps(stamps)
        data = self._command_stream(controller).encode_all(times, Command(*parts))
        self._add(f"{self._prefix}{controller}/effort", messages.JOINT_STATE, times, data)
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
            if (topic := self._prefix + signal_topic(controller, name)) not in self._signals:
                self._signals[topic] = signal_template(self._serialize, values[0])
            (kind, template), times = self._signals[topic], self._clock.stamps(stamps)
            self._add(
                topic, kind, times, template.encode_all(times, values.reshape(len(times), -1))
            )

    def _command_stream(self, controller: str) -> CommandStream:
        if controller not in self._commands:
            entry = self._entries.get(controller)
            self._commands[controller] = CommandStream(
                self._robot.joints, self._serialize, owned=entry.owned if entry else None
            )
        return self._commands[controller]
