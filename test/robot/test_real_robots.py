"""Other people's files: each simulates, or is refused by name."""

import importlib.metadata
import re
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from support import (
    MODELS,
    PANDA,
    loop_gaps,
    needs_models,
    panda_lift,
    scenario_of,
    simulate,
    torquelab,
    write,
)
from torquelab import InputError, load_robot, run

UR_XACRO = MODELS / "ur_description" / "urdf" / "ur.urdf.xacro"
UR_ARGUMENTS = {"name": "ur", "ur_type": "ur5e"}
POSE = [0, -1.57, 1.57, -1.57, -1.57, 0]


def example_urdfs():
    try:
        files = importlib.metadata.files("example-robot-data")
    except importlib.metadata.PackageNotFoundError:
        return []
    return sorted(file.locate() for file in files if file.suffix == ".urdf")


@pytest.mark.parametrize("path", [p for p in example_urdfs() if p.stem in ("a1", "b1", "go1")])
def test_a_limp_quadruped_has_fallen_even_onto_its_own_legs(path):
    robot = {"model": str(path), "base": "floating"}
    assert simulate({"robot": robot, "world": {"ground": "plane"}, "duration": 3}).summary["fell"]


@pytest.mark.parametrize("path", [pytest.param(path, id=path.stem) for path in example_urdfs()])
def test_an_example_urdf_simulates_with_urdfdoms_dynamics_or_is_refused_by_name(path):
    # The human's neck falls onto a stop at its gimbal lock, where it has no inertia.
    rotors = {"joints": {"*": {"armature": 1e-3}}} if path.stem == "human" else {}
    try:
        result = simulate({"robot": {"model": str(path), "base": "fixed"} | rotors, "duration": 1})
    except InputError as refusal:
        assert re.search(r"(joint|link)s? '|no links|<gazebo>", str(refusal))
        return
    assert result.summary["status"] == "finished", result.summary["reason"]
    robot, theirs = result.scenario.robot, pin.buildModelFromUrdf(str(path))
    if theirs.nv == robot.model.nv:
        state = robot.at(np.random.default_rng(0).uniform(-1, 1, len(robot.joints)))
        order = [robot.model.idx_vs[robot.model.getJointId(name)] for name in theirs.names[1:]]
        q = pin.integrate(theirs, pin.neutral(theirs), state.configuration[order])
        gravity = pin.computeGeneralizedGravity(robot.model, robot.data, state.configuration)
        assert gravity[order] == approx(
            pin.computeGeneralizedGravity(theirs, theirs.createData(), q), abs=1e-9
        )
        inertia = pin.crba(robot.model, robot.data, state.configuration) - np.diag(
            robot.model.armature
        )
        assert inertia[np.ix_(order, order)] == approx(
            pin.crba(theirs, theirs.createData(), q), abs=1e-9
        )


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=f"{path.parent.name}/{path.name}")
        for path in sorted(MODELS.rglob("*.xml"))
    ],
)
def test_an_mjcf_simulates_and_matches_mujoco(path):
    pytest.importorskip("mujoco")
    from oracle import assert_matches_mujoco

    if path.parent.name != "robotiq_2f85":  # whose mimic joint and loose cube MuJoCo has as dofs
        assert_matches_mujoco(path)
    assert simulate({"robot": {"model": str(path)}, "duration": 1}).summary["status"] == "finished"


@needs_models
def test_atom01s_urdf_stands_on_its_meshes():
    robot = {
        "model": str(MODELS / "atom01" / "urdf" / "atom01.urdf"),
        "base": "floating",
        "joints": {"*": {"armature": 0.01}},
    }
    result = simulate(
        {
            "robot": robot,
            "world": {"ground": "plane"},
            "controllers": {"pd": {"type": "pd", "kp": 300, "kd": 5}},
            "duration": 2,
        }
    )
    assert result.q[-1, 2] == approx(0.7547, abs=1e-3)


