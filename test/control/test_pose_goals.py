"""Inverse kinematics, waypoints that are poses, and references from files."""

import shutil

import numpy as np
import pytest

from support import rotor, scenario_of, simulate, torquelab, write
from torquelab import InputError, load_robot

START = [0, -1.5, 1.5, -1.5, -1.5, 0]
DOWN = [np.pi, 0, 0]


def arm(*points, **more):
    return {
        "robot": {"model": "ur5e"},
        "initial": {"q": START},
        "reference": {"type": "waypoints", "points": list(points)},
    } | more


def tool_at(scenario, time):
    return scenario.robot.at(scenario.reference.at(time).q).pose("tool0")


@pytest.mark.parametrize(
    ("model", "frame"), [("ur5e", "tool0"), ("leg3", None), ("humanoid", "left_foot")]
)
def test_any_pose_that_the_joints_can_reach_is_found_within_their_stops(model, frame):
    robot, random = load_robot(model), np.random.default_rng(0)
    frame = frame or robot.tip
    for _ in range(50):
        goal = robot.at(random.uniform(*np.clip([robot.lower, robot.upper], -3, 3))).pose(frame)
        q = robot.ik(frame, goal.position, goal.quaternion)
        found = robot.at(q).pose(frame)
        assert (q >= robot.lower).all() and (q <= robot.upper).all()
        assert found.position == pytest.approx(goal.position, abs=1e-6)
        assert found.rotation == pytest.approx(goal.rotation, abs=1e-5)


def test_it_stays_near_its_start_and_repeats():
    robot, random = load_robot("ur5e"), np.random.default_rng(0)
    for _ in range(20):
        q = START + random.uniform(-0.3, 0.3, 6)
        goal = robot.at(q).pose("tool0")
        assert robot.ik("tool0", goal.position, rpy=goal.rpy, q=START) == pytest.approx(q, abs=1e-5)
    far = [robot.ik("tool0", [-0.3, -0.2, -0.4], rpy=[1, 2, 0]) for _ in range(2)]
    assert np.array_equal(*far)


def test_it_can_avoid_the_scenarios_obstacles():
    goal = load_robot("ur5e").at(START).pose("tool0")
    elbow = load_robot("ur5e").at(START).pose("forearm_link").position.tolist()
    world = {"objects": {"post": {"sphere": 0.05, "position": elbow, "fixed": True}}}
    scenario = scenario_of({"robot": {"model": "ur5e"}, "world": world})
    for avoid in (False, True):
        q = scenario.robot.ik("tool0", goal.position, goal.quaternion, q=START, avoid=avoid)
        plant = scenario.create_plant()
        plant.live.q[:] = q
        assert bool(plant.gaps(-1e-3)) != avoid


def test_a_pose_out_of_reach_says_how_near_it_came():
    with pytest.raises(
        InputError, match=r"'tool0' at \[2.0, 0.0, 0.0\] is out of reach.* 1(\.\d)? m"
    ):
        load_robot("ur5e").ik("tool0", [2, 0, 0])
    with pytest.raises(InputError, match=r"points.0.pose.*out of reach"):
        scenario_of(arm({"pose": {"frame": "tool0", "position": [2, 0, 0]}}))


def test_a_waypoint_is_reached_in_the_world_wherever_the_base_is_and_on_an_objects_link():
    door = {
        "model": rotor(shape='<sphere radius="0.02"/>'),
        "fixed": True,
        "position": [0.5, 0.9, 0.3],
        "q": 0.5,
    }
    data = arm(
        {"at": 2, "pose": {"frame": "tool0", "position": [0.4, 0.6, 0.3], "rpy": DOWN}},
        {"at": 4, "pose": {"frame": "tool0", "object": "door/disc", "position": [0, -0.1, 0.1]}},
        world={"objects": {"door": door}},
    )
    scenario = scenario_of(data, "initial.base={position: [0, 0.5, 0], rpy: [0, 0, 0.4]}")
    assert tool_at(scenario, 2).position == pytest.approx([0.4, 0.6, 0.3], abs=1e-6)
    assert tool_at(scenario, 4).position == pytest.approx(
        [0.5 + 0.1 * np.sin(0.5), 0.9 - 0.1 * np.cos(0.5), 0.4], abs=1e-6
    )
    assert tool_at(scenario, 4).rotation == pytest.approx(np.diag([1, -1, -1]), abs=1e-5)


def test_a_line_is_straight_and_a_law_can_follow_it():
    first, last = np.array([0.5, 0.3, 0.3]), np.array([0.3, -0.4, 0.5])
    data = arm(
        {"at": 1, "pose": {"frame": "tool0", "position": first.tolist(), "rpy": DOWN}},
        {"at": 3, "pose": {"frame": "tool0", "position": last.tolist()}, "path": "line"},
        controllers={"law": {"type": "computed_torque"}},
        duration=3,
    )
    run, way = simulate(data), (last - first) / np.linalg.norm(last - first)
    for time in np.linspace(1, 3, 57):
        assert np.linalg.norm(np.cross(tool_at(run.scenario, time).position - first, way)) < 1e-6
    assert run.summary["rms_error"] < 1e-3


def test_a_line_through_the_base_is_refused_where_it_fails():
    data = arm(
        {"pose": {"frame": "tool0", "position": [0.5, 0, 0.3], "rpy": DOWN}},
        {"pose": {"frame": "tool0", "position": [-0.5, 0, 0.3]}, "path": "line"},
    )
    with pytest.raises(InputError, match="cannot follow the line past"):
        scenario_of(data)


@pytest.mark.parametrize("source", ["first", "first/states.csv", "first/bag"])
def test_a_run_is_a_reference_and_the_new_folder_keeps_it(source):
    torquelab("run", "ur5e_sine", "--set", "duration=1", "--out", "first")
    first = simulate("ur5e_sine", "duration=1")
    changes = ("duration=1", f"reference={{type: file, file: {source}}}")
    second = simulate("ur5e_sine", *changes)
    assert second.scenario.reference.positions(first.time) == pytest.approx(first.q, abs=2e-4)
    torquelab("run", "ur5e_sine", "--set", changes[0], "--set", changes[1], "--out", "second")
    shutil.rmtree("first")
    again = torquelab("run", "second/scenario.yaml", "--json").json
    assert again["state_hash"] == second.summary["state_hash"]


def test_a_few_rows_are_waypoints_and_other_joints_stay():
    file = write("path.csv", "time;elbow_joint/position\r\n0;1.5\r\n1;1\r\n2;1.2\r\n")
    reference = scenario_of(arm() | {"reference": {"type": "file", "file": file}}).reference
    assert reference.at(1).q == pytest.approx([0, -1.5, 1, -1.5, -1.5, 0])
    assert reference.at(9).q[2] == pytest.approx(1.2)
    write(file, "time,elbow_joint/position,wrist1_joint/position\n0,1,1\n1,2,2\n")
    with pytest.raises(InputError, match="'wrist1_joint', and none of 'wrist_1_joint'"):
        scenario_of(arm() | {"reference": {"type": "file", "file": file}})
    write(file, "time,knee/position\n0,1\n1,2\n")
    with pytest.raises(InputError, match=r"no column JOINT/position.*knee/position"):
        scenario_of(arm() | {"reference": {"type": "file", "file": file}})
