"""Stock C++ controllers under the real spawner, against the simulator."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from commands import launch_command, ros2
from support import ROOT, simulate
from torquelab import messages

EXAMPLES = ROOT / "examples" / "ros2_control"
START, GOAL = [0, -1.5, 1.5, -1.5, -1.5, 0], [0.5, -1.2, 1.0, -1.0, -1.2, 0.4]


@pytest.fixture(autouse=True)
def _built():
    from ament_index_python import get_packages_with_prefixes

    if "torquelab_ros2_control" not in get_packages_with_prefixes():
        pytest.skip("needs torquelab_ros2_control, and ros2_controllers")


@pytest.fixture
def bring_up(lab, start):
    """The example's parameters are for nodes at the root, and the tests have a namespace."""
    text = re.sub(r"^(\w+):", r"/**/\1:", (EXAMPLES / "controllers.yaml").read_text(), flags=re.M)
    Path("controllers.yaml").write_text(text)

    def launch(robot, controllers, *arguments):
        given = f"robot_description:={robot}", "params_file:=controllers.yaml", "paused:=true"
        process = start(*launch_command(*given, f"namespace:={lab.namespace}", *arguments))
        spawner = ros2("run", "controller_manager", "spawner", *controllers, *manager(lab))
        assert spawner.returncode == 0, spawner.stdout + spawner.stderr
        return process

    return launch


def manager(lab):
    return "-c", f"{lab.namespace}/controller_manager"


def step(lab, count):
    from simulation_interfaces.srv import StepSimulation

    assert lab.call(StepSimulation, "simulator/step_simulation", steps=count).result.result == 1


def follow(lab, bring_up, controller, folder, steps_before_the_goal, *others):
    """The goal starts at the stamp 1 s, whenever it is sent."""
    from control_msgs.action import FollowJointTrajectory
    from rclpy.action import ActionClient

    from torquelab.ros.conversion import message

    names = ["joint_state_broadcaster", controller, *others]
    arguments = f"record:={folder}", "overrides:=duration=3", "real_time_factor:=0"
    process = bring_up(EXAMPLES / "arm.urdf.xacro", names, *arguments)
    step(lab, steps_before_the_goal)
    client = ActionClient(lab.node, FollowJointTrajectory, f"{controller}/follow_joint_trajectory")
    lab.until(client.server_is_ready)
    lab.spin_for(0.5)
    parts = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
    points = [
        {"positions": np.array(q, float), "velocities": np.zeros(6), "time_from_start": {"sec": at}}
        for at, q in enumerate((START, GOAL))
    ]
    fields = {"joint_names": [f"{part}_joint" for part in parts], "points": points}
    trajectory = message(
        "trajectory_msgs/JointTrajectory", fields | {"header": messages.header("", 10**9)}
    )
    sent = client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory))
    lab.until(sent.done)
    assert sent.result().accepted
    lab.spin_for(0.5)
    assert lab.trigger("resume").success and process.wait(120) == 0
    client.destroy()
    lab.forget_clients()
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize(("controller", "sag"), [("by_position", 0.003), ("by_effort", 0.02)])
def test_joint_trajectory_controller_drives_the_arm(lab, bring_up, controller, sag):
    from geometry_msgs.msg import WrenchStamped

    states, wrenches = lab.states(), lab.listen(WrenchStamped, "wrist_broadcaster/wrench")
    summary = follow(lab, bring_up, controller, "bag", 10, "wrist_broadcaster")
    assert list(summary["final_q"].values()) == approx(GOAL, abs=sag)
    assert summary["symptoms"] == []
    assert simulate("bag/scenario.yaml").summary["state_hash"] == summary["state_hash"]
    final = approx(summary["final_q"], abs=1e-3)
    lab.until(lambda: dict(zip(states[-1].name, states[-1].position, strict=True)) == final)
    errors = re.findall(".*(?:ERROR|FATAL).*", Path("output0.log").read_text())
    assert wrenches and all("pal_statistics" in line for line in errors)  # as any manager ends


