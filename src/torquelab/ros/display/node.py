"""Turns the simulator's moments into joint states for robot_state_publisher, TF and markers."""

import threading
from time import monotonic

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from torquelab import messages
from torquelab.display.scene import FRAME_RATE, Scene
from torquelab.display.scenery import scenery_markers
from torquelab.robot.description import WORLD
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.ros.conversion import message, serialize
from torquelab.ros.display.handles import Handles
from torquelab.ros.options import DisplayOptions
from torquelab.ros.parameters import Parameters, declared_options, declared_scenario
from torquelab.ros.protocol import LATCHED, MOMENT_TOPIC, decode_moment
from torquelab.world.world import prefix_of

_IDLE_WAIT = 0.2  # s
_BACKLOG = 1000  # moments; in an unpaced run TF may come late, but has no gaps
_SCENERY_INTERVAL = 2.0  # s; it is repeated for an RViz that starts late or is reset


class DisplayNode:
    def __init__(self, node: Node) -> None:
        self._node = node
        parameters = Parameters(node)
        options, scenario = (
            declared_options(parameters, DisplayOptions),
            declared_scenario(parameters),
        )
        self._world, self._size = scenario.world, len(scenario.initial_q)
        self._scene, self._objects = Scene(scenario), scenario.world.objects
        self._handles = Handles(node, self._scene.pose_inputs) if self._scene.pose_inputs else None
        # robot_state_publisher moves only the joints that have a single position.
        kinds = ("ball", "floating") if options.base_tf else ("ball",)
        self._free_joints = self._scene.joints(lambda _, joint: joint.kind in kinds)
        mounts = self._scene.joints(
            lambda each, joint: (
                joint.kind == "fixed" and options.base_tf and joint is unpublished_mount(each)
            )
        )
        fields = self._scene.static_transforms(mounts)
        if options.odom_frame and not options.base_tf:  # so that the world can still be drawn
            identity = np.zeros(3), np.array([0.0, 0.0, 0.0, 1.0])
            fields["transforms"].append(messages.transform(WORLD, options.odom_frame, *identity, 0))
        self._static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self._static.publish(message(messages.TRANSFORMS, fields))
        self._joint_states = {
            name: node.create_publisher(JointState, f"{prefix_of(name)}display/joint_states", 10)
            for name in scenario.robots
        }
        self._transforms = node.create_publisher(TFMessage, "/tf", 100)
        self._markers = node.create_publisher(MarkerArray, "markers", 10)
        node.create_subscription(String, MOMENT_TOPIC, self._on_moment, _BACKLOG)
        self._scenery = serialize(messages.MARKERS, {"markers": scenery_markers(scenario.world)})
        self._watchers, self._next_markers = 0, 0.0
        node.create_timer(_SCENERY_INTERVAL, self._publish_scenery)

    def run(self, stopping: threading.Event) -> int:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        while not stopping.is_set():
            executor.spin_once(_IDLE_WAIT)
        return 0

    def _publish_scenery(self) -> None:
        self._watchers = self._markers.get_subscription_count()
        self._markers.publish(self._scenery)

    def _on_moment(self, text: String) -> None:
        moment, world = decode_moment(text), self._world
        if (len(moment.q), len(moment.object_q)) != (self._size, len(self._objects.initial_q)):
            return  # from a second simulator, which is about to give up
        if self._markers.get_subscription_count() > self._watchers:
            self._publish_scenery()
        for name, robot in world.robots.items():
            count = len(robot.joints) - len(robot.description.actuators)  # a URDF has no tendons
            fields = {
                "header": messages.header("", moment.nanoseconds),
                "name": list(robot.joints[:count]),
                "position": robot.coordinates.positions(moment.q[world.in_q[name]])[:count],
            }
            self._joint_states[name].publish(message(messages.JOINT_STATE, fields))
        if any(self._free_joints.values()) or self._objects.moving:
            transforms = self._scene.transforms(self._free_joints, moment)
            self._transforms.publish(message(messages.TRANSFORMS, transforms))
        if monotonic() < self._next_markers:
            return
        self._next_markers = monotonic() + 0.5 / FRAME_RATE
        if self._handles:
            self._handles.follow(moment)
        self._markers.publish(message(messages.MARKERS, self._scene.markers(moment)))
