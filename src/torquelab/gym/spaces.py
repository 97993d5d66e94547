"""The bounds of an agent's actions."""

from typing import Any

import numpy as np

from torquelab.errors import require
from torquelab.robot.actuator import UNLIMITED
from torquelab.robot.description import Joint
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array

gymnasium: Any = require("gymnasium", "torquelab.gym")

_SPARE, _BRISK = 2.0, 20.0  # times gravity's effort; rad/s² or m/s²


def action_range(scenario: Scenario, is_effort: bool) -> tuple[Array, Array]:
    """A learner needs bounds, so a joint that has none gets some that suit it. Nothing clips."""
    robot, start = scenario.robot, scenario.initial_positions
    if is_effort:
        joints = slice(robot.coordinates.base_dofs, None)
        inertias = robot.at(start).mass_matrix.diagonal()[joints]
        # Gravity's greatest torque on a mass m with the inertia I about the joint is g √(m I).
        weight = np.linalg.norm(robot.description.gravity) * np.sqrt(robot.mass * inertias)
        size = np.maximum(np.maximum(_SPARE * weight, _BRISK * inertias), inertias == 0)
        limits, bounds = (robot.effort_lower, robot.effort_upper), (-size, size)
    else:
        size = np.where(np.equal(robot.units, "rad"), np.pi, 1.0)
        limits = (
            np.maximum(robot.lower, robot.by_joint(lambda joint: _setpoints(joint)[0])),
            np.minimum(robot.upper, robot.by_joint(lambda joint: _setpoints(joint)[1])),
        )
        bounds = np.minimum(start, robot.upper) - size, np.maximum(start, robot.lower) + size
    lower, upper = np.where(np.isfinite(limits), limits, bounds)
    return lower, upper


def _setpoints(joint: Joint) -> tuple[float, float]:
    ranges = [each.position_range for each in joint.drive if each.kp] or [UNLIMITED]
    return min(lower for lower, _ in ranges), max(upper for _, upper in ranges)
