"""Several robots in one world."""

import json
from pathlib import Path

import mujoco
import numpy as np
import pytest
from cells import hands_over

from support import report_data, scenario_of, simulate, torquelab, write
from torquelab import InputError, Simulation, check_scenario, load_scenario, run
from torquelab import simulate as arrays
from torquelab.logs.bag_reading import opened_bag
from torquelab.scenario.document import yaml_text

ARM = {
    "robot": {"model": "ur5e"},
    "initial": {"q": [0, -1.5, 1.5, -1.5, -1.5, 0]},
    "reference": {"type": "sine", "amplitude": 0.2, "frequency": 1},
    "controllers": {"law": {"type": "computed_torque", "rate": 250, "delay": 0.002}},
}
KINDS = {
    "arm": ARM,
    "dog": {
        "robot": {"model": "quadruped"},
        "controllers": {"law": {"type": "walk", "rate": 200, "velocity": [0.3, 0, 0]}},
    },
    "rover": {
        "robot": {"model": "rover", "base": "floating"},
        "sensors": {"std": {"velocity": 0.01}, "delay": {"encoders": 0.004}},
        "seed": 5,
        "controllers": {"law": {"type": "drive", "rate": 50, "velocity": [0.4, 0, 0.5]}},
    },
    "linkage": {"robot": {"model": "four_bar"}},
}


def at(entry, x, y=0.0, yaw=0.0):
    """Return a robot's entry with its base there, and as high as it stands or else 1 m up."""
    alone = Simulation(scenario_of(entry | {"world": {"ground": "plane"}})).observe().base
    base = {"position": [x, y, float(alone.position[2]) if alone else 1], "rpy": [0, 0, yaw]}
    return entry | {"initial": entry.get("initial", {}) | {"base": base}}


def two_arms(**more):
    return {"robots": {"left": at(ARM, 0, 1), "right": at(ARM, 0, -1)}, "duration": 0.3} | more


def test_a_robot_that_touches_no_other_moves_as_it_does_alone():
    robots = {name: at(entry, 0, 3 * i) for i, (name, entry) in enumerate(KINDS.items())}
    shared = {"world": {"ground": "plane"}, "duration": 1}
    together = run(scenario_of({"robots": robots} | shared))["robots"]
    for name, entry in robots.items():
        alone = run(scenario_of(entry | shared))
        for key in ("final_q", "final_base_position", "rms_error", "peak_effort", "fell"):
            assert together[name][key] == pytest.approx(alone[key], abs=1e-9), (name, key)


def car(name, x, mass):
    return f"""<body name="{name}" pos="{x} 0 0"><freejoint/>
      <geom size=".1" mass="{mass}" condim="1"/>
      <body><joint name="{name}_rotor"/><inertial pos="0 0 0" mass=".1" diaginertia="1 1 1"/></body>
    </body>"""


def test_two_that_collide_keep_their_momentum_and_agree_with_mujoco():
    file = write(
        "two.xml",
        f"""<mujoco><option timestep="0.001" gravity="0 0 0"/>
        <worldbody>{car("a", 0, 1)}{car("b", 0.3, 3)}</worldbody>
        <actuator><motor joint="a_rotor"/><motor joint="b_rotor"/></actuator></mujoco>""",
    )
    robots = {name: {"robot": {"model": file}} for name in "ab"}
    robots["a"]["initial"] = {"base": {"linear_velocity": [1, 0, 0]}}
    ours = simulate({"robots": robots, "duration": 0.5})
    assert np.allclose(ours.v[:, [0, 7]] @ [1.1, 3.1], 1.1, atol=1e-9)
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(file))
    data.qvel[0] = 1
    mujoco.mj_step(model, data, 500)
    assert ours.v[-1, 7] > 0.2 and ours.q[-1, [0, 8]] == pytest.approx(data.qpos[[0, 8]], abs=0.002)


def test_the_free_robots_of_one_mjcf_each_get_the_scenarios_controllers():
    file = write(
        "two.xml",
        f"""<mujoco><option gravity="0 0 0"/><worldbody>{car("a", 0, 1)}{car("b", 1, 3)}</worldbody>
        <actuator><motor joint="a_rotor"/><motor joint="b_rotor"/></actuator></mujoco>""",
    )
    laws = {"c": {"type": "constant", "effort": {"a_rotor": 1, "b_rotor": -2}}}
    robots = run(scenario_of({"robot": {"model": file}, "controllers": laws, "duration": 0.1}))
    a, b = (robots["robots"][name]["final_q"][f"{name}_rotor"] for name in "ab")
    assert a > 0 > b and robots["controller"] == "a/c+b/c"


