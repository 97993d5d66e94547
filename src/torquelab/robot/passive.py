"""The joints' own damping and springs."""

import numpy as np

from torquelab.robot.coordinates import Coordinates
from torquelab.signals import Array


class PassiveForces:
    """Takes the model's q and v."""

    def __init__(self, coordinates: Coordinates) -> None:
        self._coordinates = coordinates
        self.damping = np.array([joint.damping for joint in coordinates.owners], dtype=float)
        self._stiffness = np.array([joint.stiffness for joint in coordinates.owners], dtype=float)
        self._rest = np.array([joint.spring_position for joint in coordinates.owners], dtype=float)
        self.has_springs = bool(self._stiffness.any())
        self.acts = self.has_springs or bool(self.damping.any())

    def force(self, q: Array, v: Array) -> Array:
        force: Array = -self.damping * v
        return force + self.spring_force(q) if self.has_springs else force

    def spring_force(self, q: Array) -> Array:
        force: Array = self._stiffness * (self._rest - self._coordinates.unrolled(q))
        return force

    def energy(self, q: Array) -> float:
        if not self.has_springs:
            return 0.0
        return float(self._stiffness @ (self._coordinates.unrolled(q) - self._rest) ** 2 / 2)
