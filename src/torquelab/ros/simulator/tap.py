"""Takes the user's own topics into a recording."""

from functools import partial

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from torquelab.errors import InputError
from torquelab.ros.conversion import message_class
from torquelab.simulation.simulation import Simulation

_DEPTH = 1000


class Tap:
    """Each message is filed under the step at which it arrives."""

    def __init__(self, node: Node, simulation: Simulation, topics: list[str]) -> None:
        self._node, self._simulation = node, simulation
        try:
            self._unheard = list(dict.fromkeys(map(node.resolve_topic_name, topics)))
        except (InvalidTopicNameException, RuntimeError) as error:
            raise InputError(f"record_topics: {' '.join(str(error).split())}") from error

    def look_for_topics(self) -> None:
        """A topic's type is known only once it has a publisher, and its QoS must suit that."""
        for topic in list(self._unheard):
            if publishers := self._node.get_publishers_info_by_topic(topic):
                self._unheard.remove(topic)
                offers, kind = [each.qos_profile for each in publishers], publishers[0].topic_type
                quality = QoSProfile(depth=_DEPTH)
                if any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in offers):
                    quality.reliability = ReliabilityPolicy.BEST_EFFORT
                if all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers):
                    quality.durability = DurabilityPolicy.TRANSIENT_LOCAL
                self._subscribe(topic, kind, quality)

    def _subscribe(self, topic: str, kind: str, quality: QoSProfile) -> None:
        # As for the run's own topics, the bag leaves the namespace out.
        name = topic.removeprefix(self._node.get_namespace().rstrip("/") + "/").lstrip("/")
        try:
            keep = partial(self._keep, name, kind)
            self._node.create_subscription(message_class(kind), topic, keep, quality, raw=True)
        except (ImportError, AttributeError):
            self._node.get_logger().error(f"{topic} is not recorded: {kind} is not installed here")

    def _keep(self, topic: str, kind: str, data: bytes) -> None:
        simulation = self._simulation
        simulation.log.entries.messages.append((topic, kind, simulation.stamp, data))
