"""These need Chromium and playwright."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium,
            args=["--enable-unsafe-swiftshader"],
            env=os.environ | {"LD_LIBRARY_PATH": ""},
        )


@pytest.fixture
def page(browser):
    """It fails the test if a script raises, opens a dialog or reaches beyond this machine."""
    page, faults = browser.new_page(viewport={"width": 1000, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda r: (faults.append(r), r.abort()))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def view(page):
    """Start `torquelab view`, open it, and return its process."""
    pytest.importorskip("viser")
    processes = []

    def start(*arguments):
        port = str(20_000 + os.getpid() % 9000)
        command = [sys.executable, "-m", "torquelab", "view", *arguments, "--port", port]
        processes.append(process := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        page.goto(re.match(r"Open (http://127.0.0.1:\d+)", process.stdout.readline())[1])
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()
