"""Run every scenario in this folder as a test: pytest examples"""

from pathlib import Path

import pytest

from torquelab import load_scenario, run


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.glob("*.yaml")), ids=str)
def test_scenario(file):
    summary = run(load_scenario(file))
    assert (summary["status"], summary["unmet"]) == ("finished", [])
