"""A run over ROS is the in-process run, bit for bit."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import simulate, write, write_doc_files
from torquelab.logs.bag_reading import opened_bag

SWAP = (
    "ur5e_swap",
    "duration=1",
    "active=pd_gravity",
    "events=[{at: 0.4, switch: computed_torque}]",
    "controllers.computed_torque.delay=0.002",
)


def test_with_a_switch_two_rates_and_a_late_controller_every_step_is_heard_and_recorded(lab):
    from lab import step_of

    expected, states = simulate(*SWAP), lab.states()
    lab.plan(*SWAP, record="bag")
    simulator = lab.start("simulator")
    lab.start("computed_torque")
    lab.until_said("holding at 0 s, waiting for controller 'pd_gravity': it is not running")
    lab.spin_for(2)  # with the three that it waits before saying so, five seconds late
    assert {step_of(state) for state in states} == {0}
    lab.start("pd_gravity")
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == expected.summary["state_hash"]
    lab.until(lambda: step_of(states[-1]) == 1000)
    assert np.array_equal([state.position for state in states[-1001:]], expected.q)
    assert json.loads(Path("bag/summary.json").read_text())["state_hash"] == simulator.state_hash
    with opened_bag(Path("bag")) as bag:
        assert np.array_equal(
            [state.position for _, _, state in bag.messages("/joint_states")], expected.q
        )
        assert [
            bag.count(f"/{topic}")
            for topic in ("pd_gravity/effort", "computed_torque/effort", "robot_description", "tf")
        ] == [160, 150, 1, 26]


@pytest.mark.lengthy
def test_after_services_in_any_order_and_a_reset_with_both_cores_loaded(lab):
    from rosgraph_msgs.msg import Clock

    from torquelab.ros.conversion import nanoseconds_of

    lab.plan(*SWAP, paused=True, real_time_factor=0.01)
    simulator, clock = lab.start("simulator"), lab.listen(Clock, "clock")
    lab.start("pd_gravity"), lab.start("computed_torque")
    lab.until(lambda: lab.node.count_publishers(f"{lab.namespace}/computed_torque/effort"))
    lab.until(lambda: lab.trigger("step").success)
    assert lab.trigger("step").message == "paused at 0.002 s"
    refusal = lab.set("simulator", "controller", "nobody")
    assert not refusal.successful and "pd, pd_gravity, computed_torque" in refusal.reason
    for action in random.Random(0).choices(
        ["pause", "resume", "step", "reset", "pd_gravity", "computed_torque"], k=60
    ):
        is_switch = action in lab.planned
        assert (
            lab.set("simulator", "controller", action).successful
            if is_switch
            else lab.trigger(action).success
        )
    assert lab.set("simulator", "controller", "computed_torque").successful
    assert all(lab.trigger(action).success for action in ("pause", "reset"))
    assert lab.get("simulator", "controller") == "pd_gravity"
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        assert (
            lab.set("simulator", "real_time_factor", 0).successful and lab.trigger("resume").success
        )
        assert lab.exit_status(simulator) == 0
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert simulator.state_hash == simulate(*SWAP).summary["state_hash"]
    times = [nanoseconds_of(tick.clock) for tick in clock]
    assert times == sorted(times) and times[-1] > 0


@pytest.mark.lengthy
def test_a_noisy_humanoid_swapped_into_balance(lab):
    from geometry_msgs.msg import WrenchStamped
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import Imu

    run = (
        "humanoid_push",
        "duration=0.3",
        "events=[{at: 0.2, switch: balance}]",
        "sensors.std.position=1e-4",
        "sensors.std.contact_force=0.1",
    )
    odometry, imu, foot = (
        lab.listen(*topic)
        for topic in ((Odometry, "odom"), (Imu, "imu/data"), (WrenchStamped, "contacts/left_foot"))
    )
    lab.plan(*run)
    simulator = lab.start("simulator")
    lab.until_said(".")
    lab.start("pd"), lab.start("balance")
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]
    lab.until(lambda: min(map(len, (odometry, imu, foot))) > 150)
    assert abs(odometry[150].pose.pose.position.z - 0.72) < 0.01
    assert abs(imu[150].linear_acceleration.z - 9.81) < 1
    assert abs(foot[150].wrench.force.z - 26 * 9.81 / 2) < 15


def test_a_law_that_watches_an_object(lab):
    law = write(
        "watch.py",
        "from torquelab import Controller\nclass Watch(Controller):\n  def update(self, seen):\n"
        "    cube = seen.objects['cube']\n"
        "    pull = cube.position[2] + cube.angular_velocity[0]\n"
        "    return self.robot.at(seen.q).gravity - seen.v + 0.1 * pull",
    )
    tossed = "world.objects.cube={box: [0.1, 0.1, 0.1], position: [0.45, 0.2, 0.2], rpy: [1, 0, 0]}"
    run = ("ur5e_table", "duration=0.5", tossed, f"controllers={{watch: {{type: '{law}:Watch'}}}}")
    lab.plan(*run)
    simulator = lab.start("simulator")
    lab.start("watch")
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]


def test_the_readmes_own_controller_as_a_node(lab):
    write_doc_files("README.md")
    lab.plan("mine.yaml", "duration=0.5")
    simulator = lab.start("simulator")
    for name in lab.scenario.active:
        lab.start(name)
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate("mine.yaml", "duration=0.5").summary["state_hash"]


def test_a_grasp_with_late_noisy_sensors_and_gains_in_its_commands(lab):
    from geometry_msgs.msg import WrenchStamped
    from sensor_msgs.msg import Range
    from std_msgs.msg import Float64

    write(
        "squeeze.py",
        """
