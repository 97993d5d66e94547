import csv
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from support import simulate, torquelab, until, write
from torquelab.analysis.sweep.plan import plan_sweep
from torquelab.share import shipped_robots

pytest.importorskip("distributed")

GRID = [
    "--vary",
    "controllers.pd.rate=20,25,100,1000",
    "--vary",
    "controllers.pd.kp=log(20,2000,6)",
]
LOGGING_LAW = """
import os
from parts.scale import SCALE
from torquelab.control.laws.pd import Pd

class Logging(Pd):
    def update(self, observation):
        return SCALE * super().update(observation)

    def reset(self, observation):
        super().reset(observation)
        if observation.q.any() and "RUN_LOG" in os.environ:
            with open(os.environ["RUN_LOG"], "a") as log:
                print(self.rate, self.kp, file=log)
"""


def table(folder):
    return Path(folder, "sweep.csv").read_text()


def finished(folder):
    journal = Path(folder, "rows.jsonl")
    return journal.read_text().split("\n")[1:-1] if journal.exists() else []


@pytest.fixture
def start():
    processes = []

    def popen(*arguments, **options):
        processes.append(subprocess.Popen([sys.executable, "-m", *arguments], **options))
        return processes[-1]

    yield popen
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def own_files():
    write("lab/rod.urdf", shipped_robots()["pendulum"].read_text())
    write("lab/law.py", LOGGING_LAW)
    write("lab/parts/scale.py", "from unit import UNIT\nSCALE = UNIT")
    write("lab/unit.py", "UNIT = 1")
    law = "controllers: {pd: {type: 'law.py:Logging', kp: 200, kd: 20}}"
    return write(
        "lab/s.yaml",
        f"robot: {{model: rod.urdf}}\ninitial: {{q: [0.5]}}\nreference: "
        f"{{target: [0]}}\n{law}\nduration: 20",
    )


def test_a_grid_gives_a_row_a_run_with_divergence_and_the_prediction():
    output = torquelab("sweep", "pendulum_balance", *GRID, "--out", "out", "--workers", 2)
    rows = list(csv.DictReader(table("out").splitlines()))
    assert (output.status, len(rows)) == (0, 24)
    assert {row["status"] for row in rows} == {"finished", "diverged"}
    assert all((row["predicted_stable"] == "true") == (row["status"] == "finished") for row in rows)
    alone = simulate(
        "pendulum_balance", "controllers.pd.rate=1000", "controllers.pd.kp=2000"
    ).summary
    assert rows[-1]["state_hash"] == alone["state_hash"]
    assert "#e00000" in Path("out/report.html").read_text()  # the predicted boundary
    assert torquelab("sweep", "pendulum_balance", *GRID[:2], "--out", "out").status == 2


def test_draws_follow_their_seed():
    def draws(seed):
        return plan_sweep(
            ["seed=1,2"], ["a=uniform(1,2)", "b=integers(3,4)", "c=loguniform(1,1e4)"], 500, seed
        ).points

    assert draws(0) == draws(0) != draws(1)
    assert {point["b"] for point in draws(0)} == {3, 4}
    assert sum(point["c"] < 100 for point in draws(0)) == approx(500, abs=100)


def test_a_bad_value_anywhere_is_refused_before_any_run():
    output = torquelab("sweep", "pendulum_balance", "--vary", "controllers.pd.rate=100,5000")
    assert (output.status, "above the physics rate" in output.err, Path("runs").exists()) == (
        2,
        True,
        False,
    )


def test_an_interrupted_sweep_resumes_with_no_row_lost_or_run_twice(own_files, start):
    command = ["torquelab", "sweep", own_files, *GRID, "--out", "out", "--workers", "1"]
    first = start(*command, start_new_session=True, stderr=subprocess.PIPE)
    until(lambda: len(finished("out")) >= 5)
    os.killpg(first.pid, signal.SIGINT)
    assert b"Traceback" not in first.communicate()[1]
    kept = finished("out")
    assert (first.returncode, len(kept) < 24) == (130, True)
    with open("out/rows.jsonl", "a") as journal:
        journal.write('{"run": 23, "cut off')
    assert start(*command, env=os.environ | {"RUN_LOG": str(Path("ran.log").resolve())}).wait() == 0
    assert finished("out")[: len(kept)] == kept
    assert sorted(json.loads(line)["run"] for line in finished("out")) == list(range(24))
    assert len(Path("ran.log").read_text().splitlines()) == 24 - len(kept)


def test_a_cluster_without_the_files_gives_the_same_table_though_a_worker_dies(own_files, start):
    assert torquelab("sweep", own_files, *GRID, "--out", "local", "--workers", 1).status == 0
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    start(
        "distributed.cli.dask_scheduler",
        "--host",
        address,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    sweep = start(
        "torquelab", "sweep", own_files, *GRID, "--out", "cluster", "--scheduler", address
    )
    until(Path("cluster/rows.jsonl").exists)
    Path("lab").rename("hidden from the workers")
    options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
    workers = [start("distributed.cli.dask_worker", address, *options) for _ in range(2)]
    until(lambda: len(finished("cluster")) >= 6)
    workers[0].kill()
    assert len(finished("cluster")) < 24
    assert sweep.wait(120) == 0
    assert table("cluster") == table("local")

    # The same worker must not keep a module that has changed since.
    Path("hidden from the workers").rename("lab")
    write("lab/unit.py", "UNIT = 0.0")
    again = ["torquelab", "sweep", own_files, *GRID, "--scheduler", address, "--out"]
    assert start(*again, "cluster").wait(120) == 2
    assert start(*again, "edited", "--set", "duration=0.1").wait(120) == 0
    assert {row["peak_effort"] for row in csv.DictReader(table("edited").splitlines())} == {"0.0"}
