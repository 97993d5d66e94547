import re
import runpy
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize("name", ["arrays", "shooting", "strike"])
def test_a_script_runs(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert re.search(r"\d (rad|m)\b", capsys.readouterr().out)


def test_the_folder_of_scenarios_passes_under_pytest():
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", ROOT / "examples"]
    assert b" passed" in subprocess.run(command, check=True, capture_output=True).stdout
