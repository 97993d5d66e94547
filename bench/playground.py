"""MuJoCo Playground's five locomotion networks, run from YAML, beside its own loop in MuJoCo.

`TORQUELAB_PLAYGROUND` names a checkout of Playground, and `TORQUELAB_MENAGERIE` has the meshes.
"""

import os
import re
import tempfile
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime
from models import MENAGERIE

from torquelab import load_scenario, run

ROOT = Path(os.environ.get("TORQUELAB_PLAYGROUND", "playground")) / "mujoco_playground"
DURATION, RATE = 10.0, 50  # s, Hz
COMMANDS = (0.5, 0.0, 0.0), (0.4, 0.1, 0.4)
STEPS = {"term": "phase", "period": 1 / 1.5, "phases": [0, 0.5], "cos_first": True}
STANDS = {"standing_phase": 0.5}
# The network, folder, terrain, keyframe, IMU, step, scale of actions, and clock of each.
ROBOTS = {
    "Go1": ("go1", "go1", "rough", "home", "imu", 0.004, 0.5, None),
    "G1": ("g1", "g1", "flat", "knees_bent", "imu_in_pelvis", 0.002, 0.5, STEPS),
    "Berkeley": ("bh", "berkeley_humanoid", "flat", "home", "imu", 0.002, 0.5, STEPS),
    "T1": ("t1", "t1", "rough", "home", "imu", 0.002, 1.0, STEPS | STANDS),
    "Apollo": (
        *("apollo", "apollo", "flat", "knees_bent", "imu", 0.005, 0.5),
        STEPS | STANDS | {"period": 0.8, "quickening": [0.5, 1.5]},
    ),
}


def gathered(folder, scratch):
    """Playground hands MuJoCo its assets by their bare names. This gives each its real path."""
    own, copy = ROOT / "_src/locomotion" / folder / "xmls", Path(scratch) / folder
    (maker,) = MENAGERIE.glob(f"*{folder}")
    paths = {path.name: path.resolve() for path in (*maker.rglob("*"), *own.rglob("*"))}
    copy.mkdir(exist_ok=True)
    for path in own.glob("*.xml"):
        text = re.sub(
            r'(file\w*)="(?:[^"]*/)?([^"/]*(?<!\.xml))"',
            lambda found: f'{found[1]}="{paths.get(found[2], found[2])}"',
            path.read_text(),
        )
        (copy / path.name).write_text(text)
    return copy


def scenario_of(name, command, scratch):
    network, folder, terrain, keyframe, imu, step, scale, clock = ROBOTS[name]
    of_base = [
        {"term": t, "frame": imu} for t in ("linear_velocity", "angular_velocity", "gravity")
    ]
    blind = {"scale": {"*Head*": 0}} if name == "T1" else {}
    of_joints = [{"term": "position"} | blind, {"term": "velocity"} | blind, {"term": "action"}]
    asked = [{"term": "command"}]
    scene = gathered(folder, scratch) / f"scene_mjx_feetonly_{terrain}_terrain.xml"
    return {
        "robot": {"model": str(scene)},
        "physics": {"rate": 1 / step},
        "initial": {"keyframe": keyframe},
        "controllers": {
            "policy": {
                "type": "policy",
                "file": str(ROOT / f"experimental/sim2sim/onnx/{network}_policy.onnx"),
                "rate": RATE,
                "observation": of_base
                + ([*asked, *of_joints, clock] if clock else of_joints + asked),
                "default_pose": keyframe,
                "action_scale": scale,
                "velocity": list(command),
            }
        },
        "duration": DURATION,
    }


def in_mujoco(name, command, written, is_stiff=False):
    """Return the base's place at each tick."""
    *_, keyframe, imu, step, scale, clock = ROBOTS[name]
    model = mujoco.MjModel.from_xml_path(written["robot"]["model"])
    network = onnxruntime.InferenceSession(written["controllers"]["policy"]["file"])
    model.opt.timestep, data = step, mujoco.MjData(model)
    if is_stiff:  # Coulomb's cone, solved to the end, on which a foot stops as soon as it can
        model.opt.cone, model.opt.iterations, model.opt.ls_iterations = 1, 100, 50
        model.pair_solreffriction[:] = 2 * step, 1
    mujoco.mj_resetDataKeyframe(model, data, model.key(keyframe).id)
    pose, action, twist, places = data.qpos[7:].copy(), np.zeros(model.nu), np.zeros(6), []
    seen = np.arange(model.nu) >= 2 * (name == "T1")
    frequency = 1.25 + np.linalg.norm(command) / 3 if name == "Apollo" else 1.5
    for tick in range(round(DURATION * RATE)):
        mujoco.mj_forward(model, data)
        site = data.site(imu)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_SITE, site.id, twist, True)
        joints = [(data.qpos[7:] - pose) * seen, data.qvel[6:] * seen, action]
        angles = 2 * np.pi * frequency * tick / RATE + np.array([0, np.pi])
        rest = [command, *joints, np.cos(angles), np.sin(angles)] if clock else [*joints, command]
        inputs = np.concatenate((twist[3:], twist[:3], -site.xmat[6:], *rest))
        action = network.run(None, {"obs": np.float32(inputs)[None]})[0][0]
        data.ctrl = pose + scale * action
        mujoco.mj_step(model, data, round(1 / RATE / step))
        places.append(data.qpos[:2].copy())
    return np.array(places)


def measure():
    if not ROOT.is_dir():
        yield "not run: TORQUELAB_PLAYGROUND must name a checkout of MuJoCo Playground"
        return
    for name in ROBOTS:
        for command in COMMANDS:
            with tempfile.TemporaryDirectory() as scratch:
                written = scenario_of(name, command, scratch)
                summary, places = run(load_scenario(written)), in_mujoco(name, command, written)
                stiff = in_mujoco(name, command, written, is_stiff=True)
            length = np.linalg.norm(np.diff(places[:: RATE // 2], axis=0), axis=1).sum()
            ends = np.array([places[-1], stiff[-1]]) - summary["final_base_position"][:2]
            apart, from_stiff = np.linalg.norm(ends, axis=1)
            symptoms = "; ".join(each["message"] for each in summary["symptoms"]) or "none"
            yield (
                f"{name:<9}{command}: {apart:.2f} m apart after {length:.2f} m, which is "
                f"{apart / length:.1%}, or {from_stiff / length:.1%} with MuJoCo's friction stiff; "
                f"symptoms: {symptoms}"
            )


if __name__ == "__main__":
    print(*measure(), sep="\n")
