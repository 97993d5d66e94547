from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
import xacro
from pytest import approx

from support import constant, joint, link, rotor, simulate, urdf, write
from torquelab import InputError, load_robot
from torquelab.robot.urdf.writer import published_urdf
from torquelab.share import shipped_robots

BASE = '<link name="base"/>'
ARM = BASE + link("a") + joint("j", "base", "a")


@pytest.mark.parametrize("name", shipped_robots())
def test_shipped_robots_and_their_published_urdfs_read_as_urdfdom_reads_them(name):
    robot = load_robot(name, base="fixed")
    q = np.random.default_rng(0).uniform(-1, 1, len(robot.joints))
    theirs = pin.buildModelFromXML(published_urdf(robot.description))
    data = theirs.createData()
    with_followers = robot.at(q).configuration
    ordered = with_followers[[robot.coordinates.slots[robot.dof(n)] for n in theirs.names[1:]]]
    pin.framesForwardKinematics(theirs, data, pin.integrate(theirs, pin.neutral(theirs), ordered))
    for frame, pose in robot.at(q).poses().items():
        assert pose.position == approx(
            data.oMf[theirs.getFrameId(frame, pin.BODY)].translation, abs=1e-12
        )
    as_shipped = xacro.process_file(str(shipped_robots()[name])).toxml()
    assert pin.computeTotalMass(pin.buildModelFromXML(as_shipped)) == approx(
        load_robot(name).moving_mass
    )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (ARM + '<link name="b"/>' + joint("k", "a", "b"), ["joint 'k'", "link 'b'", "no mass"]),
        (
            BASE + link("a", inertia=(0, 0, 0)) + joint("j", "base", "a"),
            ["joint 'j'", "no mass or inertia"],
        ),
        (BASE + link("a") + joint("j", "base", "b"), ["joint 'j'", "unknown link 'b'"]),
        (
            BASE + link("a") + joint("j", "base", "a", "revolut"),
            ["joint 'j'", "did you mean 'revolute'"],
        ),
        (BASE + link("a") + joint("j", "base", "a", axis="0 0 0"), ["joint 'j'", "axis is zero"]),
        (BASE + link("a") + joint("j", "base", "a", xyz="0,0,1"), ["joint 'j'", "0,0,1"]),
        (BASE + link("a", mass="1,5") + joint("j", "base", "a"), ["link 'a'", "1,5"]),
        (BASE + link("a", mass="nan") + joint("j", "base", "a"), ["link 'a'", "finite"]),
        (BASE + link("a", mass=-1) + joint("j", "base", "a"), ["link 'a'", "negative"]),
        (
            BASE
            + link("a")
            + joint("j", "base", "a", "revolute", inside='<limit lower="1" upper="0"/>'),
            ["joint 'j'", "above"],
        ),
        (
            BASE + link("a") + joint("j", "base", "a", inside='<origin xyz="1 0 0"/>'),
            ["joint 'j'", "2 <origin>"],
        ),
        (
            BASE + link("a") + joint("j", "base", "a", inside='<mimic joint="k"/>'),
            ["'j' mimics", "'k'"],
        ),
        (BASE + link("a") + joint("j", "base", "a", inside='<mimic joint="j"/>'), ["circle"]),
        (ARM + link("a"), ["2 links are named 'a'"]),
        (ARM + link("stray"), ["base, stray"]),
        (ARM + joint("k", "base", "a"), ["link 'a'", "<loop_joint>"]),
        (ARM + link("ball") + joint("free", "a", "ball", "floating"), ["joint 'free'", "loose"]),
        (ARM + "<link>", ["tag mismatch", "line"]),
        (BASE, ["no joint moves the links 'base'"]),
    ],
)
def test_a_faulty_urdf_is_refused_by_name(body, words):
    with pytest.raises(InputError) as refusal:
        load_robot(urdf(body))
    assert [word for word in words if word not in str(refusal.value)] == []


def test_a_massless_joint_can_be_locked_or_given_armature():
    path = urdf(ARM, '<link name="b"/>', joint("k", "a", "b"))
    assert load_robot(path, lock=["k"]).joints == ("j",)
    assert load_robot(path, joints={"k": {"armature": 0.01}}).joints == ("j", "k")


@pytest.mark.parametrize(
    "limit", ['<limit effort="0" velocity="0"/>', '<limit effort="-1" lower="0" upper="0"/>', ""]
)
def test_limits_that_are_zero_or_absent_are_unspecified(limit):
    run = simulate(
        {
            "robot": {"model": rotor(kind="revolute", inside=limit)},
            "controllers": constant(1),
            "duration": 1,
        }
    )
    assert run.v[-1, 0] == approx(10)


def test_equal_limits_other_than_zero_hold_the_joint_there():
    model = rotor(kind="revolute", inside='<limit lower="0.3" upper="0.3"/>')
    run = simulate({"robot": {"model": model}, "controllers": constant(1), "duration": 1})
    assert run.q[:, 0] == approx(0.3, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "base", "floats"),
    [
        ("floating", None, True),
        ("floating", "floating", True),
        ("floating", "fixed", False),
        ("fixed", "floating", True),
        ("fixed", None, False),
    ],
)
def test_the_base_floats_once_or_not_at_all(kind, base, floats):
    path = urdf(
        '<link name="world"/>',
        link("base"),
        link("a"),
        joint("mount", "world", "base", kind, xyz="0 0 2"),
        joint("j", "base", "a"),
    )
    robot = load_robot(path, base=base)
    assert (robot.joints, robot.model.nv) == (("j",), 1 + 6 * floats)
    assert robot.at().pose("a").position == approx([0, 0, 2])


