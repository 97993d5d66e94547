import csv
import json
import re
import signal
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import joint, link, simulate, torquelab, until, urdf, write
from torquelab.logs.bag_reading import opened_bag
from torquelab.scenario.document import yaml_text
from torquelab.share import shipped_scenarios

SHORT = ("--set", "duration=0.3")
SWING_AS_PROCESS = (sys.executable, "-m", "torquelab", "run", "pendulum_swing")
KEYS = (
    "status steps final_error settling_time rms_error peak_effort peak_effort_joint "
    "peak_effort_time saturated_fraction energy_drift final_q final_base_position fell "
    "real_time_factor state_hash"
)


def columns(path):
    with open(path, newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def test_list_names_every_scenario():
    listed = torquelab("list").out
    assert all(name in listed for name in shipped_scenarios())


def test_json_alone_is_one_value_and_writes_nothing():
    one = torquelab("run", "arm_step", "--json")
    several = torquelab(
        "run", "arm_step", "--json", "--controller", "pd", "--controller", "pd_gravity"
    )
    assert set(KEYS.split()) <= set(one.json)
    assert [summary["final_error"] for summary in several.json] == approx(
        [0.165947, 0.056251], abs=1e-6
    )
    assert list(Path().iterdir()) == []


def test_what_a_controller_prints_stays_out_of_the_json():
    write(
        "noisy.py",
        "from torquelab import Controller\nprint('hi')\nclass C(Controller):\n  def update(self, "
        "o):\n    print('hi')\n    return [0]",
    )
    command = [
        *SWING_AS_PROCESS,
        "--json",
        "--set",
        f"controllers.passive.type={Path('noisy.py').resolve()}:C",
        *SHORT,
    ]
    assert (
        json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["steps"] == 300
    )


def test_a_run_folder_holds_every_step_and_runs_again():
    pytest.importorskip("rosbags")
    assert (
        torquelab(
            "run", "humanoid_drop", *SHORT, "--set", "frames=[left_hand]", "--out", "out"
        ).status
        == 0
    )
    assert {path.name for path in Path("out").iterdir()} == {
        "summary.json",
        "scenario.yaml",
        "states.csv",
        "bag",
        "sources",
        "report.html",
    }
    run, table = simulate("out/scenario.yaml"), columns("out/states.csv")
    assert (
        json.loads(Path("out/summary.json").read_text())["state_hash"] == run.summary["state_hash"]
    )
    assert np.array_equal(table["time"], run.time)
    assert np.array_equal(table["base/z"], run.q[:, 2])
    assert np.array_equal(table["left_knee_joint/position"], run.q[:, 7 + 3])
    assert np.array_equal(table["left_knee_joint/effort"], run.effort[:, 3])
    assert table["left_hand/y"] == approx(0.17, abs=0.01)
    with opened_bag(Path("out")) as bag:
        assert [
            bag.count(f"/{topic}")
            for topic in (
                "joint_states",
                "odom",
                "imu/data",
                "pd/effort",
                "robot_description",
                "tf_static",
            )
        ] == [301, 301, 301, 300, 1, 1]
        states = list(bag.messages("/joint_states"))
        assert (
            [m.header.stamp.nanosec for _, _, m in states]
            == [stamp for _, stamp, _ in states]
            == list(range(0, 301 * 10**6, 10**6))
        )
        assert np.array_equal([m.position for _, _, m in states], run.q[:, 7:])
        odometry, force = (
            list(bag.messages(topic))[-1][2] for topic in ("/odom", "/contacts/left_foot")
        )
        assert odometry.pose.pose.position.z == approx(run.q[-1, 2], abs=0.005)
        assert odometry.twist.covariance[-1] == 0.005**2
        assert force.wrench.force.z == approx(table["left_foot/force_z"][-1], rel=1e-3)
        assert {m.ns for _, _, array in bag.messages("/markers") for m in array.markers} >= {
            "ground",
            "com",
            "trail",
            "controller",
            "contact/left_foot",
        }


def test_an_earlier_run_is_never_overwritten():
    write("out/mine.txt", "precious")
    assert torquelab("run", "leg_swing", "--out", "out").status == 2
    assert [path.name for path in Path("out").iterdir()] == ["mine.txt"]
    assert [torquelab("run", "leg_swing", *SHORT).status for _ in range(2)] == [0, 0]
    assert len(list(Path("runs").glob("*/report.html"))) == 2


def test_a_diverged_run_has_status_1_and_keeps_its_files():
    output = torquelab("run", "pendulum_balance", "--set", "controllers.pd.rate=20", "--out", "out")
    assert (output.status, "unstable at the target" in output.err) == (1, True)
    assert (
        len(columns("out/states.csv")["time"])
        == json.loads(Path("out/summary.json").read_text())["steps"] + 1
    )
    assert "blow-up" in Path("out/report.html").read_text()


def test_ctrl_c_keeps_a_whole_folder():
    command = [
        *SWING_AS_PROCESS,
        "--set",
        "duration=1e6",
        "--out",
        "out",
    ]
    process = subprocess.Popen(command, stderr=subprocess.PIPE)
    table = Path("out/states.csv")
    until(lambda: process.poll() is not None or (table.exists() and table.stat().st_size))
    process.send_signal(signal.SIGINT)
    assert (b"Traceback" in process.communicate()[1], process.returncode) == (False, 130)
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["status"], len(columns(table)["time"])) == ("interrupted", summary["steps"] + 1)


