"""Run the benchmarks: `python bench [NAME ...]`. Each is measured beside its peer, in one run."""

import importlib
import os
import platform
import sys

from torquelab.process import use_one_blas_thread
from torquelab.ros.discovery import discovery_environment

BENCHMARKS = (
    "menagerie",
    "rollouts",
    "derivatives",
    "vectors",
    "mpc",
    "files",
    "ticks",
    "engines",
    "objects",
    "tasks",
    "cells",
    "ik",
    "rays",
    "accuracy",
    "contact_laws",
    "generated_files",
    "suites",
    "makers",
    "census",
    "scaling",
    "memory",
    "startup",
    "loading",
    "sweeps",
    "identification",
    "tuning",
    "wire",
    "real_time",
    "free_mode",
    "pushes",
    "walking",
    "playground",
    "self_collision",
)

if __name__ == "__main__":
    use_one_blas_thread()
    os.environ.update(discovery_environment(network=False))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in sys.argv[1:] or BENCHMARKS:
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            print(f"\n{name}: not run. {error}")
            continue
        print(f"\n{name}: {module.__doc__.splitlines()[0]}")
        for line in module.measure():
            print(f"  {line}", flush=True)
