"""`lqr` and `mpc`."""

import math

import numpy as np
import pytest
from pytest import approx

from support import joint, link, scenario_of, simulate, urdf
from torquelab import check_scenario


def test_on_a_robot_with_every_motor_lqr_is_critically_damped_at_its_bandwidth():
    data = {"robot": {"model": "leg2"}, "initial": {"q": [0.51, -0.4]}, "duration": 1}
    data |= {"reference": {"type": "hold", "target": [0.5, -0.4]}, "world": {"gravity": [0, 0, 0]}}
    run = simulate(data | {"controllers": {"c": {"type": "lqr", "bandwidth": 10}}})
    assert run.q[:, 0] - 0.5 == approx(
        0.01 * (1 + 10 * run.time) * np.exp(-10 * run.time), abs=1e-4
    )


def test_lqr_follows_a_reference_far_from_where_it_began():
    assert (
        simulate("ur5e_sine", "controllers={c: {type: lqr}}", "duration=3").summary["final_error"]
        < 1e-3
    )


def test_mpc_swings_the_cart_pole_up_from_seeded_starts_and_lqr_takes_over():
    def swing(seed):
        q, v = np.random.default_rng(seed).uniform([math.pi - 1, -1], [math.pi + 1, 1]).tolist()
        start = f"initial={{q: [0, {q}], v: [0, {v}]}}", "events=[{at: 3.5, switch: lqr}]"
        run = simulate("cartpole_swing_up", f"seed={seed}", *start)
        return run.summary["final_error"] < 0.01 and abs(run.q[:, 0]).max() < 1.15

    assert sum(map(swing, range(20))) >= 19


@pytest.mark.parametrize("name", ["arm_step", "ur5e_sine"])
def test_mpc_takes_an_arm_to_its_target(name):
    changes = "controllers={c: {type: mpc, rate: 50, samples: 16}}", "duration=2.5"
    step = "reference={type: step, target: {shoulder_pan_joint: 1.5}}"
    assert simulate(name, *changes, *[step] * (name == "ur5e_sine")).summary["final_error"] < 0.01


def test_mpc_keeps_a_quadruped_on_its_feet_and_turns_a_four_bar():
    law = (
        "controllers={c: {type: mpc, rate: 25, samples: 8, horizon: 0.4}}",
        "events=[]",
        "duration=1",
    )
    assert simulate("quadruped_walk", *law).q[-1, :3] == approx([0, 0, 0.33], abs=0.03)
    turned = simulate("four_bar", *law, "reference={type: step, target: {crank_joint: 1}}")
    assert turned.summary["final_q"]["crank_joint"] == approx(1, abs=0.1)


@pytest.mark.parametrize(("rate", "delay"), [(1000, 0), (100, 0.02), (25, 0)])
def test_lqr_takes_seven_joints_through_a_step_from_a_singular_pose(rate, delay):
    parts = ['<link name="l0"/>']
    for index in range(7):  # every other axis is upright, so four of them start in one line
        size = 0.6**index
        parts += [
            link(f"l{index + 1}", 6 * size, [0.05 * size**2] * 3, "0 0.02 0.1"),
            joint(f"j{index}", f"l{index}", f"l{index + 1}", xyz="0 0 0.2",
                  axis="0 1 0" if index % 2 else "0 0 1"),
        ]  # fmt: skip
    data = {"robot": {"model": urdf(*parts)}, "reference": {"type": "step", "target": 0.4}}
    data |= {"controllers": {"c": {"type": "lqr", "rate": rate, "delay": delay}}, "duration": 3}
    assert check_scenario(scenario_of(data)).verdicts["c"].stable
    assert simulate(data).summary["final_error"] < 0.01
