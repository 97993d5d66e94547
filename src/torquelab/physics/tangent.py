"""Between rows of all of a world's q and v, and the small changes that derivatives are of."""

import numpy as np

from torquelab.robot.rotations import composed, quaternions, rotation_vector
from torquelab.signals import Array
from torquelab.world.world import World


class Tangent:
    """A change has the positions and then the velocities of the independent degrees of freedom.

    Attributes:
        size: of each half.
        velocities: where those of a change are in a row.
    """

    def __init__(self, world: World) -> None:
        first_q, first_v, self.size = 0, sum(tree.model.nq for tree in world.trees), 0
        slots, dofs, leaders, scales = ([np.zeros(0, int)] for _ in range(4))
        self._balls = []  # where each is in a row, and in a change
        for tree in world.trees:
            coordinates, count = tree.coordinates, tree.tree_dofs
            # A rotor with backlash follows only in a controller's model.
            is_own = [
                not joint.mimic or joint.mimic.play > 0 for joint in coordinates.owners[:count]
            ]
            numbers = np.cumsum(is_own) - 1 + self.size
            owners = zip(coordinates.owners, is_own, strict=False)
            led = [dof if own else tree.dof(j.mimic.leader) for dof, (j, own) in enumerate(owners)]  # type: ignore[union-attr]
            slots.append(first_q + coordinates.slots[:count])
            dofs.append(first_v + np.arange(count))
            leaders.append(numbers[led])
            scales.append(np.where(is_own, 1, coordinates.scales[:count]))
            for dof in coordinates.first_ball_dofs:
                start, first = slots[-1][dof], numbers[dof]
                self._balls.append((slice(start, start + 4), slice(first, first + 3)))
            first_q, first_v, self.size = (
                first_q + tree.model.nq,
                first_v + tree.model.nv,
                self.size + sum(is_own),
            )
        leader, scale = np.concatenate(leaders), np.concatenate(scales)
        self._places = np.concatenate((*slots, *dofs))
        self._leaders, self._scales = np.append(leader, self.size + leader), np.tile(scale, 2)
        self._own = np.zeros(2 * self.size, int)
        self._own[self._leaders[self._scales == 1]] = self._places[self._scales == 1]
        self.velocities = self._own[self.size :]

    def moved(self, motions: Array, changes: Array) -> Array:
        """Return rows after some changes. Their first axes broadcast."""
        shape = np.broadcast_shapes(motions.shape[:-1], changes.shape[:-1])
        moved = np.array(np.broadcast_to(motions, (*shape, motions.shape[-1])))
        moved[..., self._places] += self._scales * changes[..., self._leaders]
        for in_row, in_change in self._balls:
            turn = composed(rotation_vector(motions[..., in_row]), changes[..., in_change])
            moved[..., in_row] = quaternions(turn)
        return moved

    def between(self, start: Array, end: Array) -> Array:
        """The inverse of `moved`."""
        change: Array = (end - start).take(self._own, -1)
        for in_row, in_change in self._balls:
            turns = (rotation_vector(each[..., in_row]) for each in (start, end))
            change[..., in_change] = composed(-next(turns), next(turns))
        return change
