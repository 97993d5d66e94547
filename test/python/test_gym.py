import copy

import numpy as np
import pytest
from pytest import approx

import torquelab
from support import G

gymnasium = pytest.importorskip("gymnasium")

DRAWS = {"mass": (0.8, 1.2), "friction": (0.5, 1), "delay": (0, 0.01), "q": 0.05, "v": 0.1}


def make(name="pendulum_balance", **options):
    return torquelab.gym.make(name, reward=lambda seen, action: -seen.q @ seen.q, **options)


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
@pytest.mark.parametrize("name", ["pendulum_balance", "humanoid_stand"])
def test_it_passes_gymnasiums_checks(name):
    from gymnasium.utils.env_checker import check_env

    check_env(
        make(
            name,
            rate=50,
            randomize=DRAWS | {"variants": 3, "pushes": {"force": 5, "interval": 0.1}},
        )
    )


def episode(environment, seed, steps=20):
    seen = [environment.reset(seed=seed)[0]]
    action = np.ones(environment.action_space.shape, dtype=np.float32)
    return np.array(seen + [environment.step(action)[0] for _ in range(steps)])


@pytest.mark.parametrize("kind", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_a_vector_of_them_gives_each_seeds_own_episode(kind):
    vector = getattr(gymnasium.vector, kind)([lambda: make(rate=100, randomize=DRAWS)] * 2)
    together = episode(vector, 5)
    vector.close()
    alone = make(rate=100, randomize=DRAWS)
    assert np.array_equal(together[:, 1], episode(alone, 6))
    assert not np.array_equal(together[:, 0], together[:, 1])


def test_the_draws_reach_the_physics():
    def efforts(key):
        data = {"robot": {"model": "pendulum"}, "world": {"gravity": [0, 0, 0]}}
        environment = make(data, rate=50, randomize={key: DRAWS[key]})
        inertia = environment.scenario.robot.at().mass_matrix[0, 0]
        return (
            np.array([episode(environment, seed, 1)[1, 1] for seed in range(60)]) * inertia / 0.02
        )

    assert (min(1 / efforts("mass")), max(1 / efforts("mass"))) == approx((0.8, 1.2), abs=0.04)
    assert (min(efforts("delay")), max(efforts("delay"))) == approx((0.5, 0.95), abs=0.051)
    block = {"robot": {"model": "humanoid"}, "world": {"ground": "plane"}}
    block["initial"] = {"base": {"linear_velocity": [3, 0, 0]}}
    sliding = make(block, rate=200, randomize={"friction": (0.1, 0.1)})
    episode(sliding, 0, 2)
    force = sum(sliding.simulation.plant.wrenches(sliding.simulation.state).values())
    assert force[0] == approx(-0.1 * force[2], rel=1e-2) and force[2] > G


def test_an_episode_ends_at_the_duration_or_when_told_to():
    environment = make(rate=10, terminated=lambda seen: abs(seen.q[0]) > 2)
    environment.reset(options={"state": {"q": [0]}})
    ends = [
        environment.step(np.zeros(1))[2:4]
        for _ in range(int(10 * environment.scenario.options.duration))
    ]
    assert set(ends[:-1]) == {(False, False)} and ends[-1] == (False, True)
    environment.reset()
    assert any(environment.step(np.zeros(1))[2] for _ in range(8))


@pytest.mark.parametrize("action", ["effort", "position"])
def test_a_joint_with_no_limits_still_has_bounded_actions_that_can_lift_it(action):
    data = {"robot": {"model": "pendulum", "joints": {"*": {"servo_kp": 10}}}}
    environment = make(data, action=action, render_mode=None)
    assert environment.action_space.is_bounded()
    needed = abs(environment.scenario.robot.at(np.pi / 2).gravity) if action == "effort" else 3
    assert needed < environment.action_space.high < 5 * needed


def test_the_options_of_a_reset_set_the_state_or_are_refused():
    environment = make()
    assert environment.reset(options={"q": 0.7, "v": -1})[0] == approx([0.7, -1])
    with pytest.raises(torquelab.InputError, match="unknown key 'low'"):
        environment.reset(options={"low": 0})


@pytest.mark.parametrize(
    "wrong",
    [
        {"reward": lambda seen, action: None},
        {"reward": lambda seen: 0},
        {"observe": lambda seen: {"q": seen.q}},
        {"observe": lambda seen: None},
        {"terminated": lambda seen: np.ones(2)},
        {"randomize": {"mass": (2, 1)}},
        {"randomize": {"delay": (0, 100)}},
    ],
)
def test_a_function_or_a_range_that_is_wrong_is_named(wrong):
    with pytest.raises(torquelab.InputError, match=next(iter(wrong.get("randomize", wrong)))):
        environment = torquelab.gym.make("pendulum_balance", **wrong)
        environment.reset()
        environment.step(np.zeros(1))


DOG = {
    "robot": {"model": "quadruped", "joints": {"*": {"servo_kp": 60, "servo_kd": 1}}},
    "world": {"ground": "plane", "objects": {"ball": {"sphere": 0.05, "position": [1, 0, 0.05]}}},
    "sensors": {"delay": {"encoders": 0.003}, "height_scan": {"h": {"frame": "trunk", "rate": 20}}},
    "controllers": {"c": {"type": "passive", "rate": 30, "delay": 0.05}},
    "events": [
        {"at": 0.11, "push": {"link": "trunk", "force": [0, 80, 0], "duration": 0.0505}},
        {"at": 0.25, "state": {"objects": {"ball": {"position": [0.5, 0, 0.3]}}}},
    ],
    "duration": 0.4,
}


def test_each_of_many_worlds_has_the_bits_of_stepping_by_hand():
    data = DOG | {"events": DOG["events"][:1]}
    envs = torquelab.gym.make_vec(
        data, 5, observe=lambda seen: np.hstack((seen.q, seen.heights["h"][:, 0])), threads=2
    )
    envs.reset(seed=0)
    simulation, random = torquelab.Simulation(envs.scenario), np.random.default_rng(0)
    while not simulation.is_over:
        observed, _, _, truncated, _ = envs.step(actions := random.normal(size=(5, 12)))
        simulation.submit(actions[3])
        simulation.advance(1000)
        while not (simulation.is_tick or simulation.is_over):
            simulation.advance(simulation.last_step - simulation.step)
        seen = simulation.observe()
        assert np.array_equal(observed[3], np.append(seen.q, seen.heights["h"][0]))
        assert truncated.tolist() == [simulation.is_over] * 5


def test_every_draw_differs_by_world_and_by_reset_and_no_thread_changes_it():
    draws = DRAWS | {"gains": (0.5, 2), "base": {"rpy": [0, 0, 3]}, "pushes": {"force": 50}}
    draws |= {"objects": {"ball": {"position": [0.2, 0.2, 0]}}}
    data = DOG | {"sensors": {"std": {"gyro": 0.1}}}
    runs = []
    for threads in (1, 3):
        envs = torquelab.gym.make_vec(data, 7, action="position", randomize=draws, threads=threads)
        runs.append(episode(envs, 4, 30))
    assert np.array_equal(*runs) and len(np.unique(runs[0][[0, 13], :, 29])) == 14


@pytest.mark.parametrize("key", ["mass", "gains"])
def test_each_link_and_each_drive_is_drawn_on_its_own(key):
    data = {"robot": {"model": "leg2", "joints": {"*": {"servo_kp": 200, "servo_kd": 20}}}}
    data["initial"] = {"q": [1.5, 0]}
    envs = torquelab.gym.make_vec(data, 50, action="position", rate=1, randomize={key: (0.5, 2)})
    envs.reset(seed=0)
    sag = envs.step(np.tile([1.5, 0], (50, 1)))[0][:, :2] - [1.5, 0]
    assert len(np.unique(sag[:, 0])) == 50 and np.ptp(sag[:, 0] / sag[:, 1]) > 1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_it_resets_as_gymnasiums_own_vector_does(mode):
    mode = gymnasium.vector.AutoresetMode(mode)
    options = {
        "reward": lambda seen, action: seen.v[..., 0],
        "terminated": lambda seen: abs(seen.q[..., 0]) > 0.6,
        "rate": 20,
    }
    scenario = torquelab.load_scenario("pendulum_balance", ["duration=0.4"])
    ours = torquelab.gym.make_vec(scenario, 3, autoreset_mode=mode, **options)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: torquelab.gym.make(scenario, **options)] * 3, autoreset_mode=mode
    )
    assert ours.observation_space == theirs.observation_space
    assert np.array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    for actions in np.random.default_rng(0).normal(0, 12, (60, 3, 1)):
        (*given, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, given, expected)) and info.keys() == their_info.keys()
        for world in np.flatnonzero(info.get("_final_obs", [])):
            assert np.array_equal(info["final_obs"][world], their_info["final_obs"][world])


def test_a_world_that_diverges_ends_alone():
    envs = torquelab.gym.make_vec({"robot": {"model": "pendulum"}}, 2, rate=10)
    envs.reset()
    observed, _, terminated, _, info = envs.step([[0], [1e9]])
    assert terminated.tolist() == info["diverged"].tolist() == [False, True]
    assert np.isfinite(observed).all() and not envs.step([[0], [0]])[2].any()


@pytest.mark.parametrize(
    ("function", "words"),
    [
        ({"reward": lambda seen, action: -(seen.q**2).sum()}, "for each world"),
        ({"terminated": lambda seen: abs(seen.q).max() > 1}, "for each world"),
        ({"reward": lambda seen, action: seen.q[:, 0] * np.nan}, "NaN"),
    ],
)
def test_a_verdict_on_all_the_worlds_at_once_is_refused(function, words):
    envs = torquelab.gym.make_vec("pendulum_balance", num_envs=3, **function)
    envs.reset(seed=0)
    with pytest.raises(torquelab.InputError, match=words):
        envs.step(np.zeros((3, 1)))


def test_a_copy_of_an_environment_is_refused_with_the_remedy():
    with pytest.raises(TypeError, match="make another"):
        copy.deepcopy(make())
