"""Answers each state, and stamps its command with its own clock, as most ROS code does."""

import rclpy
from sensor_msgs.msg import JointState


def answer(state):
    command = JointState(name=state.name, effort=[-velocity for velocity in state.velocity])
    command.header.stamp = node.get_clock().now().to_msg()
    efforts.publish(command)


rclpy.init()
node = rclpy.create_node("mine")
efforts = node.create_publisher(JointState, "external/effort", 10)
node.create_subscription(JointState, "joint_states", answer, 10)
rclpy.spin(node)
