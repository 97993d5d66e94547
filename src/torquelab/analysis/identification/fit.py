"""Gauss-Newton on the stretches' errors, with each stretch's start as an unknown of its own.

A start is eliminated from its stretch's equations, so the work is linear in the logs' length.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
from scipy.signal import detrend

from torquelab.analysis.identification.quadratic import Quadratic
from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.sensitivity import Nudges, Sensitivity
from torquelab.analysis.identification.stretches import Stretches
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.analysis.identification.weights import Inertias, Weights, noise_shares, usual_errors
from torquelab.signals import Array, Mask

MOST_ITERATIONS = 25

_MOST_GROUPS = 60  # of stretches, which are taken to be independent
_BATCH = 24  # stretches
_START_SPREADS = np.array([5.0, 200.0])  # of q and of v in an iteration, over a joint's errors
_START_SHARES = np.array([1.0, 0.3])
_CONVERGED = 0.1  # variances by which an iteration moves each direction
_SETTLED = 0.9  # of the cost, that it leaves
_MOSTLY_NOISE = 0.25
_SHARES = 1.0, 0.4, 0.1


@dataclass(frozen=True)
class Estimate:
    point: Array
    starts: list[Array]  # by batch, as are the errors
    errors: list[Array]

    @property
    def is_noise(self) -> bool:
        """Whether the errors are mostly the encoders' own, which have no trend."""
        return bool(np.median(noise_shares(np.concatenate(self.errors))) > _MOSTLY_NOISE)


@dataclass(frozen=True)
class Linearized:
    """The normal equations over the point's scales, of each group of stretches.

    Attributes:
        start_changes: by batch: the matrices that give each start's change, from a one and the
            directions' shares.
    """

    hessians: Array
    gradients: Array
    start_changes: list[Array]


class Fit:
    def __init__(self, rig: Rig, unknowns: Unknowns, stretches: Stretches, pool: Executor) -> None:
        self._rig, self._unknowns, self._pool = rig, unknowns, pool
        self._batches, self._count = stretches.split(_BATCH), len(stretches)
        self._sensitivity = Sensitivity(rig, unknowns)
        self._inertias = Inertias(rig, unknowns, np.hsplit(stretches.starts, 2)[0])
        self._bends = np.square(detrend(stretches.targets, axis=1)).mean(axis=(0, 1))
        self._weights: Weights

    def estimate(
        self, point: Array, changes: Sequence[Array] = (), at: Estimate | None = None
    ) -> Estimate:
        """Each stretch takes that share of its start's change which serves it best.

        Friction that holds a joint hides what a start does, so a change can be far off.
        """
        unknowns = self._unknowns
        scenario = self._rig.scenario(unknowns.values(unknowns.keys(point)))
        delays = unknowns.delays(point)

        def of_batch(number: int) -> tuple[Array, Array]:
            batch = self._batches[number]
            if not at:
                return batch.starts, batch.errors_of(scenario, delays)
            starts = at.starts[number] + _START_SHARES[:, None, None] * changes[number]
            errors = np.array([batch.errors_of(scenario, delays, each) for each in starts])
            best = np.square(self._weights_of(number) * errors).sum(axis=(2, 3)).argmin(axis=0)
            return starts[best, range(len(batch))], errors[best, range(len(batch))]

        starts, errors = zip(*self._pool.map(of_batch, range(len(self._batches))), strict=True)
        return Estimate(point, list(starts), list(errors))

    def run(
        self, points: list[Array], tell: Callable[[], None], most: int = MOST_ITERATIONS
    ) -> tuple[Estimate, Linearized]:
        """Start from the best of some points. `tell` is called after each iteration."""
        best = min(
            map(self.estimate, points),
            key=lambda each: np.log(usual_errors(np.concatenate(each.errors))).sum(),
        )
        self._sensitivity.choose_step(
            best.point, self._batches[len(self._batches) // 2].split(6)[0]
        )
        is_pinned = np.zeros(len(best.point), bool)
        for _ in range(most):
            self._weights = Weights.of(
                np.concatenate(best.errors), self._bends, self._inertias, best.point
            )
            linear, before = self._linearized(best), self.cost(best)
            tried = (self.stepped(best, linear, is_pinned, share) for share in _SHARES)
            found = next((each for each in tried if self.cost(each) < before), best)
            tell()
            step = (found.point - best.point) / self._unknowns.scales
            moved = step @ linear.hessians.sum(axis=0) @ step / len(self._sensitivity.directions)
            if moved < _CONVERGED and self.cost(found) > _SETTLED * before:
                break
            best = found
        return best, linear

    def stepped(
        self, at: Estimate, linear: Linearized, is_pinned: Mask, share: float = 1.0
    ) -> Estimate:
        unknowns = self._unknowns
        quadratic = Quadratic(at.point, linear.hessians.sum(axis=0), linear.gradients.sum(axis=0))
        point = quadratic.minimum(unknowns, is_pinned, share)
        moved = np.append(
            share, self._sensitivity.directions @ ((point - at.point) / unknowns.scales)
        )
        return self.estimate(point, [matrices @ moved for matrices in linear.start_changes], at)

    def cost(self, at: Estimate) -> float:
        weights = self._weights.at(self._inertias.logarithms(at.point))
        parts = weights * np.concatenate(at.errors), self._unknowns.deviations(at.point)
        return sum(float(np.square(part).sum()) for part in parts)

    def _weights_of(self, batch: int) -> Array:
        return self._weights.values[batch * _BATCH :][:_BATCH]

    def _linearized(self, at: Estimate) -> Linearized:
        nudges, directions = self._sensitivity.nudges(at.point), self._sensitivity.directions
        count, size = min(self._count, _MOST_GROUPS), len(directions) + 1
        groups = np.arange(self._count) * count // self._count
        sums, changes = np.zeros((count, size, size)), []
        parts = self._batches, at.starts, at.errors, map(self._weights_of, range(len(at.errors)))
        scaling = self._weights.exponents[:, None] * self._inertias.slopes(at.point, directions)
        for number, (normals, own) in enumerate(
            self._pool.map(lambda *p: _eliminated(nudges, scaling, *p), *parts)
        ):
            np.add.at(sums, groups[number * _BATCH :][:_BATCH], normals)
            changes.append(own)
        return Linearized(
            directions.T @ sums[:, 1:, 1:] @ directions, sums[:, 0, 1:] @ directions, changes
        )


def _eliminated(
    nudges: Nudges,
    scaling: Array,
    stretches: Stretches,
    starts: Array,
    errors: Array,
    weights: Array,
) -> tuple[Array, Array]:
    """Return each stretch's normal matrix, of its errors and slopes, and its start's changes."""
    of_point, of_starts = nudges.slopes(stretches, starts)
    of_point = of_point + (errors[..., None] * scaling).reshape(of_point.shape)
    damping = np.diag(np.outer(_START_SPREADS**-2, weights.max(axis=(0, 1)) ** 2).ravel())
    weights = np.broadcast_to(weights, errors.shape).reshape(len(errors), -1, 1)
    own = weights * np.concatenate((errors.reshape(weights.shape), of_point), axis=-1)
    of_starts = weights * of_starts
    mixed = of_starts.swapaxes(1, 2) @ own
    changes = -np.linalg.solve(of_starts.swapaxes(1, 2) @ of_starts + damping, mixed)
    return own.swapaxes(1, 2) @ own + mixed.swapaxes(1, 2) @ changes, np.array(changes, float)
