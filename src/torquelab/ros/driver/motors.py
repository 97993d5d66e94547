"""The topic on which a real robot's motors listen."""

from time import monotonic
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from torquelab import messages
from torquelab.errors import InputError, listed, unknown
from torquelab.messages.signals import signal_template
from torquelab.robot.robot import Robot
from torquelab.ros.conversion import message_class, serialize
from torquelab.settings import own_name
from torquelab.signals import Array

_PATIENCE = 2.0  # s for a listener's parameter service to be found, and for each of its replies
_LAST_TRIES, _LAST_WAIT = 40, Duration(seconds=0.1)


class Motors:
    """The array has no names, so each listener is asked for its parameter `joints`.

    ros2_control's forward controllers have that. If none has, the order is the one given, or else
    that of the robot's joints that have a motor.
    """

    def __init__(self, node: Node, robot: Robot, topic: str, joints: list[str] | None) -> None:
        self._node, self._robot = node, robot
        self._publisher = node.create_publisher(message_class(messages.NUMBERS), topic, 1)
        self.topic: str = self._publisher.topic_name
        self.joints = joints and self._own(joints)
        self._questions: dict[str, _Question] = {}  # by listener
        self._columns: list[int] = []
        self.has_sent = False

    def lack(self) -> str:
        """Call now and then. Say why it cannot send yet. Raises InputError if it never may."""
        for each in self._node.get_subscriptions_info_by_topic(self.topic):
            name = f"{each.node_namespace.rstrip('/')}/{each.node_name}"
            is_ours = name == self._node.get_fully_qualified_name()
            if not (is_ours or name in self._questions or "_UNKNOWN_" in name):
                self._questions[name] = _Question(self._node, name)
        answers = {name: question.answer() for name, question in self._questions.items()}
        for name, answer in answers.items():
            if answer:
                self._note(name, *answer)
        if not (answers and self._publisher.get_subscription_count()):
            return f"nothing listens on {self.topic}"
        if waited := [name for name, answer in answers.items() if answer is None]:
            return f"{listed(waited)} has not said which joints it drives"
        if not self._columns:
            robot = self._robot
            self.joints = self.joints or [robot.joints[i] for i in robot.effort_limits.nonzero()[0]]
            self._columns = [robot.joints.index(joint) for joint in self.joints]
            self._template = signal_template(serialize, self._columns)[1]
        return ""

    def send(self, effort: Array) -> None:
        self.has_sent = True
        self._publisher.publish(self._template.encode(0, effort[self._columns]))

    def send_last(self, effort: Array) -> bool:
        """Return whether every listener that can has confirmed it. DDS is slow to repair a loss."""
        for _ in range(_LAST_TRIES):
            self.send(effort)
            if self._publisher.wait_for_all_acked(_LAST_WAIT):
                return True
        return False

    def _note(self, listener: str, joints: Any, interface: Any) -> None:
        if interface not in (None, "effort"):
            raise InputError(f"{listener} takes {self.topic} as a {interface}, and not as efforts")
        if isinstance(joints, list) and joints:
            joints = self._own(joints)
            if (self.joints or joints) != joints:
                raise InputError(
                    f"{listener} takes its efforts for {listed(joints)}, and not for "
                    f"{listed(self.joints or ())}"
                )
            self.joints = joints

    def _own(self, names: list[str]) -> list[str]:
        known = self._robot.joints
        names = [own_name(name, known) for name in names]
        for name in np.setdiff1d(names, known):
            raise InputError(f"for {self.topic}: {unknown('joint', name, known)}")
        return names


class _Question:
    """A node with no such parameter refuses a request for both, so each goes alone."""

    def __init__(self, node: Node, listener: str) -> None:
        self._client = node.create_client(GetParameters, f"{listener}/get_parameters")
        self._replies: dict[str, Any] = dict.fromkeys(("joints", "interface_name"))
        self._deadline = monotonic() + _PATIENCE

    def answer(self) -> tuple[Any, ...] | None:
        """Return its joints and its interface once it has replied, or () if it cannot be asked."""
        if all(reply and reply.done() for reply in self._replies.values()):
            values = (reply.result().values for reply in self._replies.values())
            return tuple(parameter_value_to_python(each[0]) if each else None for each in values)
        is_late = monotonic() > self._deadline
        if not self._client.service_is_ready():
            return () if is_late else None
        for name, reply in self._replies.items():
            if reply is None or (is_late and not reply.done()):  # an early reply can be lost
                self._replies[name] = self._client.call_async(GetParameters.Request(names=[name]))
                self._deadline = monotonic() + _PATIENCE
        return None
