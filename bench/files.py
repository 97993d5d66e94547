"""Whole commands: a run with its files, and a report of a bare bag, beside a run with no files."""

import shutil
import tempfile
from pathlib import Path

from startup import compile_sources, seconds

REPEATS = 3
STIFF = "controllers.stiff={type: pd, kp: 300, kd: 5}", "active=stiff"
CASES = {"humanoid": ("humanoid_stand", *STIFF), "arm": ("ur5e_sine",)}


def measure():
    compile_sources()
    for name, (scenario, *overrides) in CASES.items():
        for duration in (4, 40):
            settings = *overrides, f"duration={duration}", "expect={}"
            run = "run", scenario, *(word for each in settings for word in ("--set", each))
            bare, written, reported = map(
                min, zip(*(times(run) for _ in range(REPEATS)), strict=True)
            )
            yield (
                f"{name} for {duration} s: {bare:.2f} s with no files; {written:.2f} s with them "
                f"({written / bare:.2f}×); {reported:.2f} s for the bag's report "
                f"({reported / bare:.2f}×)"
            )


def times(run):
    with tempfile.TemporaryDirectory() as name:
        folder, command = Path(name), ("-m", "torquelab")
        bare = seconds(*command, *run, "--json")
        written = seconds(*command, *run, "--out", folder / "run")
        shutil.move(folder / "run" / "bag", folder)
        return bare, written, seconds(*command, "report", folder / "bag")
