"""The checks that `run` puts off until they are read look like any other key of its summary."""

import copy
import gc
import json
import pickle
import weakref

import pytest

from support import scenario_of
from torquelab import run
from torquelab.analysis.findings import check_before_run
from torquelab.analysis.runs import run_to_summary

SHAKING = "ur5e_sine", "controllers.pd.delay=0.02", "active=pd", "duration=0.3", "expect={}"
READERS = {
    "by key": lambda summary: {key: summary[key] for key in summary},
    "get": lambda summary: {key: summary.get(key) for key in summary},
    "dict": dict,
    "stars": lambda summary: {**summary},
    "or": lambda summary: summary | {},
    "or, from the right": lambda summary: {} | summary,
    "values": lambda summary: dict(zip(summary, summary.values(), strict=True)),
    "json": lambda summary: json.loads(json.dumps(summary)),
    "pickle": lambda summary: pickle.loads(pickle.dumps(summary)),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "repr": lambda summary: eval(repr(summary)),
    "pop": lambda summary: {key: summary.pop(key) for key in list(summary)},
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_every_way_to_read_a_summary_gives_what_checks_made_first_give(read):
    scenario = scenario_of(*SHAKING)
    expected = run_to_summary(scenario, checkup=check_before_run(scenario))[0]
    assert expected["findings"] and expected["symptoms"][0]["name"] == "instability"
    found = read(summary := run(scenario))
    assert type(found) is dict
    assert found == expected | {"real_time_factor": found["real_time_factor"]}
    assert list(found) == list(expected) and summary in (found, {})


def test_what_is_written_into_it_stays():
    summary = run(scenario_of(*SHAKING))
    summary["findings"] = "mine"
    assert summary["symptoms"] and summary["findings"] == "mine"


def test_an_expectation_sees_the_symptoms_that_the_checks_add():
    (line,) = run(scenario_of(*SHAKING, "expect={symptoms: []}"))["unmet"]
    assert "instability" in line


def test_summaries_that_are_kept_unread_keep_only_a_few_scenarios():
    base, summaries, scenarios = scenario_of("pendulum_swing", "duration=0.01", "expect={}"), [], []
    for seed in range(30):
        summaries.append(run(scenario := base.with_value("seed", seed)))
        scenarios.append(weakref.ref(scenario))
    gc.collect()
    assert sum(each() is not None for each in scenarios) <= 8
