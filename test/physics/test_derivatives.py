"""The derivatives of a step, beside central differences and closed forms."""

import numpy as np
import pytest
from derivative_scenes import SCENES, error_of
from pytest import approx

from support import G, rotor, scenario_of, simulate
from torquelab import DivergenceError, Simulation, check_scenario, linearize


@pytest.mark.parametrize("scene", SCENES)
def test_they_are_the_central_differences_away_from_a_change_of_mode(scene):
    errors = [error for seed in range(6) if (error := error_of(scene, seed)) is not None]
    assert len(errors) >= 3 and max(errors) < 1e-5


def test_sliding_friction_resists_a_turn_and_not_a_change_of_speed():
    box = {"box": [0.2, 0.2, 0.02], "mass": 2, "linear_velocity": [0.5, 0, 0], "friction": 0.4}
    world = {"ground": "plane", "objects": {"box": box | {"position": [5, 0, 0.01]}}}
    simulation = Simulation(scenario_of({"robot": {"model": rotor()}, "world": world}))
    for _ in range(20):
        simulation.advance()
    before, found = simulation.plant.row, simulation.derivatives([0])
    assert simulation.plant.row == before and found.names[:3] == ("j", "box/x", "box/y")
    speed, lost = simulation.state.object_v[0], 0.4 * G / 1000
    assert found.a.diagonal()[8:10] == approx([1, 1 - lost / speed], abs=1e-4)


@pytest.mark.parametrize(("effort", "slope"), [(0.5, 0), (1.5, 0.01), (3, 0)])
def test_an_effort_does_nothing_within_dry_friction_or_past_its_limit(effort, slope):
    joints = {"j": {"friction": 1, "effort_limit": 2}}
    simulation = Simulation(scenario_of({"robot": {"model": rotor(0.1), "joints": joints}}))
    assert simulation.derivatives([effort]).b[1, 0] == approx(slope, abs=1e-9)


def test_a_step_that_would_diverge_has_none():
    with pytest.raises(DivergenceError):
        Simulation(scenario_of({"robot": {"model": rotor(0.1)}})).derivatives([1e9])


def test_linearize_has_the_ground_and_the_loops():
    a, _ = linearize(scenario_of("quadruped_walk"))
    assert a[18 + 2, 18 + 2] < 0.9  # in the air, a vertical velocity would stay as it is
    a, b = linearize(scenario_of("four_bar"))
    crank = scenario_of("four_bar").robot.joints.index("crank_joint")
    push, pull = (  # about the effort that holds it
        simulate("four_bar", "duration=0.02", f"controllers={{c: {{type: constant, effort: {u}}}}}")
        for u in (-0.325, -0.345)
    )
    assert b[3:, crank] == approx((push.v[1] - pull.v[1]) / 0.02, rel=1e-3)


@pytest.mark.parametrize("kd", [0.2, 6])
def test_check_judges_a_loop_as_the_run_turns_out(kd):
    law = f"controllers={{c: {{type: pd, joints: [crank_joint], rate: 100, kp: 2, kd: {kd}}}}}"
    scenario = scenario_of("four_bar", law, "duration=3")
    run = simulate(scenario)
    is_still = run.summary["status"] == "finished" and abs(run.v[-100:]).max() < 0.01
    assert check_scenario(scenario).verdicts["c"].stable is bool(is_still) is (kd < 1)


@pytest.mark.parametrize("delay", [0, 0.03])
def test_check_judges_a_force_on_a_table_as_the_run_turns_out(delay):
    changes = "controllers.wipe.force.gain=100", "controllers.wipe.target={}", "duration=4"
    scenario = scenario_of("ur5e_wipe", *changes, f"controllers.wipe.delay={delay}")
    is_steady = np.ptp(simulate(scenario).sensor_data[-200:, 2]) < 1
    assert check_scenario(scenario).verdicts["wipe"].stable is bool(is_steady) is (delay == 0)
