"""A bad run is called bad, a good one is not, and the units are the joint's."""

import pytest
from pytest import approx

from support import joint, link, scenario_of, simulate, torquelab, urdf, write
from torquelab import InputError, check_scenario
from torquelab.analysis.summary import summary_text

THROUGH_THE_STRAIGHT_KNEE = {
    "robot": {"model": "leg2"},
    "initial": {"q": [0, -1.5]},
    "reference": {
        "type": "waypoints",
        "points": [{"target": [0, 0], "at": 2}, {"target": [0, -1.5], "at": 4}],
    },
    "controllers": {"c": {"type": "pd", "kp": 100, "kd": 30, "rate": 250}},
    "duration": 5,
}
HOME = [0, -1.5, 1.5, -1.5, -1.5, 0]


def errors(scenario, *overrides):
    findings = check_scenario(scenario_of(scenario, *overrides)).findings
    return [str(finding) for finding in findings if finding.severity == "error"]


@pytest.mark.parametrize(
    "overrides",
    [(), ("reference={type: sine, amplitude: [0, 1.5], frequency: 0.125}",)],
)
def test_instability_in_mid_path_is_found_with_its_time_and_joint(overrides):
    scenario = scenario_of(THROUGH_THE_STRAIGHT_KNEE, *overrides)
    checkup, run = check_scenario(scenario), simulate(scenario)
    verdict = checkup.verdicts["c"]
    assert (verdict.stable, verdict.mode.joint) == (False, "knee_joint")
    assert verdict.time == approx(2, abs=0.5)
    assert (run.summary["peak_effort"] > 1000, run.symptoms) == (True, ["instability"])
    cured = simulate(scenario, f"controllers.c.rate={checkup.margins['c'].lowest_rate}")
    assert cured.summary["peak_effort"] < 50


def test_a_weak_spot_that_is_passed_quickly_is_no_instability():
    scenario = {
        "robot": {"model": "pendulum"},
        "initial": {"q": -3.0},
        "reference": {"type": "ramp", "target": 3.0, "duration": 1},
        "controllers": {"c": {"type": "pd", "kp": 10, "kd": 10}},
        "duration": 6,
    }
    assert check_scenario(scenario_of(scenario)).verdicts["c"].stable
    assert simulate(scenario).summary["final_error"] < 0.1


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("{type: waypoints, points: [{target: {elbow_joint: 4}}, {target: 0}]}", ["past a stop"]),
        ("{type: step, target: {elbow_joint: 4}}", ["past a stop"]),
        ("{type: ramp, target: {elbow_joint: 0}, duration: 0.1}", ["velocity limit"]),
        (
            "{type: sine, amplitude: {elbow_joint: 2.5}, frequency: 0.5}",
            ["past a stop", "velocity limit"],
        ),
        ("{type: sine, amplitude: {elbow_joint: 2.5}, frequency: 0.01}", []),  # the run ends first
    ],
)
def test_limits_are_judged_for_every_kind_of_reference(reference, words):
    scenario = {"robot": {"model": "ur5e"}, "initial": {"q": HOME}, "duration": 7}
    found = errors(scenario, f"reference={reference}")
    assert len(found) == len(words)
    assert all("elbow_joint" in line and w in line for line, w in zip(found, words, strict=True))


@pytest.mark.parametrize("damping", [5, 40])
def test_a_working_force_controller_is_not_called_unstable(damping):
    law = write(
        "press.py",
        f"""from torquelab import Controller
class Press(Controller):
    def update(self, observation):
        state = self.robot.at(observation.q, observation.v)
        return state.gravity - 20 * state.jacobian("tip")[2] - {damping} * observation.v
""",
    )
    model = urdf(
        '<link name="base"/>',
        link("arm", centre="0.25 0 0"),
        link("tip", shape='<sphere radius="0.02"/>'),
        joint("j", "base", "arm", axis="0 1 0", xyz="0 0 0.02"),
        joint("mount", "arm", "tip", "fixed", xyz="0.5 0 0"),
    )
    scenario = {
        "robot": {"model": model},
        "world": {"ground": {"type": "plane", "friction": 0}},
        "initial": {"q": -0.6},
        "controllers": {"press": {"type": f"{law}:Press"}},
        "duration": 20,
    }
    run = simulate(scenario)
    assert run.wrenches[-1, 0, 2] == approx(20, rel=1e-3)
    assert (errors(scenario), run.symptoms) == ([], [])


def test_impedance_on_its_circle_does_not_drift():
    for duration in (3, 4.5, 7):
        slow = "controllers.impedance.target.circle={radius: 0.1, frequency: 0.05}"
        assert simulate("ur5e_impedance", slow, "events=[]", f"duration={duration}").symptoms == []


