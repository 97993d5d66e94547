"""What the tests share: running scenarios, and tiny robots with known answers."""

import contextlib
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from models import MODELS

from torquelab import Scenario, load_scenario
from torquelab.analysis.runs import run_to_summary
from torquelab.cli.main import main
from torquelab.physics.state import Figure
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
        document = Document(Path.cwd() / "test.yaml", yaml_text(source).encode(), source)
        return Scenario(document.with_overrides(overrides))
    return load_scenario(source, overrides)


def simulate(source, *overrides):
    scenario, blocks = scenario_of(source, *overrides), []
    summary, _ = run_to_summary(scenario, [blocks.append])
    rows = (
        np.vstack([getattr(block.states, name) for block in blocks])
        for name in ("q", "v", "effort", "report", "object_q", "object_v")
    )
    return Result(scenario, summary, *rows)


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
        if named := re.match(r"# (\S+\.(py|yaml))\n", text):
            write(named[1], text)
