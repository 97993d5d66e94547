"""The topic on which a real robot's motors listen, and who is subscribed to it."""

import math
from collections.abc import Sequence
from time import monotonic
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.duration import Duration
from rclpy.node import Node, NodeNameNonExistentError
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSCompatibility, ReliabilityPolicy, qos_check_compatible

from torquelab import messages
from torquelab.hardware.listeners import Listener, Survey
from torquelab.messages.signals import signal_template
from torquelab.ros.conversion import message_class, serialize
from torquelab.ros.driver.manager import ManagerClient
from torquelab.ros.driver.question import Question
from torquelab.signals import Array

_URGENT, _ROUTINE = 0.01, 0.1  # s between two looks at the graph
_PARAMETERS = ("joints", "interface_name", "command_timeout")
_NAMELESS = "a new subscriber"
_NO_MATCH = QoSCompatibility.ERROR
_LAST_WAIT = Duration(seconds=2)  # DDS is slow to repair a loss


class TopicMotors:
    """The array has no names, so each listener is asked for its parameters.

    ros2_control's forward controllers have `joints` and `interface_name`.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._manager = node, ManagerClient(node)
        self._publisher = node.create_publisher(message_class(messages.NUMBERS), topic, 1)
        self.topic: str = self._publisher.topic_name
        self._inquiries: dict[bytes, _Inquiry] = {}  # by subscription
        self._survey, self._looked, self._matched = Survey(), -math.inf, 0
        self._template: Any = None
        self._are_reliable = True

    def survey(self, is_urgent: bool) -> Survey:
        now, matched = monotonic(), self._publisher.get_subscription_count()
        is_urgent &= bool(self._survey.controllers)  # only a manager has to be asked for news
        is_urgent |= not all(listener.is_known for listener in self._survey.listeners)
        interval = _URGENT if is_urgent else _ROUTINE
        if matched != self._matched or now >= self._looked + interval:
            self._looked, self._matched = now, matched
            # The graph spells out the defaults, which the publisher's own profile leaves open.
            publishers = self._node.get_publishers_info_by_topic(self.topic)
            offers = [e.qos_profile for e in publishers if e.node_name == self._node.get_name()]
            listeners = self._listeners(offers)
            controllers = self._manager.controllers(self.topic, listeners)
            survey = Survey(listeners, controllers, has_rival=len(offers) > 1)
            self._survey = self._survey if survey == self._survey else survey
        elif self._manager.has_news:
            self._looked = -math.inf
        return self._survey

    def send(self, efforts: Array) -> None:
        self._template = self._template or signal_template(serialize, efforts.tolist())[1]
        self._publisher.publish(self._template.encode(0, efforts))

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> None:
        self._manager.switch(activate, deactivate)

    def is_confirmed(self) -> bool:
        """Wait until the last effort has arrived. A best-effort listener never says that it has."""
        return bool(self._publisher.wait_for_all_acked(_LAST_WAIT)) and self._are_reliable

    def _listeners(self, offers: list[Any]) -> tuple[Listener, ...]:
        found = {
            bytes(each.endpoint_gid): each
            for each in self._node.get_subscriptions_info_by_topic(self.topic)
            if each.topic_type == messages.NUMBERS
            and all(
                qos_check_compatible(offer, each.qos_profile)[0] != _NO_MATCH for offer in offers
            )
        }
        for identity in self._inquiries.keys() - found.keys():
            self._inquiries.pop(identity).close()
        for identity in found.keys() - self._inquiries.keys():
            self._inquiries[identity] = _Inquiry(self._node, identity)
        listeners = [self._inquiries[key].listener(found[key]) for key in sorted(found)]
        self._are_reliable = all(
            each.is_tool
            or found[each.identity].qos_profile.reliability == ReliabilityPolicy.RELIABLE
            for each in listeners
        )
        # The publisher may meet a subscription before the graph does, or after.
        unlisted = Listener(_NAMELESS, b"", is_known=False)
        return (*listeners, unlisted) if self._matched != len(found) else tuple(listeners)


class _Inquiry:
    """Finds out what one subscription is for."""

    def __init__(self, node: Node, identity: bytes) -> None:
        self._node, self._identity = node, identity
        self._questions: list[Question] = []
        self._found: Listener | None = None

    def listener(self, endpoint: Any) -> Listener:
        name = f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"
        if "_UNKNOWN_" in name:
            name = _NAMELESS
        elif not self._found:
            self._found = self._answer(name) if self._questions else self._ask(name, endpoint)
        return self._found or Listener(name, self._identity, is_known=False)

    def close(self) -> None:
        while self._questions:
            self._questions.pop().close()

    def _ask(self, name: str, endpoint: Any) -> Listener | None:
        """A node announces its parameters' services before its subscriptions."""
        try:
            place = endpoint.node_name, endpoint.node_namespace
            services = dict(self._node.get_service_names_and_types_by_node(*place))
        except NodeNameNonExistentError:
            return None
        is_recorder = any(kinds[0].startswith("rosbag2_") for kinds in services.values())
        is_command_line = endpoint.node_name.startswith("_ros2cli")
        if is_recorder or is_command_line or name == self._node.get_fully_qualified_name():
            return Listener(name, self._identity, is_tool=True)
        if (service := f"{name}/get_parameters") not in services:
            return Listener(name, self._identity)
        # A node that lacks one of the parameters refuses a request for several.
        requests = (GetParameters.Request(names=[each]) for each in _PARAMETERS)
        self._questions = [Question(self._node, GetParameters, service, each) for each in requests]
        return self._answer(name)

    def _answer(self, name: str) -> Listener | None:
        replies = [question.reply() for question in self._questions]
        if None in replies:
            return None
        self.close()
        joints, interface, timeout = (
            parameter_value_to_python(reply.values[0]) if reply.values else None
            for reply in replies
        )
        return Listener(
            name,
            self._identity,
            joints=tuple(map(str, joints)) if isinstance(joints, list) else (),
            interface=str(interface or ""),
            timeout=timeout if isinstance(timeout, float) and timeout > 0 else math.inf,
        )
