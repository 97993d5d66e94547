"""How many drawn MJCF files move as in MuJoCo, and how many are refused by name.

Each gets two commands in turn, for 0.15 s each, and MuJoCo the controls that mean the same. Both
have rigid friction and equalities. One that parts by more than the bound is run again at a tenth
of the step, as the two integrate filters and springs differently.
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mujoco
import numpy as np
from generated.actuators import Asked
from generated.files import STEP, File
from twin import Twin, harden

from torquelab import Command, InputError, Simulation, load_scenario

FILES, PHASE = 2000, 0.152  # s; it ends between a sensor's samples
BOUND = 0.005  # rad or m
# For what differs on purpose: a soft stop gives back no more energy than it took, and MuJoCo leaves
# out the curvature of a soft equality on a cable in a way that depends on its coordinates.
WIDE_BOUND = 0.02
_READING_BOUND = 0.05  # of a reading's size, plus one of its units


def draw_orders(file, has_position):
    """Return an effort, a position and a velocity for each drive, at its first name."""
    dice = file.dice
    return [
        (
            dice.signed(0, 2.5) * ("effort" in drive.inputs),
            dice.signed(0, 0.5) if is_held else None,
            dice.signed(0, 1.5) * ("velocity" in drive.inputs),
        )
        for drive, is_held in zip(file.drives, has_position, strict=True)
    ]


def at(file, joint, order):
    """Return an order as it is at a joint, which may be the follower."""
    effort, position, velocity = order
    if not file.follower or joint != file.follower[0]:
        return order
    ratio, shift = file.follower[2:]
    return effort / ratio, None if position is None else ratio * position + shift, ratio * velocity


def controls_of(file, orders, speeds):
    controls, speeds = [], iter(speeds)
    for drive, order in zip(file.drives, orders, strict=True):
        for drawn, joint, gear in drive.parts:
            effort, position, velocity = at(file, joint, order)
            position = position if drawn.inputs else 0
            asked = Asked(
                effort / gear, None if position is None else gear * position, gear * velocity
            )
            own = drawn.controls(asked, next(speeds))
            controls += own if drawn.inputs else [0] * len(own)
    return controls


def command_of(file, orders, robot):
    effort, position, velocity, kp = np.zeros((4, len(robot.joints)))
    for drive, order in zip(file.drives, orders, strict=True):
        taker = next((joint for drawn, joint, _ in drive.parts if "effort" in drawn.inputs), None)
        names = [name for name in drive.names if name in robot.joints]
        for name in names:
            index, own = robot.joints.index(name), at(file, name, order)
            effort[index] = own[0] * (len(names) == 1 or name == taker)
            parts = (drawn for drawn, joint, _ in drive.parts if len(names) == 1 or joint == name)
            position[index] = own[1] or 0
            velocity[index] = own[2] * any("velocity" in drawn.inputs for drawn in parts)
            kp[index] = robot.servo_kp[index] * (own[1] is not None)
    return Command(effort, position, velocity, kp, robot.servo_kd)


def reading_error(file, seen, robot, data):
    """Return the worst of the sensors' misses, as a share of what each may miss by."""
    misses = [0.0]
    for tag, attributes in (each for each in file.sensors if "name" in each[1]):
        theirs = data.sensor(attributes["name"]).data
        if tag == "jointpos":
            misses.append(abs(seen.q[robot.joints.index("j0")] - theirs[0]) / BOUND)
            continue
        if tag in ("force", "torque"):
            ours = -seen.wrenches[attributes["site"]].reshape(2, 3)[int(tag == "torque")]
        else:
            ours = seen.imu.angular_velocity if tag == "gyro" else seen.imu.acceleration
        misses.append(abs(ours - theirs).max() / (_READING_BOUND * (1 + np.linalg.norm(theirs))))
    return max(misses)


def excess(seed, folder, refinement=1):
    """Return by how many times the bounds the motion and the readings differ."""
    file = File(seed)
    has_position = [
        "position" in drive.inputs or (drive.inputs == {"effort"} and file.dice.chance(0.3))
        for drive in file.drives
    ]
    phases = [draw_orders(file, has_position) for _ in range(2)]
    (path := Path(folder) / "drawn.xml").write_text(file.text())
    keyframe = "k" if file.has_keyframe else None
    scenario = load_scenario(
        {
            "robot": {"model": str(path)},
            "initial": {"keyframe": keyframe},
            "physics": {"rate": refinement / STEP},
        }
    )
    simulation, robot = Simulation(scenario), scenario.robot
    spec = mujoco.MjSpec.from_file(str(path))
    spec.option.timestep = STEP / refinement
    for each in (*spec.actuators, *spec.sensors):
        each.nsample *= refinement
    harden(model := spec.compile())
    model.opt.noslip_iterations = 0  # that pass leaves a soft equality's force as it was
    data = mujoco.MjData(model)
    if keyframe:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    follows_speed = any(d.tag == "dcmotor" for each in file.drives for d, _, _ in each.parts)
    steps, readings = scenario.clock.steps(PHASE), []
    for orders in phases:
        simulation.submit(command_of(file, orders, robot))
        for _ in range(steps):
            simulation.advance()
        for _ in range(steps if follows_speed else 1):
            data.ctrl = controls_of(file, orders, data.actuator_velocity)
            mujoco.mj_step(model, data, 1 if follows_speed else steps)
        mujoco.mj_forward(model, data)
        seen = simulation.observe()
        is_true = not file.floats or np.array_equal(seen.base.position, simulation.state.q[:3])
        readings.append(reading_error(file, seen, robot, data) if is_true else np.inf)
    twin = Twin(path, scenario)
    # One of the two instants may fall on an impact. A wrong sensor is wrong at both.
    return abs(twin.motion_to(simulation.state, data.qpos)).max() / BOUND, min(readings)


def verdict(seed):
    with tempfile.TemporaryDirectory() as folder:
        try:
            if max(excess(seed, folder)) <= 1:
                return "agree"
            motion, readings = excess(seed, folder, 10)
        except InputError as error:
            if "does not simulate" not in str(error):
                raise
            return "are refused by name"
    if max(motion, readings) <= 1:
        return "agree at a tenth of the step"
    return f"agree to {WIDE_BOUND}" if max(motion * BOUND / WIDE_BOUND, readings) <= 1 else "differ"


def measure(files=FILES):
    with ProcessPoolExecutor() as pool:
        verdicts = list(pool.map(verdict, range(files), chunksize=10))
    counts = ", ".join(f"{count} {name}" for name, count in Counter(verdicts).most_common())
    yield f"Of {files}, with a bound of {BOUND} rad or m: {counts}"
    if "differ" in verdicts:
        yield f"The seeds that differ: {np.flatnonzero(np.equal(verdicts, 'differ')).tolist()}"


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")
