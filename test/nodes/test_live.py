"""Steering a simulation while it runs."""

import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from support import write

HOME = [0, -1.5, 1.5, -1.5, -1.5, 0]


@pytest.mark.lengthy
def test_gains_rate_and_trajectory_change_while_running_and_a_stranger_joins(lab):
    from builtin_interfaces.msg import Duration
    from rcl_interfaces.srv import DescribeParameters
    from sensor_msgs.msg import JointState
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

    from lab import step_of

    lab.plan(
        "pendulum_balance",
        "duration=null",
        "initial.q=[0.5]",
        "reference.target=[0.5]",
        "controllers.pd.rate=100",
        real_time_factor=1.0,
    )
    states, commands = (
        lab.listen(JointState, "joint_states", depth=1),
        lab.listen(JointState, "pd/effort"),
    )
    lab.start("simulator"), (controller := lab.start("pd"))
    lab.until(lambda: states and abs(states[-1].position[0] - 0.531) < 1e-3)  # it sags by g / kp
    assert (
        "N·m/rad"
        in lab.call(DescribeParameters, "pd/describe_parameters", names=["kp"])
        .descriptors[0]
        .description
    )
    for name, value, reason in (
        ("kp", -1, "at least 0"),
        ("kp", [1.0, 2.0], "2 values for 1"),
        ("kd", "soft", "a number"),
        ("rate", 5000, "above the physics rate"),
    ):
        result = lab.set("pd", name, value)
        assert not result.successful and reason in result.reason
    assert (
        lab.set("pd", "ki", "{hinge_joint: 800}").successful
        and lab.set("pd", "rate", 250).successful
    )
    lab.until(lambda: abs(states[-1].position[0] - 0.5) < 1e-4)
    assert np.median(np.diff([step_of(command) for command in commands[-50:]])) == 4

    trajectories, before = lab.publisher(JointTrajectory, "pd/joint_trajectory"), len(commands)
    point = JointTrajectoryPoint(positions=[-0.5], time_from_start=Duration(sec=1))
    trajectories.publish(JointTrajectory(joint_names=["hinge"], points=[point]))
    lab.until(lambda: "unknown joint 'hinge'" in controller.output)
    trajectories.publish(JointTrajectory(joint_names=["hinge_joint"], points=[point]))
    lab.until(lambda: abs(states[-1].position[0] + 0.5) < 1e-3)
    assert abs(np.diff([command.effort[0] for command in commands[before:]])).max() < 1

    lab.plan(
        write(
            "other.yaml",
            "robot: {model: pendulum}\ncontrollers: {stranger: {type: computed_torque, rate: 100}}",
        )
    )
    lab.start("stranger")
    lab.until(lambda: lab.set("simulator", "controller", "stranger").successful)
    lab.until(lambda: abs(states[-1].position[0]) < 1e-3)


@pytest.mark.lengthy
def test_a_target_pose_a_push_and_the_switch_command(lab):

    from geometry_msgs.msg import PoseStamped, WrenchStamped
    from sensor_msgs.msg import JointState

    from torquelab import messages
    from torquelab.ros.conversion import message

    lab.plan(
        "ur5e_impedance",
        "duration=null",
        "events=[]",
        "controllers.impedance={type: impedance, rate: 250}",
        real_time_factor=1.0,
    )
    states = lab.listen(JointState, "joint_states", depth=1)
    lab.start("simulator", push_duration=1000.0), lab.start("impedance")
    start = lab.scenario.robot.at(HOME).pose("tool0")

    def tool_is_at(offset):
        return states and lab.scenario.robot.at(list(states[-1].position)).pose(
            "tool0"
        ).position == approx(start.position + offset, abs=1e-3)

    targets = lab.publisher(PoseStamped, "impedance/target_pose")
    lab.until_time(0.01)
    targets.publish(
        message(
            "geometry_msgs/PoseStamped",
            {"pose": messages.pose(np.add(start.position, [0, 0.05, 0]), start.quaternion)},
        )
    )
    lab.until(lambda: tool_is_at([0, 0.05, 0]))
    push = {"header": messages.header("tool0"), "wrench": {"force": messages.vector([0, 0, -20])}}
    lab.publisher(WrenchStamped, "push").publish(message(messages.WRENCH, push))
    lab.until(lambda: tool_is_at([0, 0.05, -20 / 500]))
    assert lab.trigger("pause").success
    for name, status in (("nobody", 2), ("computed_torque", 0)):
        command = [
            sys.executable,
            "-m",
            "torquelab",
            "switch",
            name,
            "--namespace",
            lab.namespace,
            "--timeout",
            "120",
        ]
        assert subprocess.run(command, check=False).returncode == status
    assert lab.get("simulator", "controller") == "computed_torque"
