"""A run that misses its goal says so, as `check` does where it can. A sound run is quiet."""

import math

import numpy as np
import pytest
from pytest import approx

from support import joint, link, rotor, scenario_of, simulate, torquelab, urdf, write
from torquelab import InputError, check_scenario

START = [0, -1.5, 1.5, -1.5, -1.57, 0]
WALL = {"box": [0.5, 0.04, 0.9], "position": [0.5, 0.35, 0.45], "fixed": True}


def reaching(position, **objects):
    target = {"waypoints": [{"at": 1.5, "position": position}]}
    law = {"type": "impedance", "frame": "tool0", "stiffness": 2000, "target": target}
    data = {"robot": {"model": "ur5e"}, "initial": {"q": START}, "world": {"objects": objects}}
    return data | {"controllers": {"arm": law}, "duration": 2.5}


def warnings_of(data):
    findings = check_scenario(scenario_of(data)).findings
    return [finding.message for finding in findings if finding.severity != "info"]


def test_a_target_that_is_reached_has_a_small_pose_error_and_no_word_of_doubt():
    run = simulate(data := reaching([0.45, 0.6, 0.4]))
    reached = run.scenario.robot.at(run.q[-1]).pose("tool0").position
    assert run.summary["pose_error"] == approx(np.linalg.norm(reached - [0.45, 0.6, 0.4]))
    assert run.summary["pose_error"] < 1e-3 and run.symptoms == warnings_of(data) == []
    assert simulate("arm_step").summary["pose_error"] is None


def test_a_target_behind_a_wall_is_warned_of_and_a_stronger_motor_is_not_advised():
    data = reaching([0.45, 0.6, 0.4], wall=WALL)
    (warning,), run = warnings_of(data), simulate(data)
    first, *others = run.summary["symptoms"]
    assert "into 'wall'" in warning and run.summary["pose_error"] > 0.2
    assert first["name"] == "off target" and "presses on 'wall'" in first["message"]
    assert not any("effort_limit" in symptom["remedy"] for symptom in others)


def test_a_target_out_of_reach_is_warned_of():
    data = reaching([1.6, 0, 0.4])
    assert "out of reach" in warnings_of(data)[0] and "off target" in simulate(data).symptoms


def test_an_axis_with_no_spring_has_no_error():
    data = reaching([0.45, 0.2, 5.0])
    data["controllers"]["arm"]["stiffness"] = [2000, 2000, 0]
    assert warnings_of(data) == [] and simulate(data).summary["pose_error"] < 0.01


def test_a_joint_that_ends_far_from_its_reference_is_named():
    (symptom,) = simulate("arm_step").summary["symptoms"]
    assert symptom["name"] == "off target" and "ended 0.166 rad" in symptom["message"]
    assert simulate("arm_step", "active=computed_torque").symptoms == []


def test_a_walk_that_gets_nowhere_is_off_target():
    law = "controllers={w: {type: walk, rate: 250, velocity: [0.3, 0, 0]}}"
    lazy = simulate(
        "quadruped_walk", "events=[]", "duration=4.5", law, "controllers.w.acceleration=0.001"
    )
    assert "was asked for [0.3, 0.0, 0.0]" in lazy.summary["symptoms"][0]["message"]


@pytest.mark.parametrize(("target", "names"), [(0.55, ["on a stop"]), (0.5, []), (0.3, [])])
def test_leaning_on_a_stop_is_a_symptom_and_resting_at_one_is_not(target, names):
    model = rotor(kind="revolute", inside='<limit lower="-1" upper="0.5" effort="50"/>')
    law = {"pd": {"type": "pd", "kp": 40, "kd": 4}}
    data = {"robot": {"model": model}, "reference": {"type": "ramp", "target": target}}
    assert simulate(data | {"controllers": law, "duration": 2}).symptoms == names


def puck(**base):
    model = urdf(link("puck", shape='<sphere radius="0.1"/>'))
    data = {"robot": {"model": model, "base": "floating"}, "initial": {"base": base}}
    return data | {"world": {"gravity": [0, 0, 0]}}


def test_distance_follows_the_path_there_and_back():
    back = {"at": 2, "state": {"base": {"linear_velocity": [-1.5, 0, 0]}}}
    data = puck(linear_velocity=[1.5, 0, 0]) | {"events": [back], "duration": 4}
    summary = simulate(data).summary
    assert (summary["distance"], summary["mean_speed"]) == approx((6, 1.5), rel=0.035)  # a chord


def test_distance_follows_a_walk_in_a_circle():
    law = "controllers={w: {type: walk, rate: 250, velocity: [0.5, 0, 1], acceleration: 2}}"
    run = simulate("quadruped_walk", "events=[]", f"duration={0.75 + 2 * math.pi}", law)
    assert np.linalg.norm(run.q[-1, :2]) < 0.5 and run.symptoms == []
    assert run.summary["distance"] == approx(0.5 * 2 * math.pi, rel=0.05)


