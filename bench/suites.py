"""The models of Gymnasium, Gymnasium-Robotics and dm_control, for 0.5 s beside MuJoCo.

Each gets a keyframe with seeded controls, and both engines start from one state. Where they part by
more than the bounds, further experiments look for the cause; each keeps the changes before it.
The packages are only looked in, so `pip install --no-deps` will do.
"""

import importlib.util
import os
import shutil
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import mujoco
import numpy as np
from census import BOUNDS, DURATION
from twin import Twin, harden

from torquelab import Command, InputError, Simulation, load_scenario

SUITES = {
    "gymnasium": "envs/mujoco/assets",
    "gymnasium_robotics": "envs/assets",
    "dm_control": "suite",
}
# Each has how many times finer its step is, whether MuJoCo is made rigid, and what is switched off.
EXPERIMENTS = {
    "as it is": (1, False, ()),
    "at a tenth of the step": (10, False, ()),
    "with MuJoCo's friction and equalities rigid": (10, True, ()),
    "with no sliding friction": (10, True, ("friction",)),
    "and at a hundredth of the step": (100, True, ("friction",)),
    "with no contact": (100, True, ("contact",)),
}


def models(folder):
    """Yield the files that are whole models with joints, and not parts of one."""
    for path in sorted(folder.rglob("*.xml")):
        try:
            model = mujoco.MjModel.from_xml_path(str(path))
        except ValueError:
            continue
        if model.njnt:
            yield path, model


def with_controls(path, model, switched_off):
    """Write a copy beside it, whose keyframe has each control in the middle half of its range."""
    spec = mujoco.MjSpec.from_file(str(path))
    lower, upper = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange.T, [[-1], [1]])
    shares = np.random.default_rng(0).uniform(0.25, 0.75, model.nu)
    spec.add_key(name="controlled", ctrl=lower + shares * (upper - lower))
    for each in (*spec.geoms, *spec.pairs) if "friction" in switched_off else ():
        each.condim = 1
    for flag in {*switched_off} - {"friction"}:
        spec.option.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}")
    spec.compile()
    (copy := path.with_name("controlled.xml")).write_text(spec.to_xml())
    return copy


def difference(path, rate, is_hard):
    scenario = load_scenario(
        {
            "robot": {"model": str(path)},
            "initial": {"keyframe": "controlled"},
            "physics": {"rate": rate},
            "sensors": {"noise": False},
        }
    )
    robot, simulation, twin = scenario.robot, Simulation(scenario), Twin(path, scenario)
    spec = mujoco.MjSpec.from_file(str(path))
    spec.option.timestep = 1 / rate
    data = mujoco.MjData(model := spec.compile())
    if is_hard:
        harden(model)
    data.qpos, data.ctrl = twin.data.qpos, model.key("controlled").ctrl
    effort, position, velocity, *_ = robot.keyframe_command.parts
    simulation.submit(Command(effort, np.nan_to_num(position), velocity, robot.servo_kp))
    for _ in range(steps := scenario.clock.steps(DURATION)):
        simulation.advance()
    mujoco.mj_step(model, data, steps)
    return twin.largest_motion(simulation.state, data.qpos)


def verdict(path, model):
    """Return the first experiment in which they agree, and a line on each that was tried."""
    results = []
    for name, (refinement, is_hard, flags) in EXPERIMENTS.items():
        copy = with_controls(path, model, flags)
        try:
            angle, distance, joint = difference(copy, refinement / model.opt.timestep, is_hard)
        except InputError as error:
            return "refused", [str(error)]
        results.append(f"{angle:.1e} rad ({joint}), {1000 * distance:.1f} mm")
        if angle <= BOUNDS[0] and distance <= BOUNDS[1]:
            return name, results
    return "outside the bounds", results


def overlap(model):
    """Return how deep its shapes are in each other as they are drawn, in m."""
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    return -data.contact.dist.min(initial=0)


def measure(names=()):
    warnings.simplefilter("ignore")
    mujoco.set_mju_user_warning(lambda _: None)
    for package, assets in SUITES.items():
        if not (found := importlib.util.find_spec(package)):
            yield f"{package}: not run, as it is not installed"
            continue
        verdicts = Counter()
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / package
            shutil.copytree(Path(found.origin).parent / assets, folder, copy_function=os.symlink)
            for path, model in models(folder):
                name = str(path.relative_to(folder).with_suffix(""))
                if names and name not in names:
                    continue
                outcome, results = verdict(path, model)
                verdicts[outcome] += 1
                sunk = f" (it is drawn {1000 * overlap(model):.0f} mm deep)" * bool(
                    overlap(model) > 0.002
                )
                if results[1:] or outcome == "refused":
                    yield f"{name:<40} {outcome}{sunk}: {'; '.join(results)}"
        yield f"{package}: {', '.join(f'{count} {name}' for name, count in verdicts.most_common())}"


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)
