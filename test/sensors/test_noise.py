import math

import numpy as np
import pytest
from pytest import approx

from support import G, joint, link, observations, scenario_of, simulate, urdf
from torquelab import Command, Simulation

STD = {
    "position": 0.01,
    "velocity": 0.02,
    "effort": 0.03,
    "gyro": 0.04,
    "accelerometer": 0.05,
    "orientation": 0.006,
    "base_position": 0.07,
    "base_velocity": 0.08,
    "contact_force": 0.9,
    "contact_torque": 0.1,
}


def resting_box(*overrides):
    model = urdf(
        link("box", 2, shape='<box size="0.4 0.4 0.4"/>'), link("disc"), joint("j", "box", "disc")
    )
    robot = {"model": model, "base": "floating"}
    return scenario_of(
        {"robot": robot, "world": {"ground": "plane"}, "sensors": {"std": STD}}, *overrides
    )


def test_at_rest_the_imu_reads_g_upwards_and_contact_is_in_the_links_frame():
    seen = observations(
        resting_box("sensors.noise=false", f"initial.base.rpy=[{math.pi / 2}, 0, 0]"), 300
    )[-1]
    assert seen.imu.acceleration == approx([0, G, 0], abs=1e-4)
    assert seen.imu.quaternion == approx([math.sqrt(0.5), 0, 0, math.sqrt(0.5)], abs=1e-6)
    assert seen.contacts["box"] == approx([0, 3 * G, 0, 0, 0, 0], abs=1e-3)


def test_in_free_fall_the_imu_reads_nothing():
    seen = observations(resting_box("sensors.noise=false", "initial.base.clearance=1"), 10)[-1]
    assert seen.imu.acceleration == approx([0, 0, 0], abs=1e-9)
    assert seen.contacts == {}


def test_an_imu_on_a_turning_arm_feels_the_centripetal_acceleration():
    model = urdf(
        '<link name="base"/><link name="tip"/>',
        link("arm"),
        joint("j", "base", "arm"),
        joint("m", "arm", "tip", "fixed", xyz="0.5 0 0"),
    )
    scenario = scenario_of(
        {"robot": {"model": model}, "sensors": {"imu": "tip"}, "initial": {"v": [4]}}
    )
    imu = observations(scenario, 100)[-1].imu
    assert imu.acceleration == approx([-8, 0, G])
    assert imu.angular_velocity == approx([0, 0, 4])


def test_each_noise_has_its_deviation():
    seen = observations(resting_box(), 4200)[200:]
    signals = {
        "position": [o.q for o in seen],
        "velocity": [o.v for o in seen],
        "effort": [o.effort for o in seen],
        "gyro": [o.imu.angular_velocity for o in seen],
        "accelerometer": [o.imu.acceleration for o in seen],
        "orientation": [2 * o.imu.quaternion[:3] for o in seen],
        "base_position": [o.base.position for o in seen],
        "base_velocity": [o.base.linear_velocity for o in seen],
        "contact_force": [o.contacts["box"][:3] for o in seen],
        "contact_torque": [o.contacts["box"][3:] for o in seen],
    }
    for kind, values in signals.items():
        assert np.std(values, axis=0) == approx(STD[kind], rel=0.05), kind  # four standard errors


def test_noise_follows_the_seed_and_controllers_see_it_but_metrics_do_not():
    def noisy(*overrides):
        return simulate(
            "pendulum_balance", "duration=1", "sensors.std.position=0.01", *overrides
        ).summary

    assert noisy()["state_hash"] == noisy()["state_hash"] != noisy("seed=1")["state_hash"]
    assert (
        noisy("sensors.noise=false")["state_hash"]
        == simulate("pendulum_balance", "duration=1").summary["state_hash"]
    )
    limp = simulate("pendulum_swing", "duration=1", "sensors.std.position=1").summary
    assert limp["rms_error"] == simulate("pendulum_swing", "duration=1").summary["rms_error"]


def test_an_observation_stays_of_its_own_instant():
    scenario = resting_box("initial.base.angular_velocity=[1,2,3]", "initial.base.clearance=1")
    read_later = observations(scenario, 300)[4]
    assert (
        read_later.imu.quaternion.tolist() == observations(scenario, 5)[-1].imu.quaternion.tolist()
    )


@pytest.mark.parametrize("name", ["humanoid_drop", "ur5e_sine"])
def test_forward_predicts_the_step_and_changes_nothing(name):
    probed, plain = Simulation(scenario_of(name)), Simulation(scenario_of(name))
    for _ in range(300):
        seen = probed.observe()
        effort = 50 * (probed.scenario.reference.at(0).q - seen.q) - seen.v
        probed.forward(-3 * effort)
        predicted = probed.forward(effort)
        for simulation in (probed, plain):
            simulation.submit(Command(effort))
            simulation.advance()
        assert np.array_equal(probed.state.v, plain.state.v)
        assert predicted.acceleration == approx((plain.state.v - plain.state.previous_v) * 1000)
        assert predicted.contacts.keys() == plain.observe().contacts.keys()