import numpy as np
from torquelab import Command, Controller

class Squeeze(Controller):
    def update(self, seen):
        felt = seen.wrenches["wrist"][2] + seen.touches["pad"] + seen.ranges["eye"]
        target, gravity = self.reference.at(0).q, self.robot.at(seen.q).gravity
        gravity[-1] = -60
        return Command(gravity, target, kp=300 + felt, kd=np.full(7, 5.0))
""",
    )
    keys = (
        "ur5e_grasp",
        "initial.q=[-0.0066, -1.1718, 2.1023, -2.5013, -1.5708, -0.0066, 0.025]",
        "controllers={squeeze: {type: 'squeeze.py:Squeeze', rate: 250}}",
        "robot.frames.ahead={link: grasp, rpy: [0, -1.5708, 0]}",
        "sensors.range.eye={frame: ahead, rate: 100, std: 0.001}",
        "sensors.force_torque.wrist={frame: tool0, delay: 0.003, std: 0.1}",
        "duration=0.15",
    )
    heard = [
        lab.listen(kind, topic)
        for kind, topic in (
            (WrenchStamped, "wrist/wrench"),
            (Float64, "pad/touch"),
            (Range, "eye/range"),
        )
    ]
    lab.plan(*keys)
    simulator = lab.start("simulator")
    lab.until(lambda: all(heard))
    lab.start("squeeze")
    assert lab.exit_status(simulator) == 0
    expected = simulate(*keys)
    assert simulator.state_hash == expected.summary["state_hash"]
    lab.until(lambda: heard[1][-1].data == expected.sensor_data[-1, 6] > 10)
    assert heard[0][-1].header.frame_id == "tool0" and 0 <= abs(heard[2][-1].range) < 0.03


@pytest.mark.lengthy
def test_two_robots_have_their_own_namespaces_under_one_clock(lab):
    from sensor_msgs.msg import JointState, LaserScan

    write_doc_files("docs/several_robots.md")
    changes = ("duration=1.2", "expect={}", "robots.cart.sensors.lidar.scan.frame=laser")
    states, scans = lab.listen(JointState, "arm/joint_states"), lab.listen(LaserScan, "cart/scan")
    lab.plan("company.yaml", *changes)
    simulator = lab.start("simulator")
    lab.until_said(".")
    lab.start("arm/hold"), lab.start("cart/wheels")
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate("company.yaml", *changes).summary["state_hash"]
    lab.until(lambda: scans and states)
    assert (len(states[-1].name), scans[-1].header.frame_id) == (6, "cart/laser")
