"""The joints' own damping and springs, and gravity compensation."""

from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.robot.coordinates import Coordinates
from torquelab.signals import Array


class PassiveForces:
    """Takes the model's q and v."""

    def __init__(self, coordinates: Coordinates, compensated: pin.Model | None) -> None:
        self._compensated = compensated
        self._coordinates = coordinates
        self.damping = np.array([joint.damping for joint in coordinates.owners], dtype=float)
        self._stiffness = np.array([joint.stiffness for joint in coordinates.owners], dtype=float)
        self._rest = np.array([joint.spring_position for joint in coordinates.owners], dtype=float)
        self.has_springs = bool(self._stiffness.any())
        self.acts = self.has_springs or bool(self.damping.any()) or compensated is not None

    def force(self, data: pin.Data, q: Array, v: Array) -> Array:
        force: Array = -self.damping * v
        if self.has_springs:
            force += self._stiffness * (self._rest - self._coordinates.unrolled(q))
        return force + self.lift(data, q) if self._compensated else force

    def lift(self, data: pin.Data, q: Array) -> Array | float:
        """Return the force of the gravity compensation."""
        return (
            pin.computeGeneralizedGravity(self._compensated, data, q) if self._compensated else 0.0
        )

    def energy(self, q: Array) -> Any:
        """Return that of the springs at q, or at each of its rows."""
        if not self.has_springs:
            return 0.0
        return (self._coordinates.unrolled(q) - self._rest) ** 2 @ self._stiffness / 2
