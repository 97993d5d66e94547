"""A robot's figures, from the true state, gathered block by block."""

from typing import Any

import numpy as np

from torquelab.analysis.falls import Falls
from torquelab.analysis.signals import SignalStatistics
from torquelab.analysis.tracking import Tracking
from torquelab.analysis.travel import KEYS, Travel
from torquelab.robot.description import EFFORT_UNITS
from torquelab.scenario.instance import RobotInstance
from torquelab.simulation.log import Block


class Metrics:
    def __init__(self, instance: RobotInstance) -> None:
        self._instance = instance
        self._robot = instance.robot
        self._falls = Falls(instance)
        self.steps = 0
        self.saturated_steps = 0  # in which a motor was asked for more than it has
        self.saturated_steps_by_joint = np.zeros(len(self._robot.joints), dtype=int)
        self._world = instance.world
        self._q = instance.initial_q
        self.hits: dict[frozenset[str], float] = {}  # when each two links first pushed each other
        self.tracking, self._signals = Tracking(instance), SignalStatistics()
        self.travel = Travel(instance) if instance.robot.floating else None
        self._peak = (0.0, 0, 0)  # effort, joint, the step that it acted in
        self._switches: list[dict[str, Any]] = []
        self._controller: str | None = None
        self.fell = False
        self.windows_upright = 0  # of the last block

    def add(self, block: Block) -> None:
        self.steps, self._q = block.first_step + len(block) - 1, block.states.q[-1].copy()
        if block.has_hits:
            self._add_hits(block)
        self.tracking.add(block)
        if block.entries.signals:
            self._signals.add(block)
        if self.travel:
            self.travel.add(block)
        self._add_efforts(block)
        if block.controller != self._controller:
            self._controller = block.controller
            time = max(block.first_step - 1, 0) / self._instance.clock.rate
            self._switches.append({"time": time, "controller": block.controller})
        self.windows_upright = 0 if self.fell else self._falls.windows_upright(block)
        self.fell = self.windows_upright < len(block.windows)

    def _add_hits(self, block: Block) -> None:
        world, hits = self._world, block.states.hits
        is_new = hits != 0
        is_new[1:] &= hits[1:] != hits[:-1]
        rows, links = is_new.nonzero()
        _, firsts = np.unique(hits[rows, links] * hits.shape[1] + links, return_index=True)
        firsts.sort()
        for row, link in zip(rows[firsts].tolist(), links[firsts].tolist(), strict=True):
            other = world.geoms[int(hits[row, link]) - 1 - block.layout.first_geom]
            pair = frozenset((world.solid_links[link], other.link))
            self.hits.setdefault(pair, (block.first_step + row - 1) / self._instance.clock.rate)

    def _add_efforts(self, block: Block) -> None:
        robot, efforts = self._robot, abs(block.states.effort)
        if efforts.size and (peak := efforts.item(index := int(efforts.argmax()))) > self._peak[0]:
            row, joint = divmod(index, efforts.shape[1])
            self._peak = peak, joint, block.first_step + row - 1
        if np.count_nonzero(block.states.demand != block.states.effort):  # else none was clipped
            demand = block.states.demand
            is_clipped = robot.deliverable(demand, block.states.effort) != demand
            is_saturated = is_clipped & (robot.effort_limits > 0)
            self.saturated_steps += int(is_saturated.any(axis=1).sum())
            self.saturated_steps_by_joint += is_saturated.sum(axis=0)

    def figures(self) -> dict[str, Any]:
        robot, rate = self._robot, self._instance.clock.rate
        units = robot.units or ("rad",)
        positions = list(
            zip(robot.joints, robot.coordinates.positions(self._q).tolist(), strict=True)
        )
        count = len(positions) - len(robot.description.actuators)
        return {
            **self.tracking.figures(),
            "peak_effort": self._peak[0],
            "peak_effort_joint": robot.joints[self._peak[1]] if robot.joints else None,
            "peak_effort_time": self._peak[2] / rate,
            "units": self.tracking.units() | {"peak_effort": EFFORT_UNITS[units[self._peak[1]]]},
            "saturated_fraction": self.saturated_steps / max(self.steps, 1),
            "final_q": dict(positions[:count]),
            **(self.travel.figures() if self.travel else dict.fromkeys(KEYS)),
            "self_collisions": [
                {"links": sorted(pair), "time": time} for pair, time in self.hits.items()
            ],
            "fell": self.fell,
            "switches": self._switches[1:],
            "signals": self._signals.figures(),
        }
