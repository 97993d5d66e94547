"""Force control, Cartesian waypoints, and an arm beside its gripper."""

import numpy as np
import pytest
from pytest import approx

from support import scenario_of
from torquelab import InputError, run, simulate


@pytest.mark.parametrize("height", [0.07, 0.1, 0.15])
def test_it_wipes_with_ten_newtons_wherever_the_table_is(height):
    columns = simulate(scenario_of("ur5e_wipe", f"world.objects.table.position.2={height}")).columns
    pressed = columns["left_finger/force_z"] + columns["right_finger/force_z"]
    assert pressed[3000:] == approx(10, abs=0.3) and not pressed[:200].any()
    assert np.ptp(columns["grasp/y"]) > 0.28


def test_it_places_the_cube_within_two_millimetres_from_seeded_starts():
    def miss(seed):
        random = np.random.default_rng(seed)
        x, y, yaw = random.uniform([0.4, -0.05, -0.6], [0.6, 0.25, 0.6])
        scenario = scenario_of("ur5e_pick")
        q = scenario.initial_positions + np.append(random.uniform(-0.1, 0.1, 6), 0)
        cube = "world.objects.cube"
        start = (
            f"{cube}.position=[{x}, {y}, 0.02]",
            f"{cube}.rpy.2={yaw}",
            f"initial.q={q.tolist()}",
        )
        placed = run(scenario_of(scenario, *start))["final_objects"]["cube"]["position"]
        return np.linalg.norm(np.subtract(placed, [0.45, -0.2, 0.02]))

    assert sum(miss(seed) < 0.002 for seed in range(20)) >= 19


def test_the_frame_is_at_each_waypoint_at_its_time():
    points = [{"at": 1, "position": [0.4, 0.3, 0.4]}, {"at": 2.5, "rpy": [3, 0.3, -1]}]
    scenario = scenario_of(
        "ur5e_impedance",
        "events=[]",
        "duration=2.5",
        f"controllers.impedance.target={{waypoints: {points}}}",
    )
    result = simulate(scenario)
    first, last = (scenario.robot.at(result.q[step]).pose("tool0") for step in (1000, 2500))
    assert [*first.position, *last.position, *last.rpy] == approx(
        [0.4, 0.3, 0.4] * 2 + [3, 0.3, -1], abs=2e-3
    )


def test_a_moment_is_held_like_a_force():
    law = {"type": "impedance", "frame": "tool0", "force": {"rz": 1.5}}
    push = {"link": "tool0", "torque": [0, 0, -1.5], "duration": 1}
    changes = f"controllers={{c: {law}}}", f"events=[{{at: 0, push: {push}}}]", "duration=1"
    summary = run(scenario_of("ur5e_wipe", *changes))
    assert summary["signals"]["c/wrench"]["final"] == approx([0, 0, 0, 0, 0, 1.5], abs=0.1)


def test_a_waypoint_on_an_object_that_is_not_there_is_refused_at_load():
    with pytest.raises(InputError, match=r"waypoints\.0\.object: unknown object 'cub'"):
        scenario_of("ur5e_pick", "controllers.arm.target.waypoints.0.object=cub")
