"""Prints the stamp of each joint state, in ms."""

import rclpy
from sensor_msgs.msg import JointState


def show(state):
    print("heard", state.header.stamp.sec * 1000 + state.header.stamp.nanosec // 10**6, flush=True)


rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(JointState, "joint_states", show, 10)
print("listening", flush=True)
rclpy.spin(node)
