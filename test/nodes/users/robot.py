"""A robot's driver that knows nothing of the product: two rotors, among joints of another machine.

Like a forward controller, it has the parameter `joints`, and keeps the last command.
"""

import json
import time

import numpy as np
import rclpy
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

# Slow and well damped, so that a loop through an emulated and loaded machine stays stable.
INERTIA, DAMPING, PERIOD = 0.1, 1.2, 0.04


class Robot(Node):
    def __init__(self):
        super().__init__("robot", automatically_declare_parameters_from_overrides=True)
        self.order = [["a", "b"].index(name) for name in self.get_parameter("joints").value]
        self.q, self.v, self.effort = np.array([0.6, -0.3]), np.zeros(2), np.zeros(2)
        self.is_driven, self.frozen_stamp = False, None
        self.states = self.create_publisher(JointState, "joint_states", 10)
        quality = qos_profile_sensor_data if self.has_parameter("best_effort") else 100
        self.create_subscription(Float64MultiArray, "motors/commands", self.on_command, quality)
        self.ticked = time.monotonic()
        self.create_timer(PERIOD, self.tick)

    def on_command(self, message):
        self.is_driven, self.effort[self.order] = True, message.data
        print(json.dumps([time.monotonic(), *self.effort, *self.q]), flush=True)

    def tick(self):
        # In closed form and on the wall clock, so that a late timer leaves v true to q.
        elapsed, self.ticked = time.monotonic() - self.ticked, time.monotonic()
        steady, rate = self.effort / DAMPING, DAMPING / INERTIA
        change = (steady - self.v) * (1 - np.exp(-rate * elapsed))
        self.q += steady * elapsed - change / rate
        self.v += change
        fault, stamp = self.get_parameter("fault").value, self.get_clock().now().to_msg()
        self.frozen_stamp = (self.frozen_stamp or stamp) if fault == "frozen" else None
        effort = self.effort if self.is_driven else [0.4, -0.2]  # of its own brakes
        for index, name in ((1, "b"), (0, "a")):
            if fault not in ("silent", f"no {name}"):
                message = JointState(
                    name=["conveyor", name],
                    position=[9.0, float(self.q[index])],
                    velocity=[9.0, float(self.v[index])],
                    effort=[9.0, float(effort[index])],
                )
                message.header.stamp = self.frozen_stamp or stamp
                self.states.publish(message)


rclpy.init()
rclpy.spin(Robot())
