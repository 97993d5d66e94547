"""A controller's own model, a motor's constant, and the motion that excites a robot."""

import numpy as np
import pytest
from pytest import approx

from support import constant, rotor, scenario_of, simulate, torquelab, write
from torquelab import InputError, Simulation, load_robot, load_scenario, run
from torquelab.robot.regressor import parameters_of, regressor

CHANGED = {
    "model": "leg2",
    "links": {"shank": {"mass": 3, "com": [0, 0, -0.1]}},
    "joints": {"*": {"damping": 0.5}},
    "payload": {"link": "shank", "mass": 1},
}


def model_of(keys):
    data = {"robot": CHANGED, "controllers": {"c": {"type": "computed_torque", "model": keys}}}
    return scenario_of(data).controllers["c"].create().robot


@pytest.mark.parametrize(
    ("keys", "same"),
    [
        ({}, CHANGED),
        ({"links": {}, "joints": {}, "payload": False}, {"model": "leg2"}),
        (
            {"links": {"sh*": {"mass": 2}}},
            CHANGED | {"links": {"shank": {"mass": 2, "com": [0, 0, -0.1]}}},
        ),
        (
            {"joints": {"*": {"armature": 1}}},
            CHANGED | {"joints": {"*": {"armature": 1, "damping": 0.5}}},
        ),
        (
            {"payload": {"link": "thigh", "mass": 2}},
            CHANGED | {"payload": {"link": "thigh", "mass": 2}},
        ),
    ],
)
def test_a_controllers_model_differs_by_its_keys_alone(keys, same):
    assert parameters_of(model_of(keys)) == approx(parameters_of(load_robot(**same)))


def test_a_model_from_another_file_is_kept_with_the_run(tmp_path):
    law = {"type": "computed_torque", "model": {"model": rotor(0.3, name="guess.urdf")}}
    data = {"robot": {"model": rotor(0.1)}, "controllers": {"c": law}, "duration": 0.2}
    data["reference"] = {"type": "step", "target": 1}
    first = torquelab("run", write("a.yaml", str(data)), "--out", "out", "--json").json
    assert first["peak_effort"] == approx(
        3 * run(load_scenario("a.yaml", ["controllers.c.model={}"]))["peak_effort"]
    )
    (tmp_path / "guess.urdf").unlink()
    assert run(load_scenario("out/scenario.yaml"))["state_hash"] == first["state_hash"]


def test_a_model_with_other_joints_is_refused():
    with pytest.raises(InputError, match=r"controllers.c.model: must have the plant's joints"):
        model_of({"lock": [load_robot("leg2").joints[1]]})


def test_a_motors_constant_scales_what_acts_and_not_what_is_reported():
    data = {"robot": {"model": rotor(0.1), "joints": {"*": {"motor_constant": 0.8}}}, "duration": 1}
    found = simulate(data | {"controllers": constant(0.5)})
    assert (found.v[-1, 0], found.effort[-1, 0]) == approx((0.8 * 0.5 / 0.1, 0.5))
    assert Simulation(found.scenario).derivatives([0.5]).b[1, 0] == approx(0.8 * 0.001 / 0.1)


def test_the_regressor_gives_the_inverse_dynamics():
    robot = load_robot("ur5e", joints={"*": {"armature": 0.1, "damping": 0.3}})
    q, v, a = np.random.default_rng(0).uniform(-2, 2, (3, 5, 6))
    efforts = [
        robot.at(*state).inverse_dynamics(each) for *state, each in zip(q, v, a, strict=True)
    ]
    assert regressor(robot, q, v, a) @ parameters_of(robot) == approx(np.array(efforts))


@pytest.mark.parametrize("seed", range(2))
def test_an_exciting_motion_keeps_its_limits_and_tells_more_than_sines(seed):
    wall = {"box": [0.1, 3, 3], "position": [0.75, 0, 0], "fixed": True}
    world = {"objects": {"wall": wall}, "ground": {"type": "plane", "position": [0, 0, -0.01]}}
    data = {
        "robot": {"model": "ur5e"},
        "initial": {"q": [0, -1.9, 1.5, -1.5, -1.5, 0]},
        "world": world,
    }
    excite = f"reference={{type: excite, duration: 10, seed: {seed}, speed: 0.4}}"
    sines = "reference={type: sine, amplitude: 0.4, frequency: [0.2, 0.26, 0.32, 0.38, 0.44, 0.5]}"
    robot, times = scenario_of(data).robot, np.linspace(0, 10, 1001).tolist()
    (q, v, a), other = (
        np.swapaxes([*map(scenario_of(data, each).reference.at, times)], 0, 1)
        for each in (excite, sines)
    )
    assert (
        q[[0, -1]] == approx(np.tile(data["initial"]["q"], (2, 1))) and abs(v[[0, -1]]).max() < 1e-9
    )
    assert (abs(v) <= 0.4 * robot.velocity_limits).all() and (abs(q - q[0]) <= 1.5).all()
    assert np.gradient(q, 0.01, axis=0) == approx(v, abs=1e-3)
    assert not any(robot.collides(each, 0.015) for each in q)

    def information(*states):
        rows = regressor(robot, *states).reshape(-1, 78)
        return np.linalg.slogdet(np.eye(78) + rows.T @ rows)[1]

    assert information(q, v, a) > information(*other) + 10
