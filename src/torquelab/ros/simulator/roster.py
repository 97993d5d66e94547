"""The controllers that the simulator knows, and its watch for a second simulator."""

from dataclasses import replace
from functools import partial

import numpy as np
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String

from torquelab.errors import InputError
from torquelab.remote.exchange import Exchange, Line
from torquelab.ros import protocol
from torquelab.ros.protocol import Announcement, Request, RequestCodec, Status
from torquelab.ros.simulator.link import ControllerLink
from torquelab.ros.spinning import Spinner
from torquelab.signals import Observation
from torquelab.simulation.notes import Timing
from torquelab.simulation.schedule import Candidate


class Roster:
    """The scenario's controllers, and any node from another scenario that announces itself."""

    def __init__(self, node: Node, spinner: Spinner, exchange: Exchange) -> None:
        self._node, self._exchange, self._simulation = node, exchange, exchange.simulation
        self._create_link = partial(ControllerLink, node, spinner, exchange)
        self.identity = protocol.new_identity()
        entries = self._simulation.scenario.controllers
        self.links = {name: self._create_link(name, entry.type) for name, entry in entries.items()}
        rigs = self._simulation.backend.rigs
        self._codecs = {
            name: RequestCodec(sensors, self.identity) for name, sensors in rigs.items()
        }
        self._timeline, self._activation = self._simulation.scenario.fingerprint(), 0
        self._faults: dict[str, str] = {}
        self._status = node.create_publisher(String, protocol.STATUS_TOPIC, protocol.LATCHED)
        node.create_subscription(
            String, protocol.STATUS_TOPIC, self._on_status, protocol.ALL_LATCHED
        )
        # Hot, since a requested step may wait for one from inside its service call.
        spinner.subscribe(
            String, protocol.ANNOUNCEMENT_TOPIC, self._on_announcement, protocol.ALL_LATCHED
        )

    def ask(self, lines: list[Line], nanoseconds: int, seen: dict[str, Observation]) -> None:
        """Send a state to those of some controllers that take requests."""
        events = self._timeline, self._simulation.events.done
        for line in lines:
            observation = seen[line.slot.robot]
            if (link := self.links[line.slot.name]).hardware:
                link.send(link.hardware.request(nanoseconds, observation))
            elif link.requests:
                link.send(
                    self._codecs[line.slot.robot].encode(
                        Request(line.slot.activation, *events, nanoseconds, observation)
                    )
                )

    def ask_again(self) -> None:
        for name, line in self._exchange.lines.items():
            if line.open:
                self.links[name].send()

    def publish_status(self) -> bool:
        """Say who drives, and return True, if that has changed."""
        schedule = self._simulation.schedule
        if schedule.activation == self._activation:
            return False
        self._activation = schedule.activation
        active = {name: slot.activation.number for name, slot in schedule.slots.items()}
        self._status.publish(Status(self.identity, schedule.activation, active).encode())
        return True

    def active_fault(self) -> tuple[str, str] | None:
        """Return an active controller whose node says that its law is at fault, and how."""
        names = self._simulation.schedule.slots
        return next(((name, self._faults[name]) for name in names if self._faults.get(name)), None)

    def why_silent(self, line: Line) -> str:
        """Say why an active controller has not answered."""
        link = self.links[line.slot.name]
        if topics := link.unheard_topics():
            return f"it publishes {topics[0]} as best effort, which must be reliable"
        if link.hardware and not line.complaint:
            return (
                "no controller that has a command interface is active; start one with its spawner"
                if link.publisher_count()
                else "the controller manager of torquelab_ros2_control is not running"
            )
        if link.publisher_count():
            known = line.complaint or self._faults.get(link.name)
            hint = "; a command must carry the stamp of the state that it answers, or a timer's"
            return known or f"it has not answered{hint * link.is_external}"
        if link.is_external:
            return f"nothing publishes {' or '.join(s.topic_name for s in link.subscriptions)}"
        scenario = self._simulation.scenario.document.path
        space = "/".join(filter(None, (self._node.get_namespace().strip("/"), link.robot)))
        return (
            f"it is not running; start it with: ros2 run torquelab controller --ros-args "
            f"-r __node:={link.name.rpartition('/')[2]} -r __ns:=/{space} -p "
            f"scenario:='{scenario}'"
        )

    def _on_status(self, message: String) -> None:
        if Status.decode(message).simulator < self.identity:
            raise InputError(
                "another simulator is already running, or a robot's driver, in the namespace "
                f"{self._node.get_namespace()}; "
                "stop it, or give this one a namespace of its own"
            )

    def _on_announcement(self, raw: bytes) -> None:
        news, simulation = Announcement.decode(deserialize_message(raw, String)), self._simulation
        scenario, known = simulation.scenario, simulation.schedule.candidates.get(news.name)
        robot = news.name.rpartition("/")[0]
        joints = scenario.world.robots[robot].joints if robot in scenario.robots else ("",)
        if tuple(news.joints) != joints or (known and known.owned.tolist() != news.owned):
            self._faults[news.name] = "it was started for a robot with other joints"
            self._node.get_logger().error(
                f"controller '{news.name}' is refused: {self._faults[news.name]}"
            )
            return
        self._faults[news.name] = news.fault
        own = known or Candidate(np.array(news.owned, dtype=int), Timing(None, 0.0), robot=robot)
        simulation.schedule.candidates[news.name] = replace(
            own, timing=Timing(news.rate, news.delay)
        )
        is_as_known = news.fingerprint == scenario.fingerprint(news.name)
        self._exchange.announce(news.name, news.sender, is_as_known)
        if not known:
            owned = {"joints": [joints[index] for index in news.owned]} if joints else {}
            simulation.log.entries.guests[news.name] = {"type": "external", **owned}
            self.links[news.name] = self._create_link(news.name, news.type)
            self._node.get_logger().info(f"controller '{news.name}' has joined")
