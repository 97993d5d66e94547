"""An MJCF's equalities, tendons, thrusters and fluid, against MuJoCo's motion of the same file."""

import numpy as np
import pytest
from pytest import approx

from support import G, constant, scenario_of, simulate, torquelab, write
from torquelab import InputError, Simulation, load_robot

mujoco = pytest.importorskip("mujoco")

HARD = 'solref="0.0002 1" solimp="0.9999 0.9999 0.001"'  # which MuJoCo needs to be rigid
ARM = """<site name="roof" pos="0.1 0.05 0.4"/><site name="wall" pos="-0.3 0.02 0.1"/>
    <site name="above" pos="0.15 0 0.3"/>
    <body name="upper"><joint name="a" axis="0 1 0" damping="0.02"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>
      <geom name="drum" type="cylinder" size="0.06 0.05" pos="0.15 0 0" euler="90 0 0"/>
      <geom name="knob" size="0.07" pos="0.15 0 0"/><site name="hub" pos="0.15 0 0.001"/>
      <body name="lower" pos="0.3 0 0"><joint name="b" axis="0 1 0.3" ref="10" damping="0.02"/>
        <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/><site name="tip" pos="0.3 0 0"/>
      </body></body>"""
BOX = """<body name="box" pos="0.6 0 -0.2" euler="10 20 30"><freejoint/>
    <geom type="box" size="0.03 0.05 0.08" pos="0.01 0 0"/>
    <site name="hook" pos="0 0.02 0.08"/></body>"""


def scene(rest, world=ARM, option=""):
    head = f'<option timestep="0.0001" {option}><flag contact="disable"/></option>'
    return write("scene.xml", f"<mujoco>{head}<worldbody>{world}</worldbody>{rest}</mujoco>")


def fixed(attributes="", b=-0.5, name="t"):
    terms = f'<joint joint="a" coef="1"/><joint joint="b" coef="{b}"/>'
    return f'<tendon><fixed name="{name}" {attributes}>{terms}</fixed></tendon>'


def spatial(attributes, *parts):
    path = "".join(part if "<" in part else f'<site site="{part}"/>' for part in parts)
    return f'<tendon><spatial name="t" {attributes}>{path}</spatial></tendon>'


def assert_moves_as_in_mujoco(path, tolerance, efforts=None, controls=0.0, duration=0.4):
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    data.ctrl = controls
    mujoco.mj_step(model, data, round(duration * 1e4))
    law = {"controllers": constant(efforts)} if efforts else {}
    run = simulate({"robot": {"model": path}, "duration": duration, **law})
    ours = np.append(run.v[-1][: run.scenario.robot.tree_dofs], run.object_v[-1])
    assert ours == approx(data.qvel, abs=tolerance) and abs(data.qvel).max() > 30 * tolerance
    assert "energy from nowhere" not in run.symptoms
    return run, data


SPRING = 'stiffness="40" springlength="0.2"'
HARD_STOP = HARD.replace("=", "limit=")
EXACT = {
    "fixed spring": fixed('stiffness="3" springlength="0.1"'),
    "fixed spring with slack": fixed('stiffness="3" springlength="-0.3 0.3"'),
    "through sites": spatial(SPRING, "roof", "hub", "tip"),
    "pulley": spatial(SPRING, "roof", "hub", '<pulley divisor="2"/>', "wall", "tip"),
    "round a cylinder": spatial(SPRING, "wall", '<geom geom="drum"/>', "tip"),
    "on one side of it": spatial(SPRING, "wall", '<geom geom="drum" sidesite="above"/>', "tip"),
    "round a sphere": spatial(SPRING, "wall", '<geom geom="knob" sidesite="above"/>', "tip"),
}
# To the first order in the step, since MuJoCo takes some of these at its start, and we at its end.
NEAR = {
    "through a ring": spatial(SPRING, "roof", '<geom geom="drum" sidesite="hub"/>', "tip"),
    "damper": fixed('damping="0.3"'),
    "friction": fixed(f'frictionloss="0.3" {HARD.replace("=", "friction=")}'),
    "range": fixed(f'range="-0.3 0.3" {HARD_STOP}'),
    "soft range": spatial('range="0 0.7" solimplimit="0.5 0.8 0.01"', "roof", "tip"),
    "gears": f'<equality><joint joint1="b" joint2="a" polycoef="0 -2 0 0 0" {HARD}/></equality>',
    "cam": f'<equality><joint joint1="b" joint2="a" polycoef="0 1 0.5 -0.3 0" {HARD}/></equality>',
    "held joint": f'<equality><joint joint1="b" {HARD}/></equality>',
    "soft gears": '<equality><joint joint1="b" joint2="a" solref="0.1 1"/></equality>',
    "held tendon": fixed() + f'<equality><tendon tendon1="t" {HARD}/></equality>',
}


