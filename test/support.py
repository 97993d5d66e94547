"""What the tests share: running scenarios, and tiny robots with known answers."""

import contextlib
import io
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from models import MODELS, PANDA

from torquelab import Scenario, Simulation, load_scenario
from torquelab.analysis.runs import run_to_summary
from torquelab.cli.main import main
from torquelab.physics.state import Figure
from torquelab.robot.dynamics import Dynamics
from torquelab.scenario.document import Document, yaml_text

ROOT = Path(__file__).parents[1]
G = 9.81

needs_models = pytest.mark.skipif(
    not MODELS.is_dir(), reason="other people's robot files are absent"
)


@dataclass
class Result:
    scenario: Scenario
    summary: dict
    q: np.ndarray
    v: np.ndarray
    effort: np.ndarray
    report: np.ndarray
    object_q: np.ndarray
    object_v: np.ndarray
    sensor_data: np.ndarray

    @property
    def time(self):
        return np.arange(len(self.q)) / self.scenario.clock.rate

    @property
    def wrenches(self):
        """By step, contact link and component."""
        return self.report[:, len(Figure) :].reshape(len(self.q), -1, 6)

    @property
    def symptoms(self):
        return [symptom["name"] for symptom in self.summary["symptoms"]]


def scenario_of(source, *overrides):
    """From a Scenario, a shipped name, a file, or a scenario's data."""
    if isinstance(source, Scenario):
        return Scenario(source.document.with_overrides(overrides), source.sources)
    if isinstance(source, dict):
        data = Document.of_data(source).data
        document = Document(Path.cwd() / "test.yaml", yaml_text(data).encode(), data)
        return Scenario(document.with_overrides(overrides))
    return load_scenario(source, overrides)


def simulate(source, *overrides):
    scenario, blocks = scenario_of(source, *overrides), []
    summary, _ = run_to_summary(scenario, [blocks.append])
    rows = (
        np.vstack([getattr(block.states, name) for block in blocks])
        for name in ("q", "v", "effort", "report", "object_q", "object_v", "sensor_data")
    )
    return Result(scenario, summary, *rows)


def loop_gaps(run, every=1):
    """Return the widest gap of any of the robot's loops in m, from Pinocchio's own kinematics."""
    robot, gaps = run.scenario.robot, []
    for q, v in zip(run.q[::every], run.v[::every], strict=True):
        poses = Dynamics(robot, q, v).poses(tuple(robot.description.links))
        ends = [
            [(poses[end.link].placement * end.placement).translation for end in loop.parts()]
            for loop in robot.description.loops()
        ]
        gaps.append(np.linalg.norm(np.diff(ends, axis=1), axis=2).max())
    return np.array(gaps)


def observations(scenario, count, command=None):
    """Return those after each of some steps."""
    simulation, seen = Simulation(scenario), []
    for _ in range(count):
        if command:
            simulation.submit(command)
        simulation.advance()
        seen.append(simulation.observe())
    return seen


@dataclass
class Output:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def torquelab(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Output(status, out.getvalue(), err.getvalue())


def report_data(file):
    """Return what a report hands to Plotly."""
    text = Path(file).read_text(encoding="utf-8")
    return json.loads(re.search('type="application/json">(.*?)</script>', text)[1])


def write(name, text):
    """Write a file in the test's own folder, and return its name."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return str(name)


def link(name, mass=1.0, inertia=(0.1, 0.1, 0.1), centre="0 0 0", shape="", inside=""):
    xx, yy, zz = inertia
    collision = f"<collision><geometry>{shape}</geometry></collision>" if shape else ""
    return f"""<link name="{name}"><inertial><origin xyz="{centre}"/><mass value="{mass}"/>
        <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial>
        {collision}{inside}</link>"""


def joint(name, parent, child, kind="continuous", axis="0 0 1", xyz="0 0 0", inside=""):
    return f"""<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>
        <origin xyz="{xyz}"/><axis xyz="{axis}"/>{inside}</joint>"""


def urdf(*parts, name="robot.urdf"):
    return write(name, f'<robot name="test">{"".join(parts)}</robot>')


def rotor(inertia=0.1, kind="continuous", inside="", shape="", name="robot.urdf"):
    """One joint `j` about the vertical, so that gravity plays no part."""
    return urdf(
        '<link name="base"/>',
        link("disc", inertia=[inertia] * 3, shape=shape),
        joint("j", "base", "disc", kind, inside=inside),
        name=name,
    )


def constant(effort):
    return {"c": {"type": "constant", "effort": effort}}


def doc_blocks(page):
    """Return the language and text of each fenced block of a page."""
    return re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.S | re.M
    )


def write_doc_files(page):
    """Write each block whose first line is a comment that names a file."""
    for _, text in doc_blocks(page):
        if named := re.match(r"(?:#|<!--) (\S+\.(py|yaml|urdf))( -->)?\n", text):
            write(named[1], text)


def panda_lift():
    """Menagerie's Panda, under its own servos, takes a cube from a table."""
    above = [0, -0.0415, 0, -1.8029, 0, 1.7614, -0.7853]
    around = [0, 0.0148, 0, -2.071, 0, 2.0858, -0.7853]
    points = {1.5: [*around, 0.04], 2.5: [*around, 0], 4: [*above, 0]}
    table = {"box": [0.4, 0.6, 0.3], "position": [0.6, 0, 0.15], "fixed": True}
    cube = {"box": [0.04] * 3, "mass": 0.05, "position": [0.55, 0, 0.32]}
    return {
        "robot": {"model": str(PANDA)},
        "physics": {"rate": 1000},
        "world": {"objects": {"table": table, "cube": cube}},
        "initial": {"q": [*above, 0.04]},
        "reference": {
            "type": "waypoints",
            "points": [{"at": at, "target": target} for at, target in points.items()],
        },
        "controllers": {"servo": {"type": "servo", "rate": 100}},
        "settling_band": 0.1,
        "duration": 65,
    }


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
