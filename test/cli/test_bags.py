"""Reports and replays of bags, torquelab's and others'."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import ROOT, report_data, scenario_of, simulate, torquelab
from torquelab.recording.replay import read_replay
from torquelab.recording.traces import read_traces

rosbag2 = pytest.importorskip("rosbags.rosbag2")


def real_robots_bag(path, storage, pause=0):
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
                header(time(1_700_000_000 + pause * (step >= 50), step * 10**7), ""),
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
        trace.columns[name].values[-1]
        for name in ("time", "hip_joint/position", "gripper/position")
    ] == approx([0.99, 1.98, 7])
    torquelab("run", "leg_swing", "--out", "run")
    assert torquelab("report", "real", "run", "run/bag", "--out", "all.html").status == 0
    plots = report_data("all.html")["plots"]
    assert {"real", "run", "bag"} <= {line.get("name") for plot in plots for line in plot["data"]}
    replay = read_replay(Path("real"), "leg2")
    assert replay.poses(replay.frames[25])["shank"].translation == approx(
        [-0.42 * np.sin(1), 0, -0.42 * np.cos(1)]
    )


def test_a_bags_silences_are_gaps_and_a_slow_joint_has_only_its_own_samples():
    real_robots_bag(Path("real"), "MCAP", pause=2)
    (trace,) = read_traces(Path("real"))
    times, values = trace.columns["hip_joint/position"].broken()
    (gap,) = np.flatnonzero(np.isnan(values))
    assert times[[gap - 1, gap + 1]] == approx([0.49, 2.5])
    assert len(trace.columns["gripper/position"].times) == 10
    torquelab("report", "real", "--out", "real.html")
    assert "from 0.45 to 2.55 s" in Path("real.html").read_text()


def test_what_is_no_bag_is_bad_input():
    Path("empty").mkdir()
    Path("cut.mcap").write_bytes(b"\x89MCAP0\r\n")
    assert [torquelab("report", path).status for path in ("gone", "empty", "cut.mcap")] == [2, 2, 2]


def test_a_long_run_is_thinned_with_its_peaks_kept():
    output = torquelab(
        "run",
        "arm_step",
        "--set",
        "duration=50",
        "--set",
        "reference.at=1.0035",
        "--out",
        "out",
        "--json",
    )
    (trace,) = read_traces(Path("out"))
    assert len(trace.columns["time"].values) < 25_100
    assert trace.columns["shoulder1_joint/effort"].values.max() == output.json["peak_effort"]


@pytest.mark.parametrize("stored", ["format1", "format2"])
def test_a_run_folder_of_each_format_opens_and_runs(stored):
    shutil.copytree(ROOT / "test" / "stored" / stored, "old")
    assert torquelab("report", "old", "old/bag").status == 0
    (trace,) = read_traces(Path("old"))
    assert simulate("old/scenario.yaml").summary["final_q"] == approx(
        trace.summary["final_q"], abs=1e-12
    )
    assert read_replay(Path("old"), None).frames[-1].positions == approx(trace.summary["final_q"])


def test_without_plotly_every_other_file_is_written_and_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    output = torquelab("run", "pendulum_swing", "--set", "duration=0.1", "--out", "out")
    assert (output.status, output.out.count("pip install plotly")) == (0, 1)
    assert Path("out/states.csv").exists() and not Path("out/report.html").exists()
    assert "pip install plotly" in torquelab("report", "out").err


def test_what_a_report_derives_is_what_happened():
    torquelab(
        "run",
        "quadruped_walk",
        "--set",
        "duration=0.01",
        "--set",
        "events=[]",
        "--set",
        "initial.base={rpy: [0.1, 0.2, 2], linear_velocity: [0, 1, 0]}",
        "--out",
        "walk",
    )
    (trace,) = read_traces(Path("walk"))
    first = [
        trace.columns[f"base/{part}"].values[0]
        for part in ("roll", "pitch", "yaw", "forward", "left")
    ]
    assert first == approx([0.1, 0.2, 2, np.sin(2), np.cos(2)])
    torquelab("run", "pendulum_balance", "--set", "duration=0.01", "--out", "pendulum")
    columns = read_traces(Path("pendulum"))[0].columns
    robot = scenario_of("pendulum_balance").robot
    q = columns[f"{robot.joints[0]}/position"].values[:1]
    away = robot.at([0]).pose(robot.tip).position - robot.at(q).pose(robot.tip).position
    assert [columns[f"{robot.tip}/error_{axis}"].values[0] for axis in "xyz"] == approx(away)
