"""A reference through points, each given as joint positions or as the pose of a frame."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pinocchio as pin

from torquelab.control.motion.spline import Reference, Setpoint, Spline, at_rest
from torquelab.control.motion.targets import Targets
from torquelab.control.motion.trajectory import knots_of, refuse_too_fast
from torquelab.errors import InputError, listed, within
from torquelab.robot.dynamics import Pose, Quaternion, rotation_from
from torquelab.robot.inverse_kinematics import EXACT, Collides, InverseKinematics, pose_weights
from torquelab.settings import JointValues, Vector3, setting
from torquelab.signals import Array

_UNLIMITED_JOINT_SPEED = 1.0  # rad/s, for an untimed waypoint on a joint with no velocity limit
_QUINTIC_PEAK = 2.0  # bounds a piece's greatest speed over its mean; from rest to rest it is 1.875
_SHORTEST_PIECE = 0.2  # s, of an untimed waypoint
_SPACING, _FEWEST_SAMPLES = 0.005, 24  # m on average, along a line
_JUMP = 0.5  # rad from one sample of a line to the next, which only a flip of the posture takes


@dataclass(frozen=True)
class PoseGoal:
    """What is left out stays as the last point has it, or with an `object` is at its origin."""

    frame: str = setting(description="The link or site to move")
    position: Vector3 | None = setting(None, "In the world [m]")
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]")
    quaternion: Quaternion | None = setting(None, "x, y, z, w, in place of `rpy`")
    object: str | None = setting(
        None, "`OBJECT` or `OBJECT/LINK`. The pose is then in that frame, as it lies at the start"
    )


@dataclass(frozen=True)
class Waypoint:
    target: JointValues | None = setting(
        None,
        "The joints' positions [rad or m]. A joint that is left out stays where the last point "
        "put it",
    )
    at: float | None = setting(
        None,
        "When it is due [s]. A time that would break a velocity limit is refused. Default: as "
        "soon as those limits allow, or at 1 rad/s with none",
        above=0,
    )
    pose: PoseGoal | None = setting(
        None,
        "The pose of a frame, for the joints that carry it. What it leaves out stays as the last "
        "point has it, or is at the origin of its `object`",
    )
    path: Literal["joint", "line"] = setting(
        "joint", "`line` moves the pose's frame in a straight line, from rest to rest"
    )


@dataclass(frozen=True)
class Waypoints:
    """Passes through points, on quintics that never overshoot one."""

    points: list[Waypoint] = setting(
        description="The points, in order. Each has a `target`, a `pose` or both"
    )
    type: Literal["waypoints"] = "waypoints"

    def build(self, targets: Targets) -> Reference:
        speeds = np.nan_to_num(targets.robot.velocity_limits, posinf=_UNLIMITED_JOINT_SPEED)
        times, legs = [0.0], [targets.initial[None]]
        for index, point in enumerate(self.points):
            with within("points", index):
                legs.append(rows := _leg(targets, point, legs[-1][-1]))
                pace = (len(rows) - 1) * (_QUINTIC_PEAK if len(rows) == 2 else 1.1)
                shortest = pace * (abs(np.diff(rows, axis=0)) / speeds).max()
                times.append(point.at or times[-1] + max(shortest, _SHORTEST_PIECE))
                if times[-1] <= times[-2]:
                    raise InputError(f"point {index} must come later than what precedes it")
        with within("points"):
            if not self.points:
                raise InputError("needs at least one point")
            spline = _joined(times, legs)
            firsts = np.cumsum([0, *(len(rows) - 1 for rows in legs[1:-1])])
            refuse_too_fast(targets.robot, np.maximum.reduceat(spline.peak_speeds(), firsts))
        return spline


def _joined(times: list[float], legs: list[Array]) -> Spline:
    """A leg with more than its two ends is a line, sampled at even times from rest to rest."""
    ends = knots_of(times, np.array([rows[-1] for rows in legs]))
    every, knots = [0.0], [ends[0]]
    for start, end, rows, last in zip(times, times[1:], legs[1:], ends[1:], strict=False):
        if len(rows) > 2:
            moments = np.linspace(start, end, len(rows))
            v = np.gradient(rows, moments, axis=0)
            a = np.diff(rows, 2, axis=0) / (moments[1] - moments[0]) ** 2
            knots[-1], last = at_rest(rows[0]), at_rest(rows[-1])
            knots += map(Setpoint, rows[1:-1], v[1:-1], a)
            every += moments[1:-1].tolist()
        knots.append(last)
        every.append(end)
    return Spline.through(every, knots)


def _leg(targets: Targets, point: Waypoint, start: Array) -> Array:
    """Return rows of joint positions, from the last point to this one."""
    if point.pose is None and (point.path == "line" or point.target is None):
        raise InputError(
            "needs a 'pose'" if point.path == "line" else "needs a 'target' or a 'pose'"
        )
    robot, goal, end = targets.robot, point.pose, targets.positions("target", point.target, start)
    if goal is None:
        return np.array([start, end])
    with within("pose", "frame"):
        place, first = (
            robot.parent_joint(goal.frame),
            robot.at(start, base=robot.start_base).pose(goal.frame),
        )
    with within("pose"):
        last, is_turned = _goal(targets, goal, first)
        solver = InverseKinematics(robot, place, pose_weights(True), base=robot.start_base)
        if not is_turned and len(solver.joints) < 6:  # it cannot keep its rotation too
            solver = InverseKinematics(robot, place, pose_weights(False), base=robot.start_base)
        if moved := listed(
            robot.joints[j] for j in solver.joints if end[j] != start[j] and len(solver.joints) <= 6
        ):
            raise InputError(f"it decides {moved}, so take that out of the point's target")
        if point.path == "line":
            return _line(solver, goal.frame, (first, last), start, end)
        with suppress(InputError):  # one that collides may be meant to press; `check` tells of it
            return np.array([start, solver.solved(goal.frame, last, end, _if_far(targets, end))])
        return np.array([start, solver.solved(goal.frame, last, end)])


def _if_far(targets: Targets, start: Array) -> Collides:
    """The posture at hand is taken even if it collides, and any other only if it is clear."""
    collides = targets.robot.collides
    return lambda q: bool(collides and abs(q - start).max() > _JUMP and collides(q))


def _goal(targets: Targets, goal: PoseGoal, last: Pose) -> tuple[Pose, bool]:
    """Return it in the world, and whether its rotation was given."""
    with within("object"):
        origin = targets.placement(goal.object) if goal.object else pin.SE3.Identity()
    rotation = rotation_from(goal.rpy, goal.quaternion)
    is_placed = goal.position or goal.object
    position = (
        origin.act(np.array(goal.position or (0.0, 0.0, 0.0))) if is_placed else last.position
    )
    turned = last.rotation if rotation is None else origin.rotation @ rotation
    return Pose(position, turned), rotation is not None


def _line(
    solver: InverseKinematics, frame: str, ends: tuple[Pose, Pose], start: Array, end: Array
) -> Array:
    """The joints that don't carry the frame go from `start` to `end` meanwhile."""
    first, last = ends
    way, turn = last.position - first.position, pin.log3(last.rotation @ first.rotation.T)
    length = float(np.linalg.norm(way) + 0.1 * np.linalg.norm(turn))
    times = np.linspace(0, 1, max(math.ceil(min(length, 10) / _SPACING), _FEWEST_SAMPLES) + 1)
    rows = [start]
    for share in (times**3 * (10 - 15 * times + 6 * times**2))[1:].tolist():
        pose = Pose(first.position + share * way, pin.exp3(share * turn) @ first.rotation)
        guess = start + share * (end - start)
        guess[solver.joints] = rows[-1][solver.joints]
        q, error = solver.nearest(pose, guess, EXACT / 100)
        if np.linalg.norm(error) > 10 * EXACT or abs(q - guess).max() > _JUMP:
            solver.solved(frame, last, start)  # it raises if the end itself is out of reach
            raise InputError(
                f"'{frame}' cannot follow the line past {(pose.position.round(3) + 0.0).tolist()}, "
                "at a joint's stop or a singular pose; use path: joint"
            )
        rows.append(q)
    return np.array(rows)
