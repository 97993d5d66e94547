"""Whole commands in s, beside Python importing Pinocchio and nothing else."""

import subprocess
import sys
import time

COMMANDS = (
    "run pendulum_balance --json",
    "list",
    "inspect humanoid",
    "check ur5e_sine",
    "check humanoid_walk",
)


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def measure():
    yield f"the import alone: {min(seconds('-c', 'import pinocchio') for _ in range(5)):.2f}"
    for command in COMMANDS:
        best = min(seconds("-m", "torquelab", *command.split()) for _ in range(3))
        yield f"torquelab {command}: {best:.2f}"
