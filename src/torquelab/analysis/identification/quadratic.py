"""The best point under a cost that is quadratic in it, with the prior and within what can exist."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.signals import Array, Mask

_PINNED = 1e4  # times a prior's own weight
# On an inertia that no body can have. A stiff one from the first would jam the search.
_PENALTIES = 10.0 ** np.arange(1, 7)
_NEGLIGIBLE = 0.1  # standard deviations
_EFFORT = {"max_nfev": 30, "ftol": 1e-6}


@dataclass(frozen=True)
class Quadratic:
    """x' `hessian` x + 2 `gradient`' x, where x is the change from `point` over its scales."""

    point: Array
    hessian: Array
    gradient: Array

    def minimum(self, unknowns: Unknowns, is_pinned: Mask, share: float = 1.0) -> Array:
        """With a `share` below 1, it goes only that much of the way that the data lead."""
        values, axes = np.linalg.eigh(self.hessian)
        is_told = values > 1e-14 * values.max(initial=0)
        roots, axes = np.sqrt(values[is_told]), axes[:, is_told].T
        matrix, offset = roots[:, None] * axes, share * (axes @ self.gradient) / roots
        # SciPy's first step is as long as the first x, so x is 1 at the point, and not 0.
        origin, offset = self.point - unknowns.scales, offset - matrix.sum(axis=1)
        weights, scales = np.where(is_pinned, _PINNED, 1.0), unknowns.scales

        def residuals(x: Array, penalty: float) -> Array:
            point = origin + x * scales
            prior, lacks = unknowns.deviations(point), unknowns.impossibility(point)
            return np.concatenate((matrix @ x + offset, weights * prior, penalty * lacks))

        def slopes(x: Array, penalty: float) -> Array:
            point = origin + x * scales
            prior = unknowns.slopes(unknowns.deviations, point)
            lacks = unknowns.slopes(unknowns.impossibility, point)
            return np.vstack((matrix, weights[:, None] * prior, penalty * lacks))

        ends = [(end - origin) / scales for end in (unknowns.lower, unknowns.upper)]
        x = np.ones(len(scales)).clip(*ends)
        for penalty in _PENALTIES:
            x = least_squares(residuals, x, slopes, ends, args=(penalty,), **_EFFORT).x
            point = origin + x * scales
            mending = (unknowns.possible(point) - point) / scales
            if np.linalg.norm(matrix @ mending) < _NEGLIGIBLE:
                break
        return unknowns.possible(point)
