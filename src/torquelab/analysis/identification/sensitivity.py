"""How the stretches' errors change with the unknowns and with their starts, by batched differences.

Two things make that quick. Of the links' parameters and the armatures, it nudges only the
combinations that can move the robot at all. And it takes the longest step that leaves the
differences about right; the errors themselves are always those of the scenario's own step.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.stretches import Stretches
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.robot.regressor import body_count, parameters_of, regressor
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array

_NUDGE = 1e-5  # of an unknown's scale
_START_NUDGE = 1e-7  # rad or rad/s
_NULL = 1e-9  # of the largest singular value
_ROUGH = 0.2  # by which a longer step may change a difference
_IN_ROWS = ("armature", "damping", "friction", "servo_kp", "servo_kd")


class Variant(NamedTuple):
    scenario: Scenario
    parameters: Array | None
    delays: Array


@dataclass(frozen=True)
class Nudges:
    """The robot as it is, and with each direction's nudge."""

    base: Variant
    variants: list[Variant]
    sizes: Array

    def slopes(self, stretches: Stretches, starts: Array) -> tuple[Array, Array]:
        """Return those by direction and those by start, with a matrix for each stretch."""
        scenario, _, delays = self.base
        plant, commands = scenario.create_plant(), stretches.commands(scenario, delays)
        motions = stretches.motions(scenario, starts)
        errors = stretches.errors(plant, commands, motions)
        nudged = (starts + nudge for nudge in _START_NUDGE * np.eye(starts.shape[1]))
        columns = [
            stretches.errors(plant, commands, stretches.motions(scenario, s)) for s in nudged
        ]
        for variant in self.variants:
            if variant.parameters is None:
                columns.append(stretches.errors_of(variant.scenario, variant.delays, starts))
            else:
                plant.parameters = variant.parameters
                columns.append(stretches.errors(plant, commands, motions))
        sizes = np.append(np.full(starts.shape[1], _START_NUDGE), self.sizes)
        slopes = (np.stack(columns, axis=-1) - errors[..., None]) / sizes
        slopes = slopes.reshape(len(stretches), -1, len(sizes))
        return slopes[..., starts.shape[1] :], slopes[..., : starts.shape[1]]


class Sensitivity:
    """Makes the Nudges about a point.

    Attributes:
        directions: a row for each, which gives its share in a change of the point over its scales.
    """

    def __init__(self, rig: Rig, unknowns: Unknowns) -> None:
        self._rig, self._unknowns, self._stride = rig, unknowns, 1
        robot, count = rig.robot, len(unknowns.start)
        inertial = [*range(unknowns.first_scalar), *unknowns.where("armature")]
        self._others = sorted({*range(count)} - {*inertial})
        states = np.random.default_rng(0).uniform(-2, 2, (3, 40, len(robot.joints)))
        efforts = regressor(robot, *states).reshape(-1, len(unknowns.in_regressor))
        efforts = (efforts @ unknowns.in_regressor * unknowns.scales)[:, inertial]
        sizes = np.linalg.norm(efforts, axis=0)
        sizes[sizes <= _NULL * sizes.max(initial=0)] = np.inf
        _, values, axes = np.linalg.svd(efforts / sizes, full_matrices=False)
        moving = axes[values > _NULL * values.max(initial=0)] * np.nan_to_num(sizes, posinf=0)
        self.directions = np.zeros((len(moving) + len(self._others), count))
        self.directions[: len(moving), inertial] = np.linalg.qr(moving.T)[0].T
        self.directions[range(len(moving), len(self.directions)), self._others] = 1

    def choose_step(self, point: Array, stretches: Stretches) -> None:
        """Take the longest that divides a block, and responds much as the scenario's own does."""
        strides = (s for s in range(stretches.block, 1, -1) if stretches.block % s == 0)

        def response(stride: int) -> Array:
            self._stride = stride
            nudges = self.nudges(point)
            some = Nudges(nudges.base, nudges.variants[::4], nudges.sizes[::4])
            return np.concatenate(some.slopes(stretches, stretches.starts), axis=-1)

        exact = response(1)
        sizes = np.linalg.norm(exact, axis=1)
        for stride in strides:
            misses = np.linalg.norm(response(stride) - exact, axis=1)
            if np.median(misses[sizes > 0] / sizes[sizes > 0]) < _ROUGH:
                return
        self._stride = 1

    def nudges(self, point: Array) -> Nudges:
        unknowns, base = self._unknowns, self._variant(point)
        is_at_top = point + 2 * _NUDGE * unknowns.scales > unknowns.upper
        sizes = _NUDGE * np.where(self.directions @ is_at_top == 1, -1, 1)
        changes = sizes[:, None] * self.directions * unknowns.scales
        return Nudges(base, list(self._variants(base, point, changes)), sizes)

    def _variants(self, base: Variant, point: Array, changes: Array) -> Iterator[Variant]:
        unknowns, robot = self._unknowns, base.scenario.robot
        bodies, places = 10 * body_count(robot), unknowns.where(*_IN_ROWS)
        keys = {".".join(unknowns.scalars[p - unknowns.first_scalar].keys[0]): p for p in places}
        # A nudge may take an armature of 0 below that, which a key may not be.
        rows = base.scenario.model.parameters.rows({}, len(changes))
        for key, place in keys.items():
            (slots,) = base.scenario.model.parameters.places(key)[1]
            rows[:, slots] = point[place] + changes[:, place, None]
        rows[:, :bodies] = (parameters_of(robot) + changes @ unknowns.in_regressor.T)[:, :bodies]
        delays, is_in_rows = unknowns.where("delay"), np.isin(range(len(point)), places)
        is_in_rows[: unknowns.first_scalar] = True
        for row, change in zip(rows, changes, strict=True):
            if change[delays].any():
                yield base._replace(delays=unknowns.delays(point + change))
            elif change[~is_in_rows].any():
                yield self._variant(point + change)
            else:
                yield base._replace(parameters=row)

    def _variant(self, point: Array) -> Variant:
        unknowns, rate = self._unknowns, self._rig.given.clock.rate / self._stride
        physics = {"rate": rate, "tolerance": 1e-12, "integrator": "semi_implicit_euler"}
        physics |= {"implicit_servos": True} if self._stride > 1 else {}
        values = unknowns.values(unknowns.keys(point))
        values |= {("physics", key): value for key, value in physics.items()}
        return Variant(self._rig.scenario(values), None, unknowns.delays(point))