def test_a_planar_joint_is_two_slides_and_a_turn():
    robot = load_robot(urdf(BASE, link("a", 2), joint("p", "base", "a", "planar")))
    pose = robot.at([1, 2, 0.5]).pose("a")
    assert robot.joints == ("p_x", "p_y", "p_angle")
    assert [*pose.position, *pose.rpy] == approx([1, 2, 0, 0, 0, 0.5])
    assert robot.at().mass_matrix == approx(np.diag([2, 2, 0.1]))


def test_a_chain_of_mimics_and_a_locked_leader():
    followers = [
        link("b") + joint("k", "a", "b", inside='<mimic joint="j" multiplier="2" offset="0.1"/>'),
        link("c") + joint("l", "b", "c", inside='<mimic joint="k" multiplier="-3"/>'),
        link("d") + joint("free", "c", "d"),
    ]
    path = urdf(ARM, *followers)
    turned = 0.2 + 0.5 - 1.5
    assert load_robot(path).at([0.2, 0]).pose("c").rpy[2] == approx(turned)
    assert load_robot(path, lock={"j": 0.2}).at().pose("c").rpy[2] == approx(turned)


def test_a_named_joint_overrides_a_pattern():
    robot = load_robot(
        "ur5e", joints={"elbow_joint": {"effort_limit": 5}, "*": {"effort_limit": 7, "upper": 1}}
    )
    assert robot.effort_limits.tolist() == [7, 7, 5, 7, 7, 7]
    assert robot.upper.tolist() == [1] * 6


@pytest.mark.parametrize(
    "address",
    [
        "package://my_robot/meshes/a b.obj",
        "package://renamed/meshes/a b.obj",
        "package://other/a.obj",
        "package://installed/a.obj",
        "../meshes/a b.obj",
        "file://{here}/ws/my_robot/meshes/a%20b.obj",
    ],
)
def test_mesh_addresses_resolve(address, monkeypatch):
    for path in ("ws/my_robot/meshes/a b.obj", "ws/other/a.obj", "prefix/share/installed/a.obj"):
        write(path, "")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(Path("prefix").resolve()))
    mesh = f'<mesh filename="{address.format(here=Path.cwd())}"/>'
    path = urdf(
        BASE, link("a", shape=mesh), joint("j", "base", "a"), name="ws/my_robot/urdf/r.urdf"
    )
    assert load_robot(path).description.links["a"].collisions[0].file.is_file()


def test_a_missing_mesh_matters_only_for_contact():
    gone = '<mesh filename="package://gone/a.stl"/>'
    path = urdf(
        BASE,
        link("a", shape=gone, inside=f"<visual><geometry>{gone}</geometry></visual>"),
        joint("j", "base", "a"),
    )
    scenario = {"robot": {"model": path}, "duration": 0.1}
    assert simulate(scenario).summary["status"] == "finished"
    with pytest.raises(
        InputError, match=r"link 'a' needs its collision mesh package://gone/a\.stl"
    ):
        simulate(scenario, "world.ground=plane")


def test_xacro_takes_arguments_and_finds_its_package():
    write("src/checkout/package.xml", "<package><name>my_robot</name></package>")
    space = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    write("src/checkout/parts.xacro", f"<robot {space}>{link('a', mass='${2 * mass}')}</robot>")
    path = write(
        "src/checkout/urdf/r.urdf.xacro",
        f"""<robot name="r" {space}><xacro:property name="mass" value="$(arg mass)"/>
        <xacro:include filename="$(find my_robot)/parts.xacro"/>
        {BASE}{joint("j", "base", "a")}</robot>""",
    )
    assert load_robot(path, arguments={"mass": 1.5}).mass == 3
    with pytest.raises(InputError, match=r"argument.*mass"):
        load_robot(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_urdf_as_people_save_it(encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    text = (
        declaration + '<robot name="r"><!-- größe '
        f"-->{BASE}{link('épaule', '2E0')}{joint('jé', 'base', 'épaule')}</robot>"
    )
    Path("My Robot.URDF").write_bytes(text.encode(encoding))
    robot = load_robot("My Robot.URDF")
    assert (robot.joints, robot.mass) == (("jé",), 2)


def test_input_past_a_limit_is_refused():
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    bomb = write(
        "bomb.urdf", f'<!DOCTYPE r [<!ENTITY e0 "0123456789">{entities}]><robot name="&e9;"/>'
    )
    chain = urdf(
        link("l0"), *(link(f"l{i + 1}") + joint(f"j{i}", f"l{i}", f"l{i + 1}") for i in range(601))
    )
    large = write("large.urdf", " " * (16 * 2**20 + 1))
    for path, reason in (
        (bomb, "amplification"),
        (chain, "limit is 600"),
        (large, "limit of 16 MiB"),
    ):
        with pytest.raises(InputError, match=reason):
            load_robot(path)
