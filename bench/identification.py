"""`identify` on noisy logs that MuJoCo made of makers' arms, beside mujoco.sysid.

The error is that of the worst joint's effort on another motion. mujoco.sysid fits only the numbers
that were altered, on stretches of 0.25 s from smoothed starts, and is told the true delay. It stops
once it is as good as `identify`, or after twenty times as long.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import mujoco
import numpy as np
from arm_logs import STEP, AlteredArm, efforts_of, excited, mujoco_efforts, write_csv
from models import MENAGERIE
from mujoco import sysid
from scipy.signal import savgol_filter

from torquelab import Scenario
from torquelab.analysis.identification.identify import identify
from torquelab.scenario.variants import with_values

ARMS = "universal_robots_ur5e", "franka_fr3", "kuka_iiwa_14"
SECONDS, SEEDS, PATIENCE, STRETCH = 20, range(6), 20, 250
# A child's own count of its peak would start from that of this process.
WITH_PEAK = """from torquelab.cli.main import main
assert main() == 0
print(open("/proc/self/status").read())"""


def in_torquelab(scenario, arm, log, other):
    start = time.perf_counter()
    found = identify(scenario, [log])
    seconds = time.perf_counter() - start
    twin = Scenario(with_values(scenario.document, found.values | {("reference",): {}}))
    told = [each for each in found.numbers if each.interval and each.name in arm.truth]
    covered = [each.interval[0] <= arm.truth[each.name] <= each.interval[1] for each in told]
    return arm.effort_error(efforts_of(twin.robot), other), seconds, covered


def sysid_problem(path, arm, log):
    spec = mujoco.MjSpec.from_file(str(path))
    drawn = *spec.geoms, *spec.meshes, *spec.materials, *spec.textures  # it compiles often
    for each in (*spec.keys, *spec.actuators, *spec.sensors, *drawn):
        spec.delete(each)
    spec.option.timestep, spec.option.integrator = STEP, mujoco.mjtIntegrator.mjINT_EULER
    for joint in arm.joints:
        spec.joint(joint).actfrclimited = False
        spec.add_actuator(name=f"{joint}_motor", target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        kind, owner = mujoco.mjtSensor.mjSENS_JOINTPOS, mujoco.mjtObj.mjOBJ_JOINT
        spec.add_sensor(name=f"{joint}_position", type=kind, objtype=owner, objname=joint)
    model, parameters = spec.compile(), sysid.ParameterDict()

    def set_key(spec, parameter, joint, key):
        value = parameter.value[0]
        setattr(spec.joint(joint), key, [value, 0, 0] if key == "damping" else value)

    for index, joint in enumerate(arm.joints):
        body = model.body(model.jnt_bodyid[index]).name
        parameters.add(sysid.body_inertia_param(spec, model, body, scale_rot_inertia=True))
        for key in ("armature", "damping", "frictionloss"):
            first, modifier = (
                max(getattr(model, f"dof_{key}")[index], 0.05),
                partial(set_key, joint=joint, key=key),
            )
            parameters.add(sysid.Parameter(f"{joint}_{key}", first, 1e-3, 20, modifier=modifier))
    q, effort = (
        np.column_stack([log.of(j, p) for j in arm.joints]) for p in ("position", "effort")
    )
    smooth, v = (savgol_filter(q, 81, 3, order, STEP, axis=0) for order in (0, 1))
    firsts = [f for i, f in enumerate(range(50, len(q) - STRETCH - 50, STRETCH)) if i // 2 % 5 != 2]
    times, efforts = STEP * np.arange(STRETCH), np.roll(effort, arm.delay, axis=0)
    sequences = sysid.ModelSequences(
        "arm",
        spec,
        [*map(str, firsts)],
        [sysid.create_initial_state(model, smooth[f], v[f]) for f in firsts],
        [sysid.TimeSeries(times, efforts[f:][:STRETCH]) for f in firsts],
        [sysid.TimeSeries.from_names(times + STEP, q[f:][:STRETCH], model) for f in firsts],
    )
    residual = sysid.build_residual_fn(models_sequences=[sequences], modify_residual=plain_errors)
    return spec, parameters, residual


def plain_errors(parameters, predicted, measured, *_, **__):
    """Its own divides by each stretch's positions, so that those near zero drown the rest."""
    return predicted.data - measured.data[: len(predicted.data)], predicted, predicted


def in_sysid(path, arm, log, other, goal, most_seconds):
    """Return its least error, and the s until it stopped."""
    spec, parameters, residual = sysid_problem(path, arm, log)
    errors, seconds, resumed = [], 0.0, time.perf_counter()

    def judge(trace):
        nonlocal seconds, resumed
        seconds += time.perf_counter() - resumed
        (own := parameters.copy()).update_from_vector(trace[-1].candidate[:, 0])
        model = sysid.apply_param_modifiers(own, spec)
        errors.append(arm.effort_error(partial(mujoco_efforts, model), other))
        if errors[-1] <= goal:
            raise StopIteration
        resumed = time.perf_counter()

    def timely_residual(*arguments):
        nonlocal seconds
        if (spent := seconds + time.perf_counter() - resumed) > most_seconds:
            seconds = spent
            raise StopIteration
        return residual(*arguments)

    with suppress(StopIteration), open(os.devnull, "w") as nowhere:
        sysid.optimize(
            parameters, timely_residual, x_scale="jac", iter_callback=judge, output=nowhere
        )
    return min(errors, default=np.nan), seconds


def whole_command(path, log):
    """Return its s, and its most MB."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "arm.yaml")
        scenario.write_text(f"robot: {{model: {path}}}\nphysics: {{rate: {1 / STEP}}}")
        words = (
            "identify",
            scenario,
            write_csv(log, Path(folder, "log.csv")),
            "--out",
            f"{folder}/twin",
        )
        start = time.perf_counter()
        command = sys.executable, "-c", WITH_PEAK, *words
        text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        return time.perf_counter() - start, int(re.findall(r"VmHWM:\s*(\d+)", text)[-1]) / 1000


def measure():
    if not hasattr(sysid, "optimize"):
        raise ModuleNotFoundError("pip install 'mujoco[sysid]'")
    if not MENAGERIE.is_dir():
        raise ModuleNotFoundError("TORQUELAB_MENAGERIE must name a copy of MuJoCo Menagerie")
    covered = []
    for name in ARMS:
        path, found = MENAGERIE / name / "scene.xml", []
        scenario, other = excited(path, SECONDS, 0), excited(path, 10, 1).reference
        for arm in (AlteredArm(path, seed) for seed in SEEDS):
            found.append(
                in_torquelab(scenario, arm, log := arm.log(scenario.reference, SECONDS), other)
            )
            covered += found[-1][2]
        error, seconds, _ = found[-1]
        least, their_seconds = in_sysid(path, arm, log, other, error, PATIENCE * seconds)
        yield (
            f"{name}: at most {max(each[0] for each in found):.2%} on {len(found)} arms; "
            f"the last {error:.2%} in {seconds:.1f} s, and mujoco.sysid {least:.2%} in "
            f"{their_seconds:.1f} s ({seconds / their_seconds:.2f}×)"
        )
    yield f"{np.mean(covered):.0%} of {len(covered)} intervals of 95% have the truth"
    for minutes in (1, 10):
        seconds, megabytes = whole_command(path, arm.log(scenario.reference, 60 * minutes))
        yield f"the whole command on {minutes} min of {name}: {seconds:.1f} s, {megabytes:.0f} MB"