def test_feet_that_a_soft_file_draws_sunk_are_no_error():
    pytest.importorskip("mujoco")
    foot = '<body pos="0 0 0.003"><freejoint/><geom size="0.022" solref="{} 1"/></body>'
    floor = '<geom type="plane" size="1 1 1" priority="-1"/>'
    text = f"<mujoco><worldbody>{floor}{foot}</worldbody></mujoco>"
    soft, hard = ({"robot": {"model": write(f"{t}.xml", text.format(t))}} for t in (0.02, 0.004))
    assert (len(errors(soft)), len(errors(hard))) == (0, 1)
    assert simulate(soft, "duration=1").q[:, 2].max() < 0.03


def finger(*extras):
    limit = '<limit lower="0" upper="0.04" effort="100" velocity="0.2"/>'
    slide = joint("f", "base", "finger", "prismatic", axis="1 0 0", inside=limit)
    return urdf('<link name="base"/>', link("finger", 0.015), slide, *extras)


def test_a_slide_is_scored_in_metres_and_in_a_band_of_its_own():
    scenario = {
        "robot": {"model": finger()},
        "reference": {"type": "step", "target": 0.005},
        "duration": 1,
    }
    scenario["controllers"] = {"c": {"type": "pd", "kp": 0, "kd": 0}}
    limp = simulate(scenario).summary
    assert limp["settling_time"] is None
    assert "0.005 m " in summary_text([limp]) and "rad" not in summary_text([limp])
    driven = simulate(scenario, "controllers.c={type: computed_torque}").summary
    assert 0.2 < driven["settling_time"] < 0.5
    assert simulate(scenario, "settling_band={f: 0.01}").summary["settling_time"] == 0


def test_a_ground_that_nothing_can_touch_is_refused():
    scenario = {
        "robot": {"model": urdf(link("b")), "base": "floating"},
        "world": {"ground": "plane"},
    }
    with pytest.raises(InputError, match=r"world\.ground: nothing can touch it"):
        scenario_of(scenario)
    assert "passes through" in torquelab("check", "leg2", "--set", "world.ground=plane").out


def fell(model, *overrides):
    scenario = {"robot": {"model": model, "base": "floating"}, "world": {"ground": "plane"}}
    return simulate(scenario, "duration=1.5", *overrides).summary["fell"]


def solid(geometry, xyz="0 0 0", rpy="0 0 0"):
    return (
        f'<collision><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{geometry}</geometry></collision>'
    )


WHEEL = solid('<cylinder radius="0.05" length="0.02"/>', rpy="1.5708 0 0")


def test_a_trunk_under_an_empty_root_falls_on_its_belly():
    limit = '<limit lower="0" upper="0.3"/>'
    model = urdf(
        '<link name="root"/>',
        link("trunk", 5, shape='<box size="0.4 0.2 0.1"/>'),
        link("leg", inside=solid('<box size="0.3 0.3 0.02"/>', "0 0 -0.3")),
        joint("mount", "root", "trunk", "fixed"),
        joint("leg", "trunk", "leg", "prismatic", inside=limit),
    )
    assert (fell(model), fell(model, "robot.joints.leg.friction=500")) == (True, False)


@pytest.mark.parametrize("caster_height", [-0.02, 0.0])
def test_a_rover_on_its_caster_has_not_fallen_until_it_overturns(caster_height):
    body = solid('<sphere radius="0.03"/>', f"-0.2 0 {caster_height}")
    parts = [link("base", 5, centre="-0.05 0 0", inside=body)]
    for name, y in (("left", 0.15), ("right", -0.15)):
        parts += [link(name, inside=WHEEL), joint(name, "base", name, axis="0 1 0", xyz=f"0 {y} 0")]
    model = urdf(*parts)
    assert not fell(model)
    assert fell(model, "initial.base={clearance: 0.5, angular_velocity: [9, 0, 0]}")


@pytest.mark.parametrize(
    ("shape", "falls"),
    [
        (solid('<sphere radius="0.05"/>'), False),
        (WHEEL, False),
        (solid('<box size="0.05 0.05 0.5"/>'), True),
        (solid('<cylinder radius="0.02" length="0.5"/>'), True),
    ],
)
@pytest.mark.parametrize("has_rotor", [False, True])
def test_what_rolls_does_not_fall(shape, falls, has_rotor):
    rotor = [link("rotor", 0.1, [1e-4] * 3), joint("j", "b", "rotor", axis="0 1 0")] * has_rotor
    model = urdf(link("b", inertia=[0.002] * 3, inside=shape), *rotor)
    assert (
        fell(model, "initial.base={linear_velocity: [1, 0, 0], angular_velocity: [0, 20, 0]}")
        == falls
    )


def test_a_push_has_its_impulse_however_its_duration_rounds():
    scenario = {"robot": {"model": urdf(link("b", 2)), "base": "floating"}, "duration": 0.1}
    for duration in (0.0002, 0.001, 0.0015, 0.0349):
        push = f"events=[{{at: 0.01, push: {{link: b, force: [100, 0, 0], duration: {duration}}}}}]"
        assert simulate(scenario, push).v[-1, 0] == approx(100 * duration / 2, rel=1e-12)
