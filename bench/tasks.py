"""Whole runs in contact, in µs of CPU time a step beside one call of `mj_step`.

Hands hold an object with their own servos, the task suites' models run under seeded controls at
their files' own steps, and ten boxes land on each other.
"""

import importlib.util
import os
import shutil
import sys
import tempfile
import time
import warnings
from pathlib import Path

import mujoco
import numpy as np
from menagerie import best
from models import MENAGERIE
from objects import in_mujoco, in_torquelab
from suites import SUITES, models, with_controls

from torquelab import InputError, load_scenario, run

STEPS = 3000
HANDS = "wonik_allegro/scene_right.xml", "shadow_hand/scene_right.xml", "robotiq_2f85/scene.xml"
CLOSED = 0.6  # of each control's range


def microseconds(work):
    began = time.process_time()
    work()
    return 1e6 * (time.process_time() - began) / STEPS


def times(path):
    """Both engines hold the controls of the file's keyframe `controlled`."""
    model = mujoco.MjModel.from_xml_path(str(path))
    scenario = load_scenario(
        {
            "robot": {"model": str(path)},
            "initial": {"keyframe": "controlled"},
            "physics": {"rate": 1 / model.opt.timestep},
            "controllers": {
                "law": {"type": "servo", "rate": 1} if model.nu else {"type": "passive"}
            },
            "duration": STEPS * model.opt.timestep,
        }
    )

    def in_peer():
        mujoco.mj_resetDataKeyframe(model, data, model.key("controlled").id)
        mujoco.mj_step(model, data, STEPS)

    def in_own():
        if (summary := run(scenario))["status"] != "finished":
            raise InputError(summary["reason"])

    data = mujoco.MjData(model)
    return best(lambda: microseconds(in_own), lambda: microseconds(in_peer))


def closing(path):
    spec = mujoco.MjSpec.from_file(str(path))
    lower, upper = spec.compile().actuator_ctrlrange.T
    is_finger = upper > 3 * abs(lower)  # a wrist or a knuckle turns either way
    spec.add_key(name="controlled", ctrl=np.where(is_finger, lower + CLOSED * (upper - lower), 0))
    spec.compile()
    (copy := path.with_name("controlled.xml")).write_text(spec.to_xml())
    return copy


def linked(folder, scratch):
    """Return a copy in which files can be written."""
    return shutil.copytree(folder, Path(scratch, folder.name), copy_function=os.symlink)


def line(name, ours, theirs):
    return f"{name}: torquelab {ours:.1f}; MuJoCo {theirs:.1f} ({ours / theirs:.2f}×)"


def hands():
    for file in (MENAGERIE / each for each in HANDS if MENAGERIE.is_dir()):
        with tempfile.TemporaryDirectory() as scratch:
            yield line(file.parent.name, *times(closing(linked(file.parent, scratch) / file.name)))


def suites(is_verbose):
    for package, assets in SUITES.items():
        if not (found := importlib.util.find_spec(package)):
            yield f"{package}: not run, as it is not installed"
            continue
        ratios, left_out = {}, 0
        with tempfile.TemporaryDirectory() as scratch:
            folder = linked(Path(found.origin).parent / assets, scratch)
            for path, model in models(folder):
                name = str(path.relative_to(folder).with_suffix(""))
                try:
                    ours, theirs = times(with_controls(path, model, ()))
                except InputError as error:
                    left_out += 1
                    yield from [f"{name}: {error}"] * is_verbose
                    continue
                ratios[name] = ours / theirs
                yield from [line(name, ours, theirs)] * is_verbose
        worst = max(ratios, key=ratios.get)
        yield (
            f"{package}, {len(ratios)} models and {left_out} left out: median "
            f"{np.median([*ratios.values()]):.2f}×, worst {ratios[worst]:.2f}× ({worst})"
        )


def column():
    rows = np.zeros((10, 6))
    rows[:, 2] = 0.06 + 0.11 * np.arange(10)
    yield line(
        "a column of boxes", *best(lambda: in_torquelab(rows, 3), lambda: in_mujoco(rows, 3))
    )


def measure(is_verbose=False):
    warnings.simplefilter("ignore")
    mujoco.set_mju_user_warning(lambda _: None)
    yield from hands()
    yield from column()
    yield from suites(is_verbose)


if __name__ == "__main__":
    for each in measure("--each" in sys.argv):
        print(each, flush=True)
