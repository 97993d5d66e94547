"""A run whose states come from outside, with the ticks, switches and log of a simulated one."""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from torquelab.control.approach import Approach
from torquelab.errors import InputError
from torquelab.physics.plant import Plant
from torquelab.scenario.events import Event
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.log import Happenings
from torquelab.simulation.notes import Turn
from torquelab.simulation.simulation import Simulation


class _MeasuredPlant(Plant):
    """A step works out what the drives are asked for, and takes the next state as it comes."""

    load_next: Callable[[], None]

    def step(self, command: Command, count: int = 1) -> bytes:
        self.live.demand[:] = self.demand(command)
        self.load_next()
        return self.row


class MeasuredRun(Simulation):
    """It has no end, and passes over the scenario's pushes. Call `begin` first.

    `measure` returns the packed readings of the next step. With an `approach_speed` in rad/s,
    each controller's reference starts from where the robot is, and the first effort fades in from
    the measured one.
    """

    def __init__(
        self, scenario: Scenario, measure: Callable[[], Array], approach_speed: float = 0.0
    ) -> None:
        if any(event.state or event.reset for event in scenario.timeline.events):
            raise InputError("its events set or reset the state, which only a simulation can do")
        self._measure, self._approach_speed = measure, approach_speed
        self._readings: list[Array] = []  # of the states that the log holds
        plant = _MeasuredPlant(scenario.model, scenario.initial_q, scenario.initial_v)
        plant.load_next = self._load
        self._latest = np.zeros(scenario.create_sensors(plant).size)
        super().__init__(scenario, plant)

    def begin(self) -> None:
        """Make the next measurement that of step 0. Until a step is taken, it may begin again."""
        self.log.rows, self._readings = [], []
        self.log.happenings = Happenings(messages=self.log.happenings.messages)
        self.events_done, self._turn = 0, Turn(approach_speed=self._approach_speed)
        self._load()
        robot, live = self.plant.robot, self.plant.live
        self._first_effort = live.effort.clip(robot.effort_lower, robot.effort_upper)
        live.demand[:] = self._first_effort if self._approach_speed else 0.0
        handover = self.scenario.options.handover if self._approach_speed else 0.0
        self._fade_steps = self.clock.steps(handover)
        self.lineup.fades_in = bool(self._approach_speed)
        self._start()
        self.lineup.fades_in = False

    def observe(self) -> Observation:
        return self.sensors.unpacked(self.time, self._latest)

    def effort(self) -> Array:
        """Return what the motors are to give in this step, within their limits."""
        robot = self.plant.robot
        demand = self.plant.demand(self.lineup.command(self.plant, self.step, 1)[0])
        lower, upper = robot.effort_lower, robot.effort_upper
        if self.step < self._fade_steps:  # a law far past the limits would hurry through its fade
            share, first = (self.step + 1) / self._fade_steps, self._first_effort
            lower, upper = first + share * (lower - first), first + share * (upper - first)
        return np.minimum(np.maximum(demand, lower), upper)

    def direct_ticks(self) -> int:
        return 0  # those would step the physics

    def flush(self) -> None:
        if self.log.rows:
            happenings = self.log.happenings
            happenings.readings, self._readings = self._readings, []
            happenings.playback.clear()  # no simulation would repeat this run
        super().flush()

    def _load(self) -> None:
        self._latest = self._measure()
        self._readings.append(self._latest)
        robot, live, seen = self.plant.robot, self.plant.live, self.observe()
        base = robot.coordinates.base(live.q, live.v)
        if base:  # what is not measured stays as it was
            measured = self._latest[self.sensors.parts[self.sensors.kinds["base"][1][0]]]
            last = np.concatenate((live.q[:7], live.v[:6]))
            known = np.where(np.isnan(measured), last, measured)
            base = type(base)(*np.split(known, [3, 7, 10]))
        live.previous_v[:] = live.v
        live.q[:] = robot.coordinates.configuration(seen.q, base)
        live.v[:], live.effort[:] = robot.coordinates.velocity(seen.v, base), seen.effort
        self.plant.keep_row()

    def _activate(self, name: str, event_index: int) -> None:
        super()._activate(name, event_index)
        if speed := self._turn.approach_speed:  # as its host will, so that errors are from that
            slot = self.lineup.slots[name]
            slot.reference = Approach(slot.reference, self.plant.robot, self.observe(), speed)

    def _apply(self, event: Event, index: int) -> None:
        super()._apply(replace(event, push=None), index)

    def _find_last_step(self) -> None:
        self.last_step = sys.maxsize
