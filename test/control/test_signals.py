"""Inputs and logged signals."""

import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import ROOT, scenario_of, torquelab, write
from torquelab import ControllerError, InputError, run, simulate
from torquelab.logs.bag_reading import opened_bag

LAW = """
import numpy as np
from torquelab import Controller, Pose, Twist, topic

class Law(Controller):
    push: float = topic("push_effort", 1.5)
    twist: Twist = topic("cmd_vel", [0.5, 0, 0.1])
    goal: Pose | None = topic("~/goal")

    def update(self, observation):
        self.log("angle", observation.q[0])
        if observation.time >= 0.3:
            self.log("late", np.array([observation.time, 2]))
        {more}
        return np.array([self.push])
"""


def scenario(*overrides, more=""):
    write("law.py", LAW.format(more=more))
    laws = {"mine": {"type": "law.py:Law", "rate": 100}, "limp": {"type": "passive"}}
    data = {"robot": {"model": "pendulum"}, "controllers": laws, "duration": 0.6}
    return scenario_of(write("s.yaml", str(data)), *overrides)


def test_a_signal_is_in_the_row_of_its_tick_and_holds_until_its_law_is_switched_out():
    result = simulate(scenario("events=[{at: 0.5, switch: limp}]"))
    angle, late = result.columns["mine/angle"], result.columns["mine/late/0"]
    assert np.array_equal(angle[:500], result.q[:500:10, 0].repeat(10))
    assert np.isnan(angle[500:]).all() and np.isnan(late[:300]).all() and late[300] == 0.3
    assert result.summary["signals"]["mine/angle"] == approx(
        {"min": 0, "max": angle[499], "mean": angle[:500].mean(), "final": angle[499]}
    )
    assert result.summary["signals"]["mine/late"]["min"] == [0.3, 2]


def test_the_csv_and_the_bag_have_them_too():
    columns = simulate(scenario()).columns
    assert torquelab("run", "s.yaml", "--out", "out").status == 0
    with open("out/states.csv") as file:
        names, *rows = csv.reader(file)
    assert names == list(columns)
    assert np.array_equal(np.array(rows, float).T, list(columns.values()), equal_nan=True)
    with opened_bag(Path("out")) as bag:
        sent = [(at, each.data) for _, at, each in bag.messages("/mine/signals/angle")]
        assert sent == list(
            zip(range(0, 6 * 10**8, 10**7), columns["mine/angle"][::10], strict=False)
        )
        assert bag.count("/mine/signals/late") == 30


def test_a_tracking_laws_reference_and_error_are_in_the_bag():
    torquelab("run", "ur5e_sine", "--set", "duration=0.6", "--out", "out")
    result = simulate(scenario_of("ur5e_sine", "duration=0.6"))
    with opened_bag(Path("out")) as bag:
        reference, error = (
            {at // 10**6: each.data for _, at, each in bag.messages(f"/pd/signals/{name}")}
            for name in ("reference", "error")
        )
        assert len(error) == bag.count("/pd/effort")
    for step, targets in reference.items():
        assert targets[2] == result.columns["elbow_joint/reference"][step]
        assert error[step] == approx(targets - result.q[step])


def test_an_input_has_a_default_a_setting_and_events_and_ends_with_its_turn():
    events = [
        {"at": 0.1, "input": {"push_effort": 3, "~/goal": {"position": [1, 2, 3]}}},
        {"at": 0.2, "set": {"controllers.mine.twist": {"angular": [0, 2, 0]}}},
        {"at": 0.3, "switch": "limp"},
        {"at": 0.35, "input": {"push_effort": 9}},
        {"at": 0.4, "switch": "mine"},
    ]
    result = simulate(scenario(f"events={events}", "handover=0"))
    assert result.effort[[50, 150, 250, 450], 0].tolist() == [1.5, 3, 3, 1.5]
    twists = np.array([result.columns[f"mine/twist/{index}"] for index in range(6)]).T
    assert twists[[0, 450]].tolist() == [[0.5, 0, 0, 0, 0, 0.1], [0, 0, 0, 0, 2, 0]]
    assert result.summary["signals"]["mine/goal"]["final"] == [1, 2, 3, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ('self.log("text", "abc")', "law.py:14: TypeError: the signal 'text' must be a number"),
        ('self.log("grows", [0] * int(1 + 100 * observation.time))', "has changed its size"),
    ],
)
@pytest.mark.parametrize("rate", [100, 1000])
def test_a_signal_that_is_no_number_is_a_fault(more, words, rate):
    with pytest.raises(ControllerError, match=words):
        run(scenario(f"controllers.mine.rate={rate}", more=more))


def test_at_the_physics_rate_each_row_has_its_own_signal():
    result = simulate(scenario("controllers.mine.rate=1000"))
    assert np.array_equal(result.columns["mine/angle"][:600], result.q[:600, 0])
    assert np.array_equal(result.columns["mine/late/0"][300:600], result.time[300:600])
    assert np.isnan(result.columns["mine/late/0"][:300]).all()


def test_a_signal_that_is_not_finite_leaves_the_summary_valid_json():
    scenario(more='self.log("odd", np.inf)')
    assert torquelab("run", "s.yaml", "--json").json["signals"]["mine/odd"]["max"] is None


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ("input: {cmd_val: [0, 0, 0]}", "did you mean 'cmd_vel'"),
        ("input: {cmd_vel: 3}", "input.cmd_vel: must be a map .* or a list"),
        ("set: {controllers.mine.gian: 3}", "unknown key 'gian'"),
        ("set: {controllers.mine.rate: 5000}", "above the physics rate"),
        ("set: {world.gravity: [0, 0, 0]}", "only a controller's settings"),
        ("trajectory: {joints: [hinge], points: [{time: 1, positions: [0]}]}", "unknown joint"),
        ("state: {base: {position: [0, 0, 1]}}", "its base is fixed"),
    ],
)
def test_a_bad_event_is_refused_at_load(event, words):
    with pytest.raises(InputError, match=words):
        scenario(f"events=[{{at: 0.1, {event}}}]")


def test_the_example_that_follows_cmd_vel_moves_its_tool_and_fills_a_sweeps_columns():
    file = ROOT / "examples" / "follow.yaml"
    columns = simulate(scenario_of(str(file))).columns
    assert [columns[f"tool0/{axis}"][[0, -1]] @ [-1, 1] for axis in "xyz"] == approx(
        [0, 0.1, -0.04], abs=2e-3
    )
    rows = torquelab(
        "sweep", file, "--vary", "controllers.follow.gain=2,40", "--workers=1", "--json"
    ).json
    assert [row["passed"] for row in rows] == [False, True]
    assert (
        f"is {rows[0]['follow/error/final']:.9g}, and should be at most 0.002" in rows[0]["unmet"]
    )