@needs_models
def test_universal_robots_xacro_is_the_shipped_ur5e():
    theirs, ours = (
        load_robot(UR_XACRO, arguments=UR_ARGUMENTS),
        load_robot("ur5e", joints={"*": {"armature": 0}}),
    )
    assert theirs.at(POSE).pose("tool0").position == approx(
        [0.492159, 0.133379, 0.487821], abs=5.1e-7
    )
    assert (theirs.joints, theirs.tip) == (ours.joints, ours.tip)
    for q in np.random.default_rng(0).uniform(-3, 3, (5, 6)):
        assert ours.at(q).mass_matrix == approx(theirs.at(q).mass_matrix, abs=1e-8)
        assert ours.at(q).gravity == approx(theirs.at(q).gravity, abs=1e-7)
        assert ours.at(q).pose("tool0").rotation == approx(
            theirs.at(q).pose("tool0").rotation, abs=1e-8
        )
    assert (
        simulate(
            {"robot": {"model": str(UR_XACRO), "arguments": UR_ARGUMENTS}, "duration": 1}
        ).summary["status"]
        == "finished"
    )


@needs_models
def test_the_ur5e_scene_has_its_tool_where_mujoco_puts_it():
    pytest.importorskip("mujoco")
    scene = MODELS / "ur5e" / "scene.xml"

    def site(*options):
        return torquelab("inspect", scene, "--json", *options).json["frames"]["attachment_site"][
            "position"
        ]

    assert site(f"--q={','.join(map(str, POSE))}") == approx(
        [-0.492259, -0.134080, 0.487920], abs=5.1e-7
    )
    assert site("--keyframe", "home") == approx([-0.133998, 0.491999, 0.488000], abs=5.1e-7)
    scenario, blocks = scenario_of("ur5e_sine", f"robot.model={scene}", "physics.rate=1000"), []
    run(scenario, [blocks.append], kinematic=True)
    q = np.vstack([block.states.q for block in blocks])
    path = [scenario.robot.at(q[step]).pose("attachment_site").position for step in (0, 2500, 7000)]
    expected = [
        (-0.514757, -0.141074, 0.480362),
        (-0.383536, -0.141074, 0.740727),
        (-0.531328, -0.288366, 0.523263),
    ]
    assert np.array(path) == approx(np.array(expected), abs=5.1e-7)
    assert scenario.robot.effort_limits.tolist() == [150, 150, 150, 28, 28, 28]


@needs_models
@pytest.mark.parametrize("law", [{"type": "servo"}, {"type": "pd", "kp": 20, "kd": 0.5}])
def test_the_robotiq_closes_on_its_cube_by_its_actuators_name(law):
    pytest.importorskip("mujoco")
    run = simulate(
        {
            "robot": {"model": str(MODELS / "robotiq_2f85" / "scene.xml")},
            "sensors": {"touch": {side: {"frame": f"{side}_pad"} for side in ("left", "right")}},
            "reference": {"type": "step", "target": {"fingers_actuator": 0.8}, "at": 1},
            "controllers": {"c": law},
            "duration": 2.5,
        }
    )
    assert 0.4 < run.summary["final_q"]["right_driver_joint"] < 0.7
    assert run.sensor_data[-1].min() > 10 and abs(run.object_v[-1]).max() < 0.01


@needs_models
def test_cassies_loops_start_closed_and_stay_so_as_it_falls():
    pytest.importorskip("mujoco")
    model = str(MODELS / "agility_cassie" / "scene.xml")
    run = simulate({"robot": {"model": model}, "initial": {"keyframe": "home"}, "duration": 1.5})
    gaps = loop_gaps(run, 10)
    assert run.summary["fell"] and gaps[0] < 1e-9 and gaps.max() < 5e-5


@needs_models
def test_universal_robots_sensor_is_at_the_flange():
    path = write(
        "ur.urdf.xacro",
        f"""<robot name="ur" xmlns:xacro="http://wiki.ros.org/xacro">
        <xacro:include filename="{UR_XACRO}"/>
        <xacro:include filename="{UR_XACRO.parent}/inc/ur_sensors.xacro"/>
        <ros2_control name="ur" type="system"><xacro:ur_sensors tf_prefix=""/></ros2_control>
        </robot>""",
    )
    Path("ur_description").symlink_to(UR_XACRO.parents[1])
    sensors = load_robot(path, arguments=UR_ARGUMENTS).description.sensors
    assert {name: sensor.frame for name, sensor in sensors.items()} == {"tcp_fts_sensor": "tool0"}


@pytest.mark.skipif(not PANDA.is_file(), reason="TORQUELAB_MENAGERIE names no copy of Menagerie")
def test_the_panda_lifts_a_cube_and_holds_it_for_a_minute():
    pytest.importorskip("mujoco")
    run = simulate(panda_lift())
    heights = run.object_q[5000:, 2]
    assert heights.min() > 0.4 and np.ptp(heights) < 1e-4 and not run.symptoms
