"""What passes between the simulator and the controller manager of torquelab_ros2_control.

Both ways it is a JointState with the name and, as `position`, the value of each interface. The
answer has the state's stamp, and starts with the manager's `update_rate`.
"""

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from torquelab import messages
from torquelab.errors import ControllerError
from torquelab.hardware.interfaces import CommandInterfaces, StateInterfaces
from torquelab.remote.exchange import Exchange
from torquelab.ros.conversion import nanoseconds_of, serialize
from torquelab.signals import Observation
from torquelab.simulation.notes import Notes, Timing

STATES_TOPIC, COMMANDS_TOPIC = "simulator/state_interfaces", "simulator/command_interfaces"


class Hardware:
    def __init__(self, exchange: Exchange, name: str) -> None:
        self._exchange, self._name = exchange, name
        self._scenario = exchange.simulation.scenario
        self._instance = self._scenario.robots[self._scenario.controllers[name].robot]
        self._states = states = StateInterfaces(self._instance)
        self._template = messages.Template(
            serialize,
            messages.JOINT_STATE,
            lambda values: {"name": states.names, "position": values},
            [len(states.names)],
        )
        self._layout: object = None  # the activation and the names that `_commands` is for

    def request(self, nanoseconds: int, observation: Observation) -> bytes:
        self._seen = observation
        return self._template.encode(nanoseconds, self._states.values(observation))

    def receive(self, raw: bytes) -> None:
        """Raises ControllerError."""
        exchange, message = self._exchange, deserialize_message(raw, JointState)
        line, nanoseconds = exchange.lines.get(self._name), nanoseconds_of(message.header.stamp)
        if not (line and nanoseconds in line.open):
            exchange.traffic.ignored += 1
            return
        rate, values = message.position[0], np.array(message.position)[1:]
        if rate > self._scenario.clock.rate:
            raise ControllerError(f"its update_rate of {rate:g} Hz is above physics.rate")
        if (layout := (line.slot, message.name)) != self._layout:
            self._layout, simulation = layout, exchange.simulation
            self._commands = CommandInterfaces(self._instance, message.name[1:])
            timing = Timing(rate, self._scenario.controllers[self._name].timing[1])
            notes = Notes(timing=timing, is_scored=line.slot.is_scored)
            simulation.take_notes(line.slot, notes, simulation.step)
        exchange.receive(
            self._name, nanoseconds, self._commands.command(values, self._seen, 1 / rate)
        )
