"""Whether a run gained energy that nothing put in."""

import math

import numpy as np

from torquelab.simulation.log import Block
from torquelab.world.world import World

_SHARE = 0.2  # of the most energy that was in play; a first-order integrator wobbles by less
_SETTLING = 0.02  # m by which all may be lifted, as soft feet that start sunk lift a robot


class EnergyBalance:
    """Energy less the work of drives and pushes can only fall. It is sampled once a window."""

    def __init__(self, world: World) -> None:
        self._world = world
        mass = sum(tree.moving_mass for tree in world.trees)
        self._least_gain = max(mass * float(np.linalg.norm(world.gravity)) * _SETTLING, 1e-6)
        self._work = self._gain = self._in_play = 0.0
        self._lowest_balance = math.inf

    def add(self, block: Block) -> None:
        for window in block.windows:
            works = block.states.work[window, 0]
            if math.isnan(work := float(works.sum())):  # a state that was set starts afresh
                placed = np.flatnonzero(np.isnan(works))[-1]
                self._lowest_balance = math.inf
                self._sample(block, window.start + placed)
                work = float(works[placed + 1 :].sum())
            self._work += work
            self._in_play = max(self._in_play, abs(work))
            self._sample(block, window.stop - 1)

    def unexplained(self) -> float:
        """Return the J gained, or 0 if that is within the integrator's error."""
        return self._gain if self._gain > max(self._least_gain, _SHARE * self._in_play) else 0.0

    def _sample(self, block: Block, row: int) -> None:
        kinetic, potential = self._world.energy(*[part[row] for part in block.states[:4]])
        balance = kinetic + potential - self._work
        self._lowest_balance = min(self._lowest_balance, balance)
        self._gain = max(self._gain, balance - self._lowest_balance)
        self._in_play = max(self._in_play, kinetic)
