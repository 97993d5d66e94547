"""What every law that stands on feet derives from."""

import math
from typing import ClassVar

import numpy as np
import pinocchio as pin

from torquelab.control.base import Controller
from torquelab.control.legged.build import level_rotation
from torquelab.control.legged.feet import solid_links
from torquelab.errors import InputError
from torquelab.robot.description import rotation_of
from torquelab.signals import Array, Observation


class LeggedLaw(Controller):
    """It assumes a floating base, gravity along -z, motors, and feet with collision shapes."""

    not_differentiable: ClassVar[str] = "it works through contact"

    def setup(self) -> None:
        robot, gravity = self.robot, self.robot.description.gravity
        if not (robot.floating and robot.default_base):
            raise InputError("assumes a floating base; set robot.base: floating", ("type",))
        if not robot.joints or not solid_links(robot):
            raise InputError("assumes legs, with collision shapes on their feet", ("type",))
        if any(gravity[:2]) or gravity[2] >= 0:
            raise InputError("assumes gravity along -z; slope the ground instead", ("type",))
        self.require_tree()
        self.require_motors()
        self._gravity, self._level = -gravity[2], level_rotation(robot)

    def heading_of(self, rotation: Array) -> float:
        """Return the yaw by which the base has turned from the x axis."""
        x, y, _ = rotation.dot(self._level[0]).tolist()
        return math.atan2(y, x)

    def upright(self, observation: Observation) -> Array:
        """Return the base's rotation if it stood upright with the heading that it has."""
        assert observation.base
        heading = self.heading_of(rotation_of(observation.base.quaternion))
        return np.array(pin.rpy.rpyToMatrix(0, 0, heading) @ self._level)
