import math

import numpy as np
import pytest
from pytest import approx

from support import G, joint, link, observations, scenario_of, urdf, write
from torquelab import InputError, Simulation, load_robot

mujoco = pytest.importorskip("mujoco")

SLED = """<mujoco><default><geom solref="0.002 1" solimp="0.9999 0.9999"/></default>
    <worldbody><geom type="plane" size="1 1 1"/><body name="sled" pos="0 0 0.05">
    <freejoint/><inertial pos="0.1 0 0" mass="4" diaginertia="1 1 1"/>
    <geom name="front" size="0.05" pos="0.2 0 0"/><geom size="0.05" pos="-0.2 0.1 0"/>
    <geom size="0.05" pos="-0.2 -0.1 0"/>
    <site name="rear" type="box" size="0.1 0.2 0.1" pos="-0.2 0 0"/>
    <site name="eye" pos="0 0 0.3" euler="0 120 0"/></body></worldbody>
    <sensor><touch name="heel" site="rear"/><rangefinder name="down" site="eye"/></sensor>
    </mujoco>"""


def test_touch_on_a_link_a_geom_and_a_site_and_a_files_rangefinder():
    touch = {"all": {"frame": "sled"}, "toe": {"frame": "front"}}
    scenario = scenario_of(
        {"robot": {"model": write("sled.xml", SLED)}, "sensors": {"touch": touch}}
    )
    seen = observations(scenario, 300)[-1]
    assert seen.touches == approx({"all": 4 * G, "toe": 3 * G, "heel": G}, rel=1e-4)
    assert seen.ranges == approx({"down": 0.7}, abs=1e-5)


def test_a_geom_is_a_frame_but_never_the_default_tool():
    arm = """<mujoco><worldbody><body name="arm"><joint/>
        <geom name="pad" size="0.05" pos="0.2 0 0"/></body></worldbody></mujoco>"""
    robot = load_robot(write("arm.xml", arm))
    assert robot.at([math.pi / 2]).pose("pad").position == approx([0, 0.2, 0])
    assert robot.tip == "arm"


def looking(world, rpy=(0, 0, 0), position=(0, 0, 0), **sensor):
    model = urdf(
        '<link name="base"/>',
        link("head", shape='<sphere radius="0.01"/>'),
        joint("j", "base", "head"),
    )
    frames = {"eye": {"link": "head", "rpy": list(rpy), "position": list(position)}}
    sensors = {"range": {"r": {"frame": "eye", **sensor}}}
    scenario = scenario_of(
        {"robot": {"model": model, "frames": frames}, "world": world, "sensors": sensors}
    )
    return Simulation(scenario).observe().ranges["r"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"sphere": 0.3}, 'type="sphere" size="0.3"'),
        ({"box": [0.4, 0.5, 0.6]}, 'type="box" size="0.2 0.25 0.3"'),
        ({"cylinder": [0.2, 0.6]}, 'type="cylinder" size="0.2 0.3"'),
        ({"capsule": [0.2, 0.4]}, 'type="capsule" size="0.2 0.2"'),
        ({"ellipsoid": [0.4, 0.5, 0.8]}, 'type="ellipsoid" size="0.2 0.25 0.4"'),
    ],
)
def test_a_ray_meets_a_shape_where_mujocos_does(ours, theirs):
    geom = f'<geom {theirs} pos="1 0 0" euler="0.3 0.5 0.7"/>'
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><compiler angle="radian" eulerseq="XYZ"/><worldbody>{geom}</worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    world = {
        "objects": {"o": ours | {"position": [1, 0, 0], "rpy": [0.3, 0.5, 0.7], "fixed": True}}
    }
    hits = 0
    for pitch, yaw in np.random.default_rng(0).uniform(-0.35, 0.35, (12, 2)).tolist():
        direction = np.array(
            [math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)]
        )
        distance = mujoco.mj_ray(model, data, np.zeros(3), direction, None, 1, -1, None)
        hits += distance > 0
        assert looking(world, (0, pitch, yaw)) == approx(
            distance if distance > 0 else math.inf, abs=1e-5
        )
    assert 0 < hits < 12


def test_a_ray_goes_into_a_hollow_and_ends_at_its_reach():
    corners = "v 0 -1 -1\nv 0 -1 1\nv 1 0 -1\nv 1 0 1\nv 0 1 -1\nv 0 1 1\n"
    vee = write("vee.obj", corners + "f 1 2 3\nf 2 4 3\nf 3 4 5\nf 4 6 5\n")
    world = {"objects": {"vee": {"mesh": vee, "position": [1, 0.25, 0], "fixed": True}}}
    assert (looking(world), looking(world, reach=1.7)) == approx((1.75, math.inf))


@pytest.mark.parametrize("pitch", [0.2, 0.9, math.pi / 2])
def test_a_ray_meets_terrain_on_its_surface(pitch):
    ground = {"type": "heightfield", "height": 0.3, "position": [0.3, 0.2, -0.6], "seed": 1}
    distance = looking({"ground": ground}, (0, pitch, 0))
    along = np.linspace(0, distance, 6)[:, None] * [math.cos(pitch), 0, -math.sin(pitch)]
    clearances = [
        looking({"ground": ground}, (0, math.pi / 2, 0), point) for point in along.tolist()
    ]
    assert clearances[-1] == approx(0, abs=1e-9) and min(clearances[:-1]) > 0


def test_touch_needs_a_shape():
    with pytest.raises(InputError, match="nothing can touch 'tool0'"):
        scenario_of({"robot": {"model": "ur5e"}}, "sensors.touch.t.frame=tool0")
