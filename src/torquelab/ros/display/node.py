"""Turns the simulator's snapshots into joint states for robot_state_publisher, TF and markers."""

import threading

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from torquelab.recording import messages
from torquelab.recording.markers import ground_marker
from torquelab.recording.scene import Scene
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.ros.conversion import message, serialize
from torquelab.ros.display.handles import Handles
from torquelab.ros.parameters import Parameters, declared_scenario
from torquelab.ros.protocol import LATCHED, LATEST, SNAPSHOT_TOPIC, decode_snapshot

_IDLE_WAIT = 0.2  # s
_GROUND_INTERVAL = 2.0  # s; it is repeated for an RViz that starts late or is reset


class Display:
    def __init__(self, node: Node) -> None:
        self._node = node
        scenario = declared_scenario(Parameters(node))
        self._robot, description = scenario.robot, scenario.robot.description
        self._scene = Scene(scenario)
        self._handles = (
            Handles(node, self._scene.impedances, scenario.clock.rate)
            if self._scene.impedances
            else None
        )
        # robot_state_publisher moves only the joints that have a single position.
        self._free_joints = [
            joint for joint in description.joints if joint.kind in ("floating", "ball")
        ]
        mount = unpublished_mount(description)
        if mount and mount.kind == "fixed":
            fields = self._scene.transforms([mount], scenario.initial_q, 0)
            self._mount = node.create_publisher(TFMessage, "/tf_static", LATCHED)
            self._mount.publish(message(messages.TRANSFORMS, fields))
        self._joint_states = node.create_publisher(JointState, "display/joint_states", 10)
        self._transforms = node.create_publisher(TFMessage, "/tf", 100)
        self._markers = node.create_publisher(MarkerArray, "markers", 10)
        node.create_subscription(String, SNAPSHOT_TOPIC, self._on_snapshot, LATEST)
        if description.ground:
            self._ground = serialize(
                messages.MARKERS, {"markers": [ground_marker(description.ground)]}
            )
            self._watchers = 0
            node.create_timer(_GROUND_INTERVAL, self._publish_ground)

    def run(self, stopping: threading.Event) -> int:
        while not stopping.is_set():
            rclpy.spin_once(self._node, timeout_sec=_IDLE_WAIT)
        return 0

    def _publish_ground(self) -> None:
        self._watchers = self._markers.get_subscription_count()
        self._markers.publish(self._ground)

    def _on_snapshot(self, text: String) -> None:
        snapshot, robot = decode_snapshot(text), self._robot
        if len(snapshot.q) != robot.model.nq:  # from a second simulator, which is about to give up
            return
        if robot.description.ground and self._markers.get_subscription_count() > self._watchers:
            self._publish_ground()
        positions = robot.coordinates.positions(snapshot.q)
        fields = {
            "header": messages.header("", snapshot.nanoseconds),
            "name": list(robot.joints),
            "position": positions,
        }
        self._joint_states.publish(message(messages.JOINT_STATE, fields))
        if self._free_joints:
            transforms = self._scene.transforms(self._free_joints, snapshot.q, snapshot.nanoseconds)
            self._transforms.publish(message(messages.TRANSFORMS, transforms))
        if self._handles:
            self._handles.follow(snapshot)
        self._markers.publish(message(messages.MARKERS, self._scene.markers(snapshot)))
