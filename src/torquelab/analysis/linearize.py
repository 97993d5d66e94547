"""A scenario's robot as a linear system."""

import numpy as np
from numpy.typing import ArrayLike

from torquelab.arguments import checks_arguments, numbers
from torquelab.errors import InputError
from torquelab.physics.linearization import Linearization, unconstrained
from torquelab.scenario.scenario import Scenario
from torquelab.settings import JointValues
from torquelab.signals import Array


@checks_arguments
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

    state = robot.at(
        robot.joint_array("q", q, coordinates.positions(scenario.initial_q)),
        robot.joint_array("v", v, coordinates.velocities(scenario.initial_v)),
        coordinates.base(scenario.initial_q, scenario.initial_v),
    )
    if not np.isfinite(np.concatenate((state.configuration, state.velocity))).all():
        raise InputError("q and v must be finite")
    model = unconstrained(robot, scenario.physics, scenario.clock.step_size)
    held = None if effort is None else numbers("effort", robot.joint_array("effort", effort, 0.0))
    return Linearization(model, state, held).without_lag()
