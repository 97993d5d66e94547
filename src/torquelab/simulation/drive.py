"""From commands to the effort demanded at each step: delay, hold and handover."""

from collections import deque

import numpy as np

from torquelab.physics.plant import Plant
from torquelab.signals import Array, Command


class Drive:
    def __init__(self, plant: Plant, handover_steps: int) -> None:
        self._actuators, self._state = plant.actuators, plant.live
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

    def demand(self, step: int) -> Array:
        waiting, is_new = self._waiting, False
        while waiting and waiting[0][0] <= step:
            self._held = waiting.popleft()[1]
            self._has_acted = is_new = True
        demand = self._held.effort
        if self._held.position is not None or self._held.velocity is not None:
            demand = self._actuators.demand(self._held, self._state.q, self._state.v)
        if self._is_handing_over and is_new:
            self._is_handing_over = False
            self._jump, self._fade_end = self._state.demand - demand, step + self._handover_steps
        if step < self._fade_end:
            return demand + (self._fade_end - step) / self._handover_steps * self._jump
        return demand