def test_kinematic_plays_the_reference_exactly():
    assert torquelab("run", "ur5e_sine", "--kinematic", *SHORT, "--out", "out").status == 0
    table = columns("out/states.csv")
    assert table["elbow_joint/position"] == approx(
        1.5 + 0.3 * np.sin(2 * np.pi * 0.25 * table["time"]), abs=1e-14
    )


def test_users_names_stay_text():
    hostile = "=1+1 <script>alert(1)</script> $x_{$ é"
    escaped = hostile.replace("<", "&lt;")
    model = urdf('<link name="base"/>', link(escaped), joint(escaped, "base", escaped))
    path = write("<img src=x>.yaml", yaml_text({"robot": {"model": model}, "duration": 0.01}))
    assert torquelab("run", path, "--out", "out").status == 0
    assert [name for name in columns("out/states.csv") if name.startswith("=")] == []
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(Path("out/report.html").read_text(encoding="utf-8"))
    assert ("img" in tags, tags.count("script")) == (False, 3)
    assert "<img src=x>" in texts


def test_a_comparison_has_one_self_contained_report():
    output = torquelab(
        "run",
        "ur5e_swap",
        "--controller",
        "pd",
        "--controller",
        "computed_torque",
        *SHORT,
        "--set",
        "events=[{at: 0.1, switch: pd_gravity}]",
        "--out",
        "out",
    )
    html = Path(output.out.split("Report: ")[1].strip()).read_text(encoding="utf-8")
    assert re.findall("<details open><summary><h2>(.*?)</h2>", html) == [
        "Settings that differ",
        "Largest error",
        "Joint positions",
        "Efforts",
        "Task-space error of tool0",
    ]
    assert "switch: pd_gravity</td><td>computed_torque" in html
    assert not re.search(r'(src|href)="[^#]', html.partition("<script>")[0])


def test_inspect():
    facts = torquelab(
        "inspect", "leg2", "--q=0.3,-0.6", "--v", "knee_joint=1", "--effort=1,2", "--json"
    ).json
    assert (facts["joints"], facts["mass"], facts["effort_limits"]) == (
        ["hip_joint", "knee_joint"],
        11,
        [None, None],
    )
    assert facts["gravity"] == approx([6.664923, -2.040933], abs=1e-6)
    assert np.dot(facts["mass_matrix"], facts["acceleration"]) + facts["bias"] == approx([1, 2])
    ankle = facts["frames"]["ankle"]
    assert ankle["position"] == approx([0, 0, -0.84 * np.cos(0.3)])
    assert (*ankle["rpy"], *ankle["quaternion"]) == approx(
        (0, -0.3, 0, 0, -np.sin(0.15), 0, np.cos(0.15))
    )
    accelerations = ",".join(map(str, facts["acceleration"]))
    inverse = torquelab(
        "inspect", "leg2", "--q=0.3,-0.6", "--v=0,1", f"--acceleration={accelerations}", "--json"
    )
    assert inverse.json["inverse_dynamics"] == approx([1, 2])
    assert "base/rz" in torquelab("inspect", "humanoid").out
    assert [torquelab("inspect", "leg2", q).status for q in ("--q=1", "--q=a,b", "--q=nan,0")] == [
        2,
        2,
        2,
    ]
