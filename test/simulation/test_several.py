"""Controllers that each own some of the joints."""

import numpy as np
import pytest
from pytest import approx

from support import scenario_of, simulate, write
from torquelab import InputError

LEG = {"robot": {"model": "leg2"}, "initial": {"q": [0.3, -0.5]}, "duration": 0.4}
HIP, KNEE = scenario_of(LEG).robot.joints


def constants(**efforts):
    owned = {"hip": [HIP], "knee": [KNEE], "other": [KNEE], "both": None}
    laws = {n: {"type": "constant", "effort": e, "joints": owned[n]} for n, e in efforts.items()}
    return LEG | {"controllers": laws, "handover": 0}


@pytest.mark.parametrize("kind", ["pd", "servo"])
def test_two_halves_of_one_law_make_its_run(kind):
    law = {"type": kind, "rate": 300, "delay": 0.002} | (
        {"kp": 30, "kd": 1} if kind == "pd" else {}
    )
    data = LEG | {"reference": {"type": "sine", "amplitude": 0.2, "frequency": 2}}
    data["robot"] = {"model": "leg2", "joints": {"*": {"servo_kp": 40, "servo_kd": 1}}}
    whole = simulate(data | {"controllers": {"c": law}}).summary
    halves = {name: law | {"joints": [name]} for name in (HIP, KNEE)}
    parts = simulate(data | {"controllers": halves}).summary
    assert (parts["state_hash"], parts["rms_error"]) == (whole["state_hash"], whole["rms_error"])


def test_each_has_its_own_rate_and_delay_and_may_answer_for_its_own_joints_alone():
    law = "from torquelab import Controller\nclass Clock(Controller):\n"
    write("law.py", law + "    def update(self, observation): return [observation.time]")
    timings = {HIP: {"rate": 100}, KNEE: {"rate": 250, "delay": 0.003}}
    laws = {name: {"type": "law.py:Clock", "joints": name, **own} for name, own in timings.items()}
    effort, steps = simulate(LEG | {"controllers": laws}).effort[1:], np.arange(400)
    assert approx(np.array([steps // 10 * 10, ((steps - 3) // 4 * 4).clip(0)]) / 1000) == effort.T


def test_a_switch_replaces_only_those_whose_joints_it_needs():
    switches = {0.05: "other", 0.1: "both", 0.15: ["hip", "knee"], 0.2: "both", 0.25: "knee"}
    events = [{"at": at, "switch": names} for at, names in switches.items()]
    run = simulate(
        constants(hip=1, knee=2, other=3, both=4)
        | {"events": [*events, {"at": 0.3, "stop": "knee"}]}
    )
    assert run.effort[25:350:50].tolist() == [
        [1, 2],
        [1, 3],
        [4, 4],
        [1, 2],
        [4, 4],
        [0, 2],
        [0, 0],
    ]
    assert [each["controller"] for each in run.summary["switches"]][:3] == [
        "hip+other",
        "both",
        "hip+knee",
    ]


def test_each_newcomer_fades_in_from_the_effort_on_its_own_joints():
    data = constants(both=4, hip=1, knee=2) | {"events": [{"at": 0.1, "switch": ["hip", "knee"]}]}
    effort = simulate(data, "handover=0.2").effort
    assert effort[[101, 201, 301]] == approx(np.array([[4, 4], [2.5, 3], [1, 2]]))


@pytest.mark.parametrize("change", ["active=[knee, both]", "events=[{at: 0, switch: knee+both}]"])
def test_two_owners_of_one_joint_are_refused_by_name(change):
    with pytest.raises(InputError, match=f"'knee' and 'both' cannot .* both own '{KNEE}'"):
        scenario_of(constants(knee=1, both=2), change)


def test_a_law_with_its_own_setting_of_that_name_keeps_it():
    law = "from torquelab import Controller\nclass Law(Controller):\n    joints: list[int]\n"
    write("law.py", law + "    def update(self, observation): return self.joints")
    laws = {"c": {"type": "law.py:Law", "joints": [1, 2]}}
    assert simulate(LEG | {"controllers": laws}).effort[-1].tolist() == [1, 2]
