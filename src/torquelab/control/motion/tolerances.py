"""Whether a robot follows a trajectory closely enough, by FollowJointTrajectory's rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from torquelab.control.motion.goals import JointsError
from torquelab.control.motion.spline import Spline
from torquelab.errors import unknown
from torquelab.signals import Array, Observation

_GOAL_TIME_TOLERANCE = 1.0  # s, if the goal gives none


class Outcome(Enum):
    SUCCESSFUL = auto()
    PATH_TOLERANCE_VIOLATED = auto()
    GOAL_TOLERANCE_VIOLATED = auto()


def tolerances(joints: tuple[str, ...], given: Iterable[tuple[str, float, float]]) -> Array:
    """Return a row for position and one for velocity. Both 0 and -1 mean that there is none."""
    rows = np.full((2, len(joints)), np.inf)
    for name, *bounds in given:
        if name not in joints:
            raise JointsError(f"in a tolerance: {unknown('joint', name, joints)}")
        rows[:, joints.index(name)] = [bound if bound > 0 else np.inf for bound in bounds]
    return rows


@dataclass(frozen=True)
class GoalMonitor:
    joints: tuple[str, ...]
    spline: Spline
    on_path: Array  # from `tolerances`
    at_goal: Array
    extra_time: float  # s past the end, within which it may still arrive

    def judge(self, seen: Observation) -> tuple[Outcome, str] | None:
        """Return how the motion ends and why, or None if it goes on."""
        error = np.array(self.spline.at(seen.time)[:2]) - [seen.q, seen.v]
        overtime = seen.time - self.spline.times[-1]
        violation = self._violation(error, self.on_path if overtime < 0 else self.at_goal)
        if overtime < 0:
            return (Outcome.PATH_TOLERANCE_VIOLATED, violation) if violation else None
        if not violation:
            return Outcome.SUCCESSFUL, ""
        is_late = overtime > (self.extra_time or _GOAL_TIME_TOLERANCE)
        return (Outcome.GOAL_TOLERANCE_VIOLATED, violation) if is_late else None

    def _violation(self, error: Array, tolerance: Array) -> str:
        for row, column in np.argwhere(abs(error) > tolerance):
            what = ("position", "velocity")[row]
            return (
                f"'{self.joints[column]}' is off in {what} by {error[row, column]:.3g}, beyond "
                f"{tolerance[row, column]:g}"
            )
        return ""
