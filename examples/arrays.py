"""Write a scenario in Python, and get its run as arrays."""

import numpy as np

from torquelab import load_scenario, simulate

for kd in (2, 8, 32):
    scenario = load_scenario(
        {
            "robot": {"model": "pendulum"},
            "initial": {"q": [0.3]},
            "reference": {"type": "hold", "target": 0},
            "controllers": {"pd": {"type": "pd", "kp": 100, "kd": kd}},
            "duration": 2,
        }
    )
    result = simulate(scenario)
    overshoot, when = max(-result.q.min(), 0), result.time[np.argmin(result.q)]
    print(f"kd {kd:2}: overshoots by {overshoot:.3f} rad, lowest at {when:.2f} s")
