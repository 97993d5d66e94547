"""`simulation.derivatives` beside `mjd_transitionFD` with forward differences, in µs a call.

Each robot has first been held by its own servos for half a second.
"""

import contextlib
import tempfile
import timeit
from pathlib import Path

import mujoco
import numpy as np
from derivative_scenes import SCENES, error_of
from models import MENAGERIE
from twin import scenario_of

from torquelab import Command, Simulation

CASES = {
    "iiwa, in the air": "kuka_iiwa_14/scene.xml",
    "UR5e, in the air": "universal_robots_ur5e/scene.xml",
    "Go2": "unitree_go2/scene.xml",
    "G1": "unitree_g1/scene.xml",
    "Allegro hand with a cube": "wonik_allegro/scene_right.xml",
    "Shadow hand with a cube": "shadow_hand/scene_right.xml",
}


def with_a_cube(path, folder):
    """A hand's scene has a ball or an egg."""
    spec = mujoco.MjSpec.from_file(str(path))
    spec.meshdir = str(path.parent / spec.meshdir)
    geom = spec.body("object").geoms[0]
    geom.type, geom.size = mujoco.mjtGeom.mjGEOM_BOX, [0.025] * 3
    (file := Path(folder, "hand.xml")).write_text(spec.to_xml())
    return file


def microseconds(work):
    return 1e6 * min(timeit.repeat(work, number=20, repeat=7)) / 20


def times(path):
    model, simulation = mujoco.MjModel.from_xml_path(str(path)), Simulation(scenario_of(path))
    data, robot, start = mujoco.MjData(model), simulation.scenario.robot, simulation.observe().q
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    has_servos, pose = robot.has_servo_kp, data.qpos[7:].copy()
    command = Command(0 * start, start, *() if has_servos else (0 * start, 60, 2))
    for _ in range(round(0.5 / model.opt.timestep)):
        simulation.submit(command)
        simulation.advance()
        if not has_servos:
            data.ctrl = 60 * (pose - data.qpos[7:]) - 2 * data.qvel[6:]
        mujoco.mj_step(model, data)
    a, b = np.zeros((2 * model.nv, 2 * model.nv)), np.zeros((2 * model.nv, model.nu))
    return (
        microseconds(lambda: simulation.derivatives(command)),
        microseconds(lambda: mujoco.mjd_transitionFD(model, data, 1e-6, False, a, b, None, None)),
        len(simulation.plant.contact_points()[0]),
    )


def measure():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, file in CASES.items():
            path = with_a_cube(MENAGERIE / file, folder) if "cube" in name else MENAGERIE / file
            ours, theirs, points = times(path)
            ratio = f"MuJoCo {theirs:.0f} ({ours / theirs:.2f}×)"
            yield f"{name}, {points} points: torquelab {ours:.0f}; {ratio}"
        for scene in SCENES:
            errors = [error_of(scene, seed) for seed in range(100)]
            smooth = [error for error in errors if error is not None]
            yield f"{scene.__name__}: {len(smooth)} of 100 smooth, and agree to {max(smooth):.0e}"
