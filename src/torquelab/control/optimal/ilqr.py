"""Iterative LQR with bounds on the efforts (Tassa, Mansard and Todorov, 2014)."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from torquelab.physics.plant import Plant
from torquelab.physics.tangent import Tangent
from torquelab.signals import Array, Indices

_SHARES = np.array([1.0, 0.5, 0.2, 0.05])  # of a step, which are tried together
_LEAST_DAMPING, _MOST_DAMPING = 1e-4, 1.0
_ROUNDING = 1e-3  # of a cost, that the solves within a step can cause


class Cost(Protocol):
    """Half the sum of squares of residuals, with a row of them for each step."""

    def residuals(self, motions: Array) -> Array:
        """For plans of shape (plans, steps + 1, width)."""

    def slopes(self, motions: Array) -> tuple[Array, Array]:
        """For one plan: with the state at each step's start, and with that at its end."""


class Plan(NamedTuple):
    """At each step, the efforts are `efforts` + `gains` (state - `motions`)."""

    motions: Array
    efforts: Array
    gains: Array


class Ilqr:
    def __init__(self, plant: Plant, motors: Indices, bounds: tuple[Array, Array], scales: Array):
        """`scales` is the effort that counts as much as a residual of one, in the damping."""
        self._plant, self._motors, (self._lower, self._upper) = plant, motors, bounds
        self.tangent, self._weights = Tangent(plant.world), scales**-2.0
        self._damping = _LEAST_DAMPING
        self.disturbance = np.zeros(len(plant.world.joints))  # it acts beside the motors

    def follow(self, plan: Plan, start: Array, changes: Array | None = None) -> tuple[Array, Array]:
        """Return a plan's motions and efforts from `start`, under each change of its efforts."""
        planned = plan.efforts[None] if changes is None else plan.efforts + changes
        motions = np.empty((len(planned), *plan.motions.shape))
        efforts, motions[:, 0] = np.empty(planned.shape), start
        command = np.empty((len(planned), 1, len(self.disturbance)))
        for step, gain in enumerate(plan.gains):
            away = self.tangent.between(plan.motions[step], motions[:, step])
            wanted = planned[:, step] + away.dot(gain.T)
            efforts[:, step] = given = np.minimum(np.maximum(wanted, self._lower), self._upper)
            command[:] = self.disturbance
            command[:, 0, self._motors] += given
            self._plant.rollout(
                (command, *(None,) * 4), motions[:, step : step + 2], motions[:, step]
            )
        return motions, efforts

    def best(self, plan: Plan, cost: Cost, changes: Array) -> tuple[Plan, float]:
        motions, efforts = self.follow(plan, plan.motions[0], changes)
        totals = total(cost.residuals(motions))
        best = totals.argmin()
        return Plan(motions[best], efforts[best], plan.gains), float(totals[best])

    def improved(
        self, plan: Plan, cost: Cost, until: Callable[[int, float], bool]
    ) -> tuple[Plan, float]:
        """Return a better plan and its cost. `until` takes the iteration, and its share gained."""
        for iteration in range(1, 100):
            residuals = cost.residuals(plan.motions[None])
            before, (steps, gains) = (
                float(total(residuals)[0]),
                self._step(plan, cost, residuals[0]),
            )
            tried, after = self.best(
                plan._replace(gains=gains), cost, _SHARES[:, None, None] * steps
            )
            factor = 0.2 if after <= before + _ROUNDING else 10
            self._damping = min(max(factor * self._damping, _LEAST_DAMPING), _MOST_DAMPING)
            plan = tried if after < before else plan._replace(gains=gains)
            if until(iteration, 1 - after / before if 0 < before < np.inf else 0):
                break
        return plan, min(before, after)

    def _step(self, plan: Plan, cost: Cost, residuals: Array) -> tuple[Array, Array]:
        """The Riccati recursion of Gauss and Newton, on the state, a one, and the efforts."""
        count, size = len(plan.efforts), 2 * self.tangent.size
        commands = np.tile(self.disturbance, (count, 1))
        commands[:, self._motors] += plan.efforts
        found = np.nan_to_num(self._plant.jacobians((commands, *(None,) * 4), plan.motions[:-1]))
        dynamics = np.zeros((count, size + 1, size + 1 + len(self._motors)))
        dynamics[:, :size, :size], dynamics[:, size, size] = found[..., :size], 1
        dynamics[:, :size, size + 1 :] = found[..., size + self._motors]
        of_start, of_end = cost.slopes(plan.motions)
        slopes = of_end @ dynamics[:, :size]
        slopes[..., :size] += of_start
        slopes[..., size] = residuals
        stages = slopes.swapaxes(1, 2) @ slopes
        stages[:, size + 1 :, size + 1 :] += np.diag(self._damping * self._weights)
        value, laws = np.zeros((size + 1,) * 2), np.zeros((count, len(self._motors), size + 1))
        lower, upper = self._lower - plan.efforts, self._upper - plan.efforts
        for step in reversed(range(count)):
            whole = stages[step] + dynamics[step].T.dot(value.dot(dynamics[step]))
            own, mixed = whole[size + 1 :, size + 1 :], whole[size + 1 :, : size + 1]
            law = laws[step] = _bounded_law(own, mixed, lower[step], upper[step])
            cross = law.T.dot(mixed + own.dot(law) / 2)
            value = whole[: size + 1, : size + 1] + cross + cross.T
        laws = np.nan_to_num(laws)
        return laws[..., size], laws[..., :size]


def total(residuals: Array) -> Array:
    """Return each plan's cost, which is infinite if it ran away."""
    return np.array(np.nan_to_num(np.square(residuals).sum(axis=(1, 2)) / 2, nan=np.inf))


def _bounded_law(hessian: Array, mixed: Array, lower: Array, upper: Array) -> Array:
    """Return the gains, with the step as their last column. A motor at a bound gets no gain."""
    law: Array = -lapack.dposv(hessian, mixed)[1]
    is_held = np.zeros(len(lower), bool)
    while (is_out := (law[:, -1] < lower) | (law[:, -1] > upper)).any():
        is_held |= is_out
        law[is_out, :-1], law[is_out, -1] = 0, law[:, -1].clip(lower, upper)[is_out]
        if len(free := np.flatnonzero(~is_held)):
            pull = mixed[free] + hessian[free][:, is_held].dot(law[is_held])
            law[free] = -lapack.dposv(hessian[free][:, free], pull)[1]
    return law
