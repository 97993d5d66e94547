"""Which links of a URDF meet each other, and what the user is told of it."""

import math

import pytest
from pytest import approx

from support import constant, joint, link, scenario_of, simulate, urdf, write
from torquelab import InputError, check_scenario
from worlds import revolved

BALL = '<sphere radius="0.05"/>'
MEETS_AT = math.pi - 2 * math.asin(0.05 / 0.3)  # rad of the elbow


def folding(*more):
    """A ball on a forearm swings round to one on the base. Between them is an upper arm."""
    hand = f'<collision><origin xyz="0.3 0 0"/><geometry>{BALL}</geometry></collision>'
    held = '<limit lower="-1e-9" upper="1e-9" effort="0" velocity="0"/>'
    model = urdf(
        link("base", shape=BALL),
        link("upper", shape=BALL),
        link("forearm", inside=hand),
        joint("shoulder", "base", "upper", "revolute", inside=held),
        joint("elbow", "upper", "forearm", xyz="0.3 0 0", inside='<dynamics damping="1"/>'),
        *more,
    )
    return {"robot": {"model": model}, "controllers": constant({"elbow": 1}), "duration": 4}


def test_links_stop_at_each_other_and_the_summary_names_them():
    run = simulate(folding())
    assert run.q[-1, 1] == approx(MEETS_AT, abs=1e-4)
    (hit,) = run.summary["self_collisions"]  # not the upper arm, which a joint connects to it
    assert hit == {"links": ["base", "forearm"], "time": approx(MEETS_AT + 0.1, abs=0.01)}
    assert run.symptoms == ["self-collision"]


@pytest.mark.parametrize(
    "switch", ["robot.self_collision=false", "robot.srdf=arm.srdf", "format=1"]
)
def test_they_pass_through_when_told_to_and_in_a_scenario_of_format_1(switch):
    write("arm.srdf", '<robot><disable_collisions link1="forearm" link2="base"/></robot>')
    assert simulate(folding(), switch).q[-1, 1] == approx(3.9, abs=0.01)


def test_another_robots_srdf_is_refused():
    write("arm.srdf", '<robot><disable_collisions link1="a" link2="b"/></robot>')
    with pytest.raises(InputError, match=r"robot\.srdf: it is for another robot"):
        scenario_of(folding(), "robot.srdf=arm.srdf")


def test_links_that_overlap_by_design_neither_hop_nor_jam():
    wrist = urdf(
        link("arm", shape=BALL),
        link("cross"),
        link("hand", shape='<box size="0.12 0.05 0.05"/>'),
        joint("yaw", "arm", "cross"),
        joint("roll", "cross", "hand", axis="1 0 0", xyz="0.02 0 0"),
    )
    scenario = {"robot": {"model": wrist}, "controllers": constant({"yaw": 0.2}), "duration": 1}
    on, off = simulate(scenario), simulate(scenario, "robot.self_collision=false")
    assert on.summary["state_hash"] == off.summary["state_hash"]


@pytest.mark.parametrize("overlap", [0, 0.003])
def test_jaws_that_are_drawn_closed_stop_at_each_other(overlap):
    parts, limit = (
        ['<link name="palm"/>'],
        '<limit lower="-0.6" upper="1" effort="1" velocity="9"/>',
    )
    for name, side in (("left", 1), ("right", -1)):
        pad = f'<origin xyz="0.09 {side * (-0.025 - overlap / 2)} 0"/>'
        pad += '<geometry><box size="0.02 0.01 0.02"/></geometry>'
        parts += [
            link(name, 0.1, [1e-3] * 3, inside=f"<collision>{pad}</collision>"),
            joint(name, "palm", name, "revolute", f"0 0 {side}", f"0 {side * 0.03} 0", limit),
        ]
    closing = {"initial": {"q": 0.5}, "controllers": constant(-0.1), "duration": 1}
    run = simulate({"robot": {"model": urdf(*parts)}} | closing)
    assert run.q[-1] == approx(overlap / 2 / 0.08, abs=1e-3)


def test_two_branches_that_are_drawn_with_backlash_drive_each_other():
    """A tooth on one slide sits in a fork on the other, with 0.2 mm to each side."""
    limit = '<limit lower="-1" upper="1" effort="9" velocity="9"/>'
    tooth = (
        '<collision><origin xyz="{} 0 0"/><geometry><box size=".01 .1 .1"/></geometry></collision>'
    )
    parts = ['<link name="base"/>']
    for name, places in (("tooth", [0]), ("fork", [-0.0102, 0.0102])):
        parts += [
            link(name, inside="".join(map(tooth.format, places))),
            joint(name, "base", name, "prismatic", "1 0 0", "0 0 0", limit),
        ]
    pushing = {"controllers": constant([1, 0]), "duration": 0.5}
    run = simulate({"robot": {"model": urdf(*parts)}} | pushing)
    assert run.q[-1].min() > 0.01 and abs(run.q[-1, 0] - run.q[-1, 1]) == approx(2e-4, abs=1e-6)


def test_a_plunger_enters_a_cup_whose_hull_it_would_hit():
    cup = revolved("cup.obj", [(1e-3, -0.3), (0.1, -0.3), (0.1, -0.1)], 24)
    slide = '<limit lower="-1" upper="1" effort="0" velocity="0"/>'
    model = urdf(
        link("cup", shape=f'<mesh filename="{cup}"/>'),
        link("carriage"),
        link("plunger", shape='<cylinder radius="0.03" length="0.02"/>'),
        joint("turn", "cup", "carriage"),
        joint("plunge", "carriage", "plunger", "prismatic", xyz="0.03 0 0", inside=slide),
    )
    assert simulate({"robot": {"model": model}, "duration": 1}).q[-1, 1] == approx(-0.29, abs=1e-4)


def findings(*overrides):
    scenario = scenario_of(folding(), "controllers={}", *overrides)
    return [(each.severity, each.message) for each in check_scenario(scenario).findings]


def test_check_warns_of_a_reference_that_leads_into_the_robot_or_an_obstacle():
    ramp = "reference={type: ramp, target: {elbow: %g}}"
    post = "world.objects.post={box: [0.1, 0.1, 1], position: [0.3, 0.3, 0], fixed: true}"
    assert not any("leads" in message for _, message in findings(ramp % 2.5))
    ((severity, message),) = (found for found in findings(ramp % 3) if "leads" in found[1])
    assert (severity, float(message.split()[-2])) == ("warning", approx(MEETS_AT / 3, abs=0.02))
    assert any("leads it into 'post'" in message for _, message in findings(ramp % 2.5, post))


def test_a_start_inside_itself_is_an_error_and_comes_apart_gently():
    assert any(s == "error" and "mm inside" in m for s, m in findings("initial.q={elbow: 3}"))
    run = simulate(folding(), "initial.q={elbow: 3}", "controllers={}", "duration=0.5")
    assert run.q[-1, 1] < MEETS_AT and abs(run.v[:, 1]).max() < 0.6 / 0.3
