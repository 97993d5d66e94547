"""A report shows only what happened. test/browser has what needs a cursor."""

import base64
import csv
import html
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import report_data, torquelab, write
from torquelab.analysis.report import plots
from torquelab.analysis.report.colors import color
from torquelab.recording import thinning
from torquelab.recording.thinning import Thinner


def run(scenario, folder, *overrides):
    words = (word for override in overrides for word in ("--set", override))
    return torquelab("run", scenario, *words, "--out", folder, "--json").json


def text_of(file):
    body = Path(file).read_text(encoding="utf-8").partition("<script")[0].partition("</style>")[2]
    return html.unescape(re.sub("<[^>]*>", " ", body.replace("<wbr>", "")))


def moods_of(file):
    return re.findall(r'class="verdict (\w+)"', Path(file).read_text(encoding="utf-8"))


def plots_of(file, title):
    """Return a section's plots, with their numbers as the page decodes them."""
    text, data = Path(file).read_text(encoding="utf-8"), report_data(file)
    section = text.partition(f"<h2>{html.escape(title)}</h2>")[2].partition("</details>")[0]
    found = [data["plots"][int(number)] for number in re.findall(r'data-number="(\d+)"', section)]
    for line, axis in ((line, axis) for plot in found for line in plot["data"] for axis in "xy"):
        if isinstance(line[axis], str):
            rate, coded = data["columns"][int(line[axis])]
            numbers = np.frombuffer(base64.b64decode(coded), "<i4" if rate else "<f4")
            line[axis] = numbers / rate if rate else numbers
    return found


