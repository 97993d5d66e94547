import os
import signal
import subprocess
from collections import Counter

import pytest

from torquelab.process import use_one_blas_thread
from torquelab.ros.discovery import discovery_environment

use_one_blas_thread()
# A background job ignores Ctrl-C and nohup a hangup, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
# A domain of its own keeps the tests apart from any simulation that is running on this host.
os.environ["ROS_DOMAIN_ID"] = str(40 + os.getpid() % 60)
os.environ.update(discovery_environment(network=False))


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--seeds", type=int, default=1, help="of the steered runs over ROS")


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}", yellow=True)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and --no-skips forbids that.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "ros_log"))


@pytest.fixture
def small_disk(tmp_path):
    """The folder "small", and a function that mounts a disk of so many MiB there."""
    (folder := tmp_path / "small").mkdir()

    def mount(size):
        command = ["mount", "-t", "tmpfs", "-o", f"size={size}m", "none", folder]
        if os.geteuid() or subprocess.run(command, check=False).returncode:
            pytest.skip("mounting a small disk takes root")

    yield mount
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip(
        "rclpy", reason="the node tests need rclpy: ROS 2, or its wheels on x86_64 Linux"
    )
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def hosts():
    from hosts import two_hosts

    with two_hosts() as prefixes:
        yield prefixes


@pytest.fixture
def lab(ros):
    from lab import Lab

    with Lab() as lab:
        yield lab
