"""How much each error counts in a fit.

An effort that the model lacks, such as a cable's pull, moves a heavy joint less. So where that is
most of what moves a joint, a fit of the positions alone would make it as heavy as it could. To the
extent that this is so, the joint's errors are scaled by its inertia, which makes them efforts.
"""

from dataclasses import dataclass

import numpy as np

from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.robot.regressor import parameters_of, regressor
from torquelab.signals import Array

_COUNTS_AS = 4.0  # independent errors, in one joint's stretch
_OUTLYING = 10.0  # times the median stretch's error
_POSES = 8
_NUDGE = 1e-6


def usual_errors(errors: Array) -> Array:
    """Return each joint's, from errors by stretch, block and joint."""
    return np.array(np.maximum(np.sqrt(np.square(errors).mean(axis=1)).mean(axis=0), 1e-7))


def noise_shares(errors: Array) -> Array:
    """Return how much of each joint's variance has no trend, as the encoders' own has none."""
    noise = np.square(np.diff(errors, 3, axis=1)).mean(axis=(0, 1)) / 20
    return np.array(np.minimum(noise / (np.square(errors).mean(axis=(0, 1)) + 1e-30), 1))


class Inertias:
    """What each joint meets with the others free, over some of the logs' poses."""

    def __init__(self, rig: Rig, unknowns: Unknowns, poses: Array) -> None:
        robot, count = rig.robot, len(rig.robot.joints)
        q = poses[:: len(poses) // _POSES + 1].repeat(count + 1, axis=0)
        pushes = np.resize(np.eye(count + 1, count), q.shape)
        rows = regressor(robot, q, 0 * q, pushes).reshape(
            len(q) // (count + 1), count + 1, count, -1
        )
        rows = rows[:, :-1] - rows[:, -1:]
        self._first, self._slopes = rows @ parameters_of(robot), rows @ unknowns.in_regressor
        self._unknowns = unknowns
        # A servo's stiffness, or a loop, bounds the error instead.
        self.are_felt = ~rig.is_servoed & np.isin(robot.joints, robot.untied_joints)

    def logarithms(self, point: Array) -> Array:
        matrices = self._first + self._slopes @ (point - self._unknowns.start)
        mobilities = np.linalg.pinv(matrices, hermitian=True).diagonal(axis1=1, axis2=2)
        return np.array(-np.log(abs(mobilities) + 1e-300).mean(axis=0))

    def slopes(self, point: Array, directions: Array) -> Array:
        """Return those of `logarithms`, with a column for each direction."""
        nudged = [
            self.logarithms(point + _NUDGE * each * self._unknowns.scales) for each in directions
        ]
        return np.array((nudged - self.logarithms(point)).T / _NUDGE)


@dataclass(frozen=True)
class Weights:
    """They hold for one iteration.

    Attributes:
        values: by stretch and joint, with an axis of one between.
        exponents: of each joint's inertia.
        logarithms: of the inertias for which the values hold.
    """

    values: Array
    exponents: Array
    logarithms: Array

    @classmethod
    def of(cls, errors: Array, bends: Array, inertias: Inertias, point: Array) -> "Weights":
        """Each joint counts by its own errors, and a stretch less if it is far off.

        `bends` is the mean square by which each joint's stretches differ from straight lines.
        """
        sizes = usual_errors(errors)
        sizes = np.maximum(sizes, np.median(sizes) / 10)
        own = np.sqrt(np.square(errors / sizes).mean(axis=(1, 2), keepdims=True))
        trust = np.sqrt(1 / np.maximum(own / (_OUTLYING * np.median(own) + 1e-12), 1))
        unexplained = np.square(errors).mean(axis=(0, 1)) / (bends + 1e-30)
        exponents = np.minimum(unexplained, 1) * (1 - noise_shares(errors)) * inertias.are_felt
        values = trust / sizes * np.sqrt(_COUNTS_AS / errors.shape[1])
        return cls(values, exponents, inertias.logarithms(point))

    def at(self, logarithms: Array) -> Array:
        return np.array(self.values * np.exp(self.exponents * (logarithms - self.logarithms)))
