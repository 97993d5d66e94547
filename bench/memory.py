"""Resident memory along ten simulated minutes of `ur5e_pick`, with logging and recording, in MB."""

import importlib.util
import re
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from nodes import node, started

SCENARIO, OVERRIDES = "ur5e_pick", ["duration=600"]
SHARES = 0.2, 0.5, 0.9  # of the time that the run takes


def resident(pid):
    """With its children, such as the simulator's recorder."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(found[1]) / 1000 if found else 0) + sum(map(resident, children))


def watched(processes):
    """The first one ends the run."""
    samples, first = [], next(iter(processes.values()))
    while first.poll() is None:
        with suppress(FileNotFoundError):  # one has just ended
            samples.append([resident(process.pid) for process in processes.values()])
        time.sleep(0.5)
    assert first.returncode == 0
    for column, name in enumerate(processes):
        sizes = (f"{samples[int(share * len(samples))][column]:.1f}" for share in SHARES)
        yield f"{name}: {', '.join(sizes)}"


def measure():
    with tempfile.TemporaryDirectory() as folder:
        command = "run", SCENARIO, "--set", *OVERRIDES, "--out", f"{folder}/run"
        with started("-m", "torquelab", *command) as process:
            yield from watched({"in-process": process})
    if not importlib.util.find_spec("rclpy"):
        return
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        options = {"real_time_factor": 0, "record": f"{folder}/bag"}
        nodes = {"simulator": node("simulator", "simulator", SCENARIO, OVERRIDES, **options)}
        nodes |= {name: node("controller", name, SCENARIO, OVERRIDES) for name in ("arm", "hand")}
        yield from watched({name: stack.enter_context(each) for name, each in nodes.items()})
