"""Half a minute at 1 kHz in lockstep, launched and recording."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import launch_ros  # noqa: F401  (so that the benchmark says what it lacks)
from host import stolen_seconds

from nodes import node

SECONDS = 30
WALKS = "controllers.walk.rate=1000", "events=[]", "active=walk", "expect={}"
CASES = {  # a scenario, and its overrides
    "ur5e_sine": ("ur5e_sine",),
    "humanoid_push": ("humanoid_push",),
    "quadruped_walk": ("quadruped_walk", "expect={}"),
    "humanoid_walk": ("humanoid_walk", "expect={}"),
    "humanoid_walk at 1 kHz": ("humanoid_walk", *WALKS, "controllers.walk.velocity=[0.3, 0, 0]"),
}


def launched(folder, scenario, *overrides):
    arguments = [
        f"scenario:={scenario}",
        f"overrides:={[*overrides, f'duration={SECONDS}']}",
        f"record:={folder}",
        "rviz:=false",
    ]
    subprocess.run(
        ["ros2", "launch", "torquelab", "scenario.launch.py", *arguments],
        check=True,
        capture_output=True,
    )
    summary = json.loads(Path(folder, "summary.json").read_text())
    info = subprocess.check_output(["ros2", "bag", "info", folder], text=True)
    states = (
        next(line for line in info.splitlines() if "/joint_states" in line)
        .split("Count: ")[1]
        .split()[0]
    )
    return f"real-time factor {summary['real_time_factor']:.4f}, {states} states in the bag"


def standby_percent():
    def cpu_seconds(process):
        return sum(
            map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])
        ) / os.sysconf("SC_CLK_TCK")

    scenario = "ur5e_sine", ["duration=60"]
    with (
        node("simulator", "simulator", *scenario),
        node("controller", "pd", *scenario),
        node("controller", "computed_torque", *scenario) as standby,
    ):
        time.sleep(5)
        before = cpu_seconds(standby)
        time.sleep(10)
        return 10 * (cpu_seconds(standby) - before)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, case) in enumerate(CASES.items()):
            before, result = stolen_seconds(), launched(f"{folder}/{number}", *case)
            yield f"{name}: {result}; {stolen_seconds() - before:.1f} s stolen"
    yield f"a controller on standby: {standby_percent():.1f}% of a core"
