"""A trajectory that arrives while a controller runs: whether it is valid, and how it is joined."""

from dataclasses import dataclass

import numpy as np

from torquelab.control.spline import Setpoint, Spline, at_rest
from torquelab.control.trajectory import knots_of, needed_speeds, refuse_too_fast
from torquelab.errors import InputError, listed
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_STOPPING_TIME = 0.2  # s
_SHORTEST_LEAD_IN = 0.05  # s in which the reference joins a plan that has begun
_STALE = 0.5  # s by which the stamp of a goal that takes no time may lag
_SAME_TIME, _SAME_PLACE = 1e-3, 1e-4  # s, and rad or m
_ROUNDING = 1e-6  # rad or m, as of a limit that went through a 32-bit float
_START_TOLERANCE = 0.01  # rad or m, which is MoveIt's own
_REST = 1e-3  # rad/s or m/s
_REST_FRACTION = 0.01  # of the velocity limit


class TooLateError(InputError):
    """A trajectory ends in the past."""


@dataclass(frozen=True)
class Goal:
    """Timed points, with a row for each and a column for each of the robot's joints."""

    delay: float  # s from now to its stamp
    times: Array  # s from its stamp
    positions: Array
    velocities: Array | None = None
    accelerations: Array | None = None


def stopping(now: float, setpoint: Setpoint) -> Spline:
    """Return a smooth stop."""
    end = at_rest(setpoint.q + setpoint.v * _STOPPING_TIME / 2)
    return Spline.through([now, now + _STOPPING_TIME], [setpoint, end])


def following(robot: Robot, goal: Goal, now: float, setpoint: Setpoint, measured: Array) -> Spline:
    """Go on from the current setpoint, so that neither it nor the effort jumps.

    Raises InputError for a goal that breaks a limit.
    """
    rows, offsets = _schedule(goal)
    past = int(np.count_nonzero(offsets <= 0))
    ahead = min(int(np.searchsorted(offsets, _SHORTEST_LEAD_IN)), len(rows) - 1) if past else 0
    positions = np.vstack((setpoint.q, goal.positions[rows[ahead:]]))
    velocities, accelerations = (
        None if part is None else np.vstack((start, part[rows[ahead:]]))
        for part, start in ((goal.velocities, setpoint.v), (goal.accelerations, setpoint.a))
    )
    _refuse_out_of_range(robot, positions[1:], setpoint.q, measured)
    if velocities is not None:
        limits = np.nan_to_num(robot.velocity_limits, posinf=0)
        if (abs(velocities[-1]) > np.maximum(_REST, _REST_FRACTION * limits)).any():
            raise InputError("its last point must be at rest")
        velocities[-1] = 0
    if accelerations is not None and not past and goal.times[0] == 0:
        accelerations[1] = 0  # it is that of the motion to come, and would bend the wait before it
    times = [now, *(now + offsets[ahead:]).tolist()]
    knots = [setpoint, *knots_of(times, positions, velocities, accelerations)[1:]]
    spline = Spline.through(times, knots)
    if goal.velocities is None:
        refuse_too_fast(robot, spline.peak_speeds(), ahead)
        return spline
    if past:
        # A plan that begins where the robot is answers for its own motion, and not for the way in
        # which the reference, which a loaded joint sags from, joins it.
        own_times = offsets.tolist()
        given = None if goal.accelerations is None else goal.accelerations[rows]
        own = knots_of(own_times, goal.positions[rows], goal.velocities[rows], given)
        start = Spline.through(own_times, own).at(0.0).q
        if (np.minimum(abs(start - measured), abs(start - setpoint.q)) <= _START_TOLERANCE).all():
            refuse_too_fast(robot, needed_speeds(own_times, own)[past - 1 :], past)
            return spline
    refuse_too_fast(robot, needed_speeds(times, knots), ahead)
    return spline


def _schedule(goal: Goal) -> tuple[list[int], Array]:
    """Return the rows that count, and the s from now to each."""
    rows, times = list(range(len(goal.times))), goal.times
    # A planner samples its end as well, which may all but coincide with its last regular sample.
    if (
        len(rows) > 2
        and 0 <= times[-1] - times[-2] < _SAME_TIME
        and abs(goal.positions[-1] - goal.positions[-2]).max() < _SAME_PLACE
    ):
        del rows[-2]
    if (np.diff(times[rows]) <= 0).any():
        raise InputError("each point's time_from_start must be later than the one before")
    if times.tolist() == [0] and goal.delay > -_STALE:  # MoveIt's plan to where the robot is
        return rows, np.array([max(goal.delay, _STOPPING_TIME)])
    # A stamp of "now" can be a little ahead of the controller's last tick.
    is_now = len(rows) > 1 and times[0] == 0 and 0 < goal.delay < _SHORTEST_LEAD_IN
    offsets = times[rows] + (0.0 if is_now else goal.delay)
    if offsets[-1] <= 0:
        raise TooLateError("it has no point in the future")
    return rows, offsets


def _refuse_out_of_range(robot: Robot, positions: Array, *starts: Array) -> None:
    """A joint may stay where it is, though a stop is soft and lets it rest a little beyond."""
    lower = np.min([robot.lower, *starts], axis=0) - _ROUNDING
    upper = np.max([robot.upper, *starts], axis=0) + _ROUNDING
    is_outside = ((positions < lower) | (positions > upper)).any(axis=0)
    if is_outside.any():
        raise InputError(f"it leaves the range of {listed(np.array(robot.joints)[is_outside])}")
