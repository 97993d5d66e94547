"""A long run must not grow. This counts what malloc has handed out, C++ libraries included."""

import ctypes
import gc
from pathlib import Path

import pytest

from support import scenario_of
from torquelab.analysis.runs import run_to_summary
from torquelab.recording import thinning
from torquelab.recording.folder import RunFiles, claim_folder
from torquelab.recording.portable_store import PortableStore

LIBC = ctypes.CDLL(None)


class MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_size_t * 7),
        ("in_use", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 2),
    )


class Discarding(PortableStore):
    """A bag's writer fills and empties a buffer, which would hide a small leak."""

    def write(self, *_):
        pass


@pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="needs glibc")
@pytest.mark.parametrize(
    "name",
    ["humanoid_push", "humanoid_terrain", "ur5e_impedance", "ur5e_swap", "pendulum_swing_up"],
)
def test_no_step_of_physics_sensors_law_or_recording_keeps_memory(name, monkeypatch):
    LIBC.mallinfo2.restype = MallocInfo
    scenario = scenario_of(name, "events=[]", "duration=12")
    scenario = scenario.with_value("active", list(scenario.controllers)[-1])
    folder, in_use = claim_folder(Path("run")), []

    def note(_):
        gc.collect()
        in_use.append(LIBC.mallinfo2().in_use)

    monkeypatch.setattr(thinning, "MOST_VALUES", 0)  # so that it is full from the start
    files = RunFiles(scenario, folder, folder / "bag", Discarding, is_apart=False)
    run_to_summary(scenario, [note], files=files)
    growth = min(in_use[8:]) - max(in_use[2:4])  # over at least 5,000 steps
    assert growth < 5000 * 16  # one of malloc's smallest blocks a step would be twice this
