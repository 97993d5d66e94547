"""`tune`."""

import json
from pathlib import Path

import pytest
from pytest import approx

from support import torquelab, write
from torquelab import check_scenario, load_scenario, run
from torquelab.analysis.sweep.plan import draws_of
from torquelab.analysis.tuning.search import Range, search

pytest.importorskip("cmaes")
pytest.importorskip("distributed")

LATE = """robot: {model: leg2, effort_limits: false}
reference: {type: step, target: [0.3, -0.3]}
controllers: {c: {type: pd_gravity, kp: 10, kd: 0.5, rate: 200, delay: 0.005}}
duration: 0.5"""
GAINS = "--vary=controllers.c.kp=log(5,5000)", "--vary=controllers.c.kd=log(0.1,100)"


def tune(*options):
    return torquelab("tune", write("late.yaml", LATE), *GAINS, "--workers=1", *options)


def least(function, ranges, count, seed):
    batches, tried, ranks = search(ranges, count, seed), [], None
    while len(tried) < count:
        ranks = [function(*point.values()) for point in batches.send(ranks)]
        tried += ranks
    return min(tried)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_a_minimum_within_the_ranges_or_at_their_end(seed):
    ranges = [Range.of("x", "linear(-5,5)"), Range.of("y", "log(1,100)")]
    assert least(lambda x, y: abs(x - 1.3) + abs(y / 7 - 1), ranges, 100, seed) < 0.2
    assert least(lambda x, y: x - y, ranges, 100, seed) == -105
    assert least(lambda x: abs(x - 17), [Range.of("n", "integers(0,100)")], 50, seed) == 0


def test_its_result_is_stable_meets_the_expectations_and_resumes_to_the_same():
    options = "--set=expect={peak_effort: {max: 40}}", "--runs=30", "--out=tuned", "--json"
    found = tune(*options).json
    summary = run(tuned := load_scenario("tuned/scenario.yaml"))
    assert summary["rms_error"] == found["result"]["rms_error"] < 0.8 * found["start"]["rms_error"]
    assert summary["peak_effort"] <= 40 and found["start"]["values"]["controllers.c.kp"] == 10
    assert check_scenario(tuned).margins["c"].longest_delay == found["longest_delays"]["c"] >= 0.005
    lines = (journal := Path("tuned/rows.jsonl")).read_text().splitlines(keepends=True)
    assert any(json.loads(line).get("predicted_stable") is False for line in lines)
    journal.write_text("".join(lines[:18]))
    resumed = tune(*options)
    assert "13 to do" in resumed.err and resumed.json == found


def test_it_returns_no_unstable_gains_even_if_they_score_best():
    found = tune(
        "--set=duration=0.02", "--maximize=peak_effort", "--runs=12", "--out=tuned", "--json"
    )
    rows = [json.loads(line) for line in Path("tuned/rows.jsonl").read_text().splitlines()[1:]]
    assert max(row["peak_effort"] or 0 for row in rows) > found.json["result"]["peak_effort"]
    assert check_scenario(load_scenario("tuned/scenario.yaml")).verdicts["c"].stable


def test_it_says_when_nothing_meets_the_expectations():
    output = tune("--set=expect={final_error: {max: 1e-12}}", "--runs=6", "--out=tuned")
    assert output.status == 1 and "Nothing that was tried meets" in output.out
    assert "final_error" in output.out and not Path("tuned/scenario.yaml").exists()


def test_it_judges_by_the_worst_of_the_same_draws():
    Path("twin").mkdir()
    write("twin/draws.jsonl", '{"robot.links.shank.mass": 1.5}\n{"robot.links.shank.mass": 3}\n')
    draws = ["twin", "controllers.c.delay=uniform(0,0.01)"]
    options = [f"--draw={each}" for each in draws]
    found = tune(*options, "--samples=2", "--worst", "--runs=5", "--out=tuned", "--json").json
    changes = ([f"{key}={value}" for key, value in d.items()] for d in draws_of(draws, 2, 0))
    errors = [run(load_scenario("tuned/scenario.yaml", each))["rms_error"] for each in changes]
    assert found["result"]["rms_error"] == approx(max(errors)) != min(errors)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--minimize=rms_eror", "did you mean 'rms_error'"),
        ("--vary=controllers.c.rate=1,2", "linear(LOW,HIGH)"),
        ("--vary=controllers.c.rate=log(0,2)", "can't reach 0"),
        ("--vary=controllers.c.rate=log(10,2000)", "physics rate"),
        ("--vary=controllers.c.kq=log(1,2)", "unknown key"),
        ("--vary=controllers.c.kp=log(1,2)", "twice"),
        (
            "--set=controllers={d: {type: passive}, c: {type: pd_gravity, kp: 1, kd: 1}}",
            "never drives",
        ),
        ("--runs=1", "4 points"),
    ],
)
def test_bad_input_is_refused_before_any_run(option, words):
    output = tune(option, "--out=tuned")
    assert output.status == 2 and words in output.err and not Path("tuned").exists()
