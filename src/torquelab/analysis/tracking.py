"""How closely the joints followed the references that were in force."""

from typing import Any

import numpy as np

from torquelab.scenario.instance import RobotInstance
from torquelab.simulation.log import Block, Driver


class Tracking:
    """A joint counts only while a law that follows a reference drives it.

    Nor does a joint with no motor count if a loop or a tendon may be what moves it.
    """

    def __init__(self, instance: RobotInstance) -> None:
        self._instance, self._robot = instance, instance.robot
        robot = instance.robot
        is_tied = bool(robot.description.linkages or robot.description.actuators)
        self.is_free = (robot.effort_limits > 0) | (not is_tied)
        self._squared, self._samples = np.zeros(len(robot.joints)), 0
        self._spans: list[list[int]] = []  # the first and last step of each stretch that counts
        self.final_errors = np.zeros(len(robot.joints))
        self._was_scored = np.zeros(len(robot.joints), dtype=bool)
        self._last_step, self._last_outside = 0, -1
        self._take_up(())

    def add(self, block: Block) -> None:
        instance, robot = self._instance, self._robot
        self._last_step = block.first_step + len(block) - 1
        if [(d.name, d.is_scored) for d in block.drivers] != self._drivers:
            self._take_up(block.drivers)
        if not self._scored_count:
            self.final_errors = 0 * self.final_errors
            return
        if not (self._spans and self._spans[-1][1] == block.first_step - 1):
            self._spans.append([max(block.first_step - 1, 0), 0])
        self._spans[-1][1] = self._last_step
        times = np.arange(block.first_step, self._last_step + 1.0) / instance.clock.rate
        targets, q = block.targets(times)[0], block.states.q
        if self._scores_balls:
            errors = robot.difference(robot.coordinates.positions(q), targets)
        else:
            errors = targets - robot.coordinates.along_axes(q)
        if self._scored_count < len(robot.joints):
            errors *= self._is_scored
        self._squared = block.added_to(self._squared, np.square(errors))
        self._samples += len(errors) * self._scored_count
        self.final_errors = np.abs(errors, out=errors)[-1]
        is_outside = (errors > instance.settling_band).ravel()[::-1]
        if is_outside[from_end := int(is_outside.argmax())]:
            self._last_outside = self._last_step - from_end // len(robot.joints)

    def _take_up(self, drivers: tuple[Driver, ...]) -> None:
        self._drivers = [(driver.name, driver.is_scored) for driver in drivers]
        self._is_scored = np.zeros_like(self.is_free)
        for driver in drivers:
            self._is_scored[driver.owned] = driver.is_scored
        self._is_scored &= self.is_free
        self._was_scored = self._was_scored | self._is_scored
        self._scored_count = int(self._is_scored.sum())
        self._scores_balls = bool(self._is_scored @ self._robot.coordinates.is_of_ball)

    def figures(self) -> dict[str, Any]:
        ends_scored = self._is_scored.any()
        has_settled = ends_scored and self._last_outside < self._last_step
        settling_time = max(self._last_outside, 0) / self._instance.clock.rate
        mean_square = float(self._squared.sum()) / max(self._samples, 1)
        return {
            "final_error": float(self.final_errors.max()) if ends_scored else None,
            "final_error_joint": self._robot.joints[self._worst()] if ends_scored else None,
            "settling_time": settling_time if has_settled else None,
            "rms_error": mean_square**0.5 if self._samples else None,
            "error_spans": (np.array(self._spans) / self._instance.clock.rate).tolist(),
            "error_joints": [self._robot.joints[j] for j in np.flatnonzero(self._was_scored)],
        }

    def units(self) -> dict[str, str]:
        units = self._robot.units or ("rad",)
        scored = {units[index] for index in np.flatnonzero(self._was_scored)} or {"rad"}
        return {
            "final_error": units[self._worst()],
            "rms_error": " or ".join(sorted(scored, reverse=True)),
        }

    def _worst(self) -> int:
        return int((self.final_errors + self._is_scored).argmax()) if self._robot.joints else 0
