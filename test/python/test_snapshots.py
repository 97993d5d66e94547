"""Saving, copying and rolling out a Simulation, each against stepping by hand."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

from support import G, scenario_of
from torquelab import Command, InputError, Simulation, linearize, load_scenario, run, simulate

BUSY = {
    "robot": {"model": "humanoid", "joints": {"*_knee_*": {"delay": 0.003, "lag": 0.002}}},
    "world": {
        "ground": "plane",
        "objects": {"ball": {"sphere": 0.08, "mass": 1, "position": [0.12, 0.1, 0.2]}},
    },
    "sensors": {"std": {"position": 1e-3, "gyro": 0.01}, "delay": {"encoders": 0.002}},
    "controllers": {
        "a": {"type": "pd", "kp": 200, "kd": 3, "rate": 300, "delay": 0.005},
        "b": {"type": "balance", "rate": 250},
    },
    "events": [
        {"at": 0.05, "push": {"link": "torso", "force": [60, 0, 0], "duration": 0.0705}},
        {"at": 0.15, "switch": "b"},
    ],
    "duration": 0.4,
}


@pytest.fixture(scope="module")
def busy():
    return load_scenario(BUSY)


def drive(simulation, steps):
    """Return all that is true and all that is seen, under a law that feeds the noise back."""
    kept = []
    for _ in range(steps):
        seen = simulation.observe()
        if simulation.is_tick:
            simulation.submit(-200 * seen.q - 2 * seen.v + seen.imu.angular_velocity[0])
        simulation.advance()
        kept.append(simulation.plant.row + seen.q.tobytes())
    return kept


@pytest.mark.parametrize("seed", range(5))
def test_a_snapshot_from_any_step_gives_the_same_bits_in_any_simulation(busy, seed):
    random, first = np.random.default_rng(seed), Simulation(busy)
    first.reset(seed)
    saved, whole = [], []
    for steps in random.integers(1, 50, 8):
        saved.append((len(whole), first.snapshot()))
        whole += drive(first, steps)
    whole += drive(first, 60)
    other = Simulation(busy)
    for index in random.permutation(8):
        step, snapshot = saved[index]
        for simulation in (first, other):
            simulation.restore(snapshot)
            assert drive(simulation, 60) == whole[step : step + 60]


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(busy, copied):
    simulation = Simulation(busy)
    drive(simulation, 70)
    twin = copied(simulation)
    assert drive(twin, 100) == drive(simulation, 100)


def test_what_cannot_be_right_is_refused(busy):
    simulation = Simulation(busy)
    for value in (simulation, simulation.snapshot()):
        with pytest.raises(TypeError, match="cannot leave its process"):
            pickle.dumps(value)
    with pytest.raises(InputError, match="another Scenario"):
        Simulation(load_scenario("pendulum_swing")).restore(simulation.snapshot())
    with pytest.raises(InputError, match=r"\(runs, steps, 23\)"):
        simulation.rollout(np.zeros((5, 23)))
    assert run(pickle.loads(pickle.dumps(busy)))["state_hash"] == run(busy)["state_hash"]


def test_a_reset_takes_a_seed_and_a_state(busy):
    simulation = Simulation(busy)
    runs = []
    for seed in (1, 2, 1):
        simulation.reset(seed)
        runs.append(drive(simulation, 80))
    assert runs[0] == runs[2] != runs[1]
    assert runs[1] == drive(Simulation(busy.with_value("seed", 2)), 80)
    ball = {"ball": {"position": np.array([1, 2, 3])}}
    simulation.reset(state={"q": {"*_knee_*": 0.5}, "base": {"rpy": [0, 0, 1]}, "objects": ball})
    state = simulation.state
    assert (state.q[7:].max(), state.q[5], *state.object_q[:3]) == approx(
        (0.5, np.sin(0.5), 1, 2, 3)
    )


# Before the push, across it, within the handover, and with nothing left to happen.
@pytest.mark.parametrize("start", [3, 30, 160, 360])
@pytest.mark.parametrize("threads", [1, 3])
def test_rollouts_equal_stepping_by_hand(busy, start, threads):
    simulation = Simulation(busy)
    drive(simulation, start)
    saved, row = simulation.snapshot(), simulation.plant.row
    efforts = np.random.default_rng(0).normal(0, 5, (7, 35, 23))
    paths = simulation.rollout(efforts, threads=threads)
    assert simulation.plant.row == row and paths.q.shape == paths.v.shape == (7, 36, 23)
    for number, sequence in enumerate(efforts):
        simulation.restore(saved)
        for step, effort in enumerate(sequence, 1):
            simulation.submit(Command(effort))
            simulation.advance()
            state = simulation.state
            assert np.array_equal(paths.q[number, step], state.q[7:])
            assert np.array_equal(paths.base[number, step, 7:], state.v[:6])
            assert np.array_equal(paths.objects["ball"][number, step], state.object_q)


def test_a_rollout_that_runs_away_ends_in_nan():
    simulation = Simulation(scenario_of("pendulum_swing", "robot.effort_limits=false"))
    paths = simulation.rollout(np.array([1, 1e6])[:, None, None] * np.ones((2, 50, 1)))
    assert np.isfinite(paths.q[0]).all() and np.isfinite(paths.q[1, 1]) and np.isnan(paths.q[1, -1])


@pytest.mark.parametrize("name", ["busy", "ur5e_impedance"])
def test_runs_of_one_scenario_share_nothing_between_threads(busy, name):
    import sys

    scenario = busy if name == "busy" else scenario_of(name, "events=[]", "duration=0.3")
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            hashes = {each["state_hash"] for each in pool.map(run, [scenario] * 4)}
    finally:
        sys.setswitchinterval(interval)
    assert hashes == {run(scenario)["state_hash"]}


def test_the_linear_pendulum_is_the_one_on_paper():
    scenario = load_scenario({"robot": {"model": "pendulum"}})
    inertia, h = scenario.robot.at().mass_matrix[0, 0], 1e-3
    for angle in (0, 1, np.pi):
        slope = h * 5 * G * 0.25 * np.cos(angle) / inertia
        a, b = linearize(scenario, q=[angle])
        assert a == approx(np.array([[1 + h * slope, h], [slope, 1]]), abs=1e-8)
        assert b == approx(np.array([[h * h], [h]]) / inertia, abs=1e-9)
    a, b = linearize(load_scenario("humanoid_stand"))
    assert (a.shape, b.shape) == ((58, 58), (58, 23))


def test_a_dict_with_arrays_is_a_scenario_and_its_mistakes_name_their_key():
    data = {"robot": {"model": "leg2"}, "initial": {"q": np.array([0.3, -0.2])}, "duration": 0.1}
    result = simulate(load_scenario(data, ["physics.rate=500"]))
    assert result.q.shape == (51, 2) and result.q[0].tolist() == [0.3, -0.2]
    assert result.time[-1] == 0.1 and result.q[-1] == approx(
        list(result.summary["final_q"].values())
    )
    with pytest.raises(InputError, match=r"initial\.q: has 3 values"):
        load_scenario(data | {"initial": {"q": (1, 2, 3)}})
