import math

import numpy as np
import pytest
from pushes import pushed
from pytest import approx
from walking import GROUNDS, MODELS, VELOCITIES, walking

from support import needs_models, scenario_of, simulate
from torquelab import InputError

SHIPPED = {"quadruped": 4, "humanoid": 2}


def steady_velocity(run, since):
    """Forward, left and turn, from the true state."""
    (_, _, z, w), v = run.q[since:, 3:7].T, run.v[since:]
    along = (v[:, 0] + 1j * v[:, 1]) * np.exp(-2j * np.arctan2(z, w))
    return [along.real.mean(), along.imag.mean(), v[:, 5].mean()]


@pytest.mark.parametrize("trial", [0, 1, 2, *GROUNDS])
@pytest.mark.parametrize("robot", SHIPPED)
def test_it_follows_a_velocity_on_any_ground(robot, trial):
    velocity = VELOCITIES[SHIPPED[robot]][0 if trial in GROUNDS else trial]
    run = simulate(walking(robot, velocity, 6, GROUNDS.get(trial, "plane")))
    assert not run.summary["fell"]
    assert steady_velocity(run, 3000) == approx(velocity, abs=0.1 * max(velocity))


@pytest.mark.parametrize("name", ["go2", "anymal_c", "atom01", "g1"])
def test_other_peoples_robots_walk_on_the_same_settings(name):
    pytest.importorskip("mujoco")
    if not MODELS[name].exists():
        pytest.skip("this robot's file is absent")
    velocity = VELOCITIES[2 if name in ("atom01", "g1") else 4][0]
    run = simulate(walking(MODELS[name], velocity, 6))
    assert steady_velocity(run, len(run.q) // 2) == approx(velocity, abs=0.15 * velocity[0])


# Twice what `balance` survives, in N·s, from ahead anticlockwise.
IMPULSES = {
    "humanoid": [16.6, 22, 20, 22.8, 16.2, 22.8, 20, 22],
    "atom01": [17, 22.4, 23.8, 19.6, 16, 19.6, 23.8, 22.4],
}


@pytest.mark.parametrize("direction", range(8))
@pytest.mark.parametrize("robot", ["humanoid", pytest.param("atom01", marks=needs_models)])
def test_it_steps_out_of_a_push_and_stands_again(robot, direction):
    if robot == "atom01":
        pytest.importorskip("mujoco")
    standing = walking(MODELS[robot], [0, 0, 0], 5.5)
    run = simulate(pushed(standing, direction * math.pi / 4, IMPULSES[robot][direction]))
    assert not run.summary["fell"] and run.summary["distance"] > 0.1
    assert abs(run.v[1000:1500, :3]).max() < 0.03 and abs(run.v[-100:, :3]).max() < 0.05


@pytest.mark.parametrize("robot", SHIPPED)
def test_it_stands_when_told_to_and_hands_back_to_balance(robot):
    events = [{"at": 2, "input": {"cmd_vel": [0, 0, 0]}}, {"at": 5, "switch": "balance"}]
    scenario = walking(robot, VELOCITIES[SHIPPED[robot]][0], 7)
    run = simulate(scenario, "controllers.balance={type: balance, rate: 500}", f"events={events}")
    is_loaded = run.wrenches[:, :, 2] > 0
    assert (is_loaded[1000:2000].sum(axis=1) < SHIPPED[robot]).mean() > 0.8
    assert (is_loaded[4800:5000].sum(axis=1) == SHIPPED[robot]).mean() > 0.95
    assert not run.summary["fell"]


def test_it_walks_while_another_controller_waves_the_arms():
    legs = ["*_hip_*", "*_knee_*", "*_ankle_*"]
    upper = {
        "type": "pd",
        "joints": ["waist_*", "*_shoulder_*", "*_elbow_*", "*_wrist_*"],
        "kp": 60,
        "kd": 2,
    }
    wave = {"type": "sine", "amplitude": {"*_shoulder_pitch_*": 0.5}, "frequency": 0.5}
    changes = f"controllers.walk.joints={legs}", f"controllers.upper={upper}", f"reference={wave}"
    run = simulate(walking("humanoid", [0.3, 0, 0], 5), *changes)
    assert steady_velocity(run, 3000) == approx([0.3, 0, 0], abs=0.045)
    assert run.summary["controller"] == "walk+upper" and run.summary["rms_error"] < 0.05


def test_a_robot_with_another_number_of_feet_is_refused_by_name():
    with pytest.raises(InputError, match="two or four feet, and finds 1: 'left_foot'"):
        scenario_of("humanoid_walk", "initial.q={right_hip_pitch_joint: -1.5}")
