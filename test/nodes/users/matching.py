"""A PD law that answers once it has every topic of a stamp, and is slow about the first few."""

import time
from collections import defaultdict
from functools import partial

import numpy as np
import rclpy
from geometry_msgs.msg import WrenchStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState

TOPICS = {
    "joint_states": JointState,
    "imu/data": Imu,
    "odom": Odometry,
    "contacts/left_foot": WrenchStamped,
}

rclpy.init()
node, seen, delays = rclpy.create_node("matching"), defaultdict(dict), [0.4, 0.15, 0.7, 0.3]
publisher = node.create_publisher(JointState, "mine/effort", 10)


def on_message(topic, message):
    parts = seen[message.header.stamp.sec, message.header.stamp.nanosec]
    parts[topic] = message
    if len(parts) == len(TOPICS):
        state = parts["joint_states"]
        parts.clear()
        time.sleep(delays.pop() if delays else 0)
        effort = 30 * (0 - np.array(state.position)) + 0.5 * (0 - np.array(state.velocity))
        publisher.publish(JointState(header=state.header, name=state.name, effort=effort.tolist()))


for topic, kind in TOPICS.items():
    node.create_subscription(kind, topic, partial(on_message, topic), 10)
rclpy.spin(node)
