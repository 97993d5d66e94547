"""The interactive marker that drags an impedance controller's target."""

import math
from contextlib import suppress
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from interactive_markers import InteractiveMarkerServer
from rclpy.node import Node
from visualization_msgs.msg import InteractiveMarkerControl, InteractiveMarkerFeedback

from torquelab import messages
from torquelab.control.impedance import Impedance
from torquelab.display.scene import Snapshot
from torquelab.errors import InputError
from torquelab.robot.description import WORLD
from torquelab.ros.conversion import message, pose_of

_NAME = "target"
_SIZE = 0.2  # m
_HALF = math.sqrt(0.5)
_AXES = {
    "x": (0, 0, 0, 1),
    "y": (0, 0, _HALF, _HALF),
    "z": (0, _HALF, 0, _HALF),
}  # x turned onto each


class Handles:
    """It rides on the active controller's target, and publishes NAME/target_pose when dragged."""

    def __init__(self, node: Node, impedances: dict[str, Impedance], physics_rate: float) -> None:
        self._impedances, self._physics_rate = impedances, physics_rate
        self._server = InteractiveMarkerServer(node, _NAME)
        self._publishers = {
            name: node.create_publisher(PoseStamped, f"{name}/target_pose", 1)
            for name in impedances
        }
        for name in impedances:
            node.create_subscription(
                PoseStamped, f"{name}/target_pose", partial(self._on_target, name), 1
            )
        self._active, self._step = "", 0
        self._shown: messages.Fields = {}

    def follow(self, snapshot: Snapshot) -> None:
        law = self._impedances.get(snapshot.controller)
        if snapshot.controller != self._active or snapshot.step < self._step:
            self._server.clear()
            self._shown = {}
            if law:
                law.goal = None
                self._server.insert(_interactive_marker(), feedback_callback=self._on_drag)
                self._server.applyChanges()  # the server drops a pose set on a pending marker
        self._active, self._step = snapshot.controller, snapshot.step
        if law:
            target = law.target_at(snapshot.step / self._physics_rate)[0]
            if (pose := messages.pose(target.position, target.quaternion)) != self._shown:
                self._shown = pose
                self._server.setPose(_NAME, message("geometry_msgs/Pose", pose))
        self._server.applyChanges()

    def _on_drag(self, feedback: Any) -> None:
        if (
            feedback.event_type == InteractiveMarkerFeedback.POSE_UPDATE
            and self._active in self._publishers
        ):
            self._publishers[self._active].publish(
                PoseStamped(header=feedback.header, pose=feedback.pose)
            )

    def _on_target(self, name: str, target: PoseStamped) -> None:
        with suppress(InputError):  # the controller says why
            self._impedances[name].goal = pose_of(target.pose, target.header.frame_id)


def _interactive_marker() -> Any:
    modes = {
        "move": InteractiveMarkerControl.MOVE_AXIS,
        "turn": InteractiveMarkerControl.ROTATE_AXIS,
    }
    controls = [
        {"name": f"{verb}_{axis}", "orientation": messages.vector(turn), "interaction_mode": mode}
        for axis, turn in _AXES.items()
        for verb, mode in modes.items()
    ]
    fields = {"header": messages.header(WORLD), "name": _NAME, "scale": _SIZE, "controls": controls}
    return message("visualization_msgs/InteractiveMarker", fields)
