"""Rollouts from starts, under whole commands and other parameters, beside stepping by hand."""

import copy

import numpy as np
import pytest
from pytest import approx

from support import scenario_of
from torquelab import Command, InputError, Simulation

DOG = {
    "robot": {"model": "quadruped", "joints": {"*": {"servo_kp": 60, "servo_kd": 1}}},
    "world": {"ground": "plane", "objects": {"ball": {"sphere": 0.05, "position": [1, 0, 0.05]}}},
    "sensors": {
        "std": {"gyro": 0.01, "position": 1e-3},
        "delay": {"encoders": 0.003},
        "lidar": {"scan": {"frame": "trunk", "rays": 8, "rate": 100}},
        "force_torque": {"hip": {"frame": "front_left_thigh"}},
    },
    "controllers": {"c": {"type": "servo"}},
}
PUSH = "events=[{at: 0.02, push: {link: trunk, force: [0, 80, 0], duration: 0.0105}}]"


@pytest.mark.parametrize("change", ["seed=1", "controllers.c.delay=0.004", PUSH])
@pytest.mark.parametrize("has_starts", [False, True])
def test_each_run_has_the_bits_of_stepping_by_hand(change, has_starts):
    simulation, random = Simulation(scenario_of(DOG, change)), np.random.default_rng(0)
    for _ in range(10):
        simulation.submit(Command(np.zeros(12), np.zeros(12), kp=50))
        simulation.advance()
    command = Command(random.normal(size=(5, 40, 12)), random.normal(0, 0.1, (5, 1, 12)), kp=50)
    parameters = {
        "robot.links.*thigh.mass": random.uniform(0.5, 2, (5, 4)),
        "robot.joints.*.damping": random.uniform(0, 1, 5),
        "world.ground.friction": random.uniform(0.1, 1, 5),
    }
    starts = {"q": random.normal(0, 0.05, (5, 12))} if has_starts else None
    paths, same = (
        simulation.rollout(
            command, n, starts=starts, parameters=parameters, sensors=True, contacts=True
        )
        for n in (1, 3)
    )
    assert np.array_equal(paths.q, same.q)
    hand, run = copy.copy(simulation), 3
    hand.set_parameters({key: values[run] for key, values in parameters.items()})
    if has_starts:
        now = simulation.state
        base = {"position": now.q[:3], "quaternion": now.q[3:7]}
        base |= {"linear_velocity": now.v[:3], "angular_velocity": now.v[3:6]}
        ball = {"position": now.object_q[:3], "linear_velocity": now.object_v[:3]}
        hand.reset(
            state={"q": starts["q"][run], "v": now.v[6:], "base": base, "objects": {"ball": ball}}
        )
    for step, effort in enumerate(command.effort[run], 1):
        hand.submit(Command(effort, command.position[run, 0], kp=50))
        hand.advance()
        seen, sensed, at = hand.observe(), paths.sensors, (run, step)
        # A quaternion that is typed in is rounded once more.
        agree = (lambda a, b: np.allclose(a, b, 1e-6, 1e-6)) if has_starts else np.array_equal
        assert agree(hand.state.q[7:], paths.q[at]) and agree(seen.q, sensed.q[at])
        assert agree(seen.imu.angular_velocity, sensed.imu.angular_velocity[at])
        assert agree(seen.scans["scan"], sensed.scans["scan"][at])
        assert agree(seen.wrenches["hip"], sensed.wrenches["hip"][at])
        for link, wrench in hand.plant.wrenches(hand.state).items():
            assert agree(wrench, paths.contacts[link][at])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("robot.joints.*.armature", 0.05),
        ("robot.joints.*_knee_joint.friction", 0.5),
        ("robot.joints.*.servo_kp", 20),
        ("robot.links.*.friction", 0.05),
        ("robot.links.front_left_thigh.mass", 3),
        ("robot.links.trunk.com", [0.05, 0.02, 0]),
        ("robot.links.trunk.inertia", [0.5, 0.4, 0.3, 0.01, 0.02, 0.03]),
        ("world.objects.ball.mass", 9),
    ],
)
def test_a_parameter_acts_as_the_scenarios_key_does(key, value):
    scenario = scenario_of(DOG, "world.objects.ball={sphere: 0.05, position: [0, 0, 0.46]}")
    command = Command(np.zeros((1, 200, 12)), np.full(12, 0.1))
    plain, given, loaded = (
        Simulation(each).rollout(command, parameters=more, sensors=True)
        for each, more in (
            (scenario, None),
            (scenario, {key: [value]}),
            (scenario.with_value(key, value), None),
        )
    )
    assert given.q == approx(loaded.q, abs=1e-6) and given.q != approx(plain.q, abs=1e-4)
    felt, expected = (each.sensors.wrenches["hip"][:, 1:] for each in (given, loaded))
    assert felt == approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"starts": {"q": np.zeros((3, 12))}}, r"starts.*\(2, 12\)"),
        ({"starts": {"objects": {"cube": np.ones(7)}}}, "'cube'"),
        ({"parameters": {"robot.links.tail.mass": [1, 1]}}, "'tail'"),
        ({"parameters": {"physics.rate": [1, 1]}}, "cannot differ between runs"),
        ({"parameters": {"world.ground.friction": [1, -1]}}, "at least 0"),
        ({"parameters": {"robot.links.trunk.mass": [1, 0]}}, "above 0"),
        ({"parameters": {"robot.links.trunk.inertia": [[1, 1, -1, 0, 0, 0]] * 2}}, "no body can"),
    ],
)
def test_a_mistake_is_named(wrong, words):
    with pytest.raises(InputError, match=words):
        Simulation(scenario_of(DOG)).rollout(np.zeros((2, 3, 12)), **wrong)


@pytest.mark.parametrize("event", ["state: {q: 1}", "reset: true"])
def test_late_and_noisy_sensors_read_the_same_across_an_event(event):
    sensors = "sensors={std: {position: 0.001}, delay: {encoders: 0.003}}"
    simulation = Simulation(
        scenario_of("pendulum_swing", sensors, f"events=[{{at: 0.01, {event}}}]")
    )
    seen = simulation.rollout(np.ones((1, 20, 1)), sensors=True).sensors
    for q, time in zip(seen.q[0], seen.time[0], strict=True):
        assert simulation.observe().q == q and simulation.time == time
        simulation.submit([1])
        simulation.advance()


def test_behind_backlash_the_armature_is_the_rotors():
    def loaded(armature):
        joints = f"robot.joints={{'*': {{backlash: 0.01, armature: {armature}}}}}"
        return Simulation(scenario_of("pendulum_swing", joints))

    efforts = np.full((1, 300, 1), 2.0)
    changed = loaded(0.1).rollout(efforts, parameters={"robot.joints.*.armature": [0.3]})
    assert changed.q == approx(loaded(0.3).rollout(efforts).q, abs=1e-12)


def test_a_state_that_is_set_has_its_loops_closed_as_the_scenarios_start_has():
    simulation = Simulation(scenario := scenario_of("four_bar"))
    crank, turned = scenario.robot.joints[0], scenario.initial_positions + np.array([0.5, 0, 0])
    expected = scenario.with_value(f"initial.q.{crank}", float(turned[0])).initial_positions
    assert simulation.rollout(np.zeros((1, 1, 3)), starts={"q": turned}).q[0, 0] == approx(expected)
    simulation.steer(state={"q": {crank: turned[0]}})
    assert simulation.observe().q == approx(expected)
    simulation.reset(state={"q": {crank: turned[0]}})
    assert simulation.observe().q == approx(expected)
