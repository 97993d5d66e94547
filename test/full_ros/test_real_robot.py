"""robot.launch.py against ros2_control's controllers, on a simulated UR5e that can misbehave."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from commands import launch_command
from robot_rig import POSE
from support import ROOT, load_scenario, write
from timer_runs import USERS

JOINTS = list(load_scenario("ur5e_sine").robot.joints)
FORWARD, GUARD = "forward_command_controller/ForwardCommandController", "torquelab_ros2_control"
CONTROLLERS = {
    "joint_state_broadcaster": {"type": "joint_state_broadcaster/JointStateBroadcaster"},
    "holder": {
        "type": "joint_trajectory_controller/JointTrajectoryController",
        "joints": JOINTS,
        "command_interfaces": ["position"],
        "state_interfaces": ["position", "velocity"],
    },
    "efforts": {"type": FORWARD, "joints": JOINTS[::-1], "interface_name": "effort"},
    "positions": {"type": FORWARD, "joints": JOINTS, "interface_name": "position"},
    "guard": {
        "type": f"{GUARD}/EffortController",
        "joints": JOINTS,
        "kp": [750.0, 750.0, 750.0, 140.0, 140.0, 140.0],
        "kd": [40.0, 40.0, 40.0, 5.0, 5.0, 5.0],
    },
}


@pytest.fixture(autouse=True)
def _built():
    from ament_index_python import get_packages_with_prefixes

    if GUARD not in get_packages_with_prefixes():
        pytest.skip("needs torquelab_ros2_control, and ros2_controllers")


class Cell:
    """The states reach the driver through a relay, which makes the faults."""

    def __init__(self, lab, start, *overrides, friction=0.0, **relayed):
        from sensor_msgs.msg import JointState

        self.lab, self.start, self.arm = lab, start, f"{lab.namespace}/arm"
        parameters = {
            f"/**/{name}": {"ros__parameters": keys} for name, keys in CONTROLLERS.items()
        }
        kinds = {name: {"type": keys["type"]} for name, keys in CONTROLLERS.items()}
        parameters["/**/controller_manager"] = {"ros__parameters": {"update_rate": 250} | kinds}
        write("controllers.yaml", json.dumps(parameters))
        joints = {"*": {"friction": 150 * friction}, "wrist*": {"friction": 28 * friction}}
        overrides = [
            *("physics.rate=250", f"robot.joints={json.dumps(joints)}", *overrides),
            "sensors.std={position: 0.00001, velocity: 0.001, effort: 0.05}",
        ]
        self.simulation = start(
            *launch_command(
                f"robot_description:={ROOT}/examples/ros2_control/arm.urdf.xacro",
                *("params_file:=controllers.yaml", f"namespace:={self.arm}"),
                f"overrides:={json.dumps(overrides)}",
            )
        )
        self.states = lab.listen(JointState, "arm/simulator/joint_states")
        self.relay = lab.start_script(USERS / "relay.py", fault="", **relayed)
        self.spawn("joint_state_broadcaster", "holder")

    def spawn(self, *words):
        manager = "-c", f"{self.arm}/controller_manager"
        spawner = subprocess.Popen(
            ["ros2", "run", "controller_manager", "spawner", *words, *manager]
        )
        self.lab.until(lambda: spawner.poll() is not None)
        assert spawner.returncode == 0

    def switch(self, activate, deactivate):
        from controller_manager_msgs.srv import SwitchController

        names = {"activate_controllers": [activate], "deactivate_controllers": [deactivate]}
        service = "arm/controller_manager/switch_controller"
        assert self.lab.call(SwitchController, service, strictness=2, **names).ok

    @property
    def active(self):
        from controller_manager_msgs.srv import ListControllers

        listed = self.lab.call(ListControllers, "arm/controller_manager/list_controllers")
        return [each.name for each in listed.controller if each.claimed_interfaces]

    def launch(self, controller, *arguments, reference=None):
        scenario = {"robot": {"model": "ur5e"}, "initial": {"q": POSE}, "physics": {"rate": 250}}
        scenario["controllers"] = {"law": {"type": "computed_torque", "kp": 40, "kd": 12.6}}
        write("arm.yaml", json.dumps(scenario | {"reference": reference or {"type": "hold"}}))
        self.driver = self.start(
            *("launch", "torquelab", "robot.launch.py", "scenario:=arm.yaml"),
            *(f"namespace:={self.lab.namespace}", f"command_topic:=arm/{controller}/commands"),
            *("compensates_gravity:=false", *arguments),
        )
        self.log = max(Path().glob("output*.log"))
        return self

    def drive(self, controller, *arguments, is_handed_over=True, **keys):
        """If it is not, the driver never sees the controller that held."""
        self.spawn(controller, "--inactive")
        if not is_handed_over:
            self.switch(controller, "holder")
        self.launch(controller, *arguments, **keys)
        if is_handed_over:
            self.until_said("is not active")
            self.switch(controller, "holder")
        self.until_said("is driving")
        self.run(1.5)
        assert "stopped at" not in self.log.read_text()
        return self

    def until_said(self, words):
        self.lab.until(lambda: words in self.log.read_text(), repr(words))

    def run(self, seconds):
        self.lab.spin_for(seconds)

    def break_states(self, fault):
        assert self.lab.set(self.relay.name, "fault", fault).successful

    def ended(self):
        self.lab.until(lambda: self.driver.poll() is not None, "the launch's end")
        return self.driver.returncode

    def assert_still(self, within=0.1):
        self.run(1.5)
        farthest = abs(np.array([state.position for state in self.states]) - POSE).max()
        fastest = abs(np.array([state.velocity for state in self.states])).max()
        print(f"it moved by {farthest:.4f} rad, at {fastest:.3f} rad/s")
        assert farthest < within and fastest < 1


@pytest.fixture
def cell(lab, start):
    yield lambda *arguments, **keys: Cell(lab, start, *arguments, **keys)
    for log in sorted(Path().glob("output*.log"))[1:]:
        print(log.read_text())


def test_neither_a_recorder_nor_an_echo_nor_an_inactive_controller_is_driven(cell, lab, start):
    from std_msgs.msg import Float64MultiArray

    cell = cell().launch("efforts")
    topic = f"{cell.arm}/efforts/commands"
    start("bag", "record", "-a", "-o", "everything")
    start("topic", "echo", "--no-daemon", topic, "std_msgs/msg/Float64MultiArray")
    lab.until(lambda: lab.node.count_subscribers(topic) == 2)
    commands = lab.listen(Float64MultiArray, topic)
    cell.until_said("has no parameter `joints`")
    cell.spawn("efforts", "--inactive")
    cell.until_said("efforts is not active")
    cell.run(1)
    assert not commands
    cell.switch("efforts", "holder")
    cell.until_said("is driving wrist_3_joint")
    lab.until(lambda: len(commands) > 200)
    assert abs(np.array([command.data for command in commands])).max() < 30
    cell.driver.send_signal(signal.SIGINT)
    assert cell.ended() == 0 and cell.active == ["holder"]
    cell.assert_still(0.02)


def test_a_position_controller_gets_nothing(cell):
    cell = cell().launch("positions")
    cell.until_said("no robot listens")
    cell.spawn("positions", "--inactive")
    assert cell.ended() == 1 and "as a position" in cell.log.read_text()


def test_watchers_that_come_and_go_leave_a_moving_arm_alone(cell, lab, start):
    from std_msgs.msg import Float64MultiArray

    sine = {"type": "sine", "offset": POSE, "amplitude": 0.2, "frequency": 0.3}
    cell = cell().drive("guard", reference=sine)
    topic = f"{cell.arm}/guard/commands"
    echo = start("topic", "echo", "--no-daemon", "--once", topic, "std_msgs/msg/Float64MultiArray")
    lab.until(lambda: echo.poll() is not None)
    lab.listen(Float64MultiArray, topic)
    cell.run(2)
    assert "stopped at" not in cell.log.read_text()
    cell.switch("holder", "guard")
    assert cell.ended() == 1 and "guard is not active" in cell.log.read_text()


def test_states_that_are_old_from_the_start_are_refused(cell):
    cell = cell()
    cell.break_states("old")
    cell.spawn("efforts", "--inactive")
    cell.launch("efforts").until_said("0.5 s old when it is published")


@pytest.mark.parametrize("is_handed_over", [True, False])
@pytest.mark.parametrize(("fault", "reason"), [("old", "stamp"), ("frozen", "are frozen")])
def test_bad_states_stop_it(cell, fault, reason, is_handed_over):
    cell = cell(friction=0 if is_handed_over else 0.01)
    cell.drive("efforts", is_handed_over=is_handed_over).break_states(fault)
    assert cell.ended() == 1 and reason in cell.log.read_text()
    assert cell.active == ["holder" if is_handed_over else "efforts"]
    cell.assert_still()


def test_false_values_for_a_moment_are_left_out(cell):
    cell = cell().drive("efforts")
    for fault in ("zeros", "wild"):
        cell.break_states(fault)
        cell.run(0.5)
    cell.assert_still(0.02)
    assert cell.driver.poll() is None and cell.relay.output.count("corrupted") >= 6


def test_ctrl_c_leaves_a_bare_forward_controller_an_effort_that_holds(cell):
    cell = cell(friction=0.01).drive("efforts", is_handed_over=False)
    cell.driver.send_signal(signal.SIGINT)
    assert cell.ended() == 0 and "an effort that holds" in cell.log.read_text()
    cell.assert_still(0.02)


@pytest.mark.parametrize("amplitude", [0, 0.3])
def test_the_guard_holds_when_the_driver_is_killed(cell, amplitude):
    sine = {"type": "sine", "offset": POSE, "amplitude": amplitude, "frequency": 0.4}
    cell = cell().drive("guard", reference=sine)
    pid = re.search(r"driver-\d+\]: process started with pid \[(\d+)", cell.log.read_text())[1]
    cell.states.clear()
    cell.lab.until(lambda: cell.states)
    os.kill(int(pid), signal.SIGKILL)
    cell.run(4)
    assert cell.states[-1].position == approx(cell.states[0].position, abs=0.1)
    assert cell.states[-1].velocity == approx([0] * 6, abs=0.02)


@pytest.mark.parametrize("effort_scale", [1.0, 0.1])
def test_a_robot_that_compensates_gravity_is_taken_over_smoothly(cell, effort_scale):
    """As a Franka reports its effort with gravity, and a UR its amperes."""
    cell = cell("world.gravity=[0, 0, 0]", adds_gravity=True, effort_scale=effort_scale)
    cell.drive("efforts", "compensates_gravity:=true").assert_still(0.02)


@pytest.mark.parametrize(
    ("argument", "words"),
    [("command_topic:=/x", "compensates_gravity:=true"), ("max_eror:=1", "mean 'max_error'")],
)
def test_neither_gravity_nor_a_misspelt_argument_is_guessed(start, argument, words):
    launch = start("launch", "torquelab", "robot.launch.py", "scenario:=ur5e_sine", argument)
    assert launch.wait(60) == 2
    assert words in Path("output0.log").read_text()


def test_the_launch_ends_with_a_controller_manager_that_dies(cell):
    cell, log = cell(), Path("output0.log")
    pid = re.search(r"controller_manager-\d+\]: process started with pid \[(\d+)", log.read_text())
    os.kill(int(pid[1]), signal.SIGKILL)
    assert cell.simulation.wait(60) == 1 and "has died" in log.read_text()
