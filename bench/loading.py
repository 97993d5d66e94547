"""Loading the largest URDFs of example-robot-data with self-collision, beside loading them without.

Each is timed in a process of its own, up to the end of its first step, with nothing cached.
"""

import contextlib
import subprocess
import sys
import time
from importlib.metadata import distributions, files

from torquelab import InputError, Scenario, Simulation
from torquelab.scenario.document import Document

COUNT = 8


def seconds(path, self_collision):
    began = time.process_time()
    document = Document.of_robot(path, {}).with_value("robot.base", "fixed")
    Simulation(Scenario(document.with_value("robot.self_collision", self_collision))).advance()
    return time.process_time() - began


def apart(path, self_collision):
    said = subprocess.run(
        [sys.executable, __file__, path, str(self_collision)], capture_output=True, text=True
    )
    return float(said.stdout or 0)


def measure():
    if not any(distributions(name="example-robot-data")):
        yield "not run; example-robot-data is not installed"
        return
    paths = (file.locate() for file in files("example-robot-data") if file.suffix == ".urdf")
    by_robot = {path.parents[1]: path for path in sorted(paths, key=shapes)}
    for path in sorted(by_robot.values(), key=shapes)[-COUNT:]:
        if without := apart(path, False):  # else it is refused
            own = apart(path, True)
            yield f"{path.stem}: {own:.2f} s; without {without:.2f} ({own / without:.1f}×)"


def shapes(path):
    return path.read_bytes().count(b"<collision")


if __name__ == "__main__":
    with contextlib.suppress(InputError):
        print(seconds(sys.argv[1], sys.argv[2] == "True"))
