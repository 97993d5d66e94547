"""NAME/follow_joint_trajectory, the action through which MoveIt drives an arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from torquelab import messages
from torquelab.control.motion.goals import JointsError, TooLateError, TrajectoryOptions
from torquelab.control.motion.tolerances import GoalMonitor, Outcome, tolerances
from torquelab.errors import InputError
from torquelab.ros.controller.duty import Duty
from torquelab.ros.controller.live import LiveInputs
from torquelab.ros.conversion import message, nanoseconds_of
from torquelab.ros.protocol import Request
from torquelab.signals import Array

Result = FollowJointTrajectory.Result

_FEEDBACK_INTERVAL = 0.05  # s
_REFUSALS = {JointsError: Result.INVALID_JOINTS, TooLateError: Result.OLD_HEADER_TIMESTAMP}


@dataclass
class _Motion:
    handle: Any
    monitor: GoalMonitor
    outcome: Future
    next_feedback: float = 0.0


class TrajectoryAction:
    def __init__(self, duty: Duty, inputs: LiveInputs) -> None:
        self._inputs = inputs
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
            bounds = self._tolerances(goal.path_tolerance), self._tolerances(goal.goal_tolerance)
            if not goal.trajectory.points:
                raise TooLateError("it has no point in the future")
            spline = self._inputs.follow(goal.trajectory)
        except InputError as error:
            handle.abort()
            return Result(
                error_code=_REFUSALS.get(type(error), Result.INVALID_GOAL), error_string=str(error)
            )
        monitor = GoalMonitor(
            self._joints, spline, *bounds, nanoseconds_of(goal.goal_time_tolerance) / 1e9
        )
        motion = _Motion(handle, monitor, Future(executor=self._duty.node.executor))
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
        return tolerances(self._joints, ((t.name, t.position, t.velocity) for t in given))

    def _watch(self) -> None:
        duty = self._duty
        for motion in list(self._motions):
            if not (duty.request and duty.is_driving):
                self._end(motion, Result.INVALID_GOAL, "the controller was switched out or reset")
            elif duty.host.reference is not motion.monitor.spline:
                self._end(
                    motion, Result.INVALID_GOAL, "pre-empted by another trajectory, or by a reset"
                )
            else:
                self._judge(motion, duty.request)

    def _judge(self, motion: _Motion, request: Request) -> None:
        if request.observation.time >= motion.next_feedback:
            motion.next_feedback = request.observation.time + _FEEDBACK_INTERVAL
            motion.handle.publish_feedback(self._feedback(motion, request))
        if verdict := motion.monitor.judge(request.observation):
            outcome, reason = verdict
            end = self._stop if outcome is Outcome.PATH_TOLERANCE_VIOLATED else self._end
            end(motion, getattr(Result, outcome.name), reason)

    def _feedback(self, motion: _Motion, request: Request) -> Any:
        seen, owned = request.observation, self._duty.host.entry.owned
        actual = np.array([seen.q, seen.v])[:, owned]
        desired = np.array(motion.monitor.spline.at(seen.time)[:2])[:, owned]
        elapsed = messages.time(
            round(1e9 * (request.observation.time - motion.monitor.spline.times[0]))
        )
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
            header=header, joint_names=list(self._duty.host.entry.joints), **points
        )

    def _stop(self, motion: _Motion, code: int, reason: str) -> None:
        if self._duty.is_driving and self._duty.host.reference is motion.monitor.spline:
            self._duty.host.follow(TrajectoryOptions())
        self._end(motion, code, reason)

    def _end(self, motion: _Motion, code: int, reason: str) -> None:
        self._motions = [other for other in self._motions if other is not motion]
        motion.outcome.set_result((code, reason))
        self._duty.node.executor.wake()  # or it would not resume _execute