@pytest.mark.parametrize("seed", range(3))
def test_the_handover_takes_the_bar_from_wherever_it_lies_on_the_belt(seed):
    assert hands_over(seed)


def test_a_law_sees_its_own_robot_and_the_others_as_objects():
    simulation = Simulation(scenario_of(two_arms()))
    simulation.submit(np.full(6, 10.0), "right/law")
    for _ in range(20):
        simulation.advance()
    left, right = simulation.observe("left"), simulation.observe("right")
    assert left.q.shape == (6,) and not np.array_equal(left.q, right.q)
    assert [*left.objects] == ["right"] and np.array_equal(left.objects["right"].q, right.q)
    assert left.objects["right"].position == pytest.approx([0, -1, 1])


def test_events_and_overrides_reach_one_robot_and_leave_the_other():
    plain = run(scenario_of(two_arms()))["robots"]
    changes = [
        "events=[{at: 0.1, push: {link: left/forearm_link, force: [90, 0, 0], duration: 0.1}}]",
        "events=[{at: 0.1, stop: left/law}]",
        "events=[{at: 0.1, set: {controllers.left/law.kp: 10}}]",
        "robots.left.controllers.law.kp=10",
    ]
    for change in changes:
        found = run(scenario_of(two_arms(), change))["robots"]
        assert found["left"]["final_q"] != plain["left"]["final_q"], change
        assert found["right"]["final_q"] == plain["right"]["final_q"], change


def test_the_folder_has_every_robot_and_runs_again():
    file = write("two.yaml", yaml_text(two_arms()))
    summary = torquelab("run", file, "--out", "out", "--json").json
    again = torquelab("run", "out/scenario.yaml", "--json").json
    assert again["state_hash"] == summary["state_hash"]
    columns = arrays(load_scenario(file)).columns
    with opened_bag(Path("out/bag")) as bag:
        for name in ("left", "right"):
            last = [state for _, _, state in bag.messages(f"/{name}/joint_states")][-1]
            assert list(last.position) == [*summary["robots"][name]["final_q"].values()]
            assert last.position[2] == columns[f"{name}/elbow_joint/position"][-1]
            assert bag.count(f"/{name}/robot_description") == 1
    for source in ("out", "out/bag"):
        assert torquelab("report", source, "--out", "again.html").status == 0
        plotted = json.dumps(report_data("again.html"))
        assert "left/elbow_joint" in plotted and "right/elbow_joint" in plotted
        Path("again.html").unlink()


def test_check_judges_each_robots_law_and_says_where_they_would_meet():
    unstable = scenario_of(two_arms(), "robots.right.controllers.law.kd=2000")
    verdicts = check_scenario(unstable).verdicts
    assert verdicts["left/law"].stable and not verdicts["right/law"].stable
    facing = {"robots": {"left": at(ARM, 0), "right": at(ARM, 0.05)}}
    found = check_scenario(scenario_of(facing)).findings
    assert any(
        "inside 'right/" in each.message or "inside 'left/" in each.message for each in found
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("robot={model: ur5e}", "belongs inside an entry of `robots`"),
        ("robots.left.duration=1", "unknown key 'duration'"),
        ("robots.left.initial.q={knee: 1}", "robots.left.initial.q"),
        ("robots={a b: {robot: {model: ur5e}}}", "ROS namespace"),
        ("world.objects.left={sphere: 0.1}", "left"),
        ("active=middle/law", "unknown robot 'middle'"),
        ("events=[{at: 0, push: {link: forearm_link, duration: 1}}]", "forearm_link"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(change, words):
    with pytest.raises(InputError, match=words):
        scenario_of(two_arms(), change)


def test_there_may_be_64_and_no_more():
    robots = {f"r{i}": {"robot": {"model": "pendulum"}} for i in range(65)}
    with pytest.raises(InputError, match="65 robots, and the limit is 64"):
        scenario_of({"robots": robots})
    del robots["r0"]
    assert len(scenario_of({"robots": robots}).robots) == 64
