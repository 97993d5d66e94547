"""How closely `walk` follows a velocity on each robot, and the pushes that it steps out of."""

import math
import sys

import numpy as np
from models import ATOM01, MENAGERIE
from pushes import largest_push

from torquelab import load_scenario, run

NOISE = {"position": 2e-4, "velocity": 0.01, "gyro": 0.005, "orientation": 0.001}
NOISE |= {"base_position": 0.001, "base_velocity": 0.01}
MODELS = {
    "quadruped": "quadruped",
    "go2": MENAGERIE / "unitree_go2" / "scene.xml",
    "go1": MENAGERIE / "unitree_go1" / "scene.xml",
    "anymal_c": MENAGERIE / "anybotics_anymal_c" / "scene.xml",
    "humanoid": "humanoid",
    "atom01": ATOM01,
    "g1": MENAGERIE / "unitree_g1" / "scene.xml",
}
VELOCITIES = {4: ([0.8, 0, 0], [0, 0.4, 0], [0, 0, 1]), 2: ([0.3, 0, 0], [0, 0.15, 0], [0, 0, 0.5])}
GROUNDS = {
    "3 cm of bumps": {"type": "heightfield", "size": [120, 4], "height": 0.03, "wavelength": 0.4},
    "up 10°": {"type": "plane", "slope": math.radians(10)},
    "down 10°": {"type": "plane", "slope": math.radians(-10)},
}


def walking(model, velocity, duration, ground="plane", rate=500):
    """With `walk` at 500 Hz and noisy sensors, from the file's first keyframe if it has one."""
    is_shipped = isinstance(model, str)
    scenario = load_scenario(
        {
            "robot": {"model": model},
            "world": {"ground": ground} if is_shipped else {},
            "sensors": {"std": NOISE},
            "controllers": {"walk": {"type": "walk", "rate": rate, "velocity": velocity}},
            "duration": duration,
        }
    )
    keyframe = next(iter(scenario.robot.description.keyframes), None)
    return scenario.with_value("initial.keyframe", keyframe) if keyframe else scenario


def error_of(summary, velocity):
    """Return the largest miss of any of the three, as a share of the one that was asked for."""
    miss = abs(np.subtract(summary["mean_velocity"], velocity)).max() / np.abs(velocity).max()
    return math.inf if summary["fell"] or summary["status"] != "finished" else miss


def measure(names=(), duration=60):
    for name, model in MODELS.items():
        if (names and name not in names) or not (isinstance(model, str) or model.exists()):
            continue
        velocities = VELOCITIES[2 if name in ("humanoid", "atom01", "g1") else 4]
        trials = {str(velocity): (velocity, "plane") for velocity in velocities}
        if isinstance(model, str):
            trials |= {label: (velocities[0], ground) for label, ground in GROUNDS.items()}
        errors = {
            label: error_of(run(walking(model, velocity, duration, ground)), velocity)
            for label, (velocity, ground) in trials.items()
        }
        yield f"{name}: " + ", ".join(f"{label} off by {e:.1%}" for label, e in errors.items())
        if name in ("humanoid", "atom01"):
            standing = walking(model, [0, 0, 0], 5)
            impulses = (largest_push(standing, each * math.pi / 4, 24, 2) for each in range(8))
            yield f"{name} survives, from ahead anticlockwise: {' '.join(map(str, impulses))} N·s"


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)
