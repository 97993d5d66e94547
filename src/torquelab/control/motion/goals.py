"""A trajectory that arrives while a controller runs: whether it is valid, and how it is joined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from torquelab.control.motion.spline import Reference, Setpoint, Spline, at_rest
from torquelab.control.motion.trajectory import knots_of, needed_speeds, refuse_too_fast
from torquelab.errors import InputError, listed, unknown
from torquelab.robot.robot import Robot
from torquelab.settings import own_name, setting
from torquelab.signals import Array, Indices, Observation

_STOPPING_TIME = 0.2  # s
_FARTHEST_START = 3600  # s; a later stamp is from the wall clock
_SHORTEST_LEAD_IN = 0.05  # s in which the reference joins a plan that has begun
_STALE = 0.5  # s by which the stamp of a goal that takes no time may lag
_SAME_TIME, _SAME_PLACE = 1e-3, 1e-4  # s, and rad or m
_ROUNDING = 1e-6  # rad or m, as of a limit that went through a 32-bit float
_START_TOLERANCE = 0.01  # rad or m, which is MoveIt's own
_REST = 1e-3  # rad/s or m/s
_REST_FRACTION = 0.01  # of the velocity limit


class TooLateError(InputError):
    """A trajectory ends in the past."""


class JointsError(InputError):
    """A trajectory names the wrong joints."""


@dataclass(frozen=True)
class TrajectoryPoint:
    time: float = setting(description="When it is due, from the trajectory's start [s]", minimum=0)
    positions: list[float] = setting(list, "One for each of `joints` [rad or m]")
    velocities: list[float] = setting(list, "One for each of `joints`, or none [rad/s or m/s]")
    accelerations: list[float] = setting(list, "One for each of `joints`, or none [rad/s² or m/s²]")


@dataclass(frozen=True)
class TrajectoryOptions:
    """A JointTrajectory. With no points, it stops the motion."""

    points: list[TrajectoryPoint] = setting(list, "The points to pass through")
    joints: list[str] | None = setting(
        None, "The joints that the points are for. Default: all of the controller's"
    )
    start: float | None = setting(None, "When it starts [s]. Default: the time of its event")


@dataclass(frozen=True)
class Goal:
    """Timed points, with a row for each and a column for each of the robot's joints."""

    delay: float  # s from now to its stamp
    times: Array  # s from its stamp
    positions: Array
    velocities: Array | None = None
    accelerations: Array | None = None


def columns_of(robot: Robot, names: Sequence[str] | None, owned: Indices) -> list[int]:
    """Return where some of a controller's joints are among the robot's."""
    own = [robot.joints[index] for index in owned]
    names = own if names is None else [own_name(name, robot.joints) for name in names]
    for name in names:
        if name not in own:
            raise JointsError(str(unknown("joint", name, own)))
    if not names or len(set(names)) < len(names):
        raise JointsError("it must name each of its joints once")
    return [robot.joints.index(name) for name in names]


def goal_of(given: TrajectoryOptions, columns: list[int], delay: float, q: Array) -> Goal:
    """A joint that is not among the columns rests at `q`."""

    def rows(part: str, rest: Array) -> Array | None:
        values = [getattr(point, part) for point in given.points]
        if not any(values):
            return None
        if any(len(each) != len(columns) for each in values):
            raise InputError(f"every point needs {len(columns)} {part}, one for each joint named")
        filled = np.tile(rest, (len(values), 1))
        filled[:, columns] = values
        return filled

    positions, *rates = map(rows, ("positions", "velocities", "accelerations"), at_rest(q))
    if positions is None:
        raise InputError("its points have no positions")
    return Goal(delay, np.array([point.time for point in given.points]), positions, *rates)


def joined(
    robot: Robot, owned: Indices, given: TrajectoryOptions, last: Reference, seen: Observation
) -> Spline:
    """Return the reference that goes on from `last` at the time of `seen`, or raise InputError."""
    setpoint = last.at(seen.time)
    if not given.points:
        return stopping(seen.time, setpoint)
    delay = 0.0 if given.start is None else given.start - seen.time
    if delay > _FARTHEST_START:
        raise InputError("its stamp is not in simulated time; leave it zero, or set use_sim_time")
    goal = goal_of(given, columns_of(robot, given.joints, owned), delay, setpoint.q)
    return following(robot, goal, seen.time, setpoint, seen.q)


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
