"""NAME/follow_joint_trajectory, the action through which MoveIt drives an arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from torquelab import messages
from torquelab.control.goals import TooLateError
from torquelab.control.spline import Spline
from torquelab.errors import InputError, unknown
from torquelab.ros.controller.duty import Duty
from torquelab.ros.controller.live import JointsError, LiveReferences
from torquelab.ros.conversion import message, nanoseconds_of
from torquelab.ros.protocol import Request
from torquelab.signals import Array

Result = FollowJointTrajectory.Result

_FEEDBACK_INTERVAL = 0.05  # s
_GOAL_TIME_TOLERANCE = 1.0  # s, if the goal gives none
_REFUSALS = {JointsError: Result.INVALID_JOINTS, TooLateError: Result.OLD_HEADER_TIMESTAMP}


@dataclass
class _Motion:
    handle: Any
    spline: Spline
    path_tolerance: Array  # a row for position and one for velocity
    goal_tolerance: Array
    deadline: float
    outcome: Future
    next_feedback: float = 0.0


class TrajectoryAction:
    def __init__(self, duty: Duty, references: LiveReferences) -> None:
        self._references = references
        self._duty, self._joints = duty, duty.robot.joints
        self._motions: list[_Motion] = []
        duty.watchers.append(self._watch)
        ActionServer(
            duty.node,
            FollowJointTrajectory,
            f"{duty.name}/follow_joint_trajectory",
            self._execute,
            cancel_callback=self._on_cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    async def _execute(self, handle: Any) -> Any:
        goal = handle.request
        try:
            if goal.multi_dof_trajectory.points:
                raise InputError("a multi-DOF trajectory cannot be followed")
            tolerances = (
                self._tolerances(goal.path_tolerance),
                self._tolerances(goal.goal_tolerance),
            )
            spline = self._references.follow(goal.trajectory)
        except InputError as error:
            handle.abort()
            return Result(
                error_code=_REFUSALS.get(type(error), Result.INVALID_GOAL), error_string=str(error)
            )
        deadline = spline.times[-1] + (
            nanoseconds_of(goal.goal_time_tolerance) / 1e9 or _GOAL_TIME_TOLERANCE
        )
        motion = _Motion(
            handle, spline, *tolerances, deadline, Future(executor=self._duty.node.executor)
        )
        self._motions.append(motion)
        self._watch()
        code, reason = await motion.outcome
        if handle.is_cancel_requested:
            handle.canceled()
        elif code == Result.SUCCESSFUL:
            handle.succeed()
        else:
            handle.abort()
        return Result(error_code=code, error_string=reason)

    def _on_cancel(self, handle: Any) -> CancelResponse:
        for motion in [motion for motion in self._motions if motion.handle is handle]:
            self._stop(motion, Result.SUCCESSFUL, "cancelled")
        return CancelResponse.ACCEPT

    def _tolerances(self, given: list[Any]) -> Array:
        """Both 0 and -1 mean that there is none."""
        tolerances = np.full((2, len(self._joints)), np.inf)
        for tolerance in given:
            if tolerance.name not in self._joints:
                raise JointsError(
                    f"in a tolerance: {unknown('joint', tolerance.name, self._joints)}"
                )
            bounds = (tolerance.position, tolerance.velocity)
            tolerances[:, self._joints.index(tolerance.name)] = [
                b if b > 0 else np.inf for b in bounds
            ]
        return tolerances

    def _watch(self) -> None:
        duty = self._duty
        for motion in list(self._motions):
            if not (duty.request and duty.is_driving):
                self._end(motion, Result.INVALID_GOAL, "the controller was switched out or reset")
            elif duty.host.controller.reference is not motion.spline:
                self._end(
                    motion, Result.INVALID_GOAL, "pre-empted by another trajectory, or by a reset"
                )
            else:
                self._judge(motion, duty.request)

    def _judge(self, motion: _Motion, request: Request) -> None:
        observation = request.observation
        actual = np.array([observation.q, observation.v])
        desired = np.array(motion.spline.at(observation.time)[:2])
        if observation.time >= motion.next_feedback:
            motion.next_feedback = observation.time + _FEEDBACK_INTERVAL
            motion.handle.publish_feedback(self._feedback(motion, request, desired, actual))
        is_under_way = observation.time < motion.spline.times[-1]
        violation = self._violation(
            desired - actual, motion.path_tolerance if is_under_way else motion.goal_tolerance
        )
        if violation and is_under_way:
            self._stop(motion, Result.PATH_TOLERANCE_VIOLATED, violation)
        elif violation and observation.time > motion.deadline:
            self._end(motion, Result.GOAL_TOLERANCE_VIOLATED, violation)
        elif not (violation or is_under_way):
            self._end(motion, Result.SUCCESSFUL, "")

    def _violation(self, error: Array, tolerance: Array) -> str:
        for row, column in np.argwhere(abs(error) > tolerance):
            what = ("position", "velocity")[row]
            return (
                f"'{self._joints[column]}' is off in {what} by {error[row, column]:.3g}, beyond "
                f"{tolerance[row, column]:g}"
            )
        return ""

    def _feedback(self, motion: _Motion, request: Request, desired: Array, actual: Array) -> Any:
        elapsed = messages.time(round(1e9 * (request.observation.time - motion.spline.times[0])))
        points = {
            name: message(
                "trajectory_msgs/JointTrajectoryPoint",
                {"positions": q, "velocities": v, "time_from_start": elapsed},
            )
            for name, (q, v) in {
                "desired": desired,
                "actual": actual,
                "error": desired - actual,
            }.items()
        }
        header = message("std_msgs/Header", messages.header("", request.nanoseconds))
        return FollowJointTrajectory.Feedback(
            header=header, joint_names=list(self._joints), **points
        )

    def _stop(self, motion: _Motion, code: int, reason: str) -> None:
        if self._duty.is_driving and self._duty.host.controller.reference is motion.spline:
            self._references.stop()
        self._end(motion, code, reason)

    def _end(self, motion: _Motion, code: int, reason: str) -> None:
        self._motions = [other for other in self._motions if other is not motion]
        motion.outcome.set_result((code, reason))
        self._duty.node.executor.wake()  # or it would not resume _execute
