"""A controller that is fed a recorded robot's states."""

import csv
from pathlib import Path
from types import SimpleNamespace as Message

import numpy as np
import pytest
from pytest import approx

from support import scenario_of, torquelab, write
from torquelab.control.motion.approach import Approach
from torquelab.hardware.measurements import Measurements


@pytest.mark.parametrize(
    ("name", "bound"), [("ur5e_sine", 0), ("ur5e_wipe", 0), ("quadruped_walk", 1e-6)]
)
def test_on_a_bag_of_its_own_run_it_commands_the_recorded_efforts(name, bound):
    """Odometry's message turns the velocity into the base's frame, which costs some rounding."""
    short = ["--set", "duration=0.6", "--set", "events=[]"]
    assert torquelab("run", name, *short, "--out", "run", "--json").status == 0
    summary = torquelab("replay", "run/bag", name, *short, "--json").json
    assert (summary["status"], summary["steps"]) == ("finished", 600)
    assert max(each["difference_peak"] for each in summary["efforts"].values()) <= bound
    assert max(each["recorded_rms"] for each in summary["efforts"].values()) > 1


def test_another_law_is_reported_beside_them():
    torquelab("run", "arm_constant_effort", "--set", "duration=0.1", "--out", "run", "--json")
    other = "controllers={c: {type: constant, effort: 0.25}}"
    output = torquelab("replay", "run", "arm_constant_effort", "--set", other, "--out", "again")
    assert output.status == 0 and "difference rms" in output.out
    first, again = (
        list(csv.DictReader(Path(folder, "states.csv").read_text().splitlines()))[-1]
        for folder in ("run", "again")
    )
    for name in (name for name in first if name.endswith("/effort")):
        assert (again[name], again[name.replace("effort", "command")]) == (first[name], "0.25")


def test_a_bag_of_another_robot_is_refused_by_name_and_leaves_no_folder():
    torquelab("run", "pendulum_swing", "--set", "duration=0.01", "--out", "run", "--json")
    output = torquelab("replay", "run", "ur5e_sine")
    assert output.status == 2 and "elbow_joint" in output.err and not Path("runs").exists()


def test_a_law_that_reads_a_lidar_is_told_so_and_gets_no_figures():
    law = """from torquelab import Controller
class Law(Controller):
    def update(self, observation):
        return 0 * observation.q + len(observation.scans["scan"]) / 1000
"""
    own = [
        "--set",
        f"controllers={{c: {{type: '{write('law.py', law)}:Law'}}}}",
        "--set",
        "duration=0.01",
        "--set",
        "events=[]",
    ]
    assert torquelab("run", "rover_lidar", *own, "--out", "run").status == 0
    output = torquelab("replay", "run", "rover_lidar", *own)
    assert output.status == 1 and "difference" not in output.out
    assert "replay can't take from this log: scan" in output.err


def measurements_of(scenario):
    return Measurements(
        sensors := scenario.instance.create_sensors(scenario.create_plant()), 0.1
    ), sensors


def state(names, position, velocity=None, effort=()):
    velocity = np.zeros(len(names)) if velocity is None else velocity
    return Message(name=names, position=position, velocity=velocity, effort=effort)


@pytest.mark.parametrize(
    ("position", "velocity", "flaw"), [([0.1], [], "a velocity"), ([np.nan], [0], "not finite")]
)
def test_a_state_that_is_not_whole_does_not_count(position, velocity, flaw):
    scenario = scenario_of("pendulum_swing")
    measurements = measurements_of(scenario)[0]
    measurements.take("joint_states", state(scenario.robot.joints, position, velocity), 0)
    assert flaw in measurements.lack(0)


def test_with_no_odometry_an_imu_gives_the_bases_attitude():
    scenario = scenario_of("quadruped_walk", "robot.frames.imu={link: trunk, rpy: [0, 0, 1.5]}")
    (measurements, sensors), zero = measurements_of(scenario), Message(x=0, y=0, z=0)
    imu = Message(
        header=Message(frame_id="imu"),
        orientation=Message(x=0, y=0, z=np.sin(1), w=np.cos(1)),
        angular_velocity=Message(x=1, y=0, z=0),
        linear_acceleration=zero,
        orientation_covariance=[0],
        angular_velocity_covariance=[0],
        linear_acceleration_covariance=[0],
    )
    measurements.take("imu/data", imu, 0)
    base = sensors.unpacked(0, measurements.readings(0)).base
    assert base.quaternion == approx([0, 0, np.sin(0.25), np.cos(0.25)])
    assert base.angular_velocity == approx([np.cos(1.5), np.sin(1.5), 0])
    assert np.isnan(base.position).all()


def test_an_approach_starts_at_rest_where_the_robot_is_and_its_rates_are_its_derivatives():
    scenario = scenario_of("ur5e_sine")
    seen = Message(time=1.0, q=scenario.initial_positions + 0.7)
    approach = Approach(scenario.reference, scenario.robot, seen, 0.5)
    assert np.array(approach.at(1.0)) == approx(np.array([seen.q, np.zeros(6), np.zeros(6)]))
    before, now, after = (np.array(approach.at(2 + step)) for step in (-1e-5, 0, 1e-5))
    assert (after - before)[:2] / 2e-5 == approx(now[1:], abs=1e-6)
    assert approach.positions(np.array([2.0, 30])) == approx(
        np.array([now[0], scenario.reference.at(30).q])
    )
