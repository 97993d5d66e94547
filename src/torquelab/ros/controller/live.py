"""References that arrive while the controller runs. They last until it is switched out or reset."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from trajectory_msgs.msg import JointTrajectory

from torquelab.control.goals import Goal, TooLateError, following, stopping
from torquelab.control.impedance import Impedance
from torquelab.control.spline import Setpoint, Spline, at_rest
from torquelab.errors import InputError, unknown
from torquelab.ros.controller.duty import Duty
from torquelab.ros.conversion import nanoseconds_of, pose_of
from torquelab.settings import own_name
from torquelab.signals import Array, Observation

_PARTS = ("positions", "velocities", "accelerations")
_FARTHEST_START = 3600  # s; a later stamp is from the wall clock


class JointsError(InputError):
    """A trajectory names the wrong joints."""


class LiveReferences:
    def __init__(self, duty: Duty) -> None:
        self._duty, self._robot = duty, duty.robot
        node, law = duty.node, duty.host.controller
        if law.tracks_reference:
            node.create_subscription(
                JointTrajectory, f"{duty.name}/joint_trajectory", self._on_trajectory, 1
            )
        if isinstance(law, Impedance):
            node.create_subscription(PoseStamped, f"{duty.name}/target_pose", self._on_pose, 1)

    def follow(self, message: JointTrajectory) -> Spline:
        """Make it the reference, or raise InputError."""
        seen, stamp, setpoint = self._now()
        columns = self._columns(list(message.joint_names))
        delay = (
            (nanoseconds_of(message.header.stamp) - stamp) / 1e9
            if nanoseconds_of(message.header.stamp)
            else 0.0
        )
        if delay > _FARTHEST_START:
            raise InputError(
                "its stamp is not in simulated time; leave it zero, or set use_sim_time"
            )
        points = list(message.points)
        positions, velocities, accelerations = (
            _rows(points, part, columns, rest)
            for part, rest in zip(_PARTS, at_rest(setpoint.q), strict=True)
        )
        if not points:
            raise TooLateError("it has no point in the future")
        if positions is None:
            raise InputError("its points have no positions")
        times = np.array([nanoseconds_of(point.time_from_start) / 1e9 for point in points])
        goal = Goal(delay, times, positions, velocities, accelerations)
        spline = following(self._robot, goal, seen.time, setpoint, seen.q)
        self._duty.host.controller.reference = spline
        return spline

    def stop(self) -> None:
        """Bring the reference smoothly to rest."""
        seen, _, setpoint = self._now()
        self._duty.host.controller.reference = stopping(seen.time, setpoint)

    def _now(self) -> tuple[Observation, int, Setpoint]:
        duty = self._duty
        if not (duty.request and duty.is_driving):
            raise InputError(f"'{duty.name}' is on standby; switch to it first")
        seen, reference = duty.request.observation, duty.host.controller.reference
        return seen, duty.request.nanoseconds, reference.at(seen.time)

    def _columns(self, names: list[str]) -> list[int]:
        names = [own_name(name, self._robot.joints) for name in names]
        for name in names:
            if name not in self._robot.joints:
                raise JointsError(str(unknown("joint", name, self._robot.joints)))
        if not names or len(set(names)) < len(names):
            raise JointsError("it must name each of its joints once")
        return [self._robot.joints.index(name) for name in names]

    def _on_trajectory(self, message: JointTrajectory) -> None:
        try:
            self.follow(message) if message.points else self.stop()
        except InputError as error:
            self._duty.node.get_logger().error(f"trajectory refused: {error}")

    def _on_pose(self, message: PoseStamped) -> None:
        law: Any = self._duty.host.controller
        try:
            self._now()
            law.goal = pose_of(message.pose, message.header.frame_id)
        except InputError as error:
            self._duty.node.get_logger().error(f"target refused: {error}", throttle_duration_sec=1)


def _rows(points: list[Any], part: str, columns: list[int], rest: Array) -> Array | None:
    """Return a row for each point. A joint that isn't named is at `rest`."""
    given = [getattr(point, part) for point in points]
    if not any(given):
        return None
    if any(len(values) != len(columns) for values in given) or not np.isfinite(given).all():
        raise InputError(
            f"every point needs {len(columns)} finite {part}, one for each joint named"
        )
    rows = np.tile(rest, (len(points), 1))
    rows[:, columns] = given
    return rows
