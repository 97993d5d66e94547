"""Laws, errors and `check` take a ball joint as a rotation, not as three angles."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from support import scenario_of, simulate, torquelab, write
from torquelab import check_scenario
from torquelab.recording.traces import read_traces
from torquelab.robot.rotations import angular_rates
from torquelab.scenario.document import yaml_text

pytest.importorskip("mujoco")

LAWS = {
    "computed_torque": {},
    "pd": {"kp": 5, "kd": 1},
    "pd_gravity": {"kp": 5, "kd": 1},
    "servo": {},
}


def on_a_ball(law, reference, start=0):
    body = '<body><joint name="s" type="ball"/><geom type="box" size=".1 .2 .3" mass="1"/></body>'
    option = '<option timestep=".001" gravity="0 0 0"/>'
    model = write("ball.xml", f"<mujoco>{option}<worldbody>{body}</worldbody></mujoco>")
    return {
        "robot": {"model": model, "joints": {"s": {"servo_kp": 5, "servo_kd": 1}}},
        "initial": {"q": start},
        "reference": reference,
        "controllers": {"c": {"type": law, **LAWS[law]}},
        "duration": 6,
    }


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("reference", "start"),
    [
        ({"type": "ramp", "target": [0, 0, 3.5], "duration": 3}, 0),
        ({"type": "hold", "target": [0, 0, 3.0]}, [0.01, 0, 3.0]),
        ({"type": "hold", "target": [0, np.pi, 0]}, [1, 2, 0]),
        ({"type": "step", "target": [2.5, -2.5, 1]}, [-1, 0, 2]),
    ],
)
def test_it_converges_also_past_pi_and_check_agrees(law, reference, start):
    scenario = scenario_of(on_a_ball(law, reference, start))
    run = simulate(scenario)
    missed = Rotation.from_quat(run.q[-1]).inv() * Rotation.from_rotvec(reference["target"])
    assert max(missed.magnitude(), run.summary["final_error"]) < 1e-5
    assert check_scenario(scenario).verdicts["c"].stable


def test_computed_torque_tracks_a_cone_to_the_order_of_the_step():
    cone = {"type": "sine", "amplitude": [1, 1, 0], "phase": [0, 1.57, 0], "frequency": 0.5}
    coarse, fine = (
        simulate(on_a_ball("computed_torque", cone), f"physics.rate={rate}").summary["final_error"]
        for rate in (500, 2000)
    )
    assert (coarse / fine, fine < 1e-3) == (approx(4, rel=0.05), True)


def test_the_reports_error_is_the_turn_that_is_left():
    scenario = on_a_ball("computed_torque", {"type": "ramp", "target": [0, 0, 4], "duration": 4})
    torquelab("run", write("s.yaml", yaml_text(scenario)), "--out", "out")
    assert abs(read_traces(Path("out"))[0].columns["s_z/error"].values).max() < 0.05


@pytest.mark.parametrize("size", [0, 1e-3, 0.02, 1, 4])
def test_angular_rates_are_the_derivatives_of_the_rotation(size):
    turn, rate, second_rate = np.random.default_rng(0).normal(size=(3, 3)) * [[size], [1], [1]]
    step = 1e-4
    path = [
        Rotation.from_rotvec(turn + t * rate + t * t / 2 * second_rate) for t in (-step, 0, step)
    ]
    before, after = ((a.inv() * b).as_rotvec() / step for a, b in (path[:2], path[1:]))
    velocity, acceleration = angular_rates(turn, rate, second_rate)
    assert velocity == approx((before + after) / 2, abs=1e-6)
    assert acceleration == approx((after - before) / step, abs=1e-5)
