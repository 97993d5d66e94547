import itertools
import math

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from support import scenario_of, simulate, write
from torquelab import InputError, load_robot
from torquelab.robot.urdf.writer import published_urdf

mujoco = pytest.importorskip("mujoco")
from oracle import assert_matches_mujoco  # noqa: E402

HINGE = '<body name="arm" pos="0 0 1"><joint name="j"/><geom name="g" size="0.1"/>{}</body>'


def mjcf(world=None, rest="", inside=""):
    return write(
        "robot.xml",
        f"<mujoco><worldbody>{world or ''}{HINGE.format(inside)}</worldbody>{rest}</mujoco>",
    )


def random_tree(seed):
    random, count = np.random.default_rng(seed), itertools.count()

    def numbers(size, low=-1, high=1):
        return " ".join(map(str, random.uniform(low, high, size)))

    def one_joint(kind):
        scalar = f'axis="{numbers(3)}" ref="{numbers(1)}" springref="{numbers(1)}"' * (
            kind != "ball"
        )
        dynamics = " ".join(
            f'{key}="{numbers(1, 0.01)}"' for key in ("armature", "damping", "stiffness")
        )
        return f'<joint type="{kind}" pos="{numbers(3)}" {scalar} {dynamics}/>'

    def body(depth):
        kinds = [[], ["hinge"], ["slide"], ["ball"], ["slide", "hinge"], ["hinge", "hinge"]]
        joints = "".join(map(one_joint, kinds[random.integers(depth == 1, 6)]))
        if depth == 0:
            joints = '<joint type="free" armature="0.1" damping="0.2"/>' * (seed % 2)
        children = "".join(
            body(depth + 1) for _ in range(random.integers(depth == 0, 3) if depth < 4 else 0)
        )
        index, place = next(count), f'pos="{numbers(3)}" quat="{numbers(4)}"'
        geom = (
            f'<geom type="box" size="{numbers(3, 0.05, 0.2)}" {place} contype="0" conaffinity="0"/>'
        )
        return (
            f'<body name="b{index}" pos="{numbers(3)}" quat="{numbers(4)}">{joints}{geom}<site '
            f'name="s{index}" {place}/>{children}</body>'
        )

    options = f'<compiler angle="radian"/><option timestep="0.001" gravity="{numbers(3, -9, 9)}"/>'
    return write("tree.xml", f"<mujoco>{options}<worldbody>{body(0)}</worldbody></mujoco>")


@pytest.mark.parametrize("seed", range(30))
def test_a_random_tree_has_mujocos_dynamics_and_motion(seed):
    path = random_tree(seed)
    assert_matches_mujoco(path, seed)
    run = simulate({"robot": {"model": path}, "duration": 0.2})
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 200)
    assert run.v[-1] == approx(data.qvel, abs=1e-9)
    assert (
        pin.buildModelFromXML(published_urdf(run.scenario.robot.description)).nv
        == model.nv + 3 * (model.jnt_type == mujoco.mjtJoint.mjJNT_BALL).sum()
    )


@pytest.mark.parametrize(
    ("actuators", "expected"),
    [
        ("", (-math.inf, math.inf)),
        ('<motor joint="j"/>', (-math.inf, math.inf)),
        ('<motor joint="j" gear="10" ctrlrange="-1 2"/>', (-10, 20)),
        ('<motor joint="j" gear="-10" ctrlrange="-1 2" forcerange="-0.5 5"/>', (-20, 5)),
        ('<position joint="j" kp="9" ctrlrange="-1 1" forcerange="-7 7"/>', (-7, 7)),
        ('<position joint="j" kp="9" ctrlrange="-1 1"/>', (-math.inf, math.inf)),
        ('<motor joint="j" ctrlrange="-1 1"/><motor joint="j" ctrlrange="-2 2"/>', (-3, 3)),
        ('<motor joint="other"/>', (0, 0)),
    ],
)
def test_actuators_become_the_effort_range(actuators, expected):
    other = '<body><joint name="other"/><geom size="0.1"/></body>'
    robot = load_robot(mjcf(rest=f"<actuator>{actuators}</actuator>", inside=other))
    assert (robot.effort_lower[0], robot.effort_upper[0]) == expected


