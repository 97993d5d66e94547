"""From one controller's commands to the one that acts at each step: delay, hold and handover."""

import copy
from collections import deque
from dataclasses import replace

import numpy as np

from torquelab.physics.plant import Plant
from torquelab.signals import Array, Command


class CommandQueue:
    def __init__(
        self, joint_count: int, handover_steps: int, inherited: Array | None, robot: str = ""
    ) -> None:
        """The `inherited` effort holds until the first command acts, and the jump then fades."""
        self._handover_steps, self._robot = handover_steps, robot
        self._waiting: deque[tuple[int, Command]] = deque()  # with the step from which each acts
        self._jump = np.zeros(joint_count)
        self._held = Command(self._jump if inherited is None else inherited)
        self._is_handing_over = inherited is not None and handover_steps > 0
        self._fade_end = 0
        self.has_acted = inherited is not None
        self.is_braking = False

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def copy(self) -> "CommandQueue":
        other = copy.copy(self)
        other._waiting = self._waiting.copy()
        return other

    def add(self, command: Command, acts_from: int) -> None:
        self._waiting.append((acts_from, command))

    def brake(self) -> None:
        """Give no effort until the next command, which then acts in full as at the start."""
        self._waiting.clear()
        self._held, self._fade_end = Command(np.zeros(len(self._jump))), 0
        self.has_acted = self._is_handing_over = False
        self.is_braking = True

    def is_plain(self, step: int) -> bool:
        """Whether, from a step on, a command acts as it is given."""
        return not (self._is_handing_over or self.is_braking) and step >= self._fade_end

    def command(self, plant: Plant, step: int, most: int) -> tuple[Command, int]:
        """Return what acts from `step`, and for how many steps it does, up to `most`."""
        waiting, is_new = self._waiting, False
        while waiting and waiting[0][0] <= step:
            self._held = waiting.popleft()[1]
            self.has_acted = is_new = True
            self.is_braking = False
        held = self._held
        if self._is_handing_over and is_new:
            self._is_handing_over = False
            before = plant.live.demand[plant.world.in_joints[self._robot]]
            self._jump = before - plant.demand(held, self._robot)
            self._fade_end = step + self._handover_steps
        if step < self._fade_end:
            faded = held.effort + (self._fade_end - step) / self._handover_steps * self._jump
            return replace(held, effort=faded), 1
        return held, min(most, waiting[0][0] - step) if waiting and most > 1 else most
