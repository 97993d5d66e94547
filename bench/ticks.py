"""What sensors, logging and the model-based laws add to a step, in µs, and Gymnasium's calls."""

import time
import timeit

import numpy as np

import torquelab.gym
from torquelab import Simulation, load_scenario, run

STEPS, REPEATS = 3000, 5
PD = "controllers.pd={type: pd, kp: 300, kd: 5}", "active=pd"


def stepping(scenario, *attributes):
    """By hand under a PD law, which also reads some of the observation."""
    simulation = Simulation(scenario)
    target, began = simulation.observe().q, time.perf_counter()
    for _ in range(STEPS):
        seen = simulation.observe()
        for attribute in attributes:
            getattr(seen, attribute)
        simulation.submit(300 * (target - seen.q) - 5 * seen.v)
        simulation.advance()
    return 1e6 * (time.perf_counter() - began) / STEPS


def running(name, *overrides):
    scenario = load_scenario(name, [*overrides, f"duration={STEPS / 1000}"])
    return min(1000 / run(scenario)["real_time_factor"] for _ in range(REPEATS))


def sensors():
    for noise in ("false", "true"):
        scenario = load_scenario("humanoid_stand", [f"sensors.noise={noise}"])
        every = "effort", "base", "imu", "contacts"
        pairs = [(stepping(scenario), stepping(scenario, *every)) for _ in range(REPEATS)]
        none, read = np.min(pairs, axis=0)
        yield f"a humanoid, noise {noise}: {none:.1f}; all sensors {read:.1f} ({read / none:.2f}×)"


def laws():
    for name, law, *settings in (
        ("humanoid_stand", "balance"),
        ("humanoid_stand", "walk", "controllers.walk={type: walk, velocity: [0.3, 0, 0]}"),
        ("ur5e_impedance", "impedance"),
    ):
        plain = running(name, *PD, "events=[]")
        own = running(name, *settings, f"controllers.{law}.rate=1000", f"active={law}", "events=[]")
        yield f"a step with a tick of {law}: {own:.0f}; under pd {plain:.1f} ({own / plain:.1f}×)"


def environments():
    spread = {"mass": (0.8, 1.2), "friction": (0.5, 1), "delay": (0, 0.01), "q": 0.05}
    for name in ("ur5e_sine", "quadruped_walk", "humanoid_stand"):
        env = torquelab.gym.make(name, reward=lambda *_: 0.0, rate=50, randomize=spread)
        for seed in range(100):  # each variant is built on its first use
            env.reset(seed=seed)
        action = 0 * env.action_space.sample()
        reset = 1e6 * timeit.timeit(env.reset, number=200) / 200
        step = 1e6 * timeit.timeit(lambda: env.step(action), number=10) / 10  # noqa: B023
        yield f"Gymnasium, {name}: a reset {reset:.0f}; an action of 20 steps {step:.0f}"


def measure():
    yield from sensors()
    yield from laws()
    yield from environments()
