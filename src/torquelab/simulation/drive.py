"""From commands to the one that acts at each step: delay, hold and handover."""

from collections import deque
from dataclasses import replace

import numpy as np

from torquelab.physics.plant import Plant
from torquelab.signals import Command


class Drive:
    def __init__(self, plant: Plant, handover_steps: int) -> None:
        self._plant, self._state = plant, plant.live
        joint_count = len(plant.robot.joints)
        self._handover_steps = handover_steps
        self._waiting: deque[tuple[int, Command]] = deque()  # with the step from which each acts
        self._no_command = Command(np.zeros(joint_count))
        self._held = self._no_command
        self._is_handing_over = False
        self._jump = np.zeros(joint_count)
        self._fade_end = 0
        self._has_acted = False

    def queue(self, command: Command, acts_from: int) -> None:
        self._waiting.append((acts_from, command))

    def hand_over(self) -> None:
        """Drop the commands on their way, and hold the effort until another controller's acts."""
        self._waiting.clear()
        if self._has_acted:
            self._held, self._fade_end = Command(self._state.demand.copy()), 0
            self._is_handing_over = self._handover_steps > 0

    def forget(self) -> None:
        """Give no effort until the next command, which then acts in full as at the start."""
        self._waiting.clear()
        self._held, self._fade_end = self._no_command, 0
        self._has_acted = self._is_handing_over = False

    def command(self, step: int, most: int) -> tuple[Command, int]:
        """Return what acts from `step`, and for how many steps it does, up to `most`."""
        waiting, is_new = self._waiting, False
        while waiting and waiting[0][0] <= step:
            self._held = waiting.popleft()[1]
            self._has_acted = is_new = True
        held = self._held
        if self._is_handing_over and is_new:
            self._is_handing_over = False
            self._jump = self._state.demand - self._plant.demand(held)
            self._fade_end = step + self._handover_steps
        if step < self._fade_end:
            faded = held.effort + (self._fade_end - step) / self._handover_steps * self._jump
            return replace(held, effort=faded), 1
        return held, min(most, waiting[0][0] - step) if waiting and most > 1 else most
