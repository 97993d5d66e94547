"""Each Menagerie robot follows a sine for 3 s: a whole `run` beside a loop over `mj_step`.

"pd" is a Python law at 1 kHz, and "servo" one at 50 Hz over the drives' own PD. The figures are µs
of CPU time a step. Ours has its set-up, scoring and summary. "read" is "pd" with the summary's
findings read too, which makes the checks.
"""

import math
import sys
import time
from functools import partial

import mujoco
import numpy as np
from twin import Twin, actuated, gains, scenario_of, scenes

from torquelab import InputError, run

STEPS, REPEATS, SERVO_STEPS = 3000, 3, 20
SWING = {"rad": 0.4, "m": 0.02}  # or as much as the joint's range leaves
TURN = 2 * math.pi  # rad/s


def holding(path):
    """Return the scenario, its twin, and gains that leave tendons and sites alone."""
    scenario = scenario_of(path).with_value("physics.rate", 1000)
    twin = Twin(path, scenario)
    is_joint = [kind == "joint" for kind, _ in twin.places]
    kp, kd = np.multiply(gains(twin, scenario.robot), is_joint)
    return scenario.with_value("duration", STEPS / 1000), twin, kp, kd


def swings(scenario, start, kp):
    """Return each sine's middle, amplitude and phase. One that starts at a stop moves off it."""
    robot = scenario.robot
    most = np.array([SWING[unit] for unit in robot.units]) * (kp > 0)
    amplitude = np.minimum(most, 0.45 * (robot.upper - robot.lower))
    middle = start.clip(robot.lower + amplitude, robot.upper - amplitude)
    share = np.divide(start - middle, amplitude, out=0 * start, where=amplitude > 0)
    return middle, amplitude, np.arcsin(share.clip(-1, 1))


def microseconds(work):
    began = time.process_time()
    work()
    return 1e6 * (time.process_time() - began) / STEPS


def in_torquelab(scenario, key="status"):
    summary = run(scenario)
    assert summary["status"] == "finished", summary["reason"]
    return summary[key]


def view(array, indices):
    """A slice spares MuJoCo's law the cost of gathering."""
    is_run = len(indices) and (np.diff(indices) == 1).all()
    return array, slice(indices[0], indices[-1] + 1) if is_run else indices


def started(model, start):
    data = mujoco.MjData(model)
    data.qpos, data.qvel = start.qpos, start.qvel
    return data


def under_pd(model, start, kp, kd, middle, amplitude, phase):
    data = started(model, start)
    is_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT  # the rest have no gain
    joints = model.actuator_trnid[:, 0] * is_joint
    qpos, slots = view(data.qpos, model.jnt_qposadr[joints])
    qvel, dofs = view(data.qvel, model.jnt_dofadr[joints])
    control, peak_speed = data.ctrl, TURN * amplitude
    for step in range(STEPS):
        angle = TURN * step / 1000 + phase
        target, speed = middle + amplitude * np.sin(angle), peak_speed * np.cos(angle)
        control[:] = kp * (target - qpos[slots]) + kd * (speed - qvel[dofs])
        mujoco.mj_step(model, data)


def under_servo(model, start, lead, middle, amplitude, phase):
    """`lead` is kd / kp, by which a position actuator is asked for a velocity too."""
    data = started(model, start)
    for step in range(0, STEPS, SERVO_STEPS):
        angle = TURN * step / 1000 + phase
        data.ctrl[:] = middle + amplitude * (np.sin(angle) + lead * TURN * np.cos(angle))
        mujoco.mj_step(model, data, SERVO_STEPS)


def best(ours, theirs):
    """They take turns, so that both see the same machine."""
    return np.min([(ours(), theirs()) for _ in range(REPEATS)], axis=0)


def works(path):
    """Yield each law's name, its scenario, and what does the same in MuJoCo."""
    scenario, twin, kp, kd = holding(path)
    robot, sine = scenario.robot, swings(scenario, twin.rows()[0], kp)
    keys = dict(zip(("offset", "amplitude", "phase"), np.array(sine).tolist(), strict=True))
    scenario = scenario.with_value("reference", {"type": "sine", "frequency": 1} | keys)
    law = {"type": "pd", "kp": kp.tolist(), "kd": kd.tolist()}
    model, data, driven = actuated(path, twin, robot)
    sine = [part[driven] for part in sine]
    yield (
        "pd",
        scenario.with_value("controllers.law", law),
        lambda: under_pd(model, data, kp[driven], kd[driven], *sine),
    )
    if kp.any():
        drives = {
            robot.joints[i]: {"servo_kp": float(kp[i]), "servo_kd": float(kd[i])} for i in driven
        }
        servo = scenario.with_value("robot.joints", drives).with_value(
            "controllers.law", {"type": "servo", "rate": 1000 / SERVO_STEPS}
        )
        servos, start, _ = actuated(path, twin, robot, (kp, kd))
        lead = np.divide(kd, kp, out=0 * kd, where=kp > 0)[driven]
        yield "servo", servo, lambda: under_servo(servos, start, lead, *sine)


def times(law, scenario, peer):
    """Yield each way of running it, with both engines' µs."""
    whole, read = (partial(in_torquelab, scenario, key) for key in ("status", "findings"))
    ours, theirs = best(partial(microseconds, whole), partial(microseconds, peer))
    yield law, ours, theirs
    if law == "pd":
        yield "read", microseconds(read), theirs


def measure(names=()):
    ratios = {"pd": {}, "read": {}, "servo": {}}
    for name, path in scenes(names):
        try:
            found = [each for work in works(path) for each in times(*work)]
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
