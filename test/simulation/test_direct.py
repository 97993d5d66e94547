"""The tight loop gives what the queue gives."""

from pathlib import Path

import pytest
from rosbags.rosbag2 import Reader

from support import scenario_of, write
from torquelab.analysis.runs import run_to_summary
from torquelab.recording.folder import RunFiles, claim_folder
from torquelab.recording.portable_store import PortableStore
from torquelab.simulation import runner

LAW = """
import numpy as np
from torquelab import Command, Controller

class Odd(Controller):
    def reset(self, seen):
        self.effort = np.zeros(2)

    def update(self, seen):
        effort = self.effort
        effort[:] = -20 * seen.q - seen.v + 1e-3 * seen.effort
        return ({}) if round(1000 * seen.time) in (137, 138, 499) else effort
"""


def recorded(scenario, name):
    """Return its summary, its table, and each topic's messages."""
    folder = claim_folder(Path(name))
    files = RunFiles(scenario, folder, folder / "bag", PortableStore, is_apart=False)
    summary = run_to_summary(scenario, files=files)[0]
    with Reader(folder / "bag") as bag:
        sent = sorted((each.topic, time, bytes(data)) for each, time, data in bag.messages())
    return summary, ((folder / "states.csv").read_bytes(), sent)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("effort.tolist()", "finished"),
        ("effort.astype(np.float32)", "finished"),
        ("effort.repeat(2)[::2]", "finished"),
        ("Command(effort, kd=0.5)", "finished"),
        ("self.log('q', seen.q) or effort", "finished"),
        ("effort * np.nan", "diverged"),
        ("effort + 1e12", "diverged"),
        ("effort[:1]", "failed"),
        ("effort[None]", "failed"),
        ("None", "failed"),
        ("1 / 0", "failed"),
    ],
)
def test_an_odd_answer_in_the_middle_of_a_block(answer, status, monkeypatch):
    write("odd.py", LAW.format(answer))
    data = {
        "robot": {"model": "leg2", "effort_limits": False},
        "initial": {"q": 0.3},
        "controllers": {"odd": {"type": "odd.py:Odd"}, "pd": {"type": "pd", "kp": 9, "kd": 1}},
        "events": [{"at": 0.611, "switch": "pd"}, {"at": 0.9, "set": {"controllers.pd.kp": 3}}],
        "duration": 1.2,
    }
    scenario = scenario_of(data)
    direct, direct_files = recorded(scenario, "direct")
    monkeypatch.setattr(runner, "direct_ticks", lambda *_: 0)
    queued, queued_files = recorded(scenario, "queued")
    assert direct["status"] == status
    assert direct | {"real_time_factor": 0} == queued | {"real_time_factor": 0}
    assert direct_files == queued_files
