"""Passes a simulated UR5e's states on as a maker's driver would, or spoils them."""

from collections import deque

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState

from torquelab import load_robot

RATE = 250  # Hz


class Relay(Node):
    def __init__(self):
        super().__init__("relay", automatically_declare_parameters_from_overrides=True)
        self.robot, self.history = load_robot("ur5e"), deque(maxlen=RATE // 2 + 1)
        self.fault, self.since, self.frozen = "", 0, None
        self.states = self.create_publisher(JointState, "joint_states", 10)
        self.create_subscription(JointState, "arm/simulator/joint_states", self.on_state, 1)

    def setting(self, name, default):
        return self.get_parameter(name).value if self.has_parameter(name) else default

    def on_state(self, state):
        state.header.stamp = self.get_clock().now().to_msg()
        gravity = self.robot.at(list(state.position)).gravity * self.setting("adds_gravity", False)
        state.effort = (
            (np.array(state.effort) + gravity) * self.setting("effort_scale", 1)
        ).tolist()
        self.history.append(state)
        if (fault := self.setting("fault", "")) != self.fault:
            self.fault, self.since, self.frozen = fault, 0, state
        self.since += 1
        if fault == "old":
            state = self.history[0]
        elif fault == "frozen":
            self.frozen.header, state = state.header, self.frozen
        elif (fault == "zeros" and self.since <= 0.02 * RATE) or (fault, self.since) == ("wild", 1):
            state.position = [98.0 * (fault == "wild")] * 6
            print("corrupted", flush=True)
        self.states.publish(state)


rclpy.init()
rclpy.spin(Relay())
