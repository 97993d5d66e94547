"""Reports and replays of bags, torquelab's and others'."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import ROOT, simulate, torquelab
from torquelab.recording.replay import read_replay
from torquelab.recording.traces import read_traces

rosbag2 = pytest.importorskip("rosbags.rosbag2")


def real_robots_bag(path, storage):
    """Wall-clock stamps, a namespace, no efforts, and an arm and a gripper that publish apart."""
    from rosbags.typesys import Stores, get_typestore

    store, kind = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/JointState"
    state, header, time = (
        store.types[name] for name in (kind, "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    )
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]) as writer:
        connection = writer.add_connection("/left/joint_states", kind, typestore=store)
        for step in range(100):
            names, values = (
                (["gripper"], [7.0])
                if step % 10 == 5
                else (["knee_joint", "hip_joint"], [-step / 100, step / 50])
            )
            message = state(
                header(time(1_700_000_000, step * 10**7), ""),
                names,
                np.array(values),
                np.empty(0),
                np.empty(0),
            )
            writer.write(
                connection, 1_700_000_000 * 10**9 + step * 10**7, store.serialize_cdr(message, kind)
            )


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_real_robots_bag_is_reported_beside_a_run_and_replayed(storage):
    real_robots_bag(Path("real"), storage)
    (trace,) = read_traces(Path("real"))
    assert [
        trace.columns[name][-1] for name in ("time", "hip_joint/position", "gripper/position")
    ] == approx([0.99, 1.98, 7])
    torquelab("run", "leg_swing", "--out", "run")
    assert torquelab("report", "real", "run", "run/bag", "--out", "all.html").status == 0
    assert re.findall(r'border-color:\S+">(.*?)<', Path("all.html").read_text()) == [
        "real",
        "passive",
        "bag",
    ]
    replay = read_replay(Path("real"), "leg2")
    assert replay.poses(replay.frames[25])["shank"].translation == approx(
        [-0.42 * np.sin(1), 0, -0.42 * np.cos(1)]
    )


def test_what_is_no_bag_is_bad_input():
    Path("empty").mkdir()
    Path("cut.mcap").write_bytes(b"\x89MCAP0\r\n")
    assert [torquelab("report", path).status for path in ("gone", "empty", "cut.mcap")] == [2, 2, 2]


def test_a_long_run_is_thinned_with_its_peaks_kept():
    output = torquelab(
        "run",
        "arm_step",
        "--set",
        "duration=8",
        "--set",
        "reference.at=1.0035",
        "--out",
        "out",
        "--json",
    )
    (trace,) = read_traces(Path("out"))
    assert len(trace.columns["time"]) < 2100
    assert trace.columns["shoulder1_joint/effort"].max() == output.json["peak_effort"]


@pytest.mark.parametrize("stored", ["format1", "format2"])
def test_a_run_folder_of_each_format_opens_and_runs(stored):
    shutil.copytree(ROOT / "test" / "stored" / stored, "old")
    assert torquelab("report", "old", "old/bag").status == 0
    (trace,) = read_traces(Path("old"))
    assert simulate("old/scenario.yaml").summary["final_q"] == approx(
        trace.summary["final_q"], abs=1e-12
    )
    assert read_replay(Path("old"), None).frames[-1].positions == approx(trace.summary["final_q"])


def test_view_draws_the_robot_in_a_browser_and_its_slider_moves_it():
    pytest.importorskip("viser")
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    from PIL import Image

    torquelab("run", "humanoid_collapse", "--set", "duration=2", "--out", "out")
    server = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "torquelab",
            "view",
            "out",
            "--port",
            str(20_000 + os.getpid() % 9000),
        ],
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        address = next(
            filter(
                None, (re.search(r"Open (http://127.0.0.1:\d+)", line) for line in server.stdout)
            )
        )[1]
        with playwright.sync_playwright() as driver:
            page = driver.chromium.launch(
                executable_path=chromium,
                args=["--enable-unsafe-swiftshader"],
                env=os.environ | {"LD_LIBRARY_PATH": ""},
            ).new_page(viewport={"width": 900, "height": 600})
            page.goto(address)
            page.get_by_label("Play").uncheck()

            def height_of_the_blue_torso(key):
                page.get_by_role("slider").last.press(key)
                page.wait_for_timeout(3000)
                page.screenshot(path=f"{key}.png")
                red, _, blue = np.array(Image.open(f"{key}.png").convert("RGB"), dtype=int)[
                    :, :550
                ].transpose(2, 0, 1)
                return -np.median(np.nonzero(blue > red + 60)[0])

            assert height_of_the_blue_torso("Home") > height_of_the_blue_torso("End") + 100
    finally:
        server.terminate()
    assert server.wait() == 0
