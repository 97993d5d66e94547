"""What `make demo` would do, with and without a ROS that has Pinocchio."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


def make(*arguments):
    ros = Path("ros").resolve()
    sourced = {"ROS_DISTRO": "jazzy", "AMENT_PREFIX_PATH": ros, "PYTHONPATH": ros / "python"}
    command = ["make", "--silent", "--file", ROOT / "Makefile", "-C", ROOT, *arguments]
    environment = {"PATH": os.environ["PATH"], **sourced}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_before_rosdep_has_run_the_demo_sees_nothing_of_ros_or_of_apt():
    assert "--system-site-packages" not in make("--dry-run", "--always-make", "demo")
    assert make("--eval", "show: ; echo $$PYTHONPATH$$AMENT_PREFIX_PATH", "show") == "\n"


def test_after_rosdep_the_demo_keeps_the_systems_numpy():
    Path("ros/share/pinocchio").mkdir(parents=True)
    planned = make("--dry-run", "--always-make", "demo")
    assert "--system-site-packages" in planned and "numpy==" in planned
