"""One unpaced lockstep tick, beside two bare rclpy nodes that echo a JointState of that size."""

import sys
import time

import rclpy
from sensor_msgs.msg import JointState

from nodes import run_pair, started

TRIPS = 20_000
REPEATS = 3
CASES = {"arm": ("ur5e_sine", 6), "humanoid with its sensors": ("humanoid_stand", 23)}


def echo():
    node = rclpy.create_node("echo")
    node.create_subscription(
        JointState, "there", node.create_publisher(JointState, "back", 10).publish, 10
    )
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    while rclpy.ok():
        executor.spin_once()


def ping(joints):
    node, replies = rclpy.create_node("ping"), []
    publisher = node.create_publisher(JointState, "there", 10)
    message = JointState(
        name=[f"shoulder_{i}_joint" for i in range(joints)],
        position=[0.0] * joints,
        velocity=[0.0] * joints,
        effort=[0.0] * joints,
    )
    node.create_subscription(JointState, "back", lambda _: replies.append(None), 10)
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    while not replies:
        publisher.publish(message)
        executor.spin_once(timeout_sec=1)
    start = time.perf_counter()
    for _ in range(TRIPS):
        publisher.publish(message)
        executor.spin_once()
    print(1e6 * (time.perf_counter() - start) / TRIPS)


def times(scenario, joints):
    figures = run_pair(scenario, "pd", [f"duration={TRIPS / 1000}"], real_time_factor=0)
    with started(__file__, "echo"), started(__file__, str(joints)) as pinging:
        return 1000 / figures["factor"], float(pinging.communicate()[0])


def measure():
    yield rclpy.get_rmw_implementation_identifier()
    for name, case in CASES.items():
        ours, theirs = map(min, zip(*(times(*case) for _ in range(REPEATS)), strict=True))
        yield f"{name}: torquelab {ours:.0f} µs; bare echo {theirs:.0f} µs ({ours / theirs:.2f}×)"


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    echo() if sys.argv[1] == "echo" else ping(int(sys.argv[1]))
