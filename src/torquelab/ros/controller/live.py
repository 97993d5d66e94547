"""Trajectories and inputs that arrive while the controller drives."""

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from geometry_msgs.msg import Twist as TwistMessage
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from std_msgs.msg import Bool, Float64
from trajectory_msgs.msg import JointTrajectory

from torquelab.control.motion.goals import TrajectoryOptions
from torquelab.control.motion.spline import Spline
from torquelab.errors import InputError
from torquelab.robot.dynamics import Pose
from torquelab.ros.controller.duty import Duty
from torquelab.ros.conversion import array_of, nanoseconds_of, written_pose
from torquelab.settings import fill
from torquelab.settings.filling import options_of
from torquelab.signals import Twist

_TWIST = "geometry_msgs/msg/Twist"
_TWISTS = {_TWIST: TwistMessage, f"{_TWIST}Stamped": TwistStamped}
_LOOK_INTERVAL = 0.1  # s

# By an input's annotation: its message, and what writes that as a scenario would.
_INPUTS: dict[type, tuple[Any, Any]] = {
    Twist: (TwistMessage, lambda m: _written_twist(getattr(m, "twist", m))),
    Pose: (PoseStamped, lambda m: written_pose(m.pose, m.header.frame_id)),
    float: (Float64, lambda m: m.data),
    bool: (Bool, lambda m: m.data),
}


class LiveInputs:
    def __init__(self, duty: Duty) -> None:
        self._duty, node, entry = duty, duty.node, duty.host.entry
        if entry.law.type.tracks_reference:
            node.create_subscription(JointTrajectory, "~/joint_trajectory", self._on_trajectory, 1)
        for topic, (name, hint) in entry.inputs.items():
            kind, written = _INPUTS[options_of(hint)[0]]
            take = partial(self._on_input, topic, written)
            try:
                if kind is TwistMessage:
                    _TwistSubscription(node, topic, take)
                else:
                    node.create_subscription(kind, topic, take, 1)
            except InvalidTopicNameException as error:
                raise InputError(f"input '{name}': {' '.join(str(error).split())}") from error

    def follow(self, message: JointTrajectory) -> Spline:
        """Make it the reference, or raise InputError."""
        request, stamp = self._duty.driving_request(), nanoseconds_of(message.header.stamp)
        now = request.nanoseconds
        if request.activation.approach_speed:  # a real robot's stamps are of ROS's clock
            now = self._duty.node.get_clock().now().nanoseconds
        parts = ("positions", "velocities", "accelerations")
        written = {
            "joints": list(message.joint_names),
            "start": request.observation.time + (stamp and (stamp - now) / 1e9),
            "points": [
                {"time": nanoseconds_of(point.time_from_start) / 1e9}
                | {part: list(getattr(point, part)) for part in parts}
                for point in message.points
            ],
        }
        return self._duty.host.follow(fill(TrajectoryOptions, written))

    def _on_trajectory(self, message: JointTrajectory) -> None:
        try:
            self.follow(message)
        except InputError as error:
            self._duty.node.get_logger().error(f"trajectory refused: {error}")

    def _on_input(self, topic: str, written: Any, message: Any) -> None:
        try:
            if self._duty.is_driving or topic.startswith("~"):  # a shared one may be for another
                self._duty.driving_request()
                self._duty.host.set_input(topic, written(message))
        except InputError as error:
            self._duty.node.get_logger().error(f"{topic} refused: {error}", throttle_duration_sec=1)


class _TwistSubscription:
    """Takes Twist or TwistStamped, whichever is published. DDS lets a node have only one."""

    def __init__(self, node: Node, topic: str, take: Callable[[Any], None]) -> None:
        self._node, self._take, self._kind = node, take, _TWIST
        self._subscription = node.create_subscription(_TWISTS[_TWIST], topic, take, 1)
        self._topic = self._subscription.topic_name
        node.create_timer(_LOOK_INTERVAL, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _look(self) -> None:
        node = self._node
        kinds = {each.topic_type for each in node.get_publishers_info_by_topic(self._topic)}
        if self._subscription is None:  # only now has the executor let go of the last one
            kind = _TWISTS[self._kind]
            self._subscription = node.create_subscription(kind, self._topic, self._take, 1)
        elif kinds >= _TWISTS.keys():
            text = f"{self._topic} has both Twist and TwistStamped, and only {self._kind} counts"
            node.get_logger().error(text, throttle_duration_sec=5)
        elif others := (kinds & _TWISTS.keys()) - {self._kind}:
            node.destroy_subscription(self._subscription)
            self._subscription, self._kind = None, others.pop()


def _written_twist(twist: Any) -> dict[str, Any]:
    return {"linear": array_of(twist.linear).tolist(), "angular": array_of(twist.angular).tolist()}
