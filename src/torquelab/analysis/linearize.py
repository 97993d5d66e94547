"""A scenario's robot as a linear system."""

import numpy as np
from numpy.typing import ArrayLike

from torquelab.arguments import checks_arguments, numbers
from torquelab.errors import InputError
from torquelab.physics.linearization import Linearization, smoothed
from torquelab.scenario.scenario import Scenario
from torquelab.settings import JointValues
from torquelab.signals import Array
from torquelab.world.objects import Objects


@checks_arguments
def linearize(
    scenario: Scenario,
    q: JointValues | ArrayLike | None = None,
    v: JointValues | ArrayLike | None = None,
    effort: JointValues | ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Return A and B of one physics step: next δx = A δx + B δu, where u is the efforts.

    x is q and then v, each with six entries first for a floating base, and then the effort of each
    drive that lags. It has the loops, and contact with the ground and with what is fixed. Loose
    objects, stops, limits, dry friction and delays are left out; `Simulation.derivatives` has them.

    Args:
        scenario: from `load_scenario`, with one robot.
        q, v: where to take it; by default, the initial state.
        effort: by default, the one that leaves the least acceleration there.
    """
    robot, coordinates = scenario.robot, scenario.robot.coordinates
    state = robot.at(
        robot.joint_array("q", q, coordinates.positions(scenario.initial_q)),
        robot.joint_array("v", v, coordinates.velocities(scenario.initial_v)),
        coordinates.base(scenario.initial_q, scenario.initial_v),
    )
    if not np.isfinite(np.concatenate((state.configuration, state.velocity))).all():
        raise InputError("q and v must be finite")
    fixed = Objects(each for each in scenario.world.objects.by_name.values() if not len(each.v))
    model = smoothed(robot, scenario.physics, scenario.clock.step_size, scenario.model.pairs, fixed)
    held = None if effort is None else numbers("effort", robot.joint_array("effort", effort, 0.0))
    return Linearization.at(model, state, held).without_lag()
