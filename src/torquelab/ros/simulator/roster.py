"""The controllers that the simulator knows, and its watch for a second simulator."""

from functools import partial

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String

from torquelab.control.external import External
from torquelab.errors import InputError
from torquelab.ros import protocol
from torquelab.ros.protocol import Announcement, Status
from torquelab.ros.simulator.link import Link
from torquelab.ros.spinning import Spinner
from torquelab.simulation.exchange import Exchange
from torquelab.simulation.simulation import Timing


class Roster:
    """The scenario's controllers, and any node from another scenario that announces itself."""

    def __init__(self, node: Node, spinner: Spinner, exchange: Exchange) -> None:
        self._node, self._exchange, self._simulation = node, exchange, exchange.simulation
        self._create_link = partial(Link, node, spinner, exchange)
        self.identity = protocol.new_identity()
        self.links: dict[str, Link] = {}
        for name, entry in self._simulation.scenario.controllers.items():
            law = entry.filled() if entry.is_external else None
            self.links[name] = self._create_link(
                name, entry.type, law if isinstance(law, External) else None
            )
        self._faults: dict[str, str] = {}
        self._status = node.create_publisher(String, protocol.STATUS_TOPIC, protocol.LATCHED)
        node.create_subscription(
            String, protocol.STATUS_TOPIC, self._on_status, protocol.ALL_LATCHED
        )
        # Hot, since a requested step may wait for one from inside its service call.
        spinner.subscribe(
            String, protocol.ANNOUNCEMENT_TOPIC, self._on_announcement, protocol.ALL_LATCHED
        )

    @property
    def active(self) -> Link:
        return self.links[self._simulation.active]

    def publish_status(self) -> None:
        self._status.publish(
            Status(self.identity, self._simulation.activation, self._simulation.active).encode()
        )

    def active_fault(self) -> str:
        """Return what the active controller's node says is wrong with its law, if anything."""
        return self._faults.get(self._simulation.active, "")

    def why_silent(self) -> str:
        """Say why the active controller has not answered."""
        link = self.active
        if topics := link.unheard_topics():
            return f"it publishes {topics[0]} as best effort, which must be reliable"
        if link.publisher_count():
            known = self._exchange.complaint or self._faults.get(link.name)
            hint = "; a command must carry the stamp of the state that it answers, or a timer's"
            return known or f"it has not answered{hint * link.is_external}"
        if link.is_external:
            return f"nothing publishes {' or '.join(s.topic_name for s in link.subscriptions)}"
        scenario = self._simulation.scenario.document.path
        return (
            f"it is not running; start it with: ros2 run torquelab controller --ros-args "
            f"-r __node:={link.name} -r __ns:={self._node.get_namespace()} -p "
            f"scenario:='{scenario}'"
        )

    def _on_status(self, message: String) -> None:
        if Status.decode(message).simulator < self.identity:
            raise InputError(
                "another simulator is already running in the namespace "
                f"{self._node.get_namespace()}; "
                "stop it, or give this one a namespace of its own"
            )

    def _on_announcement(self, raw: bytes) -> None:
        news, simulation = Announcement.decode(deserialize_message(raw, String)), self._simulation
        if tuple(news.joints) != simulation.scenario.robot.joints:
            self._faults[news.name] = "it was started for a robot with other joints"
            self._node.get_logger().error(
                f"controller '{news.name}' is refused: {self._faults[news.name]}"
            )
            return
        self._faults[news.name] = news.fault
        timing = Timing(news.rate and min(news.rate, simulation.clock.rate), news.delay)
        self._exchange.announce(news.name, news.sender, timing)
        if news.name not in self.links:
            self.links[news.name] = self._create_link(news.name, news.type, None)
            self._node.get_logger().info(f"controller '{news.name}' has joined")
