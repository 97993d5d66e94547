"""What urdfdom or MuJoCo reads is read, and to the same robot."""

from pathlib import Path

import pinocchio as pin
import pytest

from support import joint, link, torquelab, urdf, write
from torquelab import InputError, load_robot

BASE = '<link name="base"/>'
ARM = link("arm", mass=1.5) + joint("j", "base", "arm")
PLAIN = f'<robot name="r">\n{BASE}\n{ARM}\n</robot>'
XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n'


def inserted(text):
    """Ahead of the arm, and with a comment after it that a parser might take for the end."""
    return PLAIN.replace(ARM, f"{text}{ARM}<!-- end -->")


@pytest.mark.parametrize(
    "content",
    [
        f"\n\n{declared('utf-8')}{PLAIN}".encode(),
        inserted("<!-- ---- links ---- -->").encode(),
        inserted("<!--- links --->").encode(),
        inserted("<!-- a <!-- b \x08 -->").encode(),
        inserted("<!-- 90° -->").encode("latin-1"),
        (declared("GBK") + inserted("<!-- 机械臂 -->")).encode("gbk"),
        (declared("utf-8") + inserted("<!-- 机械臂 -->")).encode("gbk"),
        *((declared(name) + PLAIN).encode() for name in ("gb2312", "utf-16", "UTF8", "ANSI")),
        inserted('<gazebo><sensor:camera name="c"/>R&D</gazebo>').encode(),
        inserted('<gazebo><plugin name="a & b < c"/><![CDATA[ <!-- ]]></gazebo>').encode(),
        PLAIN.replace("<robot", '<robot xmlns="http://www.ros.org/wiki/urdf"').encode(),
        PLAIN.replace('" iyy', '"iyy').encode(),
        PLAIN.encode() + b"\0",
    ],
)
def test_a_loosely_written_urdf_gives_the_clean_files_robot(content):
    Path("r.urdf").write_bytes(content)
    robot = load_robot("r.urdf")
    assert (robot.joints, robot.mass) == (("j",), 1.5)
    assert pin.buildModelFromUrdf("r.urdf").names[1] == "j"


@pytest.mark.parametrize(("says", "is_in"), [("GBK", "gbk"), ("GBK", "utf-8"), ("ascii", "utf-8")])
def test_names_survive_their_encoding(says, is_in):
    Path("r.urdf").write_bytes((declared(says) + PLAIN.replace('"j"', '"关节"')).encode(is_in))
    assert load_robot("r.urdf").joints == ("关节",)


@pytest.mark.parametrize("start", [f"\n{declared('utf-16')}", "<!-- --- 90° --->"])
def test_a_loosely_written_mjcf(start):
    pytest.importorskip("mujoco")
    body = '<worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>'
    Path("r.xml").write_bytes(f"{start}<mujoco>{body}</mujoco>".encode("latin-1"))
    assert load_robot("r.xml").joints == ("j",)


@pytest.mark.parametrize(
    "text",
    [
        "",
        PLAIN[: -len("</robot>")],
        PLAIN[:-40],
        PLAIN.replace("</link>", "", 1),
        PLAIN.replace(ARM, f"</robot>{ARM}"),
        PLAIN.replace(ARM, f"<!-- {ARM}"),
        PLAIN.replace('value="1.5"', 'value="1.5" value="2"'),
        PLAIN.replace('ixx="0.1"', "ixx=0.1"),
        PLAIN.replace('"j"', '"&j;"'),
    ],
)
def test_a_truncated_or_misnested_file_is_refused(text):
    with pytest.raises(InputError, match="cannot be parsed as XML"):
        load_robot(write("r.urdf", text))


def test_an_entity_cannot_read_another_file():
    write("secret.txt", link("arm"))
    entity = f'<!DOCTYPE robot [<!ENTITY x SYSTEM "{Path("secret.txt").resolve()}">]>'
    with pytest.raises(InputError, match="cannot be parsed as XML"):
        load_robot(write("r.urdf", entity + PLAIN.replace(link("arm", mass=1.5), "&x;")))


@pytest.mark.parametrize(
    ("space", "body"),
    [
        (XACRO, ARM),
        ("", ARM + "<gazebo><parameters>$(find gone)/a.yaml</parameters></gazebo>"),
        (XACRO, '<xacro:property name="m" value="3"/>' + ARM.replace("1.5", "${m / 2}")),
        (XACRO, ARM.replace("1.5", "${3 / 2}")),
        (XACRO, f'<xacro:macro name="arm">{ARM}</xacro:macro><xacro:arm/>'),
    ],
)
def test_a_leftover_macro_call_is_passed_over_and_named(space, body):
    text = f'<robot name="r" {space}>{BASE}<xacro:wheel side="${{x}}"/>{body}</robot>'
    output = torquelab("inspect", write("r.urdf", text), "--json")
    assert (output.json["mass"], "<xacro:wheel>" in output.err) == (1.5, True)
    assert "<xacro:wheel>" in torquelab("check", "r.urdf").out
    with pytest.raises(InputError, match="xacro failed"):
        load_robot(write("r.xacro", text))


@pytest.mark.parametrize("base", ["fixed", "floating"])
def test_a_file_with_no_inertias_is_told_so_and_still_has_kinematics(base):
    model = urdf(
        BASE,
        '<link name="arm"/><link name="hand"/>',
        joint("j", "base", "arm"),
        joint("mount", "arm", "hand", "fixed", xyz="1 0 0"),
    )
    scenario = write(
        "s.yaml",
        f"robot: {{model: {model}, base: {base}, tool: hand}}\nduration: 0.1\n"
        "reference: {type: step, target: 3.141592653589793}",
    )
    refusal = torquelab("run", scenario)
    assert (refusal.status, "no inertias at all" in refusal.err) == (2, True)
    frames = torquelab("inspect", model, "--q=0", "--json").json["frames"]
    assert frames["hand"]["position"] == [1, 0, 0]
    assert "hand" in torquelab("inspect", model).out
    assert torquelab("run", scenario, "--kinematic", "--out", "out").status == 0
    header, *_, last = (line.split(",") for line in Path("out/states.csv").read_text().split())
    assert float(last[header.index("hand/x")]) == pytest.approx(-1)