@pytest.mark.parametrize("name", EXACT | NEAR)
def test_a_tendon_or_a_gearing(name):
    assert_moves_as_in_mujoco(scene((EXACT | NEAR)[name]), 1e-8 if name in EXACT else 0.01)


@pytest.mark.parametrize(
    "rest",
    [
        f'<equality><connect body1="lower" body2="box" anchor="0.3 0 0" {HARD}/></equality>',
        f'<equality><weld body1="lower" body2="box" anchor="0.01 0.02 0" {HARD}/></equality>',
        f'<equality><connect body1="box" anchor="0 0.1 0.1" {HARD}/></equality>',
    ],
)
def test_what_ties_the_robot_to_an_object(rest):
    run, _ = assert_moves_as_in_mujoco(scene(rest, ARM + BOX), 0.03)
    assert list(run.summary["final_objects"]) == ["box"]


@pytest.mark.parametrize(
    "rest",
    [
        '<equality><connect body1="lower" body2="box" anchor="0.3 0 0" solref="0.1 1"/></equality>',
        '<equality><weld body1="box" body2="lower" solref="0.05 0.7" torquescale="3"/></equality>',
        '<equality><weld body1="box" anchor=".6 0 -.2" solref=".05 1" torquescale="1"/></equality>',
        spatial('stiffness="90" damping="2"', "tip", "hook"),
    ],
)
def test_a_soft_tie_while_its_stretch_is_small(rest):
    # MuJoCo's forces act at the two ends of the gap, and so add a couple. Ours act at one point.
    assert_moves_as_in_mujoco(scene(rest, ARM + BOX), 0.02, duration=0.2)


def ball(stop):
    masses = '<geom size="0.05" pos="0.2 0.1 0"/><geom size="0.04" pos="0 0.2 0"/>'
    return scene("", f'<body><joint type="ball" range="0 25" {stop}/>{masses}</body>')


def test_a_ball_joint_swings_within_its_range():
    assert_moves_as_in_mujoco(ball('solimplimit="0.5 0.8 0.01"'), 0.02)
    run = simulate({"robot": {"model": ball(HARD_STOP)}, "duration": 0.4})
    angles = np.linalg.norm(run.scenario.robot.coordinates.positions(run.q), axis=1)
    assert angles[-1] == approx(np.radians(25), abs=1e-5)
    assert angles.max() - np.radians(25) < abs(run.v).max() * 0.0002  # speed times time constant


@pytest.mark.parametrize("option", ['density="300"', 'viscosity="2"', 'density="50" wind="3 1 0"'])
def test_drag_in_a_fluid(option):
    # Our lone free body keeps its energy, where MuJoCo's takes Euler steps.
    assert_moves_as_in_mujoco(scene("", ARM + BOX, option), 2e-3)