def test_an_error_that_covers_part_of_a_run_says_which():
    keys = "controllers.limp.type=passive", "events=[{at: 0.4, switch: limp}]", "duration=0.6"
    assert simulate("arm_step", *keys).summary["error_spans"] == [[0, 0.4]]
    overrides = [word for key in keys for word in ("--set", key)]
    assert "the errors cover only 0 to 0.4 s" in torquelab("run", "arm_step", *overrides).out
    assert "cover only" not in torquelab("run", "arm_step", "--set", "duration=0.1").out


def skid_steered(friction, left, right):
    wheels = {"a": (0.2, 0.2), "b": (-0.2, 0.2), "c": (0.2, -0.2), "d": (-0.2, -0.2)}
    parts = [link("body", 5, shape='<box size="0.4 0.2 0.05"/>')]
    for name, (x, y) in wheels.items():
        parts.append(link(f"{name}_wheel", 0.5, [0.002] * 3, shape='<sphere radius="0.1"/>'))
        parts.append(joint(name, "body", f"{name}_wheel", axis="0 1 0", xyz=f"{x} {y} 0"))
    ramp = {"type": "ramp", "duration": 2, "target": [left, left, right, right]}
    return {
        "robot": {"model": urdf(*parts), "base": "floating", "joints": {"*": {"servo_kd": 1}}},
        "world": {"ground": {"type": "plane", "friction": friction}},
        "reference": ramp,
        "controllers": {"s": {"type": "servo"}},
        "duration": 2,
    }


def test_steering_by_skidding_is_no_slip_and_spinning_on_ice_is():
    turn = simulate(skid_steered(0.8, -10, 10))
    assert abs(turn.summary["mean_velocity"][2]) > 0.5 and turn.symptoms == []
    assert simulate(skid_steered(0.01, 10, 10)).symptoms == ["slip"]


def test_a_target_far_out_of_reach_is_said_to_be_that_far():
    (warning,) = warnings_of(data := reaching([3, 0, 0.3]))
    distance = float(warning.partition("no nearer than ")[2].split()[0])
    assert distance == approx(simulate(data | {"duration": 4}).summary["pose_error"], abs=0.15)


def test_legs_that_bend_to_a_slope_and_a_caster_that_glides_are_no_symptoms():
    ground = {"type": "plane", "slope": 0.17}
    standing = {"robot": {"model": "quadruped"}, "world": {"ground": ground}, "duration": 3}
    law = {"controllers": {"c": {"type": "balance", "rate": 500}}}
    assert simulate(standing | law).summary["symptoms"] == []
    wheels = "".join(
        f'<body pos=".1 {y} 0"><joint name="{name}" axis="0 1 0" armature=".01"/>'
        '<geom size=".1"/></body>'
        for name, y in (("l", 0.2), ("r", -0.2))
    )
    cart = write(
        "cart.xml",
        '<mujoco><worldbody><geom type="plane" size="9 9 1"/><body pos="0 0 .1"><freejoint/>'
        f'<geom size=".05" pos="-.15 0 -.05" condim="1" priority="1" mass="9"/>{wheels}</body>'
        '</worldbody><actuator><velocity joint="l"/><velocity joint="r"/></actuator>'
        '<keyframe><key name="go" ctrl="2 2"/></keyframe></mujoco>',
    )
    driving = {"robot": {"model": cart}, "initial": {"keyframe": "go"}, "duration": 3}
    summary = simulate(driving | {"controllers": {"c": {"type": "servo"}}}).summary
    assert summary["distance"] > 0.5 and summary["symptoms"] == []


def test_two_servos_on_a_joint_rest_where_their_keyframe_balances_them_or_are_refused():
    def keyed(second, controls):
        model = write(
            "two.xml",
            '<mujoco><worldbody><body><joint name="j" armature=".1"/><geom size=".05"/></body>'
            f'</worldbody><actuator><position joint="j" kp="20" kv="2"/><{second} joint="j"/>'
            f'</actuator><keyframe><key name="k" ctrl="{controls}"/></keyframe></mujoco>',
        )
        start = {"robot": {"model": model}, "initial": {"keyframe": "k"}, "duration": 3}
        return simulate(start | {"controllers": {"c": {"type": "servo"}}})

    assert keyed('velocity kv="3"', ".5 1").q[-1] == approx([0.5 + 3 / 20], abs=1e-4)
    with pytest.raises(InputError, match="limited servos of j for different setpoints"):
        keyed('position kp="20" forcerange="-1 1"', ".5 -.5")


def test_check_names_a_cure_that_it_has_tried():
    joints = {"*": {"servo_kp": 100, "servo_kd": 9000}}
    buzzing = {
        "robot": {"model": "pendulum", "joints": joints},
        "controllers": {"c": {"type": "servo"}},
    }
    assert "stable with physics.implicit_servos: true" in warnings_of(buzzing)[0]
