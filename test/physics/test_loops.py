"""Closed loops and mimic joints, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from support import G, constant, joint, link, loop_gaps, scenario_of, simulate, urdf
from torquelab import InputError, check_scenario
from torquelab.robot.dynamics import Dynamics

Y = "0 1 0"


def energies(run, every):
    pairs = zip(run.q[::every], run.v[::every], strict=True)
    return np.array([Dynamics(run.scenario.robot, q, v).energy for q, v in pairs])


@pytest.mark.parametrize(("integrator", "order"), [("semi_implicit_euler", 1), ("rk4", 4)])
def test_a_four_bar_keeps_its_loop_and_its_energy_to_the_integrators_order(integrator, order):
    errors = []
    for rate in (1000, 2000):
        run = simulate("four_bar", f"physics={{integrator: {integrator}, rate: {rate}}}")
        assert loop_gaps(run, 37).max() < 1e-5 and run.symptoms == []
        errors.append(np.ptp(energies(run, rate // 25)))
    # Over a minute the first-order error is no longer small, and so grows less than in proportion.
    assert math.log2(errors[0] / errors[1]) > 0.75 * order
    assert errors[0] < (0.2 if order == 1 else 1e-7)  # J, of 0.7 in play


def parallelogram(tilt=0.0, kind="continuous"):
    """Two rods of 0.5 m hang from a beam, and carry a bar of 2 kg that stays level."""
    rod = {"mass": 1, "inertia": [0.02] * 3, "centre": "0 0 -0.25"}
    return urdf(
        '<link name="beam"/>',
        *(link(name, **rod) for name in ("left", "right")),
        link("bar", 2, centre="0.2 0 0"),
        joint("a", "beam", "left", axis=Y),
        joint("b", "left", "bar", axis=Y, xyz="0 0 -0.5"),
        joint("c", "beam", "right", axis=f"0 1 {tilt}", xyz="0.4 0 0"),
        f"""<loop_joint name="pin" type="{kind}"><link1 link="bar" xyz="0.4 0 0"/>
        <link2 link="right" xyz="0 {tilt / 10} -0.5"/><axis xyz="{Y}"/></loop_joint>""",
    )


@pytest.mark.parametrize("kind", ["continuous", "ball"])
@pytest.mark.parametrize("tilt", [0, 8e-4])  # as when a right angle is typed as 1.57
def test_a_parallelogram_swings_as_one_pendulum_even_if_its_numbers_are_rounded(tilt, kind):
    start = {"q": {"a": 0.01}}
    run = simulate({"robot": {"model": parallelogram(tilt, kind)}, "initial": start, "duration": 3})
    frequency = math.sqrt(G * (2 * 0.25 + 2 * 0.5) / (2 * (0.02 + 0.25**2) + 2 * 0.5**2))
    assert run.q[:, 0] == approx(0.01 * np.cos(frequency * (run.time + 5e-4)), abs=2e-6)
    assert run.q[:, 1:] == approx(run.q[:, :1] * [-1, 1], abs=1e-6)


def test_a_start_is_closed_around_what_is_given_in_position_and_velocity():
    scenario = scenario_of("four_bar", "initial={q: {crank_joint: 7.0}, v: {crank_joint: 2}}")
    once = scenario_of("four_bar", f"initial.q.crank_joint={7 - 2 * math.pi}")
    assert (scenario.initial_q[0], scenario.initial_v[0]) == approx((7, 2))
    assert scenario.initial_q[2] == approx(once.initial_q[2])  # in the same assembly mode
    run = simulate(scenario, "duration=0.01")
    assert loop_gaps(run).max() < 1e-9 and run.v[1] == approx(run.v[0], abs=0.1)
    assert check_scenario(scenario).findings[0].severity == "info"


def test_a_start_that_had_to_move_a_given_motor_is_remarked_on():
    scenario = scenario_of({"robot": {"model": parallelogram()}, "initial": {"q": [0.3, 0, 0]}})
    assert any("to close the loops" in str(each) for each in check_scenario(scenario).findings)


def triangle(far="0.30806 0 -0.16829", kind="continuous", inside=""):
    bent = joint("j2", "crank", "rod", axis=Y, xyz="0.2 0 0").replace(
        '0 0"/><axis', '0 0" rpy="0 1 0"/><axis'
    )
    return urdf(
        '<link name="b"/>',
        *(link(name, centre="0.1 0 0") for name in ("crank", "rod")),
        joint("j1", "b", "crank", axis=Y),
        bent,
        f"""<loop_joint name="pin" type="{kind}"><link1 link="rod" xyz="0.2 0 0"/>
        <link2 link="b" xyz="{far}"/><axis xyz="{Y}"/>{inside}</loop_joint>""",
    )


def test_a_pinned_triangle_stays_still():
    run = simulate({"robot": {"model": triangle()}, "duration": 1})
    assert abs(run.q).max() < 1e-4 and np.ptp(run.q, axis=0).max() < 1e-8


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"far": "0.5 0 0"}, "no pose .* closes the loop 'pin'"),
        ({"kind": "prismatic"}, "loop_joint 'pin': unknown type"),
        ({"inside": '<limit lower="0" upper="1"/>'}, "loop_joint 'pin': a <limit>"),
    ],
)
def test_a_loop_that_cannot_be_is_refused_by_name(parts, words):
    with pytest.raises(InputError, match=words):
        scenario_of({"robot": {"model": triangle(**parts)}})


@pytest.mark.parametrize("law", ["computed_torque", "impedance", "pd_gravity, kp: 1, kd: 1"])
def test_a_law_on_the_trees_model_refuses_a_loop_by_name(law):
    with pytest.raises(InputError, match=r"leaves out closed loops.*'pin'"):
        scenario_of({"robot": {"model": parallelogram()}}, f"controllers.c={{type: {law}}}")


def test_a_motor_holds_a_loop_with_the_effort_of_virtual_work():
    holding = G * (2 * 0.25 + 2 * 0.5) * math.sin(0.5)
    data = {"robot": {"model": parallelogram()}, "initial": {"q": {"a": 0.5}}, "duration": 1}
    run = simulate(data | {"controllers": constant({"a": holding})})
    assert run.q[-1] == approx([0.5, -0.5, 0.5], abs=1e-7)


def geared_pair(multiplier, lower, upper, leader_lower=-1):
    def limit(low, high):
        return f'<limit lower="{low}" upper="{high}" effort="100" velocity="10"/>'

    follows = f'{limit(lower, upper)}<mimic joint="lead" multiplier="{multiplier}"/>'
    return urdf(
        '<link name="base"/>',
        *(link(name, centre="0.2 0 0") for name in ("a", "b")),
        joint(
            "lead",
            "base",
            "a",
            "revolute",
            Y,
            inside=limit(leader_lower, 1) + '<dynamics damping="0.5"/>',
        ),
        joint("follow", "base", "b", "revolute", Y, inside=follows),
    )


def test_a_followers_stop_stops_its_leader():
    run = simulate({"robot": {"model": geared_pair(2, -0.3, 0.3)}, "duration": 3})
    assert run.q[-1] == approx([0.15, 0.3], abs=1e-5)


def test_a_followers_range_that_was_not_mirrored_does_not_lock_the_gripper():
    data = {"robot": {"model": geared_pair(-1, 0, 1, leader_lower=0)}, "duration": 2}
    run = simulate(data | {"controllers": constant(1)})
    assert run.q[-1] == approx([1, -1], abs=1e-4)
    assert "would lock its leader 'lead'" in run.summary["findings"][0]["message"]


def test_naming_a_follower_points_to_its_leader():
    with pytest.raises(InputError, match="'follow' follows 'lead'"):
        scenario_of({"robot": {"model": geared_pair(2, -1, 1)}, "initial": {"q": {"follow": 0.1}}})
