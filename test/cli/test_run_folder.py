"""A run's folder stands on its own, however the run ended."""

import json
import os
import pickle
import pty
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from scipy.spatial import ConvexHull

from support import joint, link, simulate, torquelab, until, urdf, write
from torquelab.analysis.sweep.execution import Sweep
from torquelab.recording.replay import read_replay
from torquelab.recording.traces import read_traces
from torquelab.scenario.document import Document

LAW = """from pathlib import Path
from gains import KP
from torquelab import Controller

class Law(Controller):
    offsets: list[Path]
    bias: Path = "data/bias.txt"

    def update(self, observation):
        files = [*self.offsets, self.bias, Path(__file__).with_name("own.txt")]
        return -KP * observation.q + sum(float(file.read_text()) for file in files)
"""
SCENARIO = """robot: {{model: {model}, base: floating}}
world: {{ground: {{type: heightfield, image: data/hills.png, size: [2, 2]}}}}
controllers: {{mine: {{type: "laws/law.py:Law", offsets: [data/offset.txt]}}}}
initial: {{base: {{clearance: 0}}}}
duration: 0.3
"""


def ball_obj(name, count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    points *= 0.1 / np.linalg.norm(points, axis=1, keepdims=True)
    faces = [t if np.linalg.det(points[t]) > 0 else t[::-1] for t in ConvexHull(points).simplices]
    lines = [f"v {x} {y} {z}" for x, y, z in points] + ["f {} {} {}".format(*t + 1) for t in faces]
    return write(name, "\n".join(lines))


def project(model):
    for name, text in {
        "laws/law.py": LAW,
        "laws/gains.py": "KP = 3",
        "laws/own.txt": "0.1",
    }.items():
        write(f"project/{name}", text)
    write("project/data/offset.txt", "0.2")
    write("project/data/bias.txt", "0.3")
    pixels = np.random.default_rng(0).integers(0, 255, (20, 20), dtype=np.uint8)
    Image.fromarray(pixels).save("project/data/hills.png")
    ball_obj("project/rough.obj", 40)
    fine = Path(ball_obj("project/fine.obj", 20_000)).resolve()
    visual = f'<visual><geometry><mesh filename="file://{fine}"/></geometry></visual>'
    body = link("body", shape='<mesh filename="package://project/rough.obj"/>', inside=visual)
    urdf(body, link("rotor"), joint("j", "body", "rotor"), name="project/r.urdf")
    write(
        "project/r.xml",
        """<mujoco><asset><mesh file="rough.obj"/><mesh file="fine.obj"/></asset><worldbody><body>
        <geom type="mesh" mesh="rough"/><geom type="mesh" mesh="fine" contype="0" conaffinity="0"/>
        <body><joint name="j" armature="0.1"/><geom size="0.01"/></body></body></worldbody></mujoco>
        """,
    )
    return write("project/s.yaml", SCENARIO.format(model=model))


@pytest.mark.parametrize("model", ["r.urdf", "r.xml"])
def test_it_runs_again_to_its_hash_once_moved_and_with_its_sources_gone(model):
    if model.endswith(".xml"):
        pytest.importorskip("mujoco")
    first = torquelab("run", project(model), "--out", "out", "--json").json
    shutil.rmtree("project")
    Path("else/where").mkdir(parents=True)
    Path("out").rename("else/where/moved")
    again = torquelab("run", "else/where/moved/scenario.yaml", "--out", "again", "--json").json
    shutil.rmtree("else")
    assert first["state_hash"] == again["state_hash"]
    run = simulate("again/scenario.yaml")
    assert (run.summary["state_hash"], run.effort[1, 0]) == (first["state_hash"], approx(0.6))
    assert run.wrenches.any()
    kept = [file for file in Path("again/sources").rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in kept) < 20_000
    texts = [
        Path("again/scenario.yaml").read_bytes(),
        np.load("again/sources/robot.npz")["description"].tobytes(),
    ]
    assert not any(str(Path.cwd()).encode() in text for text in texts)


def test_view_finds_the_package_of_the_meshes():
    torquelab("run", project("r.urdf"), "--out", "runs/a/out")
    replay = read_replay(Path("runs/a/out"), None)
    assert replay.description.links["body"].collisions[0].file.is_file()
    assert replay.poses(replay.frames[-1])["body"].translation[2] > 0.05


def test_a_path_setting_reaches_workers_that_lack_the_file():
    scenario = project("r.urdf")
    write("project/laws/law.py", LAW.replace(', Path(__file__).with_name("own.txt")', ""))
    expected = simulate(scenario).summary["state_hash"]
    sent = pickle.dumps(Sweep(Document.read(scenario), [{"seed": 0}]))
    write("project/data/bias.txt", "9")
    assert (
        Sweep(Document.read(scenario), [{"seed": 0}]).fingerprint != pickle.loads(sent).fingerprint
    )
    Path("project/data/offset.txt").unlink()
    assert pickle.loads(sent).row(0, {"seed": 0})["state_hash"] == expected


def test_a_scenario_can_be_named_by_its_package(monkeypatch):
    write("prefix/share/lab/s.yaml", "robot: {model: pendulum}\nduration: 0.01")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(Path("prefix").resolve()))
    assert torquelab("run", "package://lab/s.yaml", "--json").json["steps"] == 10
    assert "no file package://lab/t.yaml" in torquelab("run", "package://lab/t.yaml").err


