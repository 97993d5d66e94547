"""Catch a falling pendulum by trying many futures at each tick."""

import numpy as np

from torquelab import Simulation, load_scenario

simulation = Simulation(load_scenario("pendulum_balance", ["duration=1"]))
candidates = np.linspace(-20, 20, 41)
efforts = np.broadcast_to(candidates[:, None, None], (len(candidates), 100, 1))
while not simulation.is_over:
    if simulation.step % 20 == 0:
        paths = simulation.rollout(efforts, threads=2)
        costs = paths.q[:, -1, 0] ** 2 + 0.01 * paths.v[:, -1, 0] ** 2
        simulation.submit([candidates[costs.argmin()]])
    simulation.advance()
print(f"it ends {simulation.observe().q[0]:+.3f} rad from upright")
assert abs(simulation.observe().q[0]) < 0.05
