import pytest

from support import scenario_of, simulate, torquelab, write
from torquelab import InputError
from torquelab.scenario.expectations import SUMMARY_KEYS, Expectations

SUMMARY = {
    "fell": False,
    "final_error": 0.02,
    "settling_time": None,
    "final_objects": {"a.b": {"position": [1.0, 2.0, 3.0]}},
    "signals": {"c/e": {"min": -1.0, "max": 2.0, "mean": 0.0, "final": 0.5}},
    "symptoms": [{"name": "slip"}],
}


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({"fell": False, "final_error": {"max": 0.02}, "settling_time": None}, None),
        ({"final_objects.a.b.position.2": {"min": 3}, "symptoms": ["slip"]}, None),
        ({"final_objects": {"a.b": {"position": [1, 2, 3]}}, "missed_ticks": 0}, None),
        ({"signals.c/e.max": {"max": 2}, "signals": {"c/e": {"max": {"min": 1}}}}, None),
        ({"final_error": {"max": 0.01}}, "final_error is 0.02, and should be at most 0.01"),
        ({"fell": True}, "fell is false, and should be true"),
        ({"settling_time": {"max": 1}}, "settling_time is null, and should be at most 1"),
        ({"signals.c/e": {"min": 0, "max": 5}}, "should be at least 0 and at most 5"),
        ({"final_objects.a.b.position": {"max": 2.5}}, "is [1.0, 2.0, 3.0], and"),
        ({"final_objects.cub.position.2": 0}, "there is no 'cub.position.2' (there are: a.b)"),
        ({"symptoms": []}, 'symptoms is ["slip"], and should be []'),
    ],
)
def test_each_form(expect, words):
    unmet = Expectations(expect).judge(SUMMARY)["unmet"]
    assert unmet == [] if words is None else len(unmet) == 1 and words in unmet[0]


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ("{final_eror: 0}", "did you mean 'final_error'"),
        ("{final_error: {min: 2, max: 1}}", "no value is within"),
        ("{final_error: {max: 1, mni: 0}}", "did you mean 'min'"),
    ],
)
def test_a_mistake_is_refused_at_load(expect, words):
    with pytest.raises(InputError, match=words):
        scenario_of("pendulum_swing", f"expect={expect}")


def test_every_key_of_a_summary_can_be_expected():
    assert simulate("pendulum_swing").summary.keys() ^ {"met", "unmet", "robots"} == {
        *SUMMARY_KEYS[:-5]
    }


def test_an_unmet_one_fails_the_run_but_a_shipped_one_ends_where_its_scenario_is_changed():
    write("s.yaml", "{robot: {model: pendulum}, duration: 0.1, expect: {steps: {min: 101}}}")
    for output in (torquelab("run", "s.yaml"), torquelab("run", "s.yaml", "--json")):
        assert output.status == 1
        assert "unmet: steps is 100, and should be at least 101" in output.out + output.err
    assert torquelab("run", "s.yaml", "--set", "duration=0.2", "--json").status == 0
    assert torquelab("run", "pendulum_balance", "--set", "duration=0.01", "--json").status == 0
    assert torquelab("run", "pendulum_balance", "--set", "expect.fell=true", "--json").status == 1
