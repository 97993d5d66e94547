import itertools
import math

import numpy as np
import pytest
from pytest import approx

from support import G, rotor, scenario_of, simulate
from torquelab import InputError, Simulation
from torquelab.simulation.host import Host


def rms_after_a_second(run):
    return np.sqrt(np.mean((run.q - run.scenario.reference.positions(run.time))[1000:] ** 2))


def tool_path(run, steps):
    return np.array([run.scenario.robot.at(run.q[step]).pose("tool0").position for step in steps])


def test_computed_torque_tracks_far_better_than_pd_of_like_bandwidth():
    pd, computed = (simulate("ur5e_sine", f"active={law}") for law in ("pd", "computed_torque"))
    inertia = pd.scenario.robot.at(pd.q[0]).mass_matrix.diagonal()
    assert pd.scenario.controllers["pd"].filled().kp / inertia == approx(400, rel=0.03)
    assert rms_after_a_second(computed) < 1e-4
    assert rms_after_a_second(pd) > 500 * rms_after_a_second(computed)


def test_computed_torque_gives_the_error_dynamics_that_it_promises():
    run = simulate(
        "arm_step",
        "active=computed_torque",
        "controllers.computed_torque={type: computed_torque}",
        "physics.rate=10000",
        "robot.joints={'*': {damping: 0.5}}",
    )
    error = (
        math.pi / 2 * (1 + 10 * run.time) * np.exp(-10 * run.time)
    )  # critically damped at 10 rad/s
    assert math.pi / 2 - run.q[:, 0] == approx(error, abs=2e-3)  # first order in the step


def test_an_unknown_payload_or_wrong_masses_cost_accuracy():
    errors = {
        name: rms_after_a_second(simulate("ur5e_payload", f"active={name}"))
        for name in ("pd", "pd_gravity", "computed_torque", "informed")
    }
    assert errors["pd"] > errors["pd_gravity"] > 100 * errors["informed"]
    assert errors["computed_torque"] > 100 * errors["informed"]
    heavy = {"type": "pd_gravity", "kp": 1000, "kd": 40, "model": {"mass_scale": 1.2}}
    run = simulate(
        {
            "robot": {"model": "pendulum"},
            "initial": {"q": [math.pi / 2]},
            "controllers": {"c": heavy},
            "duration": 2,
        }
    )
    assert run.summary["final_error"] == approx(0.2 * 5 * G * 0.25 / 1000, rel=1e-4)


def test_the_integral_removes_the_sag_and_does_not_wind_up():
    sagging = ("reference.target=[1]", "duration=5")
    assert simulate("pendulum_balance", *sagging).summary["final_error"] > 0.04
    assert (
        simulate("pendulum_balance", *sagging, "controllers.pd.ki=800").summary["final_error"]
        < 1e-6
    )
    robot = {"model": rotor(kind="revolute", inside='<limit lower="-9" upper="0.5" effort="1"/>')}
    blocked = {
        "type": "waypoints",
        "points": [
            {"at": 0.1, "target": [1]},
            {"at": 5, "target": [1]},
            {"at": 5.1, "target": [0]},
        ],
    }
    law = {"type": "pd", "kp": 20, "kd": 3, "ki": 40}
    assert (
        simulate(
            {"robot": robot, "reference": blocked, "controllers": {"c": law}, "duration": 7.5}
        ).summary["final_error"]
        < 0.005
    )


@pytest.mark.parametrize("force", [[20, 0, 0], [0, -15, 0], [5, 5, -20]])
def test_impedance_yields_force_over_stiffness(force):
    law = "controllers.impedance={type: impedance, stiffness: [500, 1000, 800]}"
    push = f"events=[{{at: 0, push: {{link: tool0, force: {force}, duration: 9}}}}]"
    start, end = tool_path(simulate("ur5e_impedance", law, push, "duration=3"), (0, -1))
    assert end - start == approx(np.divide(force, [500, 1000, 800]), abs=1e-5)


def test_impedance_keeps_its_posture_out_of_the_task():
    law = "controllers.impedance={type: impedance, rotational_stiffness: 0}"
    run = simulate(
        "ur5e_impedance",
        law,
        "events=[]",
        "duration=4",
        "reference={type: ramp, at: 0.1, target: {wrist_2_joint: -0.7, wrist_3_joint: 1}}",
    )
    start, end = tool_path(run, (0, -1))
    assert end == approx(start, abs=1e-4)
    assert run.q[-1, 5] == approx(1, abs=1e-3)


def test_impedance_follows_its_circle():
    path = tool_path(simulate("ur5e_impedance", "duration=5", "events=[]"), range(0, 5001, 50))
    angles = np.linspace(0, 2 * np.pi, 101)
    assert (path - path[0])[20:] == approx(
        0.1 * np.column_stack((np.cos(angles) - 1, np.sin(angles), 0 * angles))[20:], abs=3e-3
    )


