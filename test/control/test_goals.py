"""Which live trajectories are taken. The plans are time-optimal ones, sampled as MoveIt does."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from plans import time_optimal
from torquelab import InputError, load_robot
from torquelab.control.motion.goals import Goal, TooLateError, following
from torquelab.control.motion.spline import at_rest

ROBOT = load_robot("ur5e")
HOME = np.array([0, -1.5, 1.5, -1.5, -1.5, 0])
ELBOW = np.eye(6)[2]
NOW = 7.0


def follow(goal, reference=HOME, measured=HOME):
    return following(ROBOT, goal, NOW, at_rest(reference), measured)


def plan(target, speed=np.pi, acceleration=15, start=HOME):
    return Goal(0.0, *time_optimal(start, target, speed, acceleration))


def targets():
    return np.random.default_rng(0).uniform(-3, 3, (40, 6))


@pytest.mark.parametrize("delay", [0, 0.002, -0.002, 1.0])
@pytest.mark.parametrize("acceleration", [3, 15, 17, 22, 40])
def test_a_time_optimal_plan_is_followed_through_its_points(acceleration, delay):
    for target in targets():
        goal = replace(plan(target, acceleration=acceleration), delay=delay)
        spline = follow(goal)
        reached = spline.positions(spline.times[-1] - goal.times[-1] + goal.times[1:])
        assert reached == approx(goal.positions[1:], abs=1e-4)
        for waiting in (0, max(delay - 0.3, 0)):
            assert np.array(spline.at(NOW + waiting)) == approx(np.array(at_rest(HOME)), abs=1e-9)


def test_a_plan_starts_from_where_the_arm_has_sagged_to():
    sagged = HOME - 0.05 * ELBOW
    goal = plan(sagged - 2 * ELBOW, acceleration=60, start=sagged)
    assert follow(goal, measured=sagged).at(99).q == approx(sagged - 2 * ELBOW)
    with pytest.raises(InputError, match="elbow_joint' needs a speed"):
        follow(goal, reference=HOME + ELBOW, measured=HOME + ELBOW)


def test_a_plan_for_a_slightly_faster_robot_is_refused():
    for target in targets():
        with pytest.raises(InputError, match=r"needs a speed of 3\.\d+, over its limit of 3\.14"):
            follow(plan(target, speed=1.025 * np.pi))


def test_so_is_one_whose_velocities_hide_it():
    goal = plan(HOME - 3 * ELBOW, speed=1.1 * np.pi)
    with pytest.raises(InputError, match="needs a speed"):
        follow(replace(goal, velocities=goal.velocities.clip(-np.pi, np.pi)))


@pytest.mark.parametrize(("seconds", "acceleration"), [(0.1, 0), (1, 0), (1, 1e3), (0.1, 1e4)])
def test_and_a_move_from_rest_to_rest_that_is_slow_enough_only_on_average(seconds, acceleration):
    positions = np.array([HOME, HOME - 0.8 * np.pi * seconds * ELBOW])
    accelerations = np.outer([-acceleration, acceleration], ELBOW)
    with pytest.raises(InputError, match="needs a speed"):
        follow(Goal(0.0, np.array([0, seconds]), positions, 0 * positions, accelerations))


@pytest.mark.parametrize("delay", [0, 0.001, -0.01])
def test_a_single_point_at_time_zero_is_where_the_robot_is(delay):
    here, still = HOME + 0.02 * ELBOW, np.zeros((1, 6))
    goal = Goal(delay, np.zeros(1), here[None], still, still)
    assert follow(goal, measured=here).at(NOW + 0.2).q == approx(here)
    with pytest.raises(InputError, match="needs a speed"):
        follow(replace(goal, positions=goal.positions + ELBOW))
    with pytest.raises(TooLateError):
        follow(replace(goal, delay=-2.0))


def test_a_joint_may_go_to_its_stop_or_stay_pressed_into_it_but_not_pass_it():
    at_stop = np.where(ELBOW, ROBOT.upper, HOME)
    assert follow(plan(at_stop + 1e-7 * ELBOW)).at(99).q == approx(at_stop)
    pressed, turn = at_stop + 2e-3 * ELBOW, np.eye(6)[0]
    assert follow(plan(pressed + turn, start=pressed), at_stop, pressed).at(99).q[0] == approx(1)
    with pytest.raises(InputError, match="leaves the range of elbow_joint"):
        follow(plan(pressed))


def test_the_last_point_is_at_rest_to_within_a_planners_step():
    goal = plan(HOME - ELBOW)
    goal.velocities[-1] = -15e-3 * ELBOW
    spline = follow(goal)
    assert spline.at(spline.times[-1] - 1e-9).v == approx(0, abs=1e-6)
    goal.velocities[-1] = -0.2 * ELBOW
    with pytest.raises(InputError, match="must be at rest"):
        follow(goal)


def test_an_end_that_is_sampled_twice_counts_once():
    goal = plan(HOME - ELBOW)
    twice = [np.concatenate((part, part[-1:])) for part in list(vars(goal).values())[1:]]
    assert follow(Goal(0.0, *twice)).times == follow(goal).times
    twice[1][-1] += 0.1
    with pytest.raises(InputError, match="later than the one before"):
        follow(Goal(0.0, *twice))
