"""`lqr` and `mpc`."""

import math

import numpy as np
import pytest
from pytest import approx

from support import joint, link, scenario_of, simulate, urdf, write, write_doc_files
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

    assert all(map(swing, range(20)))


def arm(law=None, **more):
    step = {"type": "step", "target": [0.4, -1.1, 1.1, -1.1, -1.1, 0.4]}
    data = {"robot": {"model": "ur5e"}, "initial": {"q": [0, -1.5, 1.5, -1.5, -1.5, 0]}}
    law = {"type": "mpc", "rate": 100} | (law or {})
    return data | {"reference": step, "controllers": {"c": law}, "duration": 1.5} | more


@pytest.mark.parametrize(
    "change",
    [
        "controllers.c.delay=0.08",
        "robot.joints.*.friction=2",
        "controllers.c.model.mass_scale=0.7",
        "robot.joints.shoulder_pan_joint.effort_limit=6",
    ],
)
def test_mpc_arrives_with_a_delay_friction_a_wrong_model_or_a_weak_motor(change):
    run = simulate(arm(duration=2), change)
    assert run.summary["final_error"] < 0.005 and run.q[:, 0].max() < 0.42


def test_mpc_keeps_within_the_stops_and_the_speeds_of_its_joints():
    limits = {"shoulder_pan_joint": {"upper": 0.41}, "elbow_joint": {"velocity_limit": 0.5}}
    run = simulate(arm(), "initial.v={shoulder_pan_joint: 4}", f"robot.joints={limits}")
    assert run.q[:, 0].max() < 0.405 and abs(run.v[:, 2]).max() < 0.51
    assert run.summary["final_error"] < 0.01


def test_mpc_follows_a_moving_reference():
    run = simulate("ur5e_sine", "controllers={c: {type: mpc, rate: 100}}", "duration=2")
    assert run.summary["final_error"] < 0.005


def test_mpc_leads_a_frame_and_says_when_it_gets_no_nearer():
    def led_to(position):
        law = {"frame": "tool0", "target": {"position": position, "rpy": [math.pi, 0, -1.5]}}
        return simulate(arm(law | {"samples": 8}, reference={}, duration=2))

    near, far = led_to([0.4, -0.1, 0.3]), led_to([2, 0, 0.3])
    assert near.summary["pose_error"] < 1e-3 and near.summary["rotation_error"] < 0.003
    assert near.symptoms == [] and {"no progress", "off target"} <= {*far.symptoms}


def test_mpc_pushes_an_object_to_where_the_users_own_cost_wants_it():
    write_doc_files("docs/optimizing.md")
    first, again = (simulate("push.yaml").summary for _ in range(2))
    assert first["unmet"] == [] and first["state_hash"] == again["state_hash"]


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


def ram_under(residuals, *overrides):
    law = f"from torquelab import Mpc\nclass Own(Mpc):\n def residuals(self, p): return {residuals}"
    limit = '<limit lower="-1" upper="1" effort="60" velocity="0.5"/>'
    model = urdf(link("a"), link("b", 2), joint("j", "a", "b", "prismatic", "1 0 0", inside=limit))
    own = {"type": f"{write('own.py', law)}:Own", "rate": 50}
    return simulate(
        {"robot": {"model": model}, "controllers": {"m": own}, "duration": 3}, *overrides
    )


@pytest.mark.parametrize("weight", [3, 10, 100])
def test_a_cost_of_the_users_breaks_no_limit_however_hard_it_pulls(weight):
    run = ram_under(f"{weight} * (p.q - 3)")
    assert abs(run.v).max() < 0.505 and 0.9 < run.q.max() < 0.999


def test_a_cost_of_the_users_that_is_met_leaves_no_symptom():
    run = ram_under("10 * (p.q - 0.3)")
    assert run.q[-1] == approx(0.3, abs=0.005) and not run.summary["symptoms"]


@pytest.mark.parametrize(
    ("residuals", "words"), [("p.q * float('nan')", "NaN"), ("p.objects['box']", "loose objects")]
)
def test_a_cost_that_cannot_be_used_fails_by_name(residuals, words):
    assert words in ram_under(residuals).summary["reason"]
