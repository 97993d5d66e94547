"""A scenario's robot as a linear system."""

import numpy as np
from numpy.typing import ArrayLike

from torquelab.errors import InputError
from torquelab.physics.linearization import Linearization, unconstrained
from torquelab.scenario.scenario import Scenario
from torquelab.settings import JointValues, per_joint
from torquelab.signals import Array


def linearize(
    scenario: Scenario,
    q: JointValues | ArrayLike | None = None,
    v: JointValues | ArrayLike | None = None,
    effort: JointValues | ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Return A and B of one physics step: next δx = A δx + B δu, where u is the efforts.

    x is q and then v, each with six entries first for a floating base, and then the effort of each
    drive that lags. Contact, stops, limits, dry friction and delays are left out.

    Args:
        q, v: where to take it; by default, the initial state.
        effort: by default, the one that leaves no acceleration there.
    """
    robot, coordinates = scenario.robot, scenario.robot.coordinates
    if robot.description.loops() or robot.description.actuators:
        raise InputError("a robot with closed loops or motors on tendons cannot be linearised")

    def by_joint(values: JointValues | ArrayLike | None, default: Array | float) -> Array:
        given = values if values is None or isinstance(values, dict) else np.array(values).tolist()
        return per_joint(given, robot.joints, default)

    state = robot.at(
        by_joint(q, coordinates.positions(scenario.initial_q)),
        by_joint(v, coordinates.velocities(scenario.initial_v)),
        coordinates.base(scenario.initial_q, scenario.initial_v),
    )
    model = unconstrained(robot, scenario.physics, scenario.clock.step_size)
    held = None if effort is None else by_joint(effort, 0.0)
    return Linearization(model, state, held).without_lag()
