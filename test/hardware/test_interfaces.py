"""What ros2_control's interfaces mean, with no ros2_control."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import ROOT, scenario_of
from torquelab import ControllerError, InputError, Simulation
from torquelab.hardware.interfaces import CommandInterfaces, StateInterfaces
from torquelab.ros.bringup import write_scenario_around

PERIOD = 0.01  # s, which is the controller manager's default


def example(name, *overrides):
    robot = ROOT / "examples" / "ros2_control" / f"{name}.urdf.xacro"
    return scenario_of(write_scenario_around(robot, Path()), *overrides)


def driven(scenario, commands, seconds):
    """Return the state interfaces at each tick, under commands that hold."""
    simulation, states = Simulation(scenario), StateInterfaces(scenario)
    interfaces, rows = CommandInterfaces(scenario, list(commands)), []
    while simulation.time < seconds:
        rows.append(states.values(seen := simulation.observe()))
        simulation.submit(interfaces.command(np.array([*commands.values()]), seen, PERIOD))
        for _ in range(10):
            simulation.advance()
    return dict(zip(states.names, np.transpose(rows), strict=True))


def test_a_position_is_reached_at_the_velocity_limit_and_unclaimed_joints_are_held():
    arm = example("arm", "robot.payload={link: tool0, mass: 2}")
    unclaimed = {f"{joint}/effort": np.nan for joint in arm.robot.joints}
    states = driven(arm, unclaimed | {"shoulder_pan_joint/position": 1.5}, 2)
    final = [states[f"{joint}/position"][-1] for joint in arm.robot.joints]
    assert final == approx([1.5, -1.5, 1.5, -1.5, -1.5, 0], abs=0.003)
    assert np.diff(states["shoulder_pan_joint/position"])[35] / PERIOD == approx(np.pi, rel=0.05)
    assert np.linalg.norm([states[f"wrist/force.{axis}"][-1] for axis in "xyz"]) == approx(19.62)


def test_wheels_follow_their_velocities():
    commands = {"left_wheel_joint/velocity": 3.0, "right_wheel_joint/velocity": 5.0}
    states = driven(example("rover"), commands, 1.5)
    assert [states[name][-1] for name in commands] == approx([3, 5], abs=0.01)
    assert states["imu/angular_velocity.z"][-1] == approx(0.1 * (5 - 3) / 0.4, rel=0.03)


def test_gains_on_interfaces_replace_the_drives():
    arm = example("arm", "world.gravity=[0, 0, 0]")
    parts = {"position": 0.0, "effort": 1.0, "kp": 10.0, "kd": 2.0}
    states = driven(arm, {f"wrist_3_joint/{name}": value for name, value in parts.items()}, 3)
    assert states["wrist_3_joint/position"][-1] == approx(0.1, abs=1e-3)


def test_what_does_not_fit_is_refused_by_name():
    with pytest.raises(InputError, match="no <ros2_control> whose <plugin> is torquelab_ros2_"):
        StateInterfaces(scenario_of("ur5e_sine"))
    with pytest.raises(ControllerError, match="elbow_joint/effort is infinite"):
        driven(example("arm"), {"elbow_joint/effort": np.inf}, 0.1)