ENDLESS = (sys.executable, "-m", "torquelab", "run", "pendulum_swing", "--set", "duration=1e6")


def started(command, **options):
    """Wait until both files have states. Each has its own writer, and either may start first."""
    process = subprocess.Popen([*command, "--out", "out"], **options)

    def has_written(pattern):
        return any(file.stat().st_size > 500_000 for file in Path("out").glob(pattern))

    until(lambda: process.poll() is not None or all(map(has_written, ("states.csv", "bag/*.mcap"))))
    return process


def test_closing_the_terminal_ends_a_run_as_ctrl_c_does():
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = started(("setsid", "--ctty", "--wait", *ENDLESS), **streams)
    os.close(theirs)
    os.close(ours)
    assert process.wait() == 130
    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["status"], Path("out/report.html").is_file()) == ("interrupted", True)
    assert Path("out/bag/metadata.yaml").is_file()


def test_after_a_kill_report_and_view_read_what_was_written():
    process = started(ENDLESS, stderr=subprocess.PIPE)
    process.send_signal(signal.SIGKILL)
    assert process.communicate()[1] == b""  # it waits for the writers, which share that pipe
    assert Path("out/bag/metadata.yaml").is_file() and not Path("out/summary.json").exists()
    assert torquelab("report", "out", "out/bag").status == 0
    frame = read_replay(Path("out"), None).frames[10]
    (position,) = frame.positions.values()
    assert position == simulate("pendulum_swing", "duration=0.2").q[-1, 0]
    assert read_traces(Path("out/bag"))[0].columns["time"].values[-1] >= 0.25


def test_a_large_lidar_that_fills_the_disk_leaves_files_that_open(small_disk):
    small_disk(60)
    rays = "sensors.lidar.scan={frame: laser, rays: 60000, reach: 10, std: 0.01, rate: 20}"
    output = torquelab(
        "run", "rover_lidar", "--set", rays, "--set", "duration=60", "--out", "small/run"
    )
    assert output.status == 1 and "the disk is full" in output.out
    assert torquelab("report", "small/run").status == 0


def test_running_out_of_memory_is_a_message():
    chain = (link(f"l{i + 1}") + joint(f"j{i}", f"l{i}", f"l{i + 1}") for i in range(600))
    result = subprocess.run(
        [sys.executable, "-m", "torquelab", "inspect", urdf(link("l0"), *chain)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    assert (result.returncode, result.stderr[:24]) == (1, "torquelab: out of memory")
