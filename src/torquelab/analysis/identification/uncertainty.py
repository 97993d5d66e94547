"""How well the logs tell each number.

Errors within a stretch are far from independent, and their size is not known. So the spread that
the data cause is a jackknife's, over groups of stretches. To that comes what is left of the prior.
"""

import numpy as np
from scipy.stats import t as student

from torquelab.analysis.identification.fit import Linearized
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.signals import Array

CONFIDENCE = 0.95

_UNTOLD = 0.9  # of its prior's variance, that is left


class Uncertainty:
    """Of a fit that has converged.

    Attributes:
        is_untold: by key, whether the logs leave its prior about as it was.
    """

    def __init__(self, unknowns: Unknowns, point: Array, linear: Linearized) -> None:
        self._unknowns, count = unknowns, len(linear.gradients)
        to_keys = unknowns.slopes(unknowns.deviations, point)
        prior, of_data = to_keys.T @ to_keys, linear.hessians.sum(axis=0)
        posterior = to_keys @ np.linalg.solve(of_data + prior, to_keys.T)
        gradients = linear.gradients - linear.gradients.mean(axis=0)
        without = np.linalg.solve(of_data + prior - linear.hessians, gradients[..., None])[..., 0]
        self._shifts = np.sqrt((count - 1) / count) * (without - without.mean(axis=0))
        variances = np.square(self._shifts @ to_keys.T).sum(axis=0) + np.square(posterior).sum(
            axis=0
        )
        self._widths = student.ppf((1 + CONFIDENCE) / 2, max(count - 1, 1)) * np.sqrt(variances)
        self.is_untold = posterior.diagonal() > _UNTOLD

    def intervals(self, point: Array) -> Array:
        """Return a row of the keys' lower ends, and one of their upper ends."""
        unknowns = self._unknowns
        ends = unknowns.keys_at(unknowns.deviations(point) + np.outer([-1, 1], self._widths))
        return unknowns.bounded(ends)

    def draws(self, point: Array, count: int) -> list[Array]:
        """Return keys that the logs could as well have given, with their correlations."""
        unknowns, shifts = self._unknowns, self._shifts
        changes = np.random.default_rng(0).standard_normal((count, len(shifts))) @ shifts
        return [
            unknowns.keys(unknowns.possible(point + each * unknowns.scales)) for each in changes
        ]
