"""Objects in what a run observes and writes, and what is wrong with them in a scenario."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import rotor, scenario_of, simulate, torquelab, write
from torquelab import InputError, Simulation, TorquelabError
from torquelab.display.scenery import scenery_markers
from torquelab.physics.native_module import native, refuse_other_versions
from torquelab.recording.replay import read_replay
from worlds import revolved


def test_a_controller_sees_an_object_and_the_hash_covers_it():
    simulation = Simulation(scenario_of("ur5e_table", "world.objects.cube.position=[0.5, 0, 1]"))
    for _ in range(100):
        simulation.advance()
    cube = simulation.observe().objects["cube"]
    assert cube.linear_velocity == approx([0, 0, -0.981])
    assert cube.position[2] == approx(1 - 9.81 * 0.1 * 0.101 / 2)
    hashes = {
        simulate(
            "ur5e_table", "duration=0.01", f"world.objects.cube.position=[0.5, {y}, 1]"
        ).summary["state_hash"]
        for y in (0, 0.1)
    }
    assert len(hashes) == 2


def test_a_run_folder_has_the_objects_and_runs_again_without_their_files():
    revolved("parts/cup.obj", [(1e-3, 0), (0.1, 0), (0.1, 0.1)], 12)
    door = Path(rotor(name="parts/door.urdf", shape='<box size="0.3 0.02 0.3"/>'))
    objects = f"""
    cup: {{mesh: cup.obj, position: [0.6, 0, 0], fixed: true}}
    ball: {{sphere: 0.02, position: [0.6, 0, 0.2]}}
    door: {{model: {door.name}, fixed: true, position: [0, 1, 0.2], q: 0.3}}"""
    write("parts/s.yaml", f"robot: {{model: pendulum}}\nduration: 0.6\nworld:\n  objects:{objects}")
    summary = torquelab("run", "parts/s.yaml", "--out", "out", "--json").json
    final = summary["final_objects"]
    assert final["ball"]["position"][2] == approx(0.02, abs=1e-4)
    with open("out/states.csv") as file:
        *_, last = csv.DictReader(file)
    assert [float(last[f"ball/{axis}"]) for axis in "xyz"] == final["ball"]["position"]
    assert float(last["door/j/q"]) == approx(0.3)
    replay = read_replay(Path("out"), None)
    poses = replay.poses(replay.frames[-1])
    assert {name: shapes[0].kind for name, shapes in replay.objects.items()} == {
        "cup": "mesh",
        "ball": "ellipsoid",
        "door/disc": "box",
    }
    assert poses["ball"].translation == approx(final["ball"]["position"])
    assert poses["cup"].translation == approx([0.6, 0, 0])
    assert poses["door/disc"].rotation[0, 0] == approx(np.cos(0.3))
    shutil.rmtree("parts")
    assert simulate("out/scenario.yaml").summary["state_hash"] == summary["state_hash"]


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ({"a": {}}, "objects.a: needs exactly one of"),
        ({"a": {"sphere": 1, "box": [1, 1, 1]}}, "needs exactly one of"),
        ({"a": {"box": [1, 0, 1]}}, "objects.a.box"),
        ({"a": {"sphere": 1, "scale": 2}}, "scale: is only for a mesh"),
        ({"a": {"mesh": "gone.stl"}}, "a.mesh: there is no file"),
        ({"a": {"sphere": 1, "fixed": True, "linear_velocity": [1, 0, 0]}}, "has no velocity"),
        ({"disc": {"sphere": 1}}, "already that of a link"),
        ({f"a{i}": {"sphere": 1} for i in range(2001)}, "the limit is 2000 objects"),
    ],
)
def test_a_bad_object_is_refused_by_its_key(objects, words):
    with pytest.raises(InputError, match=words):
        scenario_of({"robot": {"model": rotor()}, "world": {"objects": objects}})


def test_a_capsule_is_drawn_as_a_cylinder_with_round_ends():
    objects = {"pill": {"capsule": [0.1, 1]}}
    world = scenario_of({"robot": {"model": rotor()}, "world": {"objects": objects}}).world
    scales = [list(marker["scale"].values()) for marker in scenery_markers(world)]
    assert scales == [[0.2, 0.2, 1], [0.2, 0.2, 0.2], [0.2, 0.2, 0.2]]


def test_a_library_of_another_version_says_to_rebuild():
    with pytest.raises(TorquelabError, match=r"built for coal 2\.9\.0, but .* rebuild torquelab"):
        refuse_other_versions(native.built_for | {"coal": "2.9.0"})