def test_the_files_world_keyframes_and_noise_carry_over():
    rest = """<option timestep="0.004" gravity="0 0 -1.6"/>
        <keyframe><key name="up" qpos="0.3" qvel="2"/></keyframe>
        <sensor><jointpos joint="j" noise="0.02"/><gyro site="imu" noise="0.5"/></sensor>"""
    path = mjcf('<geom type="plane" size="1 1 1" pos="0 0 -0.5"/>', rest, '<site name="imu"/>')
    scenario = scenario_of({"robot": {"model": path}, "initial": {"keyframe": "up"}})
    description = scenario.robot.description
    assert (scenario.clock.rate, description.gravity) == (250, (0, 0, -1.6))
    assert (scenario.initial_q[0], scenario.initial_v[0]) == (0.3, 2)
    assert scenario.world.ground.placement.translation[2] == -0.5
    assert (description.imu, description.noise) == ("imu", {"position": {"j": 0.02}, "gyro": 0.5})
    with pytest.raises(InputError, match="unknown keyframe 'home'"):
        scenario_of(scenario, "initial.keyframe=home")


@pytest.mark.parametrize(
    ("floor", "ball", "rest"),
    [
        (
            'condim="1" friction="0.3 0.1" solref="0.02 1"',
            'condim="4" friction="0.9 0.01" solref="0.004 2"',
            "",
        ),
        (
            'condim="1" friction="0.3" priority="1" margin="0.01"',
            'condim="6" friction="2" solref="0.004 2"',
            "",
        ),
        ('solref="-1000 -10"', 'solref="-3000 -5"', ""),
        ('friction="0.25"', 'friction="1"', '<option fricmix="geometric"/>'),
        (
            'contype="0" conaffinity="0"',
            "",
            '<contact><pair geom1="floor" geom2="ball" condim="4" friction="0.2 0.2 '
            '0.03"/></contact>',
        ),
    ],
)
def test_two_geoms_settings_combine_as_in_mujoco(floor, ball, rest):
    path = write(
        "pair.xml",
        f"""<mujoco>{rest}<worldbody><geom name="floor" type="plane" size="1 1 1" {floor}/>
        <body name="b"><freejoint/><geom name="ball" size="0.1" {ball}/></body>
        </worldbody></mujoco>""",
    )
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    scenario = scenario_of({"robot": {"model": path}})
    theirs, ours = data.contact[0], scenario.model.meeting(*scenario.world.geoms)
    time_constant, ratio = ours.time_constant, ours.damping_ratio
    solref = (
        (time_constant, ratio)
        if theirs.solref[0] > 0
        else (-((time_constant * ratio) ** -2), -2 / time_constant)
    )
    assert (ours.condim, ours.margin, *solref) == approx(
        (theirs.dim, theirs.includemargin, *theirs.solref)
    )
    assert (ours.friction, ours.torsional_friction) == approx(theirs.friction[[0, 2]])


def test_a_heightfield_has_mujocos_surface():
    heights = np.random.default_rng(0).uniform(size=(5, 7))
    path = write(
        "terrain.xml",
        f"""<mujoco><asset><hfield name="h" nrow="5" ncol="7" size="2 1 0.5 0.1"
        elevation="{" ".join(map(str, heights.ravel()))}"/></asset>
        <worldbody><geom type="hfield" hfield="h" pos="0.2 0 0.1" euler="0 0 30"/>
        <body pos="0 0 9"><freejoint/><geom size="1e-5" mass="1"/>
        <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody></mujoco>""",
    )
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    for x, y in np.random.default_rng(1).uniform(-0.6, 0.6, (20, 2)).tolist():
        depth = mujoco.mj_rayHfield(model, data, 0, np.array([x, y, 2.0]), np.array([0.0, 0, -1]))
        scenario = scenario_of(
            {"robot": {"model": path}, "initial": {"base": {"position": [x, y, 0], "clearance": 0}}}
        )
        assert scenario.initial_q[2] == approx(2 - depth, abs=1e-4)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            {
                "rest": '<tendon><fixed name="t" armature="1">'
                '<joint joint="j" coef="1"/></fixed></tendon>'
            },
            "armature.*'t'",
        ),
        (
            {"inside": '<geom name="fin" size=".1" fluidshape="ellipsoid"/>'},
            "ellipsoid model.*'fin'",
        ),
        ({"inside": '<geom type="mesh" mesh="gone"/>'}, "MuJoCo cannot compile.*gone"),
    ],
)
def test_what_is_not_simulated_is_refused_by_name(parts, words):
    with pytest.raises(InputError, match=words):
        load_robot(mjcf(**parts))


def test_scenery_that_cannot_be_hit_is_accepted():
    assert load_robot(
        mjcf('<geom type="box" size="1 1 1" contype="0" conaffinity="0"/>')
    ).joints == ("j",)


@pytest.mark.parametrize("name", ["Scene.XML", "scene.mjcf"])
def test_any_extension_will_do_and_includes_start_at_the_file(name):
    write("é lab/parts/arm.xml", f"<mujoco><worldbody>{HINGE.format('')}</worldbody></mujoco>")
    path = write(f"é lab/{name}", '\ufeff<mujoco><include file="parts/arm.xml"/></mujoco>')
    assert load_robot(path).joints == ("j",)
