"""Resident memory along ten simulated minutes of two arms and a lidar, with recording, in MB."""

import json
import re
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from nodes import started

SCENARIO = "ur5e_handover"
OVERRIDES = "duration=600", "robots.left.sensors.lidar.scan={frame: grasp, rays: 720}"
SHARES = 0.2, 0.5, 0.9  # of the time that the run takes


def resident(pid):
    """With its children, such as the simulator's recorder."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    children = [child for task in tasks for child in (task / "children").read_text().split()]
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(found[1]) / 1000 if found else 0) + sum(map(resident, children))


def watched(process):
    samples = []
    while process.poll() is None:
        with suppress(FileNotFoundError, ProcessLookupError):  # one has just ended
            samples.append(resident(process.pid))
        time.sleep(0.5)
    assert process.returncode == 0
    return ", ".join(f"{samples[int(share * len(samples))]:.0f}" for share in SHARES)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        settings = (word for each in OVERRIDES for word in ("--set", each))
        with started("-m", "torquelab", "run", SCENARIO, *settings, "--out", folder) as process:
            yield f"in-process, with its two writers: {watched(process)}"
    if not (ros2 := shutil.which("ros2")):
        return
    with tempfile.TemporaryDirectory() as folder:
        arguments = {"scenario": SCENARIO, "overrides": json.dumps(OVERRIDES), "rviz": "false"}
        arguments |= {"real_time_factor": 0, "record": f"{folder}/bag"}
        words = (f"{name}:={value}" for name, value in arguments.items())
        with started(ros2, "launch", "torquelab", "scenario.launch.py", *words) as process:
            yield f"launched, with all its nodes: {watched(process)}"
