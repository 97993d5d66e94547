"""Each Menagerie robot holds its pose at 1 kHz, in µs a step beside MuJoCo.

"pd" is a Python law at 1 kHz, and "servo" one at 50 Hz over the drives' own PD. We keep every
state and score the run. MuJoCo keeps the state at each tick of the law.
"""

import sys
import time

import mujoco
import numpy as np
from twin import Twin, actuated, gains, scenario_of, scenes

from torquelab import InputError
from torquelab.analysis.findings import Checkup
from torquelab.analysis.runs import run_to_summary

STEPS, REPEATS, SERVO_STEPS = 2000, 3, 20


def holding(path):
    """Return the scenario, its twin, and gains that leave tendons and sites alone."""
    scenario = scenario_of(path).with_value("physics.rate", 1000)
    twin = Twin(path, scenario)
    is_joint = [kind == "joint" for kind, _ in twin.places]
    kp, kd = np.multiply(gains(twin, scenario.robot), is_joint)
    return scenario.with_value("duration", STEPS / 1000), twin, kp, kd


def in_torquelab(scenario):
    log, keeping = [], []

    def keep(block):
        began, states = time.perf_counter(), block.states
        log.append((states.q.copy(), states.v.copy(), states.effort.copy()))
        keeping.append(time.perf_counter() - began)

    summary, _ = run_to_summary(scenario, [keep], checkup=Checkup([], {}, {}))
    assert summary["status"] == "finished", summary["reason"]
    return 1000 / summary["real_time_factor"] + 1e6 * sum(keeping) / summary["steps"]


def view(array, indices):
    """A slice spares MuJoCo's law the cost of gathering."""
    is_run = len(indices) and (np.diff(indices) == 1).all()
    return array, slice(indices[0], indices[-1] + 1) if is_run else indices


def under_pd(model, start, kp, kd):
    data = mujoco.MjData(model)
    data.qpos, data.qvel = start.qpos, start.qvel
    is_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT  # the rest have no gain
    joints = model.actuator_trnid[:, 0] * is_joint
    qpos, slots = view(data.qpos, model.jnt_qposadr[joints])
    qvel, dofs = view(data.qvel, model.jnt_dofadr[joints])
    control, target, at_rest, log = data.ctrl, qpos[slots].copy(), np.zeros(model.nu), []
    began = time.perf_counter()
    for _ in range(STEPS):
        control[:] = effort = kp * (target - qpos[slots]) + kd * (at_rest - qvel[dofs])
        mujoco.mj_step(model, data)
        log.append((qpos.copy(), qvel.copy(), effort))
    return 1e6 * (time.perf_counter() - began) / STEPS


def under_servo(model, start, target):
    data, log = mujoco.MjData(model), []
    data.qpos, data.qvel = start.qpos, start.qvel
    began = time.perf_counter()
    for _ in range(STEPS // SERVO_STEPS):
        data.ctrl[:] = target
        mujoco.mj_step(model, data, SERVO_STEPS)
        log.append((data.qpos.copy(), data.qvel.copy()))
    return 1e6 * (time.perf_counter() - began) / STEPS


def best(ours, theirs):
    """They take turns, so that both see the same machine."""
    return np.min([(ours(), theirs()) for _ in range(REPEATS)], axis=0)


def times(path):
    """Yield each law's name, and both engines' µs a step."""
    scenario, twin, kp, kd = holding(path)
    robot = scenario.robot
    law = {"type": "pd", "kp": kp.tolist(), "kd": kd.tolist()}
    pd = scenario.with_value("controllers.law", law)
    model, data, driven = actuated(path, twin, robot)
    yield (
        "pd",
        *best(lambda: in_torquelab(pd), lambda: under_pd(model, data, kp[driven], kd[driven])),
    )
    if kp.any():
        drives = {
            robot.joints[i]: {"servo_kp": float(kp[i]), "servo_kd": float(kd[i])} for i in driven
        }
        servo = scenario.with_value("robot.joints", drives).with_value(
            "controllers.law", {"type": "servo", "rate": 1000 / SERVO_STEPS}
        )
        model, data, _ = actuated(path, twin, robot, (kp, kd))
        target = twin.rows()[0][driven]
        yield "servo", *best(lambda: in_torquelab(servo), lambda: under_servo(model, data, target))


def measure(names=()):
    ratios = {"pd": {}, "servo": {}}
    for name, path in scenes():
        if names and name not in names:
            continue
        try:
            found = list(times(path))
        except InputError:
            continue  # the census says why
        for law, ours, theirs in found:
            ratios[law][name] = ours / theirs
        yield f"{name:<26}" + "; ".join(
            f"{law} {ours:5.1f} beside {theirs:5.1f} ({ours / theirs:.2f}×)"
            for law, ours, theirs in found
        )
    for law, own in ratios.items():
        worst = max(own, key=own.get)
        yield (
            f"{law}, {len(own)} robots: median {np.median([*own.values()]):.2f}×, "
            f"worst {own[worst]:.2f}× ({worst})"
        )


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)
