"""robot_description, as another node would read it."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from support import joint, link, urdf, write
from torquelab import load_robot
from torquelab.robot.urdf.writer import published_urdf

MESH = '<mesh filename="package://my_robot/a.stl"/>'
LIMIT = '<limit lower="-1" upper="1" effort="5" velocity="2"/><safety_controller k_velocity="1"/>'


def users_urdf():
    write("my_robot/a.stl", "")
    return urdf(
        link("base", shape='<box size="1 1 1"/>'),
        link("a", 2, centre="0.3 0 0", shape=MESH),
        link("b", 3, centre="0 0.2 0", shape='<sphere radius="0.1"/>'),
        joint("j", "base", "a", "revolute", axis="0 1 0", inside=LIMIT),
        joint("k", "a", "b", xyz="1 0 0"),
        '<ros2_control name="s" type="system"/><gazebo><plugin name="p"/></gazebo>',
        name="my_robot/r.urdf",
    )


def assert_same_dynamics(robot):
    theirs = pin.buildModelFromXML(published_urdf(robot.description))
    q = np.random.default_rng(0).uniform(-1, 1, len(robot.joints))
    mass_matrix = pin.crba(
        theirs, theirs.createData(), pin.integrate(theirs, pin.neutral(theirs), q)
    )
    assert list(theirs.names[1:]) == list(robot.joints)
    assert mass_matrix == approx(robot.at(q).mass_matrix, abs=1e-12)


@pytest.mark.parametrize("base", ["fixed", "floating"])
def test_an_unchanged_robot_has_the_users_own_file(base):
    path = users_urdf()
    published = published_urdf(load_robot(path, base=base).description)
    assert ElementTree.canonicalize(published) == ElementTree.canonicalize(from_file=path)


def test_only_what_the_scenario_changes_is_edited():
    robot = load_robot(
        users_urdf(),
        lock={"k": 0.4},
        payload={"link": "b", "mass": 1.5, "position": [0, 0, 0.3]},
        joints={"j": {"effort_limit": 3}},
    )
    assert_same_dynamics(robot)
    root = ElementTree.fromstring(published_urdf(robot.description))
    assert float(root.find("joint[@name='j']/limit").get("effort")) == 3
    assert root.find("link[@name='a']/inertial/mass").get("value") == "2"
    assert [len(root.findall(f".//{tag}")) for tag in ("safety_controller", "collision")] == [1, 3]


def test_a_relative_mesh_is_anchored_and_a_planar_joint_has_its_parts():
    write("a.stl", "")
    moving = link("a", shape='<mesh filename="a.stl"/>')
    robot = load_robot(urdf(link("base"), moving, joint("p", "base", "a", "planar")))
    assert_same_dynamics(robot)
    assert f'"file://{Path.cwd()}/a.stl"' in published_urdf(robot.description)


def test_an_mjcfs_has_inertias_and_collisions():
    pytest.importorskip("mujoco")
    lower = '<body pos="0 0 .4"><joint name="k" pos=".1 0 0"/><geom type="box" size=".1 .2 .3"/>'
    upper = '<body><joint name="j" axis="1 0 0"/><geom type="capsule" size=".05 .2"/>'
    text = f"<mujoco><worldbody>{upper}{lower}</body></body></worldbody></mujoco>"
    robot = load_robot(write("r.xml", text))
    assert_same_dynamics(robot)
    solids = ElementTree.fromstring(published_urdf(robot.description)).findall(".//collision/*/*")
    assert [solid.tag for solid in solids] == ["cylinder", "sphere", "sphere", "box"]
