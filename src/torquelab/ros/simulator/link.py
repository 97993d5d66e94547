"""The simulator's topics for one controller."""

from time import monotonic
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, UInt8MultiArray

from torquelab.control.laws.external import External
from torquelab.errors import ControllerError, InputError
from torquelab.remote.exchange import Exchange
from torquelab.remote.timers import Following
from torquelab.ros.protocol import LATEST, AnswerCodec, answer_topic, request_topic
from torquelab.ros.simulator.commands import CommandDecoder
from torquelab.ros.simulator.hardware import COMMANDS_TOPIC, STATES_TOPIC, Hardware
from torquelab.ros.spinning import Spinner
from torquelab.world.world import prefix_of

# Best effort also matches a reliable publisher.
_ANSWERS = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_EVERY_ANSWER = QoSProfile(depth=1000)


class ControllerLink:
    def __init__(
        self, node: Node, spinner: Spinner, exchange: Exchange, name: str, kind: str
    ) -> None:
        scenario = exchange.simulation.scenario
        entry = scenario.controllers.get(name)
        self.name, self.type, self.is_external = name, kind, bool(entry and entry.is_external)
        self._node, self._exchange = node, exchange
        self.robot = exchange.simulation.schedule.candidates[name].robot
        robot, self._prefix = scenario.world.robots[self.robot], prefix_of(self.robot)
        self.requests = self.states = None
        self.hardware: Hardware | None = None
        self._request = b""  # the last one
        self._silent_since = monotonic()
        self._identities: set[bytes] = set()  # of the publishers of its commands
        if entry and entry.is_ros2_control:
            self.hardware = Hardware(exchange, name)
            self.subscriptions = [
                spinner.subscribe(
                    JointState, self._prefix + COMMANDS_TOPIC, self._on_interfaces, _ANSWERS
                )
            ]
            self.requests = node.create_publisher(JointState, self._prefix + STATES_TOPIC, LATEST)
            return
        if not (entry and isinstance(external := entry.filled(), External)):
            self._codec = AnswerCodec(robot.joints)
            quality = _ANSWERS if exchange.lockstep else _EVERY_ANSWER
            self.subscriptions = [
                spinner.subscribe(UInt8MultiArray, answer_topic(name), self._on_answer, quality)
            ]
            self.requests = node.create_publisher(Float64MultiArray, request_topic(name), LATEST)
            return
        self._decoder = CommandDecoder(robot, entry)
        self.subscriptions = [
            spinner.subscribe(JointState, f"{name}/effort", self._on_stamped, _ANSWERS)
        ]
        # These are reliable, because a stream may send a value only once.
        self.subscriptions.append(
            spinner.subscribe(Float64MultiArray, f"{name}/commands", self._on_array, 1)
        )
        try:
            if external.command_topic:
                self.subscriptions.append(
                    spinner.subscribe(
                        JointState, self._own(external.command_topic), self._on_named, 1
                    )
                )
            if external.state_topic:
                self.states = node.create_publisher(JointState, self._own(external.state_topic), 10)
        except InvalidTopicNameException as error:
            raise InputError(f"controllers.{name}: {' '.join(str(error).split())}") from error

    def send(self, request: bytes = b"") -> None:
        """Send a request, or the last one again."""
        self._request = request or self._request
        if self.requests and (self.hardware or self._exchange.is_announced(self.name)):
            self.requests.publish(self._request)

    def publisher_count(self) -> int:
        return sum(
            self._node.count_publishers(subscription.topic_name)
            for subscription in self.subscriptions
        )

    def look_at_graph(self) -> None:
        """Tell the exchange what the graph shows of an external controller's node."""
        node, exchange = self._node, self._exchange
        by_topic = [node.get_publishers_info_by_topic(s.topic_name) for s in self.subscriptions]
        senders = {_node_of(publisher) for publishers in by_topic for publisher in publishers}
        # use_sim_time subscribes as best effort.
        followers = {
            _node_of(subscription)
            for subscription in self._subscriptions_to("/clock")
            if subscription.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
            or _node_of(subscription) in senders
        }
        identities = {bytes(each.endpoint_gid) for publishers in by_topic for each in publishers}
        if identities != self._identities:
            self._identities = identities
            exchange.forget_sender(self.name)
        if not senders:
            # It may be waiting for time to start before it makes its publisher.
            followers &= set(map(_node_of, self._subscriptions_to(self._own("joint_states"))))
        others = Following.OTHERS if followers else Following.NOBODY
        exchange.timers.following = Following.SENDER if followers & senders else others
        # ros2_control's topic hardware, on command_topic, may have nothing to say.
        if any(by_topic[2:]) and not any(by_topic[:2]):
            exchange.note_silence(self.name, monotonic() - self._silent_since)
        else:
            self._silent_since = monotonic()

    def unheard_topics(self) -> list[str]:
        """Return the reliable topics that have a best-effort publisher, which DDS never matches."""
        return [
            subscription.topic_name
            for subscription in self.subscriptions
            for publisher in self._node.get_publishers_info_by_topic(subscription.topic_name)
            if subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            and publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        ]

    def _own(self, topic: str) -> str:
        return topic if topic.startswith("/") else self._prefix + topic

    def _subscriptions_to(self, topic: str) -> Any:
        return self._node.get_subscriptions_info_by_topic(self._node.resolve_topic_name(topic))

    def _on_answer(self, raw: bytes) -> None:
        try:
            self._exchange.receive_answer(self.name, *self._codec.decode(raw))
        except ControllerError as error:
            self._exchange.complain(self.name, str(error))

    def _on_interfaces(self, raw: bytes) -> None:
        assert self.hardware
        try:
            self.hardware.receive(raw)
        except ControllerError as error:
            self._exchange.complain(self.name, str(error))

    def _on_stamped(self, raw: bytes) -> None:
        try:
            self._exchange.receive(self.name, *self._decoder.named(raw))
        except ControllerError as error:
            self._exchange.complain(self.name, str(error))

    def _on_array(self, raw: bytes) -> None:
        self._on_unstamped(raw, is_named=False)

    def _on_named(self, raw: bytes) -> None:
        self._on_unstamped(raw, is_named=True)

    def _on_unstamped(self, raw: bytes, is_named: bool) -> None:
        self._silent_since, exchange = monotonic(), self._exchange
        line = exchange.timed
        if line and line.slot.name == self.name and line.open and exchange.is_holding:
            self.look_at_graph()  # it may have only just started
        try:
            command = self._decoder.named(raw)[1] if is_named else self._decoder.in_joint_order(raw)
            self._exchange.receive_unstamped(self.name, command)
        except ControllerError as error:
            self._exchange.complain(self.name, str(error))


def _node_of(endpoint: Any) -> tuple[str, str]:
    return endpoint.node_namespace, endpoint.node_name
