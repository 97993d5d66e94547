"""`tune` with 100 runs beside the best of a sweep's 20 by 20 grid over the same ranges.

The grid's best is also one that meets the expectations and is not predicted unstable.
"""

import json
import subprocess
import sys
import tempfile
import time

import cmaes  # noqa: F401  (so that the benchmark says what it lacks)

LATE = "controllers.*.rate=200", "controllers.*.delay=0.005"
CASES = {
    "pendulum_balance": ("pd", (5, 2000), (0.5, 200), ("expect={}", *LATE)),
    "arm_step": ("pd_gravity", (5, 2000), (0.5, 100), ("expect={final_error: {max: 0.01}}", *LATE)),
    "ur5e_sine": ("computed_torque", (20, 20000), (2, 400), ("expect={}", "duration=3", *LATE)),
}


def output(*words):
    """Return a command's JSON, and the s that it took."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        command = sys.executable, "-m", "torquelab", *words, "--json", "--out", f"{folder}/out"
        text = subprocess.run(command, capture_output=True, check=True).stdout
    return json.loads(text), time.perf_counter() - start


def measure(seeds=(0, 1, 2)):
    for name, (law, kp, kd, changes) in CASES.items():
        fixed = [f"--set={each}" for each in (*changes, f"active={law}")]
        ranges = [
            f"--vary=controllers.{law}.{k}=log({a},{b}" for k, (a, b) in (("kp", kp), ("kd", kd))
        ]
        rows, grid_time = output("sweep", name, *fixed, *(f"{each},20)" for each in ranges))
        sound = (r for r in rows if r.get("passed", True) and r["predicted_stable"] is not False)
        best = min(row["rms_error"] for row in sound if row["status"] == "finished")
        tuned = [
            output("tune", name, *fixed, *(f"{r})" for r in ranges), f"--seed={s}") for s in seeds
        ]
        ratios = ", ".join(f"{found['result']['rms_error'] / best:.3f}×" for found, _ in tuned)
        share = tuned[0][1] / grid_time
        yield f"{name}: the grid's RMS error {best:.4g}, tune's {ratios}; {share:.2f}× of the time"
