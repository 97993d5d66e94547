"""Time and memory against the number of joints."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The command reports its own peak, because a child's ru_maxrss starts from its parent's.
MEASURED = """
import sys
from torquelab.cli.main import main
status = main()
print(open("/proc/self/status").read(), file=sys.stderr)
sys.exit(status)
"""


def chain(joints):
    inertial = (
        '<inertial><origin xyz="0 0 -0.05"/><mass value="1"/><inertia ixx="1" iyy="1" '
        'izz="1"/></inertial>'
    )
    parts = [
        f'<link name="l{i + 1}">{inertial}</link><joint name="j{i}" type="revolute"><parent '
        f'link="l{i}"/>'
        f'<child link="l{i + 1}"/><origin xyz="0 0 -0.1"/><axis xyz="{i % 2} {1 - i % 2} 0"/>'
        '<limit lower="-3" upper="3" effort="1000"/></joint>'
        for i in range(joints)
    ]
    return f'<robot name="chain"><link name="l0"/>{"".join(parts)}</robot>'


def run(*arguments):
    """Return the summary, and the peak memory in MB."""
    process = subprocess.run(
        [sys.executable, "-c", MEASURED, "run", "--json", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(process.stdout), int(re.search(r"VmHWM:\s*(\d+)", process.stderr)[1]) / 1000


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for joints in (6, 60, 600):
            Path(folder, "chain.urdf").write_text(chain(joints))
            law = "controllers.pd={type: pd, kp: 10, kd: 1}"
            overrides = [f"robot.model={folder}/chain.urdf", "initial.q=0.001", "reference={}", law]
            summary, memory = run(
                "pendulum_balance", *(word for o in overrides for word in ("--set", o))
            )
            step = 1000 / summary["real_time_factor"]
            yield (
                f"chain of {joints}: {step:.1f} µs a step, {step / joints:.2f} a joint, "
                f"{memory:.0f} MB"
            )
