"""Short stretches of the logs, each simulated from its own start under the logged inputs."""

import numpy as np

from torquelab.analysis.identification.measured import Measured
from torquelab.physics.plant import Parts, Plant
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.starts import changed_motions
from torquelab.signals import Array, Indices, Mask

_RUNAWAY = 10.0  # rad or m of error, where a stretch diverges


class Stretches:
    """Positions are compared as means over blocks of steps, which keeps a Jacobian small.

    Attributes:
        targets: the measured positions, by stretch, block and joint.
        starts: the measured positions and then velocities, by stretch.
    """

    def __init__(
        self, measured: Measured, is_servoed: Mask, firsts: Indices, blocks: int, block: int
    ) -> None:
        self._measured, self._is_servoed = measured, is_servoed
        self.firsts, self.blocks, self.block = firsts, blocks, block
        steps = firsts[:, None] + 1 + np.arange(blocks * block)
        self.targets = self._means(measured.positions[steps])
        self.starts = np.hstack(tuple(measured.states(firsts)))

    def __len__(self) -> int:
        return len(self.firsts)

    def split(self, size: int) -> list["Stretches"]:
        parts = (self.firsts[first : first + size] for first in range(0, len(self), size))
        shape = self.blocks, self.block
        return [Stretches(self._measured, self._is_servoed, part, *shape) for part in parts]

    def thinned(self, most: int) -> "Stretches":
        firsts = self.firsts[:: -(-len(self) // most)]
        return Stretches(self._measured, self._is_servoed, firsts, self.blocks, self.block)

    def cut(self, parts: int) -> "Stretches":
        """Return each in equal parts, one after another."""
        blocks = self.blocks // parts
        firsts = np.add.outer(self.firsts, blocks * self.block * np.arange(parts)).ravel()
        return Stretches(self._measured, self._is_servoed, firsts, blocks, self.block)

    def commands(self, scenario: Scenario, delays: Array) -> Parts:
        """The scenario's step may be a whole multiple of the logs'."""
        stride = self._stride(scenario.clock.step_size)
        edges = self.firsts[:, None] + np.arange(0, self.blocks * self.block + 1, stride)
        inputs, is_servoed = self._measured.inputs(edges, delays), self._is_servoed
        positions = inputs * is_servoed if is_servoed.any() else None
        return inputs if positions is None else inputs - positions, positions, None, None, None

    def motions(self, scenario: Scenario, starts: Array) -> Array:
        changes = dict(zip("qv", np.hsplit(starts, 2), strict=True))
        return changed_motions(
            scenario, np.concatenate(scenario.initial_motion), changes, len(self)
        )

    def errors(self, plant: Plant, commands: Parts, motions: Array) -> Array:
        """Return the predicted positions less the measured ones."""
        assert commands[0] is not None
        rows = np.empty((len(self), commands[0].shape[1] + 1, plant.layout.motion_width))
        plant.rollout(commands, rows, motions)
        coordinates, model = plant.robot.coordinates, plant.robot.model
        q, stride = coordinates.along_axes(rows[..., : model.nq]), self._stride(plant.step_size)
        if stride > 1:
            # A longer semi-implicit step runs ahead by half the time that it adds. Take that out,
            # and then take the mean over the steps that it stands for.
            v = coordinates.velocities(rows[..., plant.layout.columns[2]])
            share = (stride - 1) / (2 * stride)
            q = q - share * plant.step_size * (v - v[:, :1])
            q[:, 1:] -= share * np.diff(q, axis=1)
        errors = self._means(q[:, 1:]) - self.targets
        errors[..., len(self._measured.joints) :] = 0  # tendons
        return np.array(np.nan_to_num(errors.clip(-_RUNAWAY, _RUNAWAY), nan=_RUNAWAY))

    def errors_of(self, scenario: Scenario, delays: Array, starts: Array | None = None) -> Array:
        motions = self.motions(scenario, self.starts if starts is None else starts)
        return self.errors(scenario.create_plant(), self.commands(scenario, delays), motions)

    def _stride(self, step_size: float) -> int:
        return round(self._measured.rate * step_size)

    def _means(self, rows: Array) -> Array:
        return np.array(rows.reshape(len(rows), self.blocks, -1, rows.shape[-1]).mean(axis=2))
