"""`policy`, on tiny networks whose answers can be worked out by hand."""

import numpy as np
import pytest
from pytest import approx

from support import observations, scenario_of, simulate, torquelab, write
from torquelab import InputError, Simulation
from torquelab.control.laws.terms import Observer, Term
from torquelab.signals import Twist

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
HIP, KNEE = "hip_joint", "knee_joint"


def network(weights, is_recurrent=False, metadata=None):
    """action = observation @ weights, plus, if recurrent, the last action."""
    from onnx import TensorProto, helper, numpy_helper

    def tensors(**sizes):
        return [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, ["batch", size])
            for n, size in sizes.items()
        ]

    (inputs, actions), nodes = np.shape(weights), [helper.make_node("MatMul", ["obs", "w"], ["y"])]
    nodes += (
        [helper.make_node("Add", ["y", "h"], [name]) for name in ("action", "next")]
        if is_recurrent
        else [helper.make_node("Identity", ["y"], ["action"])]
    )
    graph = helper.make_graph(
        nodes,
        "net",
        tensors(obs=inputs, h=actions)[: 1 + is_recurrent],
        tensors(action=actions, next=actions)[: 1 + is_recurrent],
        [numpy_helper.from_array(np.float32(weights), "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, "net.onnx")


def leg(**settings):
    law = {
        "type": "policy",
        "file": "net.onnx",
        "rate": 100,
        "observation": [{"term": "position"}],
        "kp": 50,
        "kd": 2,
    }
    data = {"robot": {"model": "leg2"}, "initial": {"q": [0.3, -0.5]}, "duration": 0.5}
    return data | {"controllers": {"p": law | settings}}


def test_a_linear_network_is_the_pd_law_that_it_spells_in_its_own_joint_order():
    network([[-30, 0], [0, -80], [-10, 0], [0, -20]])
    terms = [{"term": "position", "scale": 0.5}, {"term": "velocity", "scale": 0.05}]
    own = {"order": [KNEE, HIP], "default_pose": [-0.2, 0.1], "action_scale": 2}
    ours = simulate(leg(observation=terms, action="effort", **own))
    pd = {"type": "pd", "rate": 100, "kp": [80, 30], "kd": [2, 1]}
    theirs = simulate(
        leg() | {"controllers": {"c": pd}, "reference": {"type": "hold", "target": [0.1, -0.2]}}
    )
    assert ours.q == approx(theirs.q, abs=1e-6)


def test_its_state_goes_round_and_its_target_is_held_with_the_drives_gains():
    network([[0.01, 0]], is_recurrent=True)
    terms = [{"term": "constant", "value": [1]}]
    run = simulate(
        leg(observation=terms, default_pose={KNEE: -0.5}, action_scale=0.5, action_clip=0.3)
    )
    targets = run.q[:-1] + (run.effort[1:] + 2 * run.v[:-1]) / 50
    ticks = np.arange(500) // 10 + 1
    assert targets == approx(np.column_stack((0.005 * ticks.clip(max=30), [-0.5] * 500)), abs=1e-6)


@pytest.mark.parametrize("newest_first", [False, True])
def test_each_term_of_the_base_and_both_kinds_of_history(newest_first):
    base = {
        "rpy": [np.pi / 2, 0, 0],
        "linear_velocity": [0, 1, 0],
        "angular_velocity": [0.1, 0, 0],
        "position": [0, 0, 2],
    }
    scenario = scenario_of(
        {
            "robot": {"model": "quadruped"},
            "world": {"gravity": [0, 0, 0]},
            "initial": {"base": base},
        }
    )
    (seen,), command = observations(scenario, 1), Twist.read((1.0, 2.0, 3.0))
    names = "linear_velocity", "angular_velocity", "gravity", "orientation", "height", "command"
    terms = [*map(Term, names), Term("phase", period=2), Term("action", history=2)]
    observer = Observer(scenario.robot, [0], np.zeros(12), terms, 2, newest_first)
    observer.observe(seen, command, np.array([7.0]), 0.5)
    earlier, latest = observer.observe(seen, command, np.array([8.0]), 0.5).reshape(2, -1)[
        :: 1 - 2 * newest_first
    ]
    expected = [0, 0, -1, 0.1, 0, 0, 0, -1, 0, 0.5**0.5, 0.5**0.5, 0, 0, 2, 1, 2, 3, 1, 0]
    assert earlier == approx([*expected, 7, 7], abs=1e-3)
    assert latest == approx([*expected, *[7, 8][:: 1 - 2 * newest_first]], abs=1e-3)


@pytest.mark.parametrize(
    ("shape", "settings", "words"),
    [
        ((3, 2), {}, r"takes 3 numbers, and these terms give 2 \(position 2\)$"),
        ((10, 2), {}, "with a history of 5"),
        ((2, 3), {}, "gives 3 actions, for 2 joints"),
        ((2, 2), {"order": ["hip_jiont", KNEE]}, "did you mean 'hip_joint'"),
        ((2, 2), {"order": [KNEE, HIP]}, "own metadata has them as hip_joint, knee_joint"),
        ((2, 2), {"kp": [1, 2, 3]}, "kp: has 3 values for 2 joints"),
        ((2, 2), {"kp": None}, "needs the gain that it was trained with"),
        ((2, 2), {"state": {"hidden": "action"}}, "unknown input 'hidden'"),
        ((2, 2), {"observation": [{"term": "gravity"}]}, "needs a floating base"),
        ((2, 2), {"observation": [{"term": "position", "scale": [1]}]}, "has 1 values for 2"),
        ((2, 2), {"file": "s.yaml"}, "no whole ONNX file"),
    ],
)
def test_what_does_not_fit_is_named(shape, settings, words):
    network(np.zeros(shape), metadata={"joint_names": f"{HIP},{KNEE}"})
    write("s.yaml", str(leg(**settings)).replace("None", "null"))
    with pytest.raises(InputError, match=words):
        scenario_of("s.yaml")
    assert torquelab("check", "s.yaml").status == 2


def test_an_observation_that_leaves_its_range_is_a_symptom():
    network(np.zeros((2, 2)))
    terms = [{"term": "position", "range": [-0.4, 0.4]}]
    (symptom,) = simulate(leg(observation=terms)).summary["symptoms"]
    assert (
        f"'p' saw position/{KNEE} leave its stated range at 0 s, by up to 0.1" in symptom["message"]
    )
    assert not simulate(leg(observation=terms, default_pose=[0.3, -0.5])).symptoms


def read(term, robot="leg2", state=(), command=(0.0, 0.0, 0.0), times=(0.0,)):
    """Return the robot's terms at a state, and what a term reads there at the last time."""
    scenario = scenario_of({"robot": {"model": robot}, "initial": dict(state)})
    seen, joints = Simulation(scenario).observe(), scenario.robot.joints
    zeros = np.zeros(len(joints))
    observer = Observer(scenario.robot, list(range(len(joints))), zeros, [Term(**term)], 1, False)
    values = [observer.observe(seen, Twist.read(command), zeros, time) for time in times]
    return scenario.robot, values[-1]


def test_each_foot_has_its_clock_which_may_stand_still_or_quicken_with_the_command():
    clock = {"term": "phase", "period": 0.8, "phases": [0, 0.25], "cos_first": True}
    angles = 2 * np.pi * (0.1 / 0.8 + np.array([0, 0.25]))
    assert read(clock, times=[0.1])[1] == approx([*np.cos(angles), *np.sin(angles)])
    assert read(clock | {"standing_phase": 0.5}, times=[0.1])[1] == approx([-1, -1, 0, 0])
    quick = read(clock | {"quickening": (0.5, 1.5)}, command=(0.6, 0.0, 0.0), times=[0, 0.05, 0.1])
    assert quick[1][0] == approx(np.cos(2 * np.pi * (1.25 + 0.2) * 0.1))


def test_a_linear_velocity_is_that_of_its_frame_or_centre_of_mass():
    spin, term = np.array([0.3, 2.0, -1.0]), {"term": "linear_velocity"}
    state = {"base": {"rpy": [0.2, 0.4, 1], "angular_velocity": spin.tolist()}}
    robot, at_origin = read(term, "humanoid", state)
    lever = robot.description.links[robot.base_link].inertia.lever
    assert at_origin == approx(0)
    assert read(term | {"at": "com"}, "humanoid", state)[1] == approx(np.cross(spin, lever))
    poses = robot.at().poses()
    frame = poses[robot.base_link].placement.actInv(poses[robot.frames[-1]].placement)
    assert read(term | {"frame": robot.frames[-1]}, "humanoid", state)[1] == approx(
        np.cross(spin, frame.translation) @ frame.rotation
    )


def test_a_term_may_cover_some_joints_and_be_scaled_by_name():
    term = {"term": "position", "joints": [KNEE, HIP], "scale": {"hip*": 0}}
    assert read(term, state={"q": [0.3, -0.5]})[1] == approx([-0.5, 0])


def test_an_action_may_be_a_velocity_or_a_step_from_where_the_joint_is():
    network([[2, 0.01]])
    keys = {"observation": [{"term": "constant", "value": [1]}], "rate": 1000}
    data = leg(action={"hip*": "velocity", "knee*": "relative"}, **keys)
    run = simulate(data | {"world": {"gravity": [0, 0, 0]}}, "robot.joint_limits=false")
    q, v = run.q[:-1], run.v[:-1]
    assert run.effort[1:] == approx(np.c_[2 * (2 - v[:, 0]), 50 * 0.01 - 2 * v[:, 1]], abs=1e-5)
    assert np.ptp(q[:, 1]) > 0.02
