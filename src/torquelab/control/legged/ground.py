"""The plane that a robot believes it is on, from where its feet have stood."""

import math
from collections.abc import Iterable

import numpy as np

from torquelab.control.legged.body import Sole
from torquelab.signals import Array

_KEPT = 0.6  # of the weight of earlier footholds, at each step
_PRIOR = 1e-3  # m², of the last slope beside the spread of the footholds


class Ground:
    """Horizontal places and the slope are complex numbers, x + iy."""

    def __init__(self, soles: Iterable[Sole]) -> None:
        self._moments = np.zeros((4, 4))  # of x, y, z and 1
        self.slope = 0j
        self.add(soles)

    def add(self, soles: Iterable[Sole]) -> None:
        """It passes through these, with the slope that fits the earlier ones too."""
        outlines = [s.position + s.foot.corners @ s.axes[:, :2].T for s in soles]
        points = np.concatenate(outlines)
        rows = np.column_stack((points, np.ones(len(points))))
        self._moments = _KEPT * self._moments + rows.T @ rows / len(rows)
        mean = self._moments[3, :3] / self._moments[3, 3]
        spread = self._moments[:3, :3] / self._moments[3, 3] - np.outer(mean, mean)
        last = _PRIOR * np.array([self.slope.real, self.slope.imag])
        self.slope = complex(
            *np.linalg.solve(spread[:2, :2] + _PRIOR * np.eye(2), spread[:2, 2] + last)
        )
        length = math.hypot(abs(self.slope), 1)
        self.normal = -self.slope.real / length, -self.slope.imag / length, 1 / length
        self.pass_through(np.mean([outline.mean(axis=0) for outline in outlines], axis=0))

    def pass_through(self, point: Array) -> None:
        x, y, self._height = point.tolist()
        self._origin = complex(x, y)

    def height(self, place: complex) -> float:
        return float(self._height + (self.slope.conjugate() * (place - self._origin)).real)
