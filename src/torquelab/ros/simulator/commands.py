"""Turn the messages that controllers send into Commands, or say what is wrong with them."""

from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from torquelab.errors import ControllerError, listed
from torquelab.recording.messages import STAMP, STAMP_END, STAMP_START
from torquelab.robot.robot import Robot
from torquelab.ros.conversion import nanoseconds_of
from torquelab.signals import Array, Command
from torquelab.simulation.commands import joint_values


class CommandDecoder:
    """Raises ControllerError for a command that is incomplete or not finite."""

    def __init__(self, robot: Robot) -> None:
        self._joints = robot.joints
        self._has_servos = bool(robot.by_joint(lambda joint: joint.servo_kp + joint.servo_kd).any())
        self._effort_bytes = 8 * len(robot.joints)
        # Most commands differ from the last only in stamp and efforts, and need no parsing.
        self._middle: bytes | None = None
        self._order: Any = None
        self._sender = ""

    def named(self, raw: bytes) -> tuple[int, Command, str]:
        """Return a JointState's stamp in ns, its command, and its frame_id."""
        efforts_start = len(raw) - self._effort_bytes
        if raw[STAMP_END:efforts_start] == self._middle:
            seconds, nanoseconds = STAMP.unpack_from(raw, STAMP_START)
            effort = np.frombuffer(raw, offset=efforts_start)[self._order]
            return (
                seconds * 10**9 + nanoseconds,
                Command(joint_values(effort, self._joints)),
                self._sender,
            )
        message = deserialize_message(raw, JointState)
        order = self._order_of(list(message.name))
        command = Command(self._ordered(message.effort, order, "efforts"))
        if self._has_servos and message.position:
            command.position = self._ordered(message.position, order, "positions")
            command.velocity = (
                self._ordered(message.velocity, order, "velocities") if message.velocity else None
            )
        elif raw[efforts_start:] == message.effort.tobytes():
            self._middle, self._order, self._sender = (
                raw[STAMP_END:efforts_start],
                order,
                message.header.frame_id,
            )
        return nanoseconds_of(message.header.stamp), command, message.header.frame_id

    def in_joint_order(self, raw: bytes) -> Command:
        data = deserialize_message(raw, Float64MultiArray).data
        return Command(self._ordered(data, np.arange(len(self._joints)), "efforts"))

    def _order_of(self, names: list[str]) -> Any:
        for problem, culprits in (
            ("names unknown joints", [name for name in names if name not in self._joints]),
            ("lacks the joints", [joint for joint in self._joints if joint not in names]),
            ("names twice", [name for name in dict.fromkeys(names) if names.count(name) > 1]),
        ):
            if culprits:
                raise ControllerError(f"its command {problem} {listed(culprits)}")
        return np.array([names.index(joint) for joint in self._joints], dtype=int)

    def _ordered(self, values: Any, order: Any, what: str) -> Array:
        if len(values) != len(self._joints):
            raise ControllerError(
                f"its command has {len(values)} {what} for {len(self._joints)} joints"
            )
        return joint_values(np.asarray(values)[order], self._joints)
