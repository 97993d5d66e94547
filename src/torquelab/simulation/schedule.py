"""The controllers that drive, each on its own joints and at its own ticks."""

import copy
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from torquelab.clock import Ticks
from torquelab.control.motion.spline import Reference
from torquelab.errors import InputError, unknown
from torquelab.physics.plant import Plant
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Command, Indices
from torquelab.simulation.log import Driver
from torquelab.simulation.notes import Activation, Timing
from torquelab.simulation.queue import CommandQueue
from torquelab.simulation.shares import Share, merged


@dataclass(frozen=True)
class Candidate:
    """A controller that could drive. Its host may later correct all but its joints."""

    owned: Indices
    timing: Timing
    is_scored: bool = False  # whether its joints are meant to follow the reference
    robot: str = ""

    def overlaps(self, other: "Candidate") -> bool:
        is_shared = not len(self.owned) or bool(np.isin(self.owned, other.owned).any())
        return is_shared and self.robot == other.robot


@dataclass(slots=True, eq=False)
class Slot:
    """A controller while it drives."""

    name: str
    activation: Activation
    owned: Indices
    queue: CommandQueue
    reference: Reference
    is_scored: bool
    ticks: Ticks
    delay: int  # in steps
    next_tick: int
    robot: str  # among whose joints `owned` counts


class Schedule:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._handover = scenario, scenario.clock.steps(scenario.options.handover)
        self.candidates = {
            name: Candidate(entry.owned, Timing(*entry.timing), entry.is_scored, entry.robot)
            for name, entry in scenario.controllers.items()
        }
        self.slots: dict[str, Slot] = {}
        self._shares: list[Share] = []  # one for each slot
        self.only: Slot | None = None  # if one owns every joint, which is the quick and usual case
        self.fades_in = False  # from the plant's demand, even if nothing has driven it
        self.activation = 0  # counts up whenever the slots change
        self.next_tick = 0  # of any slot
        self.is_braking = False

    @property
    def drivers(self) -> tuple[Driver, ...]:
        return tuple(
            Driver(s.name, s.owned, s.reference, s.is_scored, s.robot) for s in self.slots.values()
        )

    def find_next_tick(self) -> int:
        self.next_tick = min((slot.next_tick for slot in self.slots.values()), default=sys.maxsize)
        return self.next_tick

    def pass_tick(self, step: int) -> None:
        """Those that were due at `step` go on to their next ticks."""
        following = sys.maxsize
        for slot in self.slots.values():
            if slot.next_tick <= step:
                slot.next_tick = slot.ticks.after(step)
            following = min(following, slot.next_tick)
        self.next_tick = following

    def brake(self, slot: Slot, plant: Plant) -> None:
        """The fallback: drop its effort, and hold the joints until its next command acts."""
        slot.queue.brake()
        self.apply_brakes(plant)

    def apply_brakes(self, plant: Plant) -> None:
        self.is_braking = any(slot.queue.is_braking for slot in self.slots.values())
        plant.set_brakes(self.is_braking)

    def copy(self) -> "Schedule":
        other = copy.copy(self)
        other.candidates = dict(self.candidates)
        other._seat(replace(slot, queue=slot.queue.copy()) for slot in self.slots.values())
        return other

    def newcomers(self, names: Sequence[str]) -> list[str]:
        """Return those that don't drive yet. Raises InputError if they cannot drive together."""
        for index, name in enumerate(names):
            if name not in self.candidates:
                raise unknown("controller", name, self.candidates)
            for other in names[:index]:
                if self.candidates[name].overlaps(self.candidates[other]):
                    raise InputError(f"'{other}' and '{name}' own the same joint")
        return [name for name in names if name not in self.slots]

    def start(
        self, name: str, activation: Activation, reference: Reference, step: int, plant: Plant
    ) -> None:
        """It replaces those whose joints it needs, and ticks at once."""
        own, clock = self.candidates[name], self._scenario.clock
        displaced = [s for s in self.slots.values() if own.overlaps(self.candidates[s.name])]
        demand = plant.live.demand[plant.world.in_joints[own.robot]]
        was_driven = (
            self.fades_in
            or any(slot.queue.has_acted for slot in displaced)
            or (
                not displaced and demand[own.owned].any()  # by one that has just been replaced
            )
        )
        inherited = demand.copy() if was_driven else None
        queue = CommandQueue(len(demand), self._handover, inherited, own.robot)
        queue.is_braking = any(slot.queue.is_braking for slot in displaced)
        self.activation += 1
        slot = Slot(
            name,
            activation._replace(number=self.activation),
            own.owned,
            queue,
            reference,
            own.is_scored,
            self._ticks(own.timing),
            clock.steps(own.timing.delay),
            step,
            own.robot,
        )
        self._seat([*(each for each in self.slots.values() if each not in displaced), slot])

    def stop(self, names: Iterable[str]) -> None:
        self.activation += 1
        stopped = set(names)
        self._seat(slot for name, slot in self.slots.items() if name not in stopped)

    def retime(self, slot: Slot, timing: Timing, step: int) -> None:
        clock = self._scenario.clock
        self.candidates[slot.name] = replace(self.candidates[slot.name], timing=timing)
        slot.ticks, slot.delay = self._ticks(timing), clock.steps(timing.delay)
        if slot.next_tick > step:
            slot.next_tick = slot.ticks.after(step)

    def command(self, plant: Plant, step: int, most: int) -> tuple[Command, int]:
        """Return what they give together from `step`, and for how many steps, up to `most`."""
        commands = []
        for slot in self.slots.values():
            command, most = slot.queue.command(plant, step, most)
            commands.append(command)
        return merged(zip(self._shares, commands, strict=True), len(plant.world.joints)), most

    def _ticks(self, timing: Timing) -> Ticks:
        clock = self._scenario.clock
        return clock.ticks(min(timing.rate or clock.rate, clock.rate))

    def _seat(self, slots: Iterable[Slot]) -> None:
        order = list(self.candidates)
        seated = sorted(slots, key=lambda slot: order.index(slot.name))
        self.slots = {slot.name: slot for slot in seated}
        world = self._scenario.world
        self._shares = [
            Share.of(world.robots[slot.robot], slot.owned, world.in_joints[slot.robot].start)
            for slot in seated
        ]
        is_whole = (
            len(seated) == 1 and len(seated[0].owned) == len(world.joints) and "" in world.robots
        )
        self.only = seated[0] if is_whole else None
