"""What an MJCF's actuators, keyframes, sensors and meshes mean, each beside MuJoCo."""

import numpy as np
import pytest
from pytest import approx

from support import scenario_of, simulate, write
from torquelab import Command, Simulation, check_scenario, load_robot

mujoco = pytest.importorskip("mujoco")

ROD = '<geom type="capsule" fromto="0 0 0 .3 0 0" size=".02" mass="1" contype="0" conaffinity="0"/>'
PAIR = '<joint joint="j" coef="1"/><joint joint="k" coef="{}"/>'


def rods(rest, j="", k=None, body="", world=""):
    """One or two damped rods, side by side."""
    bodies = "".join(
        f'<body pos="0 {y} 1" {body}><joint name="{name}" axis="0 1 0" damping=".2" {own}/>{ROD}'
        f'<site name="s{name}" pos=".3 0 0"/></body>'
        for y, (name, own) in enumerate((("j", j), ("k", k)))
        if own is not None
    )
    head = '<compiler angle="radian"/><option timestep="0.0005"/>'
    return write("rods.xml", f"<mujoco>{head}<worldbody>{world}{bodies}</worldbody>{rest}</mujoco>")


def drives(*actuators):
    return "<actuator>" + "".join(f"<{each}/>" for each in actuators) + "</actuator>"


def in_mujoco(path, controls=None, seconds=0.5, key=None):
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    if key is not None:
        mujoco.mj_resetDataKeyframe(model, data, model.key(key).id)
    if controls is not None:
        data.ctrl = controls
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    mujoco.mj_forward(model, data)
    return data


def commanded(path, seconds=0.5, effort=0, position=None, velocity=None):
    simulation = Simulation(scenario_of({"robot": {"model": path}}))
    count = len(simulation.scenario.robot.joints)
    parts = (
        None if each is None else np.full(count, each) for each in (effort, position, velocity)
    )
    simulation.submit(Command(*parts))
    for _ in range(simulation.clock.steps(seconds)):
        simulation.advance()
    return simulation


