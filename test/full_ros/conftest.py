"""These need a whole ROS 2 installation, with this package built by colcon and sourced."""

import os
import signal
import subprocess

import pytest

from commands import ros2


@pytest.fixture(scope="session", autouse=True)
def _built_by_colcon():
    pytest.importorskip("launch_ros", reason="needs a whole ROS 2 installation")
    from ament_index_python import get_packages_with_prefixes

    if "torquelab" not in get_packages_with_prefixes():
        pytest.skip("needs torquelab built by colcon and sourced")


@pytest.fixture
def start(lab):
    processes = []

    def popen(*arguments, prefix=(), output=None):
        with open(f"output{len(processes)}.log", "w") as log:
            processes.append(
                subprocess.Popen(
                    [*prefix, "ros2", *arguments],
                    stdout=output or log,
                    stderr=output or log,
                    start_new_session=True,
                )
            )
        return processes[-1]

    yield popen
    for process in (process for process in processes if process.poll() is None):
        os.killpg(process.pid, signal.SIGINT)
        process.wait(60)
    ros2("daemon", "stop")  # of this test's domain
