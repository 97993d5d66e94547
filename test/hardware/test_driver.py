"""The driver's state machine against a robot that misbehaves in one way at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from robot_rig import NOISE, POSE, Rig, arm, assert_still, ended, stranger, ur5e
from support import rotor, scenario_of
from torquelab.errors import InputError
from torquelab.hardware.driver import Phase

JOINTS = ur5e().robot.joints


# Listeners


@pytest.mark.parametrize("command_joints", [None, list(JOINTS[::-1])])
def test_a_recorder_is_not_the_robot(command_joints):
    rig = arm(order=(5, 4, 3, 2, 1, 0), options={"command_joints": command_joints})
    rig.listeners = [stranger("/rosbag2_recorder", is_tool=True)]
    assert not rig.run(1).sent and "no robot listens" in rig.log
    rig.listeners.append(rig.controller)
    assert_still(rig.started().run(1))


def test_a_listener_that_says_nothing_is_the_robot_only_with_command_joints():
    for command_joints in (None, list(JOINTS)):
        rig = arm(options={"command_joints": command_joints})
        rig.listeners = [(controller := stranger("/motors"))]
        rig.controller = controller
        assert bool(rig.run(0.5).sent) == bool(command_joints)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"interface": "position"}, "as a position, and not as efforts"),
        ({"interface": ""}, "has no parameter interface_name"),
        ({"joints": ("elbow",)}, "unknown joint 'elbow'"),
        ({"joints": (JOINTS[0],) * 2}, "named twice"),
    ],
)
def test_a_listener_that_would_misread_the_efforts_gets_none(changes, reason):
    rig = arm()
    rig.listeners = [replace(rig.controller, **changes)]
    with pytest.raises(InputError, match=reason):
        rig.run(1)
    assert not rig.sent


@pytest.mark.parametrize("changes", [{"interface": "position"}, {"joints": JOINTS[::-1]}])
def test_one_that_comes_later_gets_none_either_and_control_goes_back(changes):
    rig = arm(has_manager=True, friction=0)
    rig.activate("/holder"), rig.run(0.1), rig.activate("/efforts"), rig.started().run(0.5)
    rig.listeners.append(stranger("/late", is_known=False))
    count = len(rig.sent)
    rig.run(0.06)
    rig.listeners[-1] = replace(rig.controller, name="/late", identity=b"2", **changes)
    assert len(ended(rig, "/late takes").sent) == count and rig.active == "/holder"
    assert_still(rig)


def test_a_newcomer_that_never_answers_does_not_leave_a_moving_arm_alone():
    rig, undisturbed = (arm(reference="moving").started().run(0.5) for _ in range(2))
    rig.listeners.append(stranger("/mute", is_known=False))
    assert rig.run(1).q == approx(undisturbed.run(1).q, abs=0.002) and rig.phase is Phase.DRIVING


def test_the_reference_and_the_fade_wait_for_an_inactive_controller():
    rig = arm(reference="moving", has_manager=True)
    rig.activate("/holder")
    assert not rig.run(2).sent and "is not active" in rig.log and "is driving" not in rig.log
    rig.activate("/efforts")
    rig.started().run(0.02)
    holding = rig.robot.at(POSE).gravity
    assert rig.driver.simulation.time < 0.03
    assert all(effort == approx(holding, abs=3) for _, effort, *_ in rig.sent)


def test_a_controller_that_is_switched_out_ends_the_run_and_is_left_so():
    rig = arm(has_manager=True).started().run(0.3)
    rig.activate("/holder")
    assert "nothing more can be sent" in ended(rig, "/efforts is not active").log


# Gravity


def test_gravity_is_never_guessed():
    with pytest.raises(InputError, match="compensates_gravity:=true"):
        arm(options={"compensates_gravity": None})
    pendulum = scenario_of("pendulum_balance", "initial.q=0")  # upright, it has no load yet
    with pytest.raises(InputError, match="gravity loads"):
        Rig(pendulum, pendulum, compensates_gravity=None)
    level = scenario_of({"robot": {"model": rotor()}, "physics": {"rate": 500}})
    assert Rig(level, level, compensates_gravity=None).started().sent


@pytest.mark.parametrize("compensates_gravity", [False, True])
@pytest.mark.parametrize("effort_scale", [1.0, 0.1, 0.0, -1.0])
def test_the_takeover_is_smooth_whatever_is_reported_as_effort(compensates_gravity, effort_scale):
    traits = {"compensates_gravity": compensates_gravity, "effort_scale": effort_scale}
    assert arm(law="soft", friction=0, **traits).started().run(1).farthest < 0.005


def test_a_scenario_without_gravity_still_suits_a_robot_that_compensates():
    weightless = "world.gravity=[0, 0, 0]"
    traits = {"compensates_gravity": True, "options": {"compensates_gravity": None}}
    assert arm(weightless, law="soft", friction=0, **traits).started().run(1).farthest < 0.005


def test_a_measured_effort_that_agrees_with_the_model_is_where_the_fade_starts():
    rig = arm(noise=(0, 0, 0), effort_scale=1.1, friction=0).started()
    assert rig.sent[0][1] == approx([1, 1.1, 1.1, 1.1, 1, 1] * rig.robot.at(POSE).gravity, abs=0.01)


@pytest.mark.parametrize("compensates_gravity", [False, True])
def test_the_robot_moves_as_in_simulation_whoever_carries_it(compensates_gravity):
    rig = arm(reference="moving", friction=0, compensates_gravity=compensates_gravity)
    simulation = rig.started().run(2).driver.simulation
    assert rig.q == approx(simulation.scenario.reference.at(simulation.time).q, abs=0.01)


def test_a_far_target_of_impedance_is_approached():
    scenario = scenario_of("ur5e_impedance", "events=[]", "physics.rate=500")
    rig = Rig(scenario, ur5e(0.0, f"initial.q={(scenario.initial_positions + 0.5).tolist()}"))
    assert rig.started().run(6).fastest < 1 and rig.farthest > 0.3


# States


@pytest.mark.parametrize("seconds", [0.15, 0.5, 0.95])
def test_states_that_are_old_from_the_start_are_refused(seconds):
    rig = arm(host_offset=-7)
    rig.delay(seconds)
    assert not rig.run(2).sent and "s old when it is published" in rig.log


@pytest.mark.parametrize("seconds", [1.05, 3])
def test_older_ones_fail_the_pulse(seconds):
    rig = arm()
    rig.delay(seconds)
    assert_still(ended(rig, "did not show a pulse"))
    assert "is driving" not in rig.log


@pytest.mark.parametrize("traits", [{"friction": 0.03}, {"friction": 0, "effort_scale": 0}])
@pytest.mark.parametrize("offset", [-1.05, -37])
def test_young_ones_on_a_third_clock_pass_it(offset, traits):
    rig = arm(stamp_offset=offset, **traits).started().run(1)
    assert "pulse" in rig.log and rig.phase is Phase.DRIVING and rig.farthest < 0.01


@pytest.mark.parametrize("seconds", [0.15, 0.17, 0.32, 0.5])
def test_a_delay_that_begins_while_it_waits_is_not_taken_for_another_clock(seconds):
    rig = arm(stamp_offset=0.5)
    rig.listeners = []
    rig.run(0.1).delay(seconds)
    rig.run(1).listeners.append(rig.controller)
    assert_still(ended(rig, "did not show a pulse"))


def test_a_known_offset_needs_no_pulse():
    rig = arm(stamp_offset=-0.5, options={"clock_offset": 0.5}).started()
    assert "pulse" not in rig.log


@pytest.mark.parametrize("seconds", [0.04, 0.5])
def test_states_that_turn_old_stop_it(seconds):
    rig = arm().started().run(0.6)
    rig.delay(seconds)
    assert_still(ended(rig, "no new state"))


@pytest.mark.parametrize("value", [0, 98, math.nan])
def test_a_short_run_of_false_values_is_left_out(value):
    rig = arm(friction=0).started().run(0.5)
    rig.corrupt(0.02, lambda rows, stamp: (0 * rows + [[value], [0], [0]], stamp))
    assert rig.run(1).phase is Phase.DRIVING and rig.farthest < 0.002


@pytest.mark.parametrize("seconds", [0.003, math.inf])
def test_one_joint_that_is_not_finite_is_left_out_like_any_false_value(seconds):
    rig = arm().started().run(0.5)
    rig.corrupt(seconds, lambda rows, stamp: (rows + np.where(np.eye(3, 6), np.nan, 0), stamp))
    assert rig.run(3).phase is (Phase.DRIVING if seconds < 1 else Phase.ENDED)
    assert_still(rig)


@pytest.mark.parametrize("scale", [-1, 0, 57.3])
def test_velocities_that_contradict_the_positions_stop_it_and_do_not_spoil_the_stop(scale):
    rig = arm(law="soft", reference="moving", friction=0, noise=(2e-5, 0, 0.002))
    rig.corrupt(math.inf, lambda rows, stamp: (rows * [[1], [scale], [1]], stamp))
    assert rig.started().run(1.5).driver.ending.status == "failed"
    assert rig.run(3).fastest < 2.5 and abs(rig.v).max() < 0.05


def test_one_spike_in_a_velocity_reaches_no_law():
    rig = arm(friction=0).started().run(0.5)
    rig.corrupt(0.003, lambda rows, stamp: (np.add(rows, [[0], [1000], [0]]), stamp))
    assert rig.run(1).phase is Phase.DRIVING and rig.farthest < 0.002


def test_a_second_driver_waits_and_noisy_reasons_are_said_once():
    rig = arm()
    rig.corrupt(1, lambda rows, stamp: (57.3 * rows, stamp))
    survey = rig.survey
    rig.survey = lambda is_urgent: replace(survey(is_urgent), has_rival=True)
    assert not rig.run(2).sent and "another torquelab_driver" in rig.log and len(rig.log.lines) < 5


def test_a_false_value_that_is_near_does_not_become_true_with_time():
    rig = arm().started().run(0.5)
    rig.corrupt(math.inf, lambda rows, stamp: (np.add(rows, [[0.2], [0], [0]]), stamp))
    assert_still(ended(rig, "further from the last"))


def test_zeros_before_the_first_reading_are_no_state():
    rig = arm()
    rig.corrupt(1, lambda rows, stamp: (0 * rows, stamp))
    assert not rig.run(0.9).sent and "all zeros" in rig.log
    assert_still(rig.started().run(0.5))


@pytest.mark.parametrize(("reference", "noise"), [("still", NOISE), ("moving", (0, 0, 0))])
def test_frozen_values_under_fresh_stamps_stop_it(reference, noise):
    rig = arm(reference=reference, noise=noise, friction=0.03).started().run(0.8)
    rig.freeze()
    assert rig.run(0.12).phase is Phase.STOPPING
    assert ended(rig, "are frozen").fastest < 2.5 and not rig.v.round(3).any()


def test_frozen_values_with_no_noise_show_once_the_effort_changes():
    later = "reference={type: waypoints, points: [{at: 1, target: {}}, {at: 2, target: 0}]}"
    rig = arm(later, noise=(0, 0, 0), friction=0.03).started().run(0.5)
    rig.freeze()
    assert_still(ended(rig, "are frozen"))


def test_values_that_were_frozen_before_the_start_are_refused():
    rig = arm()
    rig.freeze()
    assert not rig.run(1).sent and "are frozen" in rig.log


def test_one_frozen_encoder_is_enough():
    rig = arm().started().run(0.5)
    stuck = rig._rows()[:, :1]
    rig.corrupt(math.inf, lambda rows, stamp: (np.hstack((stuck, rows[:, 1:])), stamp))
    assert_still(ended(rig, "the values of shoulder_pan_joint are frozen"))


@pytest.mark.parametrize(("every", "is_driven"), [(4, True), (5, False), (17, False)])
def test_states_must_come_at_every_other_tick(every, is_driven):
    rig = arm(law="soft", every=every).run(1)
    assert (
        bool(rig.sent) == is_driven and ("too slowly for 'law' at 250 Hz" in rig.log) != is_driven
    )


def test_states_that_slow_down_stop_it():
    rig = arm(law="soft").started().run(0.5)
    rig.traits.every = 17
    rig.run(3)
    assert "too slowly" in rig.driver.ending.reason
    assert_still(rig)


def test_an_endless_joint_may_wrap_round():
    ramp = {"type": "waypoints", "points": [{"at": 6, "target": 9}]}
    law = {"law": {"type": "pd", "kp": 10, "kd": 1}}
    data = {"robot": {"model": rotor()}, "physics": {"rate": 500}, "reference": ramp}
    rig = Rig(*[scenario_of(data | {"controllers": law})] * 2)
    rig.corrupt(
        math.inf,
        lambda rows, stamp: (rows - [[math.tau], [0], [0]] * np.round(rows / math.tau), stamp),
    )
    assert rig.started().run(7).q == approx(9, abs=0.01)


def test_overspeed_stops_it():
    rig = arm("reference={type: step, at: 1, target: {shoulder_pan_joint: 1}}").started()
    assert "past its limit of 3.14" in rig.run(4).driver.ending.reason
    assert rig.fastest < 4.5 and rig.farthest < 0.6 and abs(rig.v).max() < 0.02


def test_a_runaway_error_stops_it_and_a_step_in_the_reference_does_not():
    step = "reference={type: step, at: 1, target: {shoulder_pan_joint: 1}}"
    assert arm(step, law="soft").started().run(3).phase is Phase.DRIVING
    rig = arm(
        "controllers.law.kp=20",
        law="soft",
        compensates_gravity=True,
        options={"compensates_gravity": False},
    )
    assert "past max_error" in rig.started().run(3).driver.ending.reason