def test_a_motor_on_a_tendon_has_a_name_a_length_and_a_force():
    route = spatial("", "wall", '<geom geom="drum" sidesite="above"/>', "tip")
    motor = '<actuator><motor name="winch" tendon="t" gear="2" ctrlrange="-4 0"/></actuator>'
    run, data = assert_moves_as_in_mujoco(scene(route + motor), 1e-8, {"winch": -20}, -10)
    mujoco.mj_forward(mujoco.MjModel.from_xml_path("scene.xml"), data)
    assert run.scenario.robot.joints == ("a", "b", "winch")
    assert (run.q[-1, 2], run.v[-1, 2]) == approx((data.ten_length[0], data.ten_velocity[0]))
    assert run.effort[-1].tolist() == [0, 0, -8]


@pytest.mark.parametrize("law", [{"type": "servo"}, {"type": "pd", "kp": 30, "kd": 2}])
@pytest.mark.parametrize("target", [{"curl": 0.9}, {"a": 0.5, "b": 0.4}])
def test_a_law_drives_a_tendon_to_its_own_target_or_along_with_its_joints(law, target):
    servo = '<actuator><position name="curl" tendon="t" kp="30" kv="2"/></actuator>'
    path = scene(fixed(b=1) + servo, option='gravity="0 0 0"')
    step = {"type": "step", "target": target}
    data = {"robot": {"model": path}, "physics": {"rate": 1000}, "reference": step}
    run = simulate(data | {"controllers": {"c": law}, "duration": 3})
    assert (run.q[-1, :2].sum(), run.q[-1, 2]) == approx((0.9, 0.9), abs=1e-3)


FINGERS = """<body name="hand">
    <body><joint name="left" type="slide" axis="0 1 0" range="0 0.04"/>
      <geom size="0.01" mass="0.1"/></body>
    <body><joint name="right" type="slide" axis="0 -1 0" range="0 0.03"/>
      <geom size="0.01" mass="0.1"/></body></body>"""
GRIP = """<tendon><fixed name="t">
    <joint joint="left" coef="0.5"/><joint joint="right" coef="0.5"/></fixed></tendon>
    <equality><joint joint1="right" joint2="left"/></equality>
    <actuator><general name="grip" tendon="t" forcerange="-9 9" ctrlrange="0 255" gainprm="0.0157"
    biastype="affine" biasprm="0 -100 -10"/></actuator>"""


@pytest.mark.parametrize("name", ["grip", "left"])
def test_two_fingers_on_one_tendon_are_one_joint_under_either_name(name):
    path = scene(GRIP, FINGERS)
    robot = load_robot(path)
    assert (robot.joints, *robot.upper, *robot.effort_limits) == (("left",), 0.03, 9)
    data = {"robot": {"model": path}, "reference": {"type": "step", "target": {name: 0.02}}}
    for law in ("servo", "computed_torque"):
        run = simulate(data | {"controllers": {"c": {"type": law}}, "duration": 1.5})
        assert run.q[-1] == approx([0.02, 0.02], abs=1e-6)


def test_of_geared_joints_the_one_with_the_motor_leads():
    rest = '<equality><joint joint1="b" joint2="a" polycoef="0.1 -2 0 0 0"/></equality>'
    scenario = scenario_of(
        {"robot": {"model": scene(rest + '<actuator><motor joint="b"/></actuator>')}}
    )
    assert scenario.robot.joints == ("b",)
    assert scenario.initial_q == approx([0.05, np.radians(10)])


def test_a_drone_flies_on_its_thrusters():
    rotors = [(x, y) for x in (-0.1, 0.1) for y in (-0.1, 0.1)]
    sites = "".join(f'<site name="s{i}" pos="{x} {y} 0"/>' for i, (x, y) in enumerate(rotors))
    drone = f'<body><freejoint/><geom type="box" size="0.1 0.1 0.01" mass="1"/>{sites}</body>'
    motors = "".join(
        f'<motor name="thrust{i}" site="s{i}" gear="0 0 1 0 0 {x * y}" ctrlrange="0 5"/>'
        for i, (x, y) in enumerate(rotors)
    )
    path = scene(f"<actuator>{motors}</actuator>", drone)
    thrusts = [2.5, 2.51, 2.6, 2.5]
    assert_moves_as_in_mujoco(path, 1e-3, thrusts, thrusts)
    hover = simulate({"robot": {"model": path}, "controllers": constant(G / 4), "duration": 0.2})
    assert abs(hover.v[-1]).max() < 1e-12