def table_of(folder):
    with open(f"{folder}/states.csv", newline="") as file:
        names = next(csv.reader(file))
        return dict(zip(names, np.loadtxt(file, delimiter=",").T, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_however_a_table_is_thinned_its_points_are_rows_and_its_stances_are_exact(
    seed, monkeypatch
):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(thinning, "MOST_VALUES", 0)
    count = int(random.choice([1, 2, 3, 150, 5000]))
    times = np.cumsum(random.uniform(0.001, 0.002, count))
    rows = np.column_stack((times, random.normal(size=(count, 4)).cumsum(axis=0)))
    rows[random.integers(count) :][:300, 2] = np.nan
    rows[: (late := random.integers(count)), 4] = np.nan
    names, thinner = ["time", "a/force_z", "a/x", "a/y", "late"], Thinner({})
    cuts = np.unique([0, late, *random.integers(count, size=9), count])
    for start, end in pairwise(cuts):
        width = 4 + (start >= late)
        thinner.add(names[:width], rows[start:end, :width])
    for name, curve in thinner.curves().items():
        curve, true = curve.thinned(int(random.integers(2, 9))), rows[:, names.index(name)]
        assert curve.is_thinned or len(curve.times) == count
        assert np.array_equal(times[at := times.searchsorted(curve.times)], curve.times)
        assert np.array_equal(true[at], curve.values, equal_nan=True) and (np.diff(at) >= 0).all()
        for end in (np.fmin, np.fmax):
            assert np.array_equal(end.reduce(curve.values), end.reduce(true), equal_nan=True)
    is_down = np.zeros(count, dtype=bool)
    for start, end in np.reshape(getattr(thinner.stances.get("a/force_z"), "ends", []), (-1, 2)):
        is_down |= (times >= start) & (times <= end)
    assert np.array_equal(is_down, rows[:, 1] > 0)
    path = np.nan_to_num([thinner.places["a/x"], thinner.places["a/y"]]).T.tolist()
    assert {*map(tuple, path)} <= {*map(tuple, np.nan_to_num(rows[:, 2:4]).tolist())}


def test_a_walks_points_are_rows_of_its_table_whole_or_thinned_and_a_foot_is_down(monkeypatch):
    run("humanoid_walk", "walk")
    table = table_of("walk")
    monkeypatch.setattr(thinning, "MOST_VALUES", 300_000)
    monkeypatch.setattr(plots, "_MOST_BYTES", 300_000)
    torquelab("report", "walk", "--out", "thin.html")
    torquelab("report", "walk/bag", "--out", "bag.html")
    for file, is_thinned in (("walk/report.html", False), ("thin.html", True), ("bag.html", True)):
        assert ("is thinned" in text_of(file)) == is_thinned
        parts = ("Efforts", "effort"), ("Joint velocities", "velocity")
        for title, part in parts[: 1 if file == "bag.html" else 2]:  # a bag's velocities have noise
            lines = [line for line in plots_of(file, title)[0]["data"] if "name" in line]
            assert len({line["line"]["color"] for line in lines}) == len(lines) == 23
            for line in lines:
                true, at = table[f"{line['name']}/{part}"], np.rint(1000 * line["x"]).astype(int)
                assert np.array_equal(table["time"][at], line["x"])
                assert np.array_equal(true[at].astype("f4"), line["y"])
                assert (len(at) < len(true)) == is_thinned and line["y"].max() == true.max().astype(
                    "f4"
                )
    assert Path("walk/report.html").stat().st_size < 15e6
    for line in plots_of("thin.html", "Gait")[0]["data"]:
        is_down = np.zeros(len(table["time"]), dtype=bool)
        for start, end, _ in line["x"].reshape(-1, 3):
            is_down |= (table["time"] >= start) & (table["time"] <= end)
        assert np.array_equal(is_down, table[f"{line['name']}/force_z"] > 0)


def test_no_two_of_the_lines_that_a_plot_can_have_share_a_colour():
    assert len({*map(color, range(48))}) == 48


def test_a_run_that_was_killed_or_stopped_is_not_green_and_one_that_met_its_goals_says_which():
    run("pendulum_balance", "out")
    assert moods_of("out/report.html") == ["good"]
    assert re.search(r"Expectations that held +settling_time is 0\.\d+", text_of("out/report.html"))
    summary = Path("out/summary.json")
    summary.write_text(summary.read_text().replace('"finished"', '"interrupted"'))
    torquelab("report", "out", "--out", "stopped.html")
    summary.unlink()
    (file,) = Path("out/bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[:-100])
    Path("out/bag/metadata.yaml").unlink()
    torquelab("report", "out", "out/bag", "--out", "killed.html")
    assert moods_of("stopped.html") + moods_of("killed.html") == 3 * ["doubtful"]
    assert text_of("killed.html").count("cut off after") == 2


def test_overlaid_runs_have_their_own_names_limits_events_and_findings():
    run(
        "arm_saturated",
        "a/run",
        "events=[{at: 1, push: {link: forearm, force: [0, 5, 0], duration: 0.1}}]",
    )
    run("arm_saturated", "b/run", "robot.joints.*.effort_limit=4", "controllers.pd.kd=30")
    run("arm_step", "free")
    torquelab("report", "a/run", "b/run", "free", "--out", "all.html")
    limits = {
        (line["legendgroup"], abs(line["y"][0]))
        for plot in plots_of("all.html", "Efforts")
        for line in plot["data"]
        if "name" not in line
    }
    assert limits == {("0", 10), ("1", 4)}
    (marks,) = report_data("all.html")["events"]["data"]
    assert (marks["name"], marks["x"], marks["marker"]["color"]) == ("a/run", [1], color(0))
    text = " ".join(text_of("all.html").split())
    assert "controllers.pd.kd 40 30 40" in text and "controllers.pd.kp" not in text
    assert "a/run: saturation" in text and "free: saturation" not in text


def test_a_wrench_has_its_units_its_target_and_a_close_up():
    run("ur5e_wipe", "out")
    close, whole = plots_of("out/report.html", "Force of wipe")
    low, high = close["layout"]["yaxis"]["range"]
    assert close["layout"]["yaxis"]["title"]["text"] == "N" and -20 < low < -10 < 0 < high < 10
    (target,) = (line for line in whole["data"] if line["line"].get("dash"))
    assert np.nanmax(target["y"]) == np.nanmin(target["y"]) == -10
    assert plots_of("out/report.html", "Torque of wipe")[0]["layout"]["yaxis"]["title"] == {
        "text": "N·m"
    }


def test_a_sweep_names_its_best_point_and_its_folder_gives_the_report_again():
    pytest.importorskip("distributed")
    keys = "--vary", "physics.rate=1000,200,100", "--vary", "active=pd,pd_gravity,computed_torque"
    output = torquelab("sweep", "arm_step", *keys, "--out", "out", "--workers", 1)
    best = "Best: physics.rate=1000, active=computed_torque, with final_error 1.61e-05"
    assert best in output.out and best in text_of("out/report.html")
    assert "9 of 9 runs met" in text_of("out/report.html")
    assert torquelab("report", "out", "--out", "again.html").status == 0
    assert Path("again.html").read_bytes() == Path("out/report.html").read_bytes()
    assert "give it alone" in torquelab("report", "out", "out").err


def test_the_best_cell_is_the_brightest_on_every_map_and_the_judged_figure_has_one():
    pytest.importorskip("distributed")
    law = "controllers: {pd: {type: pd, kp: 200, kd: 20}}"
    goal = "expect: {peak_effort: {max: 1}}"
    file = write("s.yaml", f"robot: {{model: pendulum}}\n{law}\nduration: 0.5\n{goal}")
    keys = "--vary", "reference.target=0,0.001,1", "--vary", "controllers.pd.kd=10,20"
    torquelab("sweep", file, *keys, "--out", "out", "--workers", 1)
    maps = plots_of("out/report.html", "controllers.pd.kd against reference.target")
    titles = [each["layout"]["title"]["text"] for each in maps]
    assert titles == ["share that succeeded", "peak_effort", "rms_error"]
    for cells in (each["data"][0] for each in maps):
        assert cells["z"][0][0] == cells["zmax"] > cells["z"][0][2] and "reversescale" not in cells
    assert float(maps[2]["data"][0]["text"][0][0]) == approx(0, abs=1e-12)
