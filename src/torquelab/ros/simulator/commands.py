"""Turn the messages that controllers send into Commands, or say what is wrong with them."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from torquelab.errors import ControllerError, listed
from torquelab.messages import STAMP, STAMP_END, STAMP_START
from torquelab.messages.commands import GAINS, CommandStream
from torquelab.robot.robot import Robot
from torquelab.ros.conversion import nanoseconds_of, serialize
from torquelab.scenario.entries import Entry
from torquelab.settings import own_name
from torquelab.signals import Array, Command
from torquelab.simulation.commands import joint_values, widened, with_gains


class _Pattern(NamedTuple):
    """Most commands differ from the last only in stamp and efforts, and need no parsing."""

    length: int
    middle: bytes  # all that is between the two
    order: Any
    sender: str


class CommandDecoder:
    """Raises ControllerError for a command that is incomplete or not finite."""

    def __init__(self, robot: Robot, entry: Entry | None = None) -> None:
        self._robot, self._joints = robot, entry.joints if entry else robot.joints
        self._owned = entry.owned if entry and not entry.owns_all else None
        self._has_servos = bool(robot.by_joint(lambda joint: joint.servo_kp + joint.servo_kd).any())
        self._usual: _Pattern | None = None

    def named(self, raw: bytes) -> tuple[int, Command, str]:
        """Return a JointState's stamp in ns, its command, and its frame_id."""
        nanoseconds, command, sender = self._named(raw)
        return nanoseconds, self._whole(command), sender

    def _whole(self, command: Command) -> Command:
        if self._owned is not None:
            command = widened(command, self._owned, len(self._robot.joints))
        if command.kp is None:
            return command
        return with_gains(command, command.kp, command.kd, self._robot)

    def _named(self, raw: bytes) -> tuple[int, Command, str]:
        usual = self._usual
        if usual and len(raw) == usual.length and raw.startswith(usual.middle, STAMP_END):
            seconds, nanoseconds = STAMP.unpack_from(raw, STAMP_START)
            effort = np.frombuffer(raw, float, len(self._joints), STAMP_END + len(usual.middle))
            command = Command(joint_values(effort[usual.order], self._joints))
            return seconds * 10**9 + nanoseconds, command, usual.sender
        message = deserialize_message(raw, JointState)
        sender, names = message.header.frame_id, list(message.name)
        if any(name.endswith(GAINS) and name not in self._joints for name in names):
            return nanoseconds_of(message.header.stamp), self._with_gains(message, names), sender
        order = self._order_of(names)
        command = Command(self._ordered(message.effort, order, "efforts"))
        if self._has_servos and (message.position or message.velocity):
            if message.position:
                command.position = self._ordered(message.position, order, "positions")
            if message.velocity:
                command.velocity = self._ordered(message.velocity, order, "velocities")
        elif not (message.position or message.velocity):
            start = _efforts_start(tuple(message.name), sender)
            if raw.startswith(message.effort.tobytes(), start):
                self._usual = _Pattern(len(raw), raw[STAMP_END:start], order, sender)
        return nanoseconds_of(message.header.stamp), command, sender

    def in_joint_order(self, raw: bytes) -> Command:
        """Read efforts alone, or followed by positions, velocities, kp and kd."""
        data = deserialize_message(raw, Float64MultiArray).data
        if len(data) == 5 * len(self._joints):
            rows = np.reshape(data, (5, -1))
            return self._whole(Command(*(joint_values(row, self._joints) for row in rows)))
        return self._whole(Command(self._ordered(data, np.arange(len(self._joints)), "efforts")))

    def _with_gains(self, message: Any, names: list[str]) -> Command:
        arrays = [message.effort, message.position, message.velocity]
        if any(len(values) != len(names) for values in arrays):
            raise ControllerError(
                "with gains, each name needs a position, a velocity and an effort"
            )
        is_gain = np.array([name.endswith(GAINS) and name not in self._joints for name in names])
        bare = np.array(
            [
                name.removesuffix(GAINS * gain)
                for name, gain in zip(names, is_gain.tolist(), strict=True)
            ]
        )
        values = np.array(arrays)
        parts = values[:, ~is_gain][:, self._order_of(bare[~is_gain].tolist())]
        _, kp, kd = values[:, is_gain][:, self._order_of(bare[is_gain].tolist())]
        return Command(*(joint_values(part, self._joints) for part in (*parts, kp, kd)))

    def _order_of(self, names: list[str]) -> Any:
        names = [own_name(name, self._joints) for name in names]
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


@lru_cache
def _efforts_start(names: tuple[str, ...], sender: str) -> int:
    return CommandStream(names, serialize, sender).efforts_start