def test_gravity_compensation_can_count_against_a_motors_limit():
    limited = 'name="a" actuatorfrcrange="-1.5 1.5" actuatorgravcomp="true"'
    arm = ARM.replace('name="a"', limited).replace("<body ", '<body gravcomp="1" ')
    path = scene('<actuator><motor joint="a"/></actuator>', arm)
    assert_moves_as_in_mujoco(path, 1e-8, {"a": 0.2}, 0.2)


def test_a_rocker_that_is_pinned_to_the_robot_is_part_of_it_and_moves_with_its_base():
    rocker = """<body name="rocker" pos="0.6 0 0.3"><joint name="c" axis="0 1 0"/>
        <geom size="0.03" pos="0 0 -0.2"/></body>"""
    rest = """<equality><connect body1="rocker" body2="lower" anchor="0 0 -0.3"/></equality>
        <actuator><motor joint="a"/></actuator>"""
    data = {
        "robot": {"model": scene(rest, ARM.replace("0 1 0.3", "0 1 0") + rocker)},
        "duration": 0.2,
    }
    here, there = simulate(data), simulate(data, "initial.base.position=[1, 2, 3]")
    assert here.scenario.robot.joints == ("a", "b", "c") and there.q == approx(here.q, abs=1e-7)


def test_a_tendons_length_cannot_be_set_and_a_locked_joint_still_counts_in_it():
    data = {
        "robot": {"model": scene(fixed() + '<actuator><motor name="m" tendon="t"/></actuator>')}
    }
    with pytest.raises(InputError, match="follows from the joints"):
        scenario_of(data, "initial.q.m=1")
    seen = Simulation(scenario_of(data, "robot.lock={b: 0.4}", "initial.q.a=1")).observe()
    assert seen.q == approx([1, 0.8])


def test_a_run_folder_keeps_the_linkages():
    rest = NEAR["cam"] + spatial('stiffness="90"', "wall", '<geom geom="drum"/>', "hook")
    motor = """<actuator><motor name="m" tendon="t"/>
        <motor joint="a" delay="0.001" nsample="12"/></actuator>"""
    path = scene(
        rest + motor, ARM + BOX.replace("<freejoint/>", '<joint type="slide"/>'), 'density="9"'
    )
    write("s.yaml", f"{{robot: {{model: {path}}}, controllers: {constant(1)}, duration: 0.02}}")
    first = torquelab("run", "s.yaml", "--json", "--out", "kept").json
    assert (
        torquelab("run", "kept/scenario.yaml", "--json").json["state_hash"] == first["state_hash"]
    )


def test_a_law_drives_a_robot_that_a_tendon_ties_to_an_object():
    motor = '<actuator><motor joint="a"/><motor joint="b"/></actuator>'
    leash = (
        '<tendon><spatial range="0 0.4"><site site="tip"/><site site="ball"/></spatial></tendon>'
    )
    ball = '<body pos="0.6 0 -0.3"><freejoint/><geom size="0.03"/><site name="ball"/></body>'
    text = f"<mujoco><worldbody>{ARM}{ball}</worldbody>{leash}{motor}</mujoco>"
    data = {"robot": {"model": write("leash.xml", text)}, "duration": 2}
    run = simulate(data, "controllers.law={type: pd, kp: 500, kd: 5}")
    assert run.summary["final_error"] < 0.02 and -0.45 < run.object_q[-1, 2] < -0.3
