"""Whole commands in s, beside Python importing Pinocchio and nothing else."""

import compileall
import subprocess
import sys
import time
from pathlib import Path

import torquelab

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


def compile_sources():
    """As pip does when it installs, and as it has done for Pinocchio."""
    compileall.compile_dir(Path(torquelab.__file__).parent, quiet=1)


def measure():
    compile_sources()
    alone = min(seconds("-c", "import pinocchio") for _ in range(5))
    yield f"the import alone: {alone:.2f}"
    for command in COMMANDS:
        best = min(seconds("-m", "torquelab", *command.split()) for _ in range(3))
        yield f"torquelab {command}: {best:.2f} ({best / alone:.1f}×)"
