"""One file's robot on a frame of another's."""

import mujoco
import numpy as np
import pytest
from models import MODELS

from support import doc_blocks, needs_models, rotor, scenario_of, simulate, write
from torquelab import InputError, Simulation, load_robot

ARM = """<mujoco><worldbody><body name="upper" pos="0 0 1"><joint name="a" axis="0 1 0"/>
  <geom name="bar" type="capsule" fromto="0 0 0 .4 0 0" size=".03"/>
  <site name="flange" pos=".45 0 0" euler="0 70 10"/></body></worldbody>
  <actuator><position name="a" joint="a" kp="90" kv="5"/></actuator>
  <keyframe><key name="home" qpos=".3" ctrl=".3"/></keyframe></mujoco>"""
HAND = """<mujoco><worldbody><body name="palm"><geom name="bar" size=".02"/>
  <body name="finger" pos="0 .01 .05"><joint name="a" axis="1 0 0" damping=".001"/>
  <geom type="box" size=".01 .01 .03" pos="0 0 .03"/><site name="tip" pos="0 0 .06"/></body></body>
  </worldbody><actuator><position name="a" joint="a" kp="1" kv=".01"/></actuator>
  <sensor><touch name="pad" site="tip"/></sensor>
  <keyframe><key name="home" qpos="-.5" ctrl="-.2"/></keyframe></mujoco>"""


def test_two_mjcfs_move_as_when_mujoco_attaches_them():
    attach = {"hand": {"model": write("hand.xml", HAND), "frame": "flange"}}
    ours = simulate(
        {
            "robot": {"model": write("arm.xml", ARM), "attach": attach},
            "initial": {"keyframe": "home"},
            "controllers": {"servo": {"type": "servo"}},
            "duration": 0.3,
        }
    )
    arm, hand = mujoco.MjSpec.from_string(ARM), mujoco.MjSpec.from_string(HAND)
    arm.attach(hand, prefix="hand/", site="flange")
    data = mujoco.MjData(model := arm.compile())
    data.qpos, data.ctrl = [0.3, -0.5], [0.3, -0.2]
    mujoco.mj_step(model, data, 150)
    assert ours.scenario.robot.joints == ("a", "hand/a")
    assert ours.q[-1] == pytest.approx(data.qpos, abs=1e-9)
    assert [*Simulation(ours.scenario).observe().touches] == ["hand/pad"]


@pytest.mark.parametrize("part", ["leg2", "ur5e_gripper", "hand.xml"])
@pytest.mark.parametrize(("host", "frame"), [("ur5e", "tool0"), ("arm.xml", "flange")])
def test_any_mix_of_formats_adds_its_mass_at_its_place(host, frame, part):
    write("hand.xml", HAND), write("arm.xml", ARM)
    entry = {"model": part, "frame": frame, "position": [0, 0.1, 0.2], "rpy": [0.3, 0, 0]}
    first, second, both = load_robot(host), load_robot(part), load_robot(host, attach={"x": entry})
    assert both.joints == (*first.joints, *(f"x/{joint}" for joint in second.joints))
    own, parts = (np.full(len(robot.joints), 0.02) for robot in (first, second))
    mount, tip = first.at(own).pose(frame), second.at(parts).pose(second.tip)
    turn = np.array([[1, 0, 0], [0, np.cos(0.3), -np.sin(0.3)], [0, np.sin(0.3), np.cos(0.3)]])
    expected = mount.position + mount.rotation @ ([0, 0.1, 0.2] + turn @ tip.position)
    state = both.at(np.append(own, parts))
    assert state.pose(f"x/{second.tip}").position == pytest.approx(expected, abs=1e-12)
    assert state.mass_matrix[len(own) :, len(own) :] == pytest.approx(second.at(parts).mass_matrix)


@pytest.mark.parametrize("law", ["computed_torque", "pd_gravity", "impedance", "lqr"])
def test_a_model_based_law_holds_an_arm_whose_tool_has_a_loop(law):
    settings = {"pd_gravity": {"kp": 200, "kd": 5}, "impedance": {"frame": "tool0"}}.get(law, {})
    start = dict(zip(load_robot("ur5e").joints, [0, -1.5, 1.5, -1.5, -1.5, 0], strict=True))
    tool = {"model": "four_bar", "frame": "tool0", "position": [0, 0, 0.3]}
    run = simulate(
        {
            "robot": {"model": "ur5e", "attach": {"x": tool}, "self_collision": False},
            "initial": {"q": start},
            "controllers": {"arm": {"type": law, **settings}},
            "duration": 0.2,
        }
    )
    assert run.scenario.controllers["arm"].joints == tuple(start)
    assert run.summary["status"] == "finished"


@needs_models
def test_the_manuals_ur5e_with_a_robotiq_lifts_a_cube():
    text = next(text for _, text in doc_blocks("docs/cells.md") if "2f85.xml" in text)
    assert len(text.splitlines()) < 30
    run = simulate(write("s.yaml", text.replace("mujoco_menagerie", str(MODELS))))
    assert run.summary["final_objects"]["cube"]["position"][2] > 0.15
    assert (run.summary["unmet"], run.symptoms) == ([], [])


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"model": "leg2", "frame": "tool9"}, r"robot.attach.x.frame.*'tool9'"),
        ({"model": "absent.urdf", "frame": "disc"}, "absent.urdf"),
        ({"model": "leg2"}, "frame"),
    ],
)
def test_a_mistake_is_named(entry, words):
    with pytest.raises(InputError, match=words):
        scenario_of({"robot": {"model": rotor(), "attach": {"x": entry}}})


def test_a_clash_of_names_is_refused():
    host = write("arm.xml", ARM.replace('"upper"', '"x/palm"'))
    with pytest.raises(InputError, match="already has something named 'x/palm'"):
        load_robot(host, attach={"x": {"model": write("hand.xml", HAND), "frame": "flange"}})


def test_a_part_with_no_joints_brings_its_mass_its_frames_and_its_adhesion():
    cup = """<mujoco><worldbody><body name="cup"><geom size=".02" mass=".25"/><site name="tip"/>
      </body></worldbody>
      <actuator><adhesion name="on" body="cup" ctrlrange="0 1"/></actuator></mujoco>"""
    robot = {"model": "ur5e", "attach": {"x": {"model": write("cup.xml", cup), "frame": "tool0"}}}
    both = scenario_of({"robot": robot, "events": [{"at": 0, "grip": "x/on"}]}).robot
    assert both.mass == pytest.approx(load_robot("ur5e").mass + 0.25) and "x/tip" in both.frames
