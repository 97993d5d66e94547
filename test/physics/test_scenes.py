"""MJCF scenes, and the distances between shapes, beside MuJoCo."""

import itertools

import numpy as np
import pytest
from pytest import approx

from support import constant, scenario_of, simulate, write
from worlds import KINDS, random_shape

mujoco = pytest.importorskip("mujoco")

FLOOR = '<geom type="plane" size="0 0 1"/>'


def scene(bodies, rest=""):
    return write("scene.xml", f"<mujoco>{rest}<worldbody>{bodies}</worldbody></mujoco>")


def in_mujoco(path, duration, control=()):
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    data.ctrl = control
    mujoco.mj_step(model, data, round(duration / model.opt.timestep))
    return data.qpos


def geom_of(shape, name):
    """Return an object's shape as an MJCF's asset and geom."""
    ((kind, size),) = shape.items()
    if kind == "mesh":
        return f'<mesh name="{name}" file="{size}"/>', f'<geom type="mesh" mesh="{name}"/>'
    halves = np.atleast_1d(size) * {"sphere": 1, "capsule": [1, 0.5], "cylinder": [1, 0.5]}.get(
        kind, 0.5
    )
    return "", f'<geom type="{kind}" size="{" ".join(map(str, halves))}"/>'


@pytest.mark.parametrize(
    "kinds", list(itertools.combinations_with_replacement((*KINDS, "plane"), 2))[:-1], ids="-".join
)
def test_gaps_and_normals_are_mujocos(kinds):
    random = np.random.default_rng([len(kind) for kind in kinds])
    assets, bodies = "", ""
    for name, kind in zip("ab", kinds, strict=True):
        asset, geom = (
            ("", FLOOR) if kind == "plane" else geom_of(random_shape(random, kind, name), name)
        )
        assets += asset
        bodies += geom if kind == "plane" else f'<body name="{name}"><freejoint/>{geom}</body>'
    path = scene(
        bodies, f'<option ccd_tolerance="1e-10" ccd_iterations="500"/><asset>{assets}</asset>'
    )
    model, plant = (
        mujoco.MjModel.from_xml_path(path),
        scenario_of({"robot": {"model": path}}).create_plant(),
    )
    data, ends = mujoco.MjData(model), np.zeros(6)
    own = int(model.body("a").geomadr[0])
    for wanted in random.uniform(-0.002, 0.01, 30):
        data.qpos[3:7] = random.normal(size=4)
        data.qpos[:3] = 0.2 * random.uniform(0.7, 1, 3)
        mujoco.mj_normalizeQuat(model, data.qpos)
        gap, normal = wanted, np.zeros(3)
        for _ in range(2):  # first from afar, and then moved along the normal to about that gap
            data.qpos[:3] += (wanted - gap) * normal + random.uniform(-1e-3, 1e-3, 3)
            mujoco.mj_kinematics(model, data)
            gap = mujoco.mj_geomDistance(model, data, own, 1 - own, 1, ends)
            normal = (ends[:3] - ends[3:]) / gap
        plant.live.q[:] = *data.qpos[:3], *np.roll(data.qpos[3:7], -1)
        ((_, _, found),) = plant.gaps(0.02)
        _, normals, gaps = plant.contact_points()
        assert found == approx(gap, abs=2e-5)
        assert abs(normals[gaps.argmin()] @ normal) == approx(1, abs=1e-3)


def test_a_finger_pushes_a_puck_as_in_mujoco():
    def slider(name, x):
        joint = f'<joint name="{name}" type="slide" axis="1 0 0" damping="5"/>'
        return f'<body name="{name}" pos="{x} 0 0">{joint}<geom size=".05" mass="1"/></body>'

    path = scene(
        slider("finger", 0) + slider("puck", 0.3), '<actuator><motor joint="finger"/></actuator>'
    )
    run = simulate({"robot": {"model": path}, "controllers": constant(2), "duration": 3})
    assert run.scenario.robot.joints == ("finger",)
    assert [*run.q[-1], *run.object_q[-1]] == approx(in_mujoco(path, 3, [2]), abs=1e-3)


