"""A real robot's model, in terms of its joints alone."""

from typing import NamedTuple

import numpy as np

from torquelab.physics.plant import Plant
from torquelab.robot.dynamics import Dynamics
from torquelab.signals import Array, Indices

_NO_MASS = 1e-9  # stands for that of a tendon's motor


class Posed(NamedTuple):
    """An effort, and the positions at which it makes up for gravity."""

    effort: Array
    q: Array


class JointModel:
    """A floating base is taken to be still, where the plant last had it."""

    def __init__(self, plant: Plant) -> None:
        self.robot, self._live = plant.robot, plant.live
        self._base_dofs = plant.robot.coordinates.base_dofs
        self.joints = slice(self._base_dofs, None)  # among the terms of a Dynamics

    def at(self, q: Array, v: Array | None = None) -> Dynamics:
        base = self.robot.coordinates.base(self._live.q, 0 * self._live.v)
        return self.robot.at(q, 0 * q if v is None else v, base)

    def effort(self, q: Array, v: Array | None = None, a: Array | float = 0.0) -> Array:
        """Return what gives a motion, by default rest, with nothing touching."""
        acceleration = np.zeros(self._base_dofs + len(q))
        acceleration[self.joints] = a
        return self.at(q, v).inverse_dynamics(acceleration)[self.joints]

    def acceleration(self, q: Array, v: Array, effort: Array) -> Array:
        """The inverse of `effort`. A tendon's motor has none."""
        dynamics, joints = self.at(q, v), self.joints
        inertia = dynamics.mass_matrix[joints, joints]
        force = (effort - (dynamics.bias - dynamics.passive)[joints]) * (inertia.diagonal() > 0)
        return np.asarray(np.linalg.solve(inertia + _NO_MASS * np.eye(len(q)), force), float)

    def inertia(self, q: Array, driven: Indices, is_base_free: bool = False) -> Array:
        """Return the mass matrix that some joints feel while all the others give way."""
        first = 0 if is_base_free else self._base_dofs
        whole, places = self.at(q).mass_matrix[first:, first:], driven + self._base_dofs - first
        mobility = np.linalg.inv(whole + _NO_MASS * np.eye(len(whole)))
        return np.linalg.inv(mobility[np.ix_(places, places)])
