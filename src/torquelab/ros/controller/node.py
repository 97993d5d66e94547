"""The controller node: it answers each of the simulator's requests with a command."""

import importlib.util
import threading
from time import monotonic

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String, UInt8MultiArray

from torquelab.errors import ControllerError, InputError, unknown
from torquelab.messages.commands import CommandStream
from torquelab.ros import protocol
from torquelab.ros.controller.duty import Duty
from torquelab.ros.controller.live import LiveInputs
from torquelab.ros.controller.settings import expose_settings
from torquelab.ros.controller.signals import SignalPublisher
from torquelab.ros.conversion import serialize
from torquelab.ros.parameters import Parameters, declared_scenario
from torquelab.ros.protocol import Announcement, AnswerCodec, RequestCodec, Status
from torquelab.ros.spinning import Spinner
from torquelab.simulation.host import Host

_IDLE_WAIT = 0.2  # s
# The seconds for which a newer simulator alone must ask before it is served: if the last one has
# left the graph, and if it has not, being paused, stalled or killed.
_PATIENCE_ALONE, _PATIENCE_IN_COMPANY = 0.5, 10.0


class ControllerNode:
    def __init__(self, node: Node) -> None:
        self.node, self.name = node, node.get_name()
        parameters = Parameters(node)
        scenario = declared_scenario(parameters)
        above, robot = "", ""  # the simulator's namespace, if that is not its own
        if "" not in scenario.robots:
            above, _, robot = node.get_namespace().rpartition("/")
            self.name, above = f"{robot}/{self.name}", f"{above}/"
        if self.name not in scenario.controllers:
            error = unknown("controller", self.name, scenario.controllers)
            raise InputError(
                f"{error}; name the node with -r __node:=NAME" + " -r __ns:=/ROBOT" * bool(above)
            )
        if scenario.controllers[self.name].is_external:
            raise InputError(
                f"'{self.name}' is external: its commands come from a node of your own"
            )
        self.robot, own = scenario.world.robots[robot], node.get_name()
        self.host = Host(scenario.controllers[self.name], scenario.timeline.events)
        self._fingerprint, self._timeline = scenario.fingerprint(self.name), scenario.fingerprint()
        self._duty = duty = Duty(node, self.host)
        self._answer, self._fault = b"", ""
        self._newcomers: dict[tuple[int, bool], float] = {}  # when each first asked, alone or not
        self._codec = RequestCodec(
            scenario.robots[robot].create_sensors(scenario.create_plant(), robot)
        )
        self._sender = f"{protocol.new_identity():x}"
        self._stream = CommandStream(
            self.robot.joints, serialize, self._sender, self.host.entry.owned
        )
        self._answer_codec, self._signals = (
            AnswerCodec(self.robot.joints),
            SignalPublisher(node, self.host),
        )
        self._answers = node.create_publisher(UInt8MultiArray, protocol.answer_topic(own), 1000)
        self._announcements = node.create_publisher(
            String, above + protocol.ANNOUNCEMENT_TOPIC, protocol.LATCHED
        )
        expose_settings(parameters, self.host, self._announce)
        self._efforts = node.create_publisher(JointState, f"{own}/effort", 100)
        node.create_subscription(
            String, above + protocol.STATUS_TOPIC, self._on_status, protocol.LATCHED
        )
        inputs = LiveInputs(duty)
        if self.host.controller.tracks_reference and importlib.util.find_spec("control_msgs"):
            from torquelab.ros.controller.action import TrajectoryAction

            TrajectoryAction(duty, inputs)
        self._announce()

    def run(self, stopping: threading.Event) -> int:
        spinner, topic = Spinner(self.node), protocol.request_topic(self.node.get_name())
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
        activation, served = request.activation, last.activation.simulator if last else 0
        if last and activation.simulator > served and not self._admits(activation.simulator):
            return
        self._newcomers.clear()
        if last and activation.simulator == served and request.serial <= last.serial:
            # The answer was lost or is slow, and the law must not run twice for one state.
            if request.serial == last.serial:
                self._answers.publish(self._answer)
            return
        events_done = request.events_done if request.timeline == self._timeline else 0
        try:
            command = self.host.answer(activation, request.observation, events_done)
        except ControllerError as error:
            self._set_fault(str(error))
            return
        self._answer = self._answer_codec.encode(self._sender, request, command, self.host.notes)
        self._answers.publish(self._answer)
        if self._efforts.get_subscription_count():
            self._efforts.publish(self._stream.encode(request.nanoseconds, command))
        self._signals.publish(request.observation, command)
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
        entry = self.host.entry
        news = Announcement(
            self.name,
            self._sender,
            entry.type,
            list(self.robot.joints),
            entry.owned.tolist(),
            self._fingerprint,
            *self.host.timing,
            self._fault,
        )
        self._announcements.publish(news.encode())