def test_an_arm_comes_to_rest_on_a_table_as_in_mujoco():
    path = scene(
        """<geom name="table" type="box" size="1 1 .02" pos="0 0 -.02"/>
        <body pos="0 0 .3"><joint axis="0 1 0" damping=".5"/>
        <geom type="capsule" fromto=".05 0 0 .6 0 0" size=".02"/></body>"""
    )
    run = simulate({"robot": {"model": path}, "duration": 5})
    assert run.q[-1] == approx(in_mujoco(path, 5), abs=1e-3)


def test_a_link_that_cannot_leave_the_ground_does_not_jam_its_joint():
    path = scene(
        FLOOR + '<body><joint/><geom type="box" size=".05 .05 .05" mass="1" pos="0 0 .04"/></body>'
    )
    run = simulate({"robot": {"model": path}, "controllers": constant(5), "duration": 0.2})
    assert run.v[-1] == approx(5 * 0.2 * 600)
    assert not run.wrenches.any()


@pytest.mark.parametrize("cone", ["pyramidal", "elliptic"])
@pytest.mark.parametrize("solimp", ["0.015 1 0.03", "0.3 0.6 0.01"])
def test_a_soft_foot_sinks_as_far_as_in_mujoco(solimp, cone):
    foot = f'<geom size=".03" mass="1" priority="1" solimp="{solimp}"/>'
    body = f'<body pos="0 0 .03"><freejoint/>{foot}</body>'
    path = scene(FLOOR + body, f'<option cone="{cone}"/>')
    sunk = 0.03 - simulate({"robot": {"model": path}, "duration": 2}).q[-1, 2]
    assert sunk == approx(0.03 - in_mujoco(path, 2)[2], rel=0.02) and sunk > 1e-3


@pytest.mark.parametrize(
    ("mask", "rest", "is_held"),
    [
        ("", "", True),
        ('contype="2" conaffinity="2"', "", False),
        ("", '<contact><exclude body1="base" body2="forearm"/></contact>', False),
        (
            'contype="0" conaffinity="0"',
            '<contact><pair geom1="shelf" geom2="rod"/></contact>',
            True,
        ),
    ],
)
def test_a_robot_meets_itself_by_its_files_masks_excludes_and_pairs(mask, rest, is_held):
    path = scene(
        f"""<body name="base"><joint name="turn"/><geom name="shelf" size=".1" pos=".3 0 -.3"/>
        <body name="upper"><joint name="lift" type="slide" range="0 .001"/><geom size=".05"/>
        <body name="forearm"><joint name="bend" axis="0 1 0" damping=".2"/>
        <geom name="rod" type="capsule" fromto="0 0 0 .5 0 0" size=".02" {mask}/>
        </body></body></body>""",
        f'<compiler autolimits="true"/>{rest}',
    )
    run = simulate({"robot": {"model": path}, "duration": 5})
    assert run.q[-1, 2] == approx(in_mujoco(path, 5)[2], abs=0.01)
    assert [hit["links"] for hit in run.summary["self_collisions"]] == [
        ["base", "forearm"]
    ] * is_held


def test_several_planes_and_a_loose_body_are_objects():
    wall = '<geom name="wall" type="plane" size="1 1 1" pos="1 0 0" zaxis="-1 0 0"/>'
    arm = '<body pos="0 2 1"><joint name="j"/><geom size=".1"/></body>'
    ball = '<body name="ball" pos="0 0 .1"><freejoint/><geom size=".1"/></body>'
    slippery = '<option gravity="3 0 -9"/><default><geom condim="1"/></default>'
    path = scene(FLOOR + wall + arm + ball, slippery)
    objects = simulate({"robot": {"model": path}, "duration": 4}).summary["final_objects"]
    assert set(objects) == {"wall", "ball"}
    assert objects["ball"]["position"] == approx(in_mujoco(path, 4)[1:4], abs=1e-6)


def test_gravity_compensation_is_mujocos():
    path = scene('<body gravcomp="0.7"><joint axis="0 1 0"/><geom size=".1" pos=".5 0 0"/></body>')
    assert simulate({"robot": {"model": path}, "duration": 1}).q[-1] == approx(
        in_mujoco(path, 1), abs=1e-9
    )