SERVO = 'joint="j" kp="20" kv="1"'
LIMITED = 'actuatorfrcrange="-.3 .3"'
SUM, DIFFERENCE = (f'<fixed name="t{c}">{PAIR.format(c)}</fixed>' for c in (1, -1))
CASES = {
    "each keeps its own force range": (
        {"rest": drives(f'position {SERVO} forcerange="-2 2"', 'velocity joint="j" kv="1"')},
        [-1, 0],
        {"position": -1},
    ),
    "a motor beside a servo keeps its limit": (
        {"rest": drives('motor joint="j" ctrlrange="-1 1"', 'velocity joint="j" kv=".1"')},
        [-30, 0],
        {"effort": -30, "velocity": 0},
    ),
    "a spring stays": (
        {"rest": drives('general joint="j" gainprm="2" biastype="affine" biasprm="1 -10 0"')},
        0.5,
        {"effort": 1},
    ),
    "a cylinder's too": (
        {"rest": drives('cylinder joint="j" timeconst=".01" area="1" bias="0 -10 -1"')},
        0,
        {},
    ),
    "a velocity is integrated": (
        {"rest": drives(f'intvelocity {SERVO} actrange="-.3 .3"')},
        -1,
        {"velocity": -1},
    ),
    "a setpoint is clipped": (
        {"rest": drives(f'position {SERVO} inheritrange=".5"'), "j": 'range="-1 1"'},
        -0.9,
        {"position": -0.9},
    ),
    "an integral and a slew limit act": (
        {"rest": drives(f'pid {SERVO} ki="60" imax=".02" slewmax=".8" input="pos"')},
        -0.5,
        {"position": -0.5},
    ),
    "a filter starts from zero": (
        {"rest": drives(f'position {SERVO} timeconst=".2"'), "j": 'ref=".4"'},
        -0.5,
        {"position": -0.5},
    ),
    "a delayed servo holds zero meanwhile": (
        {"rest": drives(f'position {SERVO} delay=".3" nsample="700"'), "j": 'ref=".4"'},
        -0.5,
        {"position": -0.5},
    ),
    "a joint bounds the sum of two tendons": (
        {
            "rest": f"<tendon>{SUM}{DIFFERENCE}</tendon>"
            + drives('motor tendon="t1"', 'motor tendon="t-1"'),
            "j": LIMITED,
            "k": LIMITED,
        },
        -1,
        {"effort": -1},
    ),
    "a tendon bounds the sum of its motors": (
        {
            "rest": f'<tendon><fixed name="t" {LIMITED}>{PAIR.format(1)}</fixed></tendon>'
            + drives(*['motor tendon="t"'] * 2),
            "k": "",
        },
        -1,
        {"effort": -1},
    ),
    "no actuation, no compensation by motors": (
        {
            "rest": '<option><flag actuation="disable"/></option>' + drives('motor joint="j"'),
            "j": 'actuatorgravcomp="true"',
            "body": 'gravcomp="1"',
        },
        0,
        {},
    ),
    "no springs and dampers, no drag": (
        {"rest": '<option viscosity="5"><flag spring="disable" damper="disable"/></option>'},
        None,
        {},
    ),
    "a stop that is hit hard is left as fast": (
        {"rest": drives('motor joint="j"'), "j": 'range="-.5 .5"'},
        -60,
        {"effort": -60},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_moves_as_in_mujoco(case):
    parts, controls, command = CASES[case]
    theirs = in_mujoco(path := rods(**parts), controls).qpos
    # MuJoCo's filters and integrals start to act a step later.
    assert commanded(path, **command).state.q[: len(theirs)] == approx(theirs, abs=0.002)


def test_a_motor_beside_a_servo_has_its_own_limit_and_the_servo_is_no_saturation():
    path = rods(drives('motor joint="j" ctrlrange="-1 1"', 'position joint="j" kp="90" kv="3"'))
    run = simulate(
        {"robot": {"model": path}, "controllers": {"s": {"type": "servo"}}, "duration": 1}
    )
    assert run.scenario.robot.effort_limits == [1] and run.effort[-1, 0] < -1.4
    assert run.symptoms == []


MOCAP = '<body name="mocap" mocap="true" pos="0 0 1"><site name="target"/></body>'
CABLE = '<spatial stiffness="50" springlength="0"><site site="target"/><site site="sj"/></spatial>'


@pytest.mark.parametrize(
    ("rest", "key"),
    [
        (drives(f'position {SERVO} gear="2"'), 'ctrl="-.8"'),
        (drives('general joint="j" gainprm=".1" biastype="affine" biasprm="0 -20 -1" '
            'ctrlrange="0 255"'), 'ctrl="100"'),
        (drives('velocity joint="j" kv="2"'), 'ctrl="-3"'),
        (drives(f'intvelocity {SERVO} actrange="-1 1"'), 'ctrl="-1" act=".2"'),
        (drives('general joint="j" dyntype="filter" dynprm=".3" actearly="true"'),
            'ctrl="-1" act="-2"'),
        (f"<tendon>{CABLE}</tendon>" + drives(f"position {SERVO}"), 'mpos=".3 0 1.5"'),
    ],
)  # fmt: skip
def test_under_servo_a_keyframe_runs_as_in_mujoco_and_again_after_a_reset(rest, key):
    path = rods(f'{rest}<keyframe><key name="k" {key}/></keyframe>', world=MOCAP)
    data = {"robot": {"model": path}, "initial": {"keyframe": "k"}, "duration": 0.5}
    data["controllers"] = {"s": {"type": "servo"}}
    assert simulate(data).q[-1] == approx(in_mujoco(path, key="k").qpos, abs=0.002)
    simulation, ends = Simulation(scenario_of(data)), []
    for _ in range(2):
        simulation.advance()
        ends.append(simulation.state.effort[0])
        simulation.reset()
    assert ends[0] == ends[1]


def test_a_pose_of_the_scenarios_own_is_where_a_filtered_servo_starts():
    data = {"robot": {"model": rods(drives('position joint="j" kp="900" kv="9" timeconst=".5"'))}}
    run = simulate(data, "initial.q=1", "controllers.s.type=servo", "duration=0.3")
    assert run.q == approx(1, abs=0.003)


def test_a_start_that_is_moved_into_the_range_is_a_finding():
    scenario = scenario_of({"robot": {"model": rods("", 'range=".2 1"')}})
    (message,) = (f.message for f in check_scenario(scenario).findings if f.subject == "j")
    assert "starts it at 0, outside its limits, 0.2 to 1 rad, so it starts at 0.2" in message


def test_a_weld_is_not_closed_by_sinking_the_base_into_the_floor():
    def slide(name, inside, more=""):
        ball = '<geom size=".1"/>'
        return f'<body name="{name}" pos="0 0 .1"><joint type="slide" {more}/>{ball}{inside}</body>'

    arm = slide("base", slide("torso", slide("hand", ""), 'range=".04 .3"'))
    path = write(
        "held.xml",
        f"""<mujoco><worldbody><geom type="plane" size="1 1 1"/>{MOCAP}{arm}</worldbody>
        <equality><weld body1="mocap" body2="hand"/></equality></mujoco>""",
    )
    assert scenario_of({"robot": {"model": path}}).initial_q == approx([0, 0.04, -0.04], abs=1e-9)


FLYER = """<mujoco><worldbody><body><freejoint/><geom size=".1"/><site name="centre"/>
    <site name="rim" pos=".5 0 0" euler="0 0 90"/>
    <body><joint name="j"/><geom size=".1" contype="0"/></body></body>
    <body name="ball" pos="2 0 0"><freejoint/><geom size=".1"/><site name="on_ball"/></body>
    </worldbody><sensor>{}</sensor></mujoco>"""


def flyer(sensors):
    spinning = {"base": {"angular_velocity": [0, 0, 4]}}
    path = write("flyer.xml", FLYER.format(sensors))
    simulation = Simulation(scenario_of({"robot": {"model": path}, "initial": spinning}))
    simulation.advance()
    return simulation


def test_a_sensor_of_an_object_leaves_the_robots_readings_true():
    noisy = '<framepos objtype="body" objname="ball" noise="1"/><gyro site="on_ball" noise="1"/>'
    simulation = flyer(noisy)
    seen = simulation.observe()
    assert np.array_equal(seen.base.position, simulation.state.q[:3])
    assert seen.imu.angular_velocity == approx([0, 0, 4])


def test_an_accelerometer_is_read_at_its_own_site():
    seen = flyer('<gyro site="centre"/><accelerometer site="rim"/>').observe()
    assert seen.imu.acceleration == approx([0, 4**2 * 0.5, 0], abs=0.05)  # a step turns it a little


TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
PART = """<mujoco><compiler meshdir="meshes"/><asset><mesh name="m" {}/></asset>
    <worldbody><body name="b"><joint/><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    ("compiler", "mesh"),
    [
        ("", 'file="m.obj"'),
        ('strippath="true"', 'file="somewhere/else/m.obj"'),
        ("", 'file="m.obj" refquat="1 1 0 0" refpos="0 1 0" scale="1 2 3"'),
    ],
)
def test_an_attached_mesh_is_drawn_where_mujoco_has_it(compiler, mesh):
    write("part/meshes/m.obj", TETRAHEDRON)
    write("part/part.xml", PART.format(mesh))
    path = write(
        "whole.xml",
        f"""<mujoco><compiler {compiler}/><asset><model name="p" file="part/part.xml"/></asset>
        <worldbody><attach model="p" body="b" prefix="p/"/></worldbody></mujoco>""",
    )
    (shape,) = load_robot(path).description.links["p/b"].visuals
    points = shape.vertices
    if shape.file:
        lines = shape.file.read_text().splitlines()[:4]
        points = shape.size * np.array([line.split()[1:] for line in lines], float)
    model, data = mujoco.MjModel.from_xml_path(path), in_mujoco(path, seconds=0)
    theirs = model.mesh_vert @ data.geom_xmat.reshape(3, 3).T + data.geom_xpos
    ours = points @ shape.placement.rotation.T + shape.placement.translation
    assert np.sort(ours, axis=0) == approx(np.sort(theirs, axis=0), abs=1e-5)
