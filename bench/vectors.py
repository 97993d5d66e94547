"""`gym.make_vec` beside MuJoCo on two threads, in µs of an action of 20 ms in one world.

Both hold seeded positions about the keyframe with the same servos, at the file's own step, return q
and v, and start afresh every 2 s. MuJoCo's time is the better of `mujoco.rollout` and of threads
that each call `mj_step` with `nstep` on their own MjData.
"""

import resource
import time
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
from menagerie import best
from models import MENAGERIE
from mujoco.rollout import Rollout
from twin import Twin, actuated, gains, scenario_of

import torquelab.gym
from torquelab import load_scenario

WORLDS, ACTIONS, THREADS, RATE = 256, 100, 2, 50
CASES = {"arm": "kuka_iiwa_14", "quadruped": "unitree_go2", "humanoid": "unitree_g1"}


def timed(reset, step, actions):
    start = time.perf_counter()
    reset()
    for action in actions:
        step(action)
    return 1e6 * (time.perf_counter() - start) / WORLDS / ACTIONS


def by_rollout(model, start, steps, actions):
    kind = mujoco.mjtState.mjSTATE_FULLPHYSICS
    first, spares = (
        np.empty(mujoco.mj_stateSize(model, kind)),
        [mujoco.MjData(model) for _ in range(THREADS)],
    )
    mujoco.mj_getState(model, start, first, kind)
    states, path = np.tile(first, (WORLDS, 1)), np.empty((WORLDS, steps, len(first)))

    def step(action):
        pool.rollout(model, spares, states, np.repeat(action[:, None], steps, 1), state=path)
        states[:] = path[:, -1]

    with Rollout(nthread=THREADS) as pool:
        return timed(lambda: None, step, actions)


def by_threads(model, start, steps, actions):
    worlds, seen = (
        [mujoco.MjData(model) for _ in range(WORLDS)],
        np.empty((WORLDS, model.nq + model.nv)),
    )

    def reset():
        for data in worlds:
            data.qpos = start.qpos

    def step(action):
        def work(first):
            for index in range(first, WORLDS, THREADS):
                data = worlds[index]
                data.ctrl = action[index]
                mujoco.mj_step(model, data, steps)
                seen[index, : model.nq], seen[index, model.nq :] = data.qpos, data.qvel

        list(pool.map(work, range(THREADS)))

    with ThreadPoolExecutor(THREADS) as pool:
        return timed(reset, step, actions)


def task(path, count):
    scenario = scenario_of(path).with_value("duration", ACTIONS / RATE)
    robot, twin = scenario.robot, Twin(path, scenario)
    kp, kd = (robot.servo_kp, robot.servo_kd) if robot.has_servo_kp else gains(twin, robot)
    model, data, _ = actuated(path, twin, robot, (kp, kd))
    drives = {
        j: {"servo_kp": p, "servo_kd": d} for j, p, d in zip(robot.joints, kp, kd, strict=True)
    }
    scenario = scenario.with_value("robot.joints", drives)
    envs = torquelab.gym.make_vec(scenario, count, action="position", rate=RATE, threads=THREADS)
    return envs, model, data


def times(path):
    envs, model, data = task(path, WORLDS)
    start, steps = envs.scenario.initial_positions, round(1 / RATE / model.opt.timestep)
    actions = start + np.random.default_rng(0).uniform(-0.05, 0.05, (ACTIONS, WORLDS, len(start)))
    return best(
        lambda: timed(envs.reset, envs.step, actions),
        lambda: min(each(model, data, steps, actions) for each in (by_rollout, by_threads)),
    )


def megabytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * resource.getpagesize() / 1e6


def measure():
    scenario = load_scenario("quadruped_policy")
    kept = [torquelab.gym.make(scenario)]
    for count in (256, 1024, 4096):
        before = megabytes()
        envs = torquelab.gym.make_vec(scenario, count, rate=RATE)
        envs.reset(), envs.step(np.tile(scenario.initial_positions, (count, 1)))
        kept.append(envs)
        yield f"{count} quadrupeds: {megabytes() - before:.0f} MB"
    for name, folder in CASES.items():
        ours, theirs = times(MENAGERIE / folder / "scene.xml")
        yield f"{name}: torquelab {ours:.1f}; MuJoCo {theirs:.1f} ({ours / theirs:.2f}×)"
