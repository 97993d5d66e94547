"""Where a floating base has gone. Places and velocities on the ground are complex: x + i y."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array
from torquelab.simulation.log import Block

KEYS = ("final_base_position", "distance", "mean_speed", "mean_velocity")
RECENT = 2.0  # s
_STRIDE = 0.1  # m. The path is measured in chords this long, so that swaying doesn't lengthen it.


class Travel:
    def __init__(self, instance: RobotInstance) -> None:
        self._step_size, self._position = instance.clock.step_size, instance.initial_q[:3]
        self._corner, self._length = complex(*self._position[:2]), 0.0
        self._heading: NDArray[np.complex128] | None = None
        # The step, and the sums up to it of the velocity (forward + i left) and of the turn.
        self._sums = deque([(0, 0j, 0.0)])
        self.turning = 0.0  # rad by which its heading has changed, either way

    def add(self, block: Block) -> None:
        q = block.states.q
        self._position = q[-1, :3].copy()
        self._add_path(q[:, :2].view(complex)[:, 0], is_first=block.first_step == 0)
        # Its x axis is (x + iy)² + (w + iz)², which is to say (x + iy)² - conj(z + iw)².
        squares = np.square(q[:, 3:7].view(complex))
        axes = squares[:, 0] - squares[:, 1].conj()
        axes += 1e-300  # one that points straight up heads along x
        headings = axes / abs(axes)
        first = headings[:1] if self._heading is None else self._heading
        turns = np.angle(headings * np.concatenate((first, headings[:-1])).conj())
        velocities = block.states.v[:, :2].view(complex)[:, 0] * headings.conj()
        velocities[0] *= block.first_step > 0
        self._heading, starts = headings[-1:], [window.start for window in block.windows]
        parts = (np.add.reduceat(values, starts).tolist() for values in (velocities, turns))
        for window, velocity, turn in zip(block.windows, *parts, strict=True):
            step, (_, velocities_before, turn_before) = (
                block.first_step + window.stop - 1,
                self._sums[-1],
            )
            self._sums.append((step, velocities_before + velocity, turn_before + turn))
            self.turning += abs(turn)
            while (step - self._sums[1][0]) * self._step_size >= RECENT:
                self._sums.popleft()

    def _add_path(self, places: NDArray[np.complex128], is_first: bool) -> None:
        if is_first:
            self._corner = complex(places[0])
        while (is_far := abs(places - self._corner) >= _STRIDE).any():
            places = places[int(is_far.argmax()) :]
            self._length += abs(complex(places[0]) - self._corner)
            self._corner = complex(places[0])

    @property
    def distance(self) -> float:
        return self._length + abs(complex(*self._position[:2]) - self._corner)

    def velocity(self, is_recent: bool = False) -> Array:
        """Return the mean of forward, left and turn, over the run or over its last RECENT s."""
        start = self._sums[0] if is_recent else (0, 0j, 0.0)
        steps, velocity, turn = np.subtract(self._sums[-1], start)
        sums = np.array([velocity.real, velocity.imag, turn.real / self._step_size])
        return np.array(sums / max(steps.real, 1))

    def figures(self) -> dict[str, Any]:
        seconds = max(self._sums[-1][0], 1) * self._step_size
        values = self._position.tolist(), self.distance, self.distance / seconds
        return dict(zip(KEYS, (*values, self.velocity().tolist()), strict=True))
