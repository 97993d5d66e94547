"""The controller node: it answers each of the simulator's requests with a command."""

import importlib.util
import threading
from time import monotonic

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from torquelab.errors import ControllerError, InputError, unknown
from torquelab.messages.commands import CommandStream
from torquelab.ros import protocol
from torquelab.ros.controller.duty import Duty
from torquelab.ros.controller.live import LiveReferences
from torquelab.ros.controller.settings import expose_settings
from torquelab.ros.conversion import serialize
from torquelab.ros.parameters import Parameters, declared_scenario
from torquelab.ros.protocol import Announcement, RequestCodec, Status
from torquelab.ros.spinning import Spinner
from torquelab.simulation.host import Host

_IDLE_WAIT = 0.2  # s
# The seconds for which a newer simulator alone must ask before it is served: if the last one has
# left the graph, and if it has not, being paused, stalled or killed.
_PATIENCE_ALONE, _PATIENCE_IN_COMPANY = 0.5, 10.0


class Controller:
    def __init__(self, node: Node) -> None:
        self.node, self.name = node, node.get_name()
        parameters = Parameters(node)
        scenario = declared_scenario(parameters)
        if self.name not in scenario.controllers:
            error = unknown("controller", self.name, scenario.controllers)
            raise InputError(f"{error}; name the node with -r __node:=NAME")
        if scenario.controllers[self.name].is_external:
            raise InputError(
                f"'{self.name}' is external: its commands come from a node of your own"
            )
        self.robot = scenario.robot
        self.host = Host(scenario.controllers[self.name])
        self._duty = duty = Duty(node, self.host)
        self._answer, self._fault = b"", ""
        self._newcomers: dict[tuple[int, bool], float] = {}  # when each first asked, alone or not
        self._codec = RequestCodec(scenario.create_sensors(scenario.create_plant()))
        self._sender = f"{protocol.new_identity():x}"
        self._stream = CommandStream(scenario.robot.joints, serialize, self._sender)
        self._announcements = node.create_publisher(
            String, protocol.ANNOUNCEMENT_TOPIC, protocol.LATCHED
        )
        expose_settings(parameters, self.host, self._announce)
        self._efforts = node.create_publisher(JointState, f"{self.name}/effort", 100)
        node.create_subscription(String, protocol.STATUS_TOPIC, self._on_status, protocol.LATCHED)
        references = LiveReferences(duty)
        if self.host.controller.tracks_reference and importlib.util.find_spec("control_msgs"):
            from torquelab.ros.controller.action import TrajectoryAction

            TrajectoryAction(duty, references)
        self._announce()

    def run(self, stopping: threading.Event) -> int:
        spinner, topic = Spinner(self.node), protocol.request_topic(self.name)
        self._requests = spinner.subscribe(
            Float64MultiArray, topic, self._on_request, protocol.LATEST
        )
        with spinner:
            while not stopping.is_set():
                spinner.spin(_IDLE_WAIT)
        return 0

    def _on_request(self, raw: bytes) -> None:
        request, last = self._codec.decode(raw), self._duty.request
        if request is None:
            self._set_fault(
                "it was started for another robot, or with other sensors, ground or objects"
            )
            return
        if last and request.simulator > last.simulator and not self._admits(request.simulator):
            return
        self._newcomers.clear()
        if last and request.simulator == last.simulator and request.serial <= last.serial:
            # The answer was lost or is slow, and the law must not run twice for one state.
            if request.serial == last.serial:
                self._efforts.publish(self._answer)
            return
        try:
            command = self.host.answer((request.simulator, request.activation), request.observation)
        except ControllerError as error:
            self._set_fault(str(error))
            return
        self._answer = self._stream.encode(request.nanoseconds, command)
        self._efforts.publish(self._answer)
        self._set_fault("")
        self._duty.note(request)

    def _admits(self, newcomer: int) -> bool:
        """A second simulator soon gives up, and serving it would cost the law its state."""
        now = monotonic()
        is_alone = self.node.count_publishers(self._requests.topic_name) == 1
        patience = _PATIENCE_ALONE if is_alone else _PATIENCE_IN_COMPANY
        return now - self._newcomers.setdefault((newcomer, is_alone), now) >= patience

    def _on_status(self, message: String) -> None:
        self._duty.note(Status.decode(message))

    def _set_fault(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self._announce()
            if fault:
                self.node.get_logger().error(fault, throttle_duration_sec=1)

    def _announce(self) -> None:
        law, joints = self.host.controller, list(self.robot.joints)
        news = Announcement(
            self.name, self._sender, self.host.entry.type, joints, law.rate, law.delay, self._fault
        )
        self._announcements.publish(news.encode())
