"""Holds the UR5e from a timer. Arguments: commands, effort or now; and the rate."""

import sys

import numpy as np
import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

HOME = np.array([0, -1.5, 1.5, -1.5, -1.5, 0])
KP = np.array([500, 1000, 370, 50, 42, 40])

how, rate = sys.argv[1], float(sys.argv[2])
rclpy.init()
node, states = rclpy.create_node("timer"), [None]
node.create_subscription(JointState, "joint_states", lambda state: states.__setitem__(0, state), 1)
kind, topic = (Float64MultiArray, "commands") if how == "commands" else (JointState, "effort")
publisher = node.create_publisher(kind, f"external/{topic}", 1)


def tick():
    now, state = node.get_clock().now(), states[0]
    print(now.nanoseconds // 10**6, flush=True)
    if state:
        effort = (KP * (HOME - state.position - 0.05 * np.array(state.velocity))).tolist()
        if how == "commands":
            publisher.publish(Float64MultiArray(data=effort))
            return
        command = JointState(name=state.name, effort=effort)
        command.header.stamp = now.to_msg() if how == "now" else state.header.stamp
        publisher.publish(command)


node.create_timer(1 / rate, tick)
rclpy.spin(node)
