"""What a reference is built from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab.errors import within
from torquelab.robot.robot import Robot
from torquelab.settings import JointValues, matching, per_joint
from torquelab.signals import Array


@dataclass(frozen=True)
class Targets:
    """Turns a reference's keys into arrays."""

    robot: Robot
    initial: Array
    speeds: Array  # at which a keyframe's velocity servos are to turn
    with_lengths: Callable[[Array], Array]  # gives each tendon the length that the joints do
    placement: Callable[[str], pin.SE3]  # of an object's link, at the start
    logged: Callable[[Path], tuple[Array, Array]]  # a file's times, and rows of positions or NaN

    def values(self, key: str, values: JointValues | None, default: Array | float) -> Array:
        with within(key):
            return per_joint(values, self.robot.joints, default)

    def positions(
        self, key: str, values: JointValues | None, default: Array | None = None
    ) -> Array:
        """A tendon that is not named goes along with the joints that it runs over."""
        default = self.initial if default is None else default
        positions, joints = self.values(key, values, default), self.robot.joints
        tendons = {actuator.name for actuator in self.robot.description.actuators}
        if not tendons or values is None or isinstance(values, list):
            return positions
        patterns = (
            [set(matching(name, joints)) for name in values] if isinstance(values, dict) else []
        )
        unnamed = tendons.difference(*(names for names in patterns if names <= tendons))
        is_derived = [joint in unnamed for joint in joints]
        moved = default + (self.with_lengths(positions) - self.with_lengths(default))
        return np.where(is_derived, moved, positions)
