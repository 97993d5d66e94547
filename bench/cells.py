"""Time and memory against the number of robots, and the handover from seeded starts."""

import tempfile
import time
from pathlib import Path

import numpy as np
from scaling import run as command

from torquelab import load_scenario, run
from torquelab.scenario.document import yaml_text


def arms(count):
    def arm(number):
        return {
            "robot": {"model": "ur5e"},
            "initial": {
                "q": [0, -1.5, 1.5, -1.5, -1.5, 0],
                "base": {"position": [2 * number, 0, 0]},
            },
            "reference": {"type": "sine", "amplitude": 0.3, "frequency": 0.5},
            "controllers": {"law": {"type": "computed_torque", "rate": 500}},
        }

    robots = {f"arm{number}": arm(number) for number in range(count)}
    return {"robots": robots, "world": {"ground": "plane"}, "duration": 10}


def hands_over(seed):
    x, y, yaw = np.random.default_rng(seed).uniform([-0.6, 0.13, -0.3], [-0.3, 0.17, 0.3])
    bar = (f"world.objects.bar.position=[{x}, {y}, 0.065]", f"world.objects.bar.rpy=[0, 0, {yaw}]")
    found = run(load_scenario("ur5e_handover", bar))["final_objects"]["bar"]["position"]
    return np.allclose(found, [0.35, -0.22, 0.025], rtol=0, atol=0.03)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "arms.yaml")
        for count in (2, 5, 10, 20):
            file.write_text(yaml_text(arms(count)))
            began = time.perf_counter()
            summary, memory = command(str(file))
            step, whole = 1000 / summary["real_time_factor"], time.perf_counter() - began
            yield (
                f"{count} UR5es: {step / count:.1f} µs a step for each; "
                f"the whole command {whole:.2f} s and {memory:.0f} MB"
            )
    yield f"the handover succeeds from {sum(map(hands_over, range(20)))} of 20 starts"
