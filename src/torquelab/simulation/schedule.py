"""The controllers that drive, each on its own joints and at its own ticks."""

import copy
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from torquelab.clock import Ticks
from torquelab.control.spline import Reference
from torquelab.errors import InputError, unknown
from torquelab.physics.plant import Plant
from torquelab.robot.robot import Robot
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Command, Indices
from torquelab.simulation.log import Driver
from torquelab.simulation.notes import Activation, Timing
from torquelab.simulation.queue import CommandQueue


@dataclass(frozen=True)
class Candidate:
    """A controller that could drive. Its host may later correct all but its joints."""

    owned: Indices
    timing: Timing
    is_scored: bool = False  # whether its joints are meant to follow the reference

    def overlaps(self, other: "Candidate") -> bool:
        return not len(self.owned) or bool(np.isin(self.owned, other.owned).any())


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


class Schedule:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._handover = scenario, scenario.clock.steps(scenario.options.handover)
        self.candidates = {
            name: Candidate(entry.owned, Timing(*entry.timing), entry.is_scored)
            for name, entry in scenario.controllers.items()
        }
        self.slots: dict[str, Slot] = {}
        self.only: Slot | None = None  # if one owns every joint, which is the quick and usual case
        self.fades_in = False  # from the plant's demand, even if nothing has driven it
        self.activation = 0  # counts up whenever the slots change
        self.next_tick = 0  # of any slot
        self.is_braking = False

    @property
    def drivers(self) -> tuple[Driver, ...]:
        return tuple(Driver(s.name, s.owned, s.reference, s.is_scored) for s in self.slots.values())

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
        demand = plant.live.demand
        was_driven = (
            self.fades_in
            or any(slot.queue.has_acted for slot in displaced)
            or (
                not displaced and demand[own.owned].any()  # by one that has just been replaced
            )
        )
        queue = CommandQueue(len(demand), self._handover, demand.copy() if was_driven else None)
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
            next_tick=step,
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
        parts = []
        for slot in self.slots.values():
            command, most = slot.queue.command(plant, step, most)
            parts.append((slot.owned, command))
        return merged(parts, plant.robot), most

    def _ticks(self, timing: Timing) -> Ticks:
        clock = self._scenario.clock
        return clock.ticks(min(timing.rate or clock.rate, clock.rate))

    def _seat(self, slots: Iterable[Slot]) -> None:
        order = list(self.candidates)
        seated = sorted(slots, key=lambda slot: order.index(slot.name))
        self.slots = {slot.name: slot for slot in seated}
        is_whole = len(seated) == 1 and len(seated[0].owned) == len(self._scenario.robot.joints)
        self.only = seated[0] if is_whole else None


def merged(parts: list[tuple[Indices, Command]], robot: Robot) -> Command:
    """A joint that nobody owns gets no effort."""
    has_servos = any(c.position is not None or c.velocity is not None for _, c in parts)
    rows = np.zeros((5 if has_servos else 1, len(robot.joints)))
    for owned, command in parts:
        effort, position, velocity, kp, kd = command.parts
        if kp is None and position is not None:
            kp = robot.servo_kp
        if kd is None and not (position is None and velocity is None):
            kd = robot.servo_kd
        for row, part in zip(rows, (effort, position, velocity, kp, kd), strict=False):
            if part is not None:
                row[owned] = part[owned]
    return Command(*rows)
