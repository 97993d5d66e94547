"""A first fit by least squares on the efforts, from smoothed accelerations."""

import numpy as np

from torquelab.analysis.identification.measured import Measured
from torquelab.analysis.identification.quadratic import Quadratic
from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.stretches import Stretches
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.robot.regressor import parameters_of, regressor
from torquelab.signals import Array

_MOST_SAMPLES = 3000
_COUNTS_AS = 1000  # independent samples, beside the prior


class Samples:
    """Smoothed states and efforts within the stretches."""

    def __init__(self, rig: Rig, measured: Measured, stretches: Stretches) -> None:
        self._robot = robot = rig.robot
        steps = np.ravel(stretches.firsts[:, None] + stretches.block * np.arange(stretches.blocks))
        steps = steps[:: -(-len(steps) // _MOST_SAMPLES)]
        self._states = q, v, _ = measured.states(steps, 2)
        inputs = measured.smoothed_inputs(steps, rig.delays + measured.lags)
        efforts = np.where(
            rig.is_servoed, robot.servo_kp * (inputs - q) - robot.servo_kd * v, inputs
        )
        self._efforts = efforts.clip(robot.effort_lower, robot.effort_upper)
        self._efforts *= robot.by_joint(lambda joint: joint.motor_constant)
        self._regressor = regressor(robot, *self._states)

    def usual(self) -> dict[str, Array]:
        """Return the armature, damping and friction that would each take a joint's effort."""
        _, v, a = np.sqrt(np.square(self._states).mean(axis=1))
        inertias = self._robot.at(self._states[0, 0]).mass_matrix.diagonal()
        efforts = np.maximum(self._efforts.std(axis=0), inertias * np.maximum(a, 1))
        return {
            "armature": efforts / np.maximum(a, 1),
            "damping": efforts / np.maximum(v, 0.1),
            "friction": efforts,
        }

    def best(self, unknowns: Unknowns, first: Array) -> Array:
        misses = self._regressor @ parameters_of(self._robot) - self._efforts
        count, sizes = len(misses), np.sqrt(np.square(misses).mean(axis=0)) + 1e-9
        rows = self._regressor @ (unknowns.in_regressor * unknowns.scales) / sizes[:, None]
        rows, misses = rows.reshape(misses.size, -1), np.ravel(misses / sizes)
        weight = _COUNTS_AS / count
        quadratic = Quadratic(first, weight * rows.T @ rows, weight * rows.T @ misses)
        point = quadratic.minimum(unknowns, np.zeros(len(first), bool))
        return np.where(unknowns.in_regressor.any(axis=0), point, first)
