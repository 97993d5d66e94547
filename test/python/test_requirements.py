"""A package that only one feature needs is checked when that feature is used."""

import re

import pytest

from support import ROOT, write
from torquelab import InputError, load_robot
from torquelab.errors import OLDEST_VERSIONS


def test_an_old_mujoco_is_refused_by_its_version(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("mujoco"), "__version__", "3.17.0")
    with pytest.raises(InputError, match=r"needs mujoco 4.2 or later, and 3.17.0 is installed"):
        load_robot(write("robot.xml", "<mujoco/>"))


def test_the_oldest_versions_are_those_that_pip_is_asked_for():
    asked = dict(re.findall(r'"(\w+)>=([\d.]+)', (ROOT / "setup.py").read_text()))
    assert OLDEST_VERSIONS.items() <= asked.items()
