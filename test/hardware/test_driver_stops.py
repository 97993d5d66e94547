"""How the driver brakes an arm, holds it and hands it back."""

import math

import pytest
from pytest import approx

from robot_rig import NOISE, Rig, Traits, arm, assert_still, controlled, ended, ur5e
from torquelab.errors import InputError
from torquelab.hardware.driver import Phase


@pytest.mark.parametrize("compensates_gravity", [False, True])
def test_ctrl_c_brakes_a_moving_arm_and_leaves_the_effort_that_holds(compensates_gravity):
    rig = arm(
        reference="moving", noise=(0, 0, 0), friction=0, compensates_gravity=compensates_gravity
    )
    rig.started().run(1).driver.interrupt()
    q, speed = rig.q, abs(rig.v).max()
    ended(rig, "stopped by the user", "interrupted")
    assert speed > 1 and abs(rig.q - q).max() < 0.15 and abs(rig.v).max() < 0.01
    assert rig.sent[-1][1] == approx(
        rig.robot.at(rig.q).gravity * (not compensates_gravity), abs=0.1
    )


def test_it_brakes_harder_before_a_joints_stop():
    rig = arm(
        "robot.joints.shoulder_pan_joint.lower=-0.45",
        "reference.frequency=1",
        reference="moving",
        friction=0,
    )
    rig.started()
    while rig.q[0] > -0.3:
        rig.run(0.002)
    rig.driver.interrupt()
    assert rig.v[0] < -1 and rig.run(1).q[0] > -0.42


def test_it_holds_a_payload_that_the_model_lacks():
    plant = ur5e(0.01, "robot.payload={mass: 3, link: tool0}")
    rig = Rig(controlled(), plant, Traits(noise=NOISE)).started().run(1.5)
    q = rig.q
    rig.freeze()
    assert ended(rig, "frozen").q == approx(q, abs=0.02)


@pytest.mark.parametrize("delay", [0.1, 0.6, 1.0])
def test_a_payload_that_it_has_only_met_in_motion_is_held_when_states_fail_during_a_stop(delay):
    plant = ur5e(0.03, "robot.payload={mass: 2, link: tool0}")
    rig = Rig(controlled("stiff", "moving", "reference.amplitude=0.15"), plant, Traits(noise=NOISE))
    rig.started().run(1.3).driver.interrupt()
    q = rig.run(delay).q
    rig.corrupt(math.inf, lambda *_: None)
    assert ended(rig, "while it stopped, no new state").q == approx(q, abs=0.1)


def test_after_a_fault_it_holds_an_arm_that_nothing_else_would_until_ctrl_c():
    rig = arm(friction=0).started().run(0.3)
    rig.law_fault = "no more"
    assert rig.run(10).phase is Phase.STOPPING and "until Ctrl-C" in rig.log
    assert_still(rig)
    rig.driver.interrupt()
    assert rig.run(0.4).phase is Phase.ENDED and "no more" in rig.driver.ending.reason


def test_it_holds_again_when_the_states_come_back():
    rig = arm(friction=0).started().run(0.6)
    rig.corrupt(0.4, lambda *_: None)
    assert rig.run(10).phase is Phase.STOPPING
    assert_still(rig)


@pytest.mark.parametrize("fault", [lambda rig: rig.driver.interrupt(), Rig.freeze])
@pytest.mark.parametrize("is_named", [False, True])
def test_control_goes_back_to_the_controller_that_held(fault, is_named):
    rig = arm(friction=0, has_manager=True, options={"hold_controller": "holder" * is_named})
    if not is_named:
        rig.activate("/holder"), rig.run(0.1), rig.activate("/efforts")
    fault(rig.started().run(0.5))
    assert "control is back with /holder" in rig.run(5).log and rig.active == "/holder"
    assert_still(rig)


def test_it_goes_on_holding_if_the_manager_refuses():
    rig = arm(friction=0, has_manager=True, options={"hold_controller": "holder"})
    rig.switch, rig.started().is_law_alive = lambda *_: None, False
    assert "has not let /holder hold" in rig.run(8).log and rig.phase is Phase.STOPPING
    assert_still(rig)


def test_a_holder_that_does_not_exist_is_refused_before_it_drives():
    with pytest.raises(InputError, match="did you mean 'holder'"):
        arm(has_manager=True, options={"hold_controller": "hodler"}).run(1)


def test_the_last_command_is_repeated_for_a_listener_that_loses_most():
    rig = arm(command_loss=0.7, law="soft", options={"safe_effort": 0.25}).started().run(0.3)
    rig.driver.interrupt()
    assert rig.run(6, until=Phase.ENDED).effort.tolist() == [0.25] * 6


@pytest.mark.parametrize("reference", ["still", "moving"])
def test_the_guard_outlives_a_driver_that_is_killed(reference):
    rig = arm(reference=reference, friction=0, is_guarded=True).started().run(1)
    rig.is_killed, q = True, rig.q
    assert abs(rig.run(5).q - q).max() < 0.1 and abs(rig.v).max() < 1e-3
