"""The interactive markers that drag the controllers' target poses."""

import math
from typing import Any

from geometry_msgs.msg import PoseStamped
from interactive_markers import InteractiveMarkerServer
from rclpy.node import Node
from visualization_msgs.msg import InteractiveMarkerControl, InteractiveMarkerFeedback

from torquelab import messages
from torquelab.display.moment import Moment
from torquelab.robot.description import WORLD
from torquelab.ros.conversion import message

_SERVER = "target"
_SIZE = 0.2  # m
_HALF = math.sqrt(0.5)
_AXES = {
    "x": (0, 0, 0, 1),
    "y": (0, 0, _HALF, _HALF),
    "z": (0, _HALF, 0, _HALF),
}  # x turned onto each


class Handles:
    """Each rides on the signal of one pose input, and publishes on its topic when dragged."""

    def __init__(self, node: Node, topics: dict[str, str]) -> None:
        self._server = InteractiveMarkerServer(node, _SERVER)
        self._publishers = {
            name: node.create_publisher(PoseStamped, topic, 1) for name, topic in topics.items()
        }
        self._shown: dict[str, messages.Fields] = {}

    def follow(self, moment: Moment) -> None:
        poses = {name: pose for name, pose in moment.poses.items() if name in self._publishers}
        for name in self._shown.keys() - poses.keys():
            self._server.erase(name)
            del self._shown[name]
        for name, values in poses.items():
            if name not in self._shown:
                self._server.insert(_interactive_marker(name), feedback_callback=self._on_drag)
                self._server.applyChanges()  # the server drops a pose set on a pending marker
            if (pose := messages.pose(values[:3], values[3:])) != self._shown.get(name):
                self._shown[name] = pose
                self._server.setPose(name, message("geometry_msgs/Pose", pose))
        self._server.applyChanges()

    def _on_drag(self, feedback: Any) -> None:
        if feedback.event_type == InteractiveMarkerFeedback.POSE_UPDATE:
            pose = PoseStamped(header=feedback.header, pose=feedback.pose)
            self._publishers[feedback.marker_name].publish(pose)


def _interactive_marker(name: str) -> Any:
    modes = {
        "move": InteractiveMarkerControl.MOVE_AXIS,
        "turn": InteractiveMarkerControl.ROTATE_AXIS,
    }
    controls = [
        {"name": f"{verb}_{axis}", "orientation": messages.vector(turn), "interaction_mode": mode}
        for axis, turn in _AXES.items()
        for verb, mode in modes.items()
    ]
    fields = {"header": messages.header(WORLD), "name": name, "scale": _SIZE, "controls": controls}
    return message("visualization_msgs/InteractiveMarker", fields)