@pytest.mark.parametrize("start", ["[0, -1.5, 1.5, -1.5, -1.5, 0]", "[0, 0, 0, 0, 0, 0]"])
def test_impedance_comes_to_rest_at_a_singularity(start):
    out_of_reach = (
        "controllers.impedance={type: impedance, stiffness: 200, target: {position: [1.3, 0, 0.4]}}"
    )
    run = simulate(
        "ur5e_impedance",
        out_of_reach,
        "events=[]",
        f"initial.q={start}",
        "robot.effort_limits=false",
    )
    assert abs(run.effort).max() < 300
    assert abs(run.v[-1]).max() < 0.05


def test_mpc_swings_up_from_seeded_starts_and_repeats():
    def swing(seed):
        q, v = np.random.default_rng(seed).uniform([math.pi - 1, -1], [math.pi + 1, 1]).tolist()
        return simulate("pendulum_swing_up", f"seed={seed}", f"initial={{q: [{q}], v: [{v}]}}")

    runs = [swing(seed) for seed in range(20)]
    assert all(abs(run.q[-1000:, 0]).max() < 0.01 for run in runs)
    assert max(abs(run.effort).max() for run in runs) == approx(5 * G * 0.25 / 2)
    assert swing(0).summary["state_hash"] == runs[0].summary["state_hash"]


ARM_LAWS = {
    "passive": {},
    "constant": {"effort": 5},
    "pd": {
        "kp": [500, 1000, 370, 50, 42, 40],
        "kd": [50, 100, 37, 5, 4.2, 4],
        "ki": 100,
        "rate": 500,
    },
    "pd_gravity": {"kp": 50, "kd": 5, "rate": 400},
    "computed_torque": {"rate": 250, "delay": 0.002},
    "servo": {},
    "impedance": {},
}
SUITED = {
    "ur5e_sine": ARM_LAWS,
    "pendulum_swing_up": {
        "mpc": {"rate": 50},
        "pd": {"kp": 20, "kd": 2, "ki": 5},
        "computed_torque": {},
        "passive": {},
    },
    "humanoid_squat": {
        "balance": {"rate": 500},
        "pd": {"kp": 300, "kd": 5, "ki": 50},
        "servo": {},
        "passive": {},
    },
}


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [(name, *pair) for name, laws in SUITED.items() for pair in itertools.permutations(laws, 2)],
)
def test_swapping_there_and_back_makes_no_jump_and_keeps_no_state(name, first, second):
    laws = {law: {"type": law, **SUITED[name][law]} for law in (first, second)}
    events = [{"at": 0.3, "switch": second}, {"at": 0.4, "switch": first}]
    scenario = scenario_of(
        name, "duration=0.5", "robot.joints.*={servo_kp: 100, servo_kd: 3}"
    ).with_value("controllers", laws)
    scenario = scenario.with_value("events", events)
    simulation, hosts = (
        Simulation(scenario),
        {law: Host(entry) for law, entry in scenario.controllers.items()},
    )
    while not simulation.is_over:
        step, before = simulation.step, simulation.state.effort
        if simulation.is_tick:
            (slot,) = simulation.due
            command = hosts[slot.name].answer(slot.activation, simulation.observe())
            simulation.submit(command)
        if step == 400:
            fresh = Host(scenario.controllers[first]).answer(slot.activation, simulation.observe())
            assert np.array_equal(command.effort, fresh.effort)
        simulation.advance()
        if step in (300, 400):
            assert simulation.state.effort == approx(before, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "law", "words"),
    [
        ("humanoid_stand", "{type: computed_torque}", "fixed base"),
        ("humanoid_stand", "{type: pd_gravity, kp: 1, kd: 1}", "fixed base"),
        ("humanoid_stand", "{type: impedance}", "needs a 'frame'"),
        ("ur5e_sine", "{type: impedance, frame: base_link}", "no joint moves"),
        ("ur5e_sine", "{type: servo}", "servo_kp"),
        ("humanoid_stand", "{type: lqr}", "fixed base"),
        ("ur5e_sine", "{type: walk}", "floating base"),
        ("biped_stand", "{type: walk, joints: '*_hip_*'}", "must own every joint of the legs"),
        ("ur5e_sine", "{type: impedance, force: {z: -1}}", "needs one sensor"),
    ],
)
def test_a_robot_that_breaks_a_laws_assumption_is_refused_at_load(name, law, words):
    with pytest.raises(InputError, match=words):
        scenario_of(name, f"controllers.mine={law}")
