"""Whether a legged robot has fallen."""

import numpy as np

from torquelab.physics.state import Figure
from torquelab.robot.description import rotation_of
from torquelab.scenario.scenario import Scenario
from torquelab.simulation.log import Block

_LEAST_UPRIGHT = np.cos(1.0)  # of a tilt in rad


class Falls:
    """It has if, while on the ground, its base is tipped far from how it started, or touches."""

    def __init__(self, scenario: Scenario) -> None:
        robot = scenario.robot
        links = list(robot.patches)
        self._can_fall = robot.floating and bool(links)
        self._base_column = None
        if self._can_fall:
            x, y, z = rotation_of(scenario.initial_q[3:7])[2]  # up, in the base's axes
            # The cosine of the tilt is this quadratic form of the base's quaternion.
            self._uprightness = np.array(
                [[-z, 0, x, y], [0, -z, y, -x], [x, y, z, 0], [y, -x, 0, z]]
            )
            if robot.base_link in links and len(links) > 1:
                self._base_column = len(Figure) + 6 * links.index(robot.base_link)

    def has_fallen(self, block: Block) -> bool:
        if not self._can_fall:
            return False
        report, column = block.states.report, self._base_column
        if column is not None and report[:, column : column + 3].any():
            return True
        quaternions = block.states.q[:, 3:7]
        is_tipped = (quaternions @ self._uprightness * quaternions).sum(axis=1) < _LEAST_UPRIGHT
        return bool(report[is_tipped, len(Figure) :].any())
