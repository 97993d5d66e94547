"""A run's figures, from the true state, gathered block by block."""

import hashlib
from typing import Any

import numpy as np

from torquelab.analysis.falls import Falls
from torquelab.analysis.signals import SignalStatistics
from torquelab.analysis.tracking import Tracking
from torquelab.robot.description import EFFORT_UNITS
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, ObjectState
from torquelab.simulation.log import Block
from torquelab.world.objects import ObjectStates


class Metrics:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._robot = scenario.robot
        self._falls = Falls(scenario)
        self.steps = 0
        self.saturated_steps = 0  # in which a motor was asked for more than it has
        self.saturated_steps_by_joint = np.zeros(len(self._robot.joints), dtype=int)
        self._hash = hashlib.sha256()
        self._world = scenario.world
        self._first: tuple[Array, ...]
        self._last: tuple[Array, ...]
        self._first = self._last = scenario.initial_motion
        self.hits: dict[frozenset[str], float] = {}  # when each two links first pushed each other
        self.tracking, self._signals = Tracking(scenario), SignalStatistics()
        self._travel = np.zeros(3)  # forward, left and turn
        self._heading: float | None = None
        self._peak = (0.0, 0, 0)  # effort, joint, the step that it acted in
        self._switches: list[dict[str, Any]] = []
        self._controller: str | None = None
        self.fell = False

    def add(self, block: Block) -> None:
        states, rate = block.states, self._scenario.clock.rate
        if block.first_step == 0:
            self._first = tuple(part[0] for part in states[:4])
        self.steps, self._last = block.first_step + len(block) - 1, tuple(p[-1] for p in states[:4])
        self._hash.update(np.concatenate(states[:4], axis=1).data)
        if states.hits.any():
            self._add_hits(block)
        self.tracking.add(block)
        self._signals.add(block)
        if self._robot.floating:
            self._add_travel(block)
        self._add_efforts(block)
        if block.controller != self._controller:
            self._controller = block.controller
            time = max(block.first_step - 1, 0) / rate
            self._switches.append({"time": time, "controller": block.controller})
        self.fell = self.fell or self._falls.has_fallen(block)

    def _add_hits(self, block: Block) -> None:
        world, hits = self._world, block.states.hits
        rows, links = hits.nonzero()
        _, firsts = np.unique(hits[rows, links] * hits.shape[1] + links, return_index=True)
        firsts.sort()
        for row, link in zip(rows[firsts].tolist(), links[firsts].tolist(), strict=True):
            pair = frozenset((world.solid_links[link], world.geoms[int(hits[row, link]) - 1].link))
            self.hits.setdefault(pair, (block.first_step + row - 1) / self._scenario.clock.rate)

    def _add_travel(self, block: Block) -> None:
        """Add up the base's velocity in the frame of its heading."""
        (x, y, z, w), v = block.states.q[:, 3:7].T, block.states.v
        heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        velocity = (v[:, 0] + 1j * v[:, 1]) * np.exp(-1j * heading)
        headings = np.append(heading[0] if self._heading is None else self._heading, heading)
        turn = ((np.diff(headings) + np.pi) % (2 * np.pi) - np.pi).sum()
        distance = velocity[block.first_step == 0 :].sum() * self._scenario.clock.step_size
        self._travel += distance.real, distance.imag, turn
        self._heading = heading[-1]

    def _travel_figures(self) -> dict[str, Any]:
        if not self._robot.floating:
            return dict.fromkeys(("final_base_position", "distance", "mean_speed", "mean_velocity"))
        seconds = max(self.steps, 1) * self._scenario.clock.step_size
        distance = float(np.linalg.norm(self._last[0][:2] - self._first[0][:2]))
        return {
            "final_base_position": self._last[0][:3].tolist(),
            "distance": distance,
            "mean_speed": distance / seconds,
            "mean_velocity": (self._travel / seconds).tolist(),
        }

    def _add_efforts(self, block: Block) -> None:
        robot, efforts = self._robot, abs(block.states.effort)
        if efforts.max(initial=0) > self._peak[0]:
            row, joint = divmod(int(efforts.argmax()), efforts.shape[1])
            self._peak = float(efforts[row, joint]), joint, block.first_step + row - 1
        if (block.states.demand != block.states.effort).any():  # else nothing was clipped
            demand = block.states.demand
            is_clipped = (demand > robot.effort_upper) | (demand < robot.effort_lower)
            is_saturated = is_clipped & (robot.effort_limits > 0)
            self.saturated_steps += int(is_saturated.any(axis=1).sum())
            self.saturated_steps_by_joint += is_saturated.sum(axis=0)

    def figures(self) -> dict[str, Any]:
        robot, rate = self._robot, self._scenario.clock.rate
        q, object_q, _, object_v = self._last
        energy_drift = sum(self._world.energy(*self._last)) - sum(self._world.energy(*self._first))
        objects = ObjectStates(self._world.objects, object_q, object_v)
        units = robot.units or ("rad",)
        positions = list(zip(robot.joints, robot.coordinates.positions(q).tolist(), strict=True))
        count = len(positions) - len(robot.description.actuators)
        return {
            "steps": self.steps,
            **self.tracking.figures(),
            "peak_effort": self._peak[0],
            "peak_effort_joint": robot.joints[self._peak[1]] if robot.joints else None,
            "peak_effort_time": self._peak[2] / rate,
            "units": self.tracking.units() | {"peak_effort": EFFORT_UNITS[units[self._peak[1]]]},
            "saturated_fraction": self.saturated_steps / max(self.steps, 1),
            "energy_drift": energy_drift,
            "final_q": dict(positions[:count]),
            **self._travel_figures(),
            "final_objects": {name: self._final(name, state) for name, state in objects.items()},
            "self_collisions": [
                {"links": sorted(pair), "time": time} for pair, time in self.hits.items()
            ],
            "fell": self.fell,
            "switches": self._switches[1:],
            "signals": self._signals.figures(),
            "state_hash": self._hash.hexdigest(),
        }

    def _final(self, name: str, state: ObjectState) -> dict[str, Any]:
        pose = {"position": state.position.tolist(), "quaternion": state.quaternion.tolist()}
        joints = self._world.objects.by_name[name].mechanism.joints
        return pose | ({"q": dict(zip(joints, state.q.tolist(), strict=True))} if joints else {})