def test_five_runs_whose_goal_is_tied_to_a_stamp_have_one_hash_also_under_load(lab, bring_up):
    hashes, hogs = set(), []
    try:
        for run in range(5):
            hashes.add(follow(lab, bring_up, "by_effort", f"bag{run}", 1 + 150 * run)["state_hash"])
            hogs.append(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert len(hashes) == 1


def test_diff_drive_controller_drives_a_rover_and_owns_the_bases_transform(lab, bring_up):
    from geometry_msgs.msg import TwistStamped
    from nav_msgs.msg import Odometry
    from sensor_msgs.msg import Imu
    from tf2_msgs.msg import TFMessage

    from lab import step_of
    from torquelab.ros.conversion import message

    text = subprocess.check_output(["xacro", EXAMPLES / "rover.urdf.xacro"], text=True)
    bring_up(text, ["wheels", "imu_broadcaster"], "base_tf:=false")
    truth, believed = lab.listen(Odometry, "odom"), lab.listen(Odometry, "wheels/odom")
    imu, transforms = lab.listen(Imu, "imu_broadcaster/imu"), lab.listen(TFMessage, "tf")
    twist = {"twist": {"linear": {"x": 0.4}, "angular": {"z": 0.5}}}
    lab.publisher(TwistStamped, "wheels/cmd_vel").publish(
        message("geometry_msgs/TwistStamped", twist)
    )
    lab.spin_for(0.5)
    step(lab, 2000)
    lab.until(lambda: all(each and step_of(each[-1]) >= 1950 for each in (truth, believed, imu)))
    for odometry in (truth[-1], believed[-1]):
        twist = odometry.twist.twist
        assert (twist.linear.x, twist.angular.z) == approx((0.4, 0.5), rel=0.03)
    assert (imu[-1].angular_velocity.z, imu[-1].linear_acceleration.z) == approx(
        (0.5, 9.81), rel=0.03
    )
    placed = (each for message in transforms for each in message.transforms)
    parents = {each.header.frame_id for each in placed if each.child_frame_id.endswith("base_link")}
    assert [Path(parent).name for parent in parents] == ["odom"]


def test_the_command_line_works_while_time_stands_still(lab, bring_up):
    def control(*words):
        done = ros2("control", *words, *manager(lab))
        assert done.returncode == 0, done.stdout + done.stderr
        return re.sub(r"\x1b\[\d+m", "", done.stdout)

    bring_up(EXAMPLES / "arm.urdf.xacro", ["by_position"])
    step(lab, 10)
    control("load_controller", "by_effort", "--set-state", "inactive")
    control("switch_controllers", "--activate", "by_effort", "--deactivate", "by_position")
    control("unload_controller", "by_position")
    assert re.search(r"elbow_joint/effort.*\[claimed", control("list_hardware_interfaces"))
    assert "torquelab_ros2_control/System" in control("list_hardware_components")
    step(lab, 10)
    assert re.fullmatch(r"by_effort .* active\s*", control("list_controllers").splitlines()[-1])


def test_blocks_of_every_type_are_served(lab, bring_up):
    """Each joint is an actuator of its own, and a sensor block has the wrist's wrench."""
    from geometry_msgs.msg import WrenchStamped

    text = subprocess.check_output(["xacro", EXAMPLES / "arm.urdf.xacro"], text=True)
    system = re.search(r"<ros2_control name.*</ros2_control>", text, re.S)[0]
    hardware = re.search(r"<hardware>.*</hardware>", system, re.S)[0]
    blocks = (
        f'<ros2_control name="part{index}" type="{kind}">{hardware}{part}</ros2_control>'
        for tag, kind in (("joint", "actuator"), ("sensor", "sensor"))
        for index, part in enumerate(re.findall(f"<{tag} .*?</{tag}>", system, re.S), len(tag) * 10)
    )
    static = '<gazebo reference="world"><static>true</static></gazebo>'
    names = ["joint_state_broadcaster", "by_position", "wrist_broadcaster"]
    states, wrenches = lab.states(), lab.listen(WrenchStamped, "wrist_broadcaster/wrench")
    bring_up(text.replace(system, "".join(blocks) + static), names)
    step(lab, 200)
    lab.until(lambda: len(states) > 10 and len(wrenches) > 10)
    assert sorted(states[-1].position) == approx(sorted(START), abs=0.003)
