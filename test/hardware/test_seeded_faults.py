"""Seeded runs of a UR5e: no mixture of faults moves it far, and no healthy one is stopped."""

import math

import numpy as np
import pytest

from robot_rig import LAWS, Rig, controlled, healthy_traits, stranger, ur5e
from torquelab.hardware.driver import Phase

BATCHES, RUNS = 40, 25


def wild_position(rig):
    def change(rows, stamp):
        rows[0, joint] = 98
        return rows, stamp

    joint = rig.random.integers(6)
    rig.corrupt(rig.random.choice([0.003, 0.05, math.inf]), change)


def newcomer(rig, **known):
    """It takes a while to say what it is."""
    unknown = stranger(f"/node{len(rig.listeners)}", is_known=False)
    rig.listeners.append(unknown)

    def answer():
        rig.listeners[rig.listeners.index(unknown)] = stranger(unknown.name, **known)

    rig.after(rig.random.uniform(0, 0.3), answer)


FAULTS = {
    "old states": lambda rig: rig.traits.is_stamped and rig.delay(0.5),
    "zeros": lambda rig: rig.corrupt(0.02, lambda rows, stamp: (0 * rows, stamp)),
    "zeros for good": lambda rig: rig.corrupt(math.inf, lambda rows, stamp: (0 * rows, stamp)),
    "wild position": wild_position,
    "frozen": lambda rig: rig.freeze(),
    "silence": lambda rig: rig.corrupt(rig.random.choice([0.15, 0.5, math.inf]), lambda *_: None),
    "ctrl-c": lambda rig: rig.driver.interrupt(),
    "law raises": lambda rig: setattr(rig, "law_fault", "no more"),
    "law dies": lambda rig: setattr(rig, "is_law_alive", False),
    # Only a controller on the robot's side can outlive the driver.
    "driver dies": lambda rig: setattr(rig, "is_killed", rig.traits.is_guarded),
    "recorder": lambda rig: rig.listeners.append(stranger("/rosbag2_recorder", is_tool=True)),
    "plotter": newcomer,
    "deactivated": lambda rig: rig.traits.has_manager and rig.activate("/holder"),
}


def drawn_rig(seed, reference, least_friction=0.0):
    """Its controller comes up after a recorder, and under a manager is inactive at first."""
    random = np.random.default_rng(seed)
    traits, law = healthy_traits(random), random.choice(list(LAWS))
    # With no states and no controller that holds, only friction keeps an arm on a fixed effort.
    friction = max(random.choice([0, 0, 0.01, 0.03]), least_friction * (not traits.has_manager))
    plant = ur5e(float(friction))
    rig = Rig(controlled(law, reference), plant, traits, seed)
    rig.listeners = [stranger("/_ros2cli_1", is_tool=True), stranger("/plotter")]
    rig.after(random.uniform(0, 0.05), lambda: rig.listeners.append(rig.controller))
    if traits.has_manager:
        rig.active = "/holder"
        rig.after(0.06, lambda: rig.activate("/efforts"))
    return rig


def run_with_faults(rig, earliest, latest):
    names = rig.random.choice(list(FAULTS), rig.random.integers(1, 4), replace=False).tolist()
    for name in names:
        rig.after(rig.random.uniform(earliest, latest), lambda name=name: FAULTS[name](rig))
    rig.run(latest + 0.3)
    if rig.phase is not Phase.ENDED:
        rig.driver.interrupt()
    rig.run(0.5 if rig.is_killed else 5, until=Phase.ENDED).run(1)
    assert rig.is_killed or rig.phase is Phase.ENDED, names
    assert all(rig.controller in heard and active == "/efforts" for *_, heard, active in rig.sent)
    return names


def check_still(seed):
    rig = drawn_rig(seed, "still", least_friction=0.01)
    names = run_with_faults(rig, 0, 0.6)
    assert rig.farthest < 0.1 and rig.fastest < 1, (seed, names, rig.traits, rig.log.lines)
    return rig


def check_moving(seed):
    rig = drawn_rig(seed, "moving", least_friction=0.03)
    names = run_with_faults(rig, 0.4, 1.2)
    robot, story = rig.robot, (seed, names, rig.traits, rig.log.lines)
    assert rig.fastest < robot.velocity_limits.min() and rig.farthest < 1, story
    assert abs(rig.v).max() < 0.05, story
    return rig


def check_healthy(seed):
    rig = drawn_rig(seed, "moving" if seed % 2 else "still").started()
    for start in np.cumsum(rig.random.uniform(0.1, 0.5, 3)):
        rig.after(start, lambda: rig.corrupt(0.05, lambda *_: None))
    rig.run(1.2)
    assert rig.phase is Phase.DRIVING, (seed, rig.traits, rig.log.lines)
    return rig


@pytest.mark.parametrize("batch", range(BATCHES))
def test_an_arm_that_is_told_to_hold_still_does_so_through_any_faults(batch):
    for seed in range(RUNS * batch, RUNS * (batch + 1)):
        check_still(seed)


@pytest.mark.parametrize("batch", range(BATCHES // 5))
def test_an_arm_that_moves_stops_within_its_limits(batch):
    for seed in range(RUNS * batch, RUNS * (batch + 1)):
        check_moving(seed)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_healthy_run_is_never_stopped(batch):
    for seed in range(RUNS * batch, RUNS * (batch + 1)):
        check_healthy(seed)
