"""`rollout` on two threads beside `mujoco.rollout`, in µs a step.

Each engine first holds the pose for half a second. The runs then vary its last efforts by 5%, or
else are random within a third of the motors' limits, under which the quadruped collapses.
"""

import time

import mujoco
import numpy as np
from menagerie import best, holding
from models import MENAGERIE
from mujoco.rollout import Rollout
from twin import actuated

from torquelab import Simulation

RUNS, STEPS, THREADS = 512, 100, 2
CASES = {  # with the effort on a tendon, in N
    "arm": ("universal_robots_ur5e", 0),
    "quadruped": ("unitree_go2", 0),
    "collapsing quadruped": ("unitree_go2", 0, True),
    "humanoid": ("unitree_g1", 0),
    "grasp": ("robotiq_2f85", 3),
}


def microseconds(work):
    start = time.perf_counter()
    work()
    return 1e6 * (time.perf_counter() - start) / RUNS / STEPS


def times(path, squeeze, is_random=False):
    scenario, twin, kp, kd = holding(path)
    simulation, is_tendon = Simulation(scenario), np.array([k == "tendon" for k, _ in twin.places])
    model, data, driven = actuated(path, twin, scenario.robot)
    target = simulation.observe().q
    for _ in range(500):
        seen = simulation.observe()
        simulation.submit(effort := kp * (target - seen.q) - kd * seen.v + squeeze * is_tendon)
        simulation.advance()
        mujoco.mj_step1(model, data)
        error, speed = target[driven] - data.actuator_length, data.actuator_velocity
        data.ctrl = kp[driven] * error - kd[driven] * speed + squeeze * is_tendon[driven]
        mujoco.mj_step2(model, data)
    factors = np.random.default_rng(0).normal(1, 0.05, (RUNS, STEPS, len(effort)))
    efforts, controls = effort * factors, np.ascontiguousarray(data.ctrl * factors[..., driven])
    if is_random:
        shares = np.random.default_rng(0).uniform(-1 / 3, 1 / 3, factors.shape)
        efforts = shares * scenario.robot.effort_limits
        controls = np.ascontiguousarray(efforts[..., driven])
    state = np.empty(mujoco.mj_stateSize(model, kind := mujoco.mjtState.mjSTATE_FULLPHYSICS))
    mujoco.mj_getState(model, data, state, kind)
    spares = [mujoco.MjData(model) for _ in range(THREADS)]
    with Rollout(nthread=THREADS) as pool:
        return best(
            lambda: microseconds(lambda: simulation.rollout(efforts, THREADS)),
            lambda: microseconds(lambda: pool.rollout(model, spares, state, controls)),
        )


def measure():
    for name, (folder, *how) in CASES.items():
        ours, theirs = times(MENAGERIE / folder / "scene.xml", *how)
        yield f"{name}: torquelab {ours:.2f}; MuJoCo {theirs:.2f} ({ours / theirs:.2f}×)"
