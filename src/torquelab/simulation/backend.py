"""Where a run's states come from: the dynamics, or a real robot's sensors."""

from abc import ABC, abstractmethod
from typing import ClassVar

from torquelab.control.motion.spline import Reference
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.notes import Activation


class Backend(ABC):
    """A Simulation decides what acts when, and its backend gives the state that follows.

    Attributes:
        is_simulated: if not, pushes don't act, the run has no end, and it cannot be repeated.
        plant: holds the current state.
        rigs: each robot's sensors.
        first_activation: how the controllers are to start.
        inherits_effort: whether the first command fades in from the plant's demand.
    """

    is_simulated: ClassVar[bool]
    first_activation = Activation()
    inherits_effort = False

    def __init__(self, scenario: Scenario) -> None:
        self.plant = scenario.create_plant()
        self.rigs = scenario.create_sensors(self.plant)

    @property
    def sensors(self) -> Sensors:
        """Those of its only robot."""
        return self.rigs[""]

    @abstractmethod
    def step(self, command: Command, count: int) -> bytes:
        """Take up to `count` steps under one command, and return their rows."""

    @abstractmethod
    def observe(self, step: int, time: float, robot: str) -> Observation:
        """Return what a robot's sensors read of the current state."""

    def starting(self, reference: Reference, time: float) -> Reference:
        """Return what a controller that starts now follows."""
        return reference

    def take_readings(self) -> list[Array]:
        """Return the packed readings since the last call, unless they follow from the states."""
        return []


class SimulatedBackend(Backend):
    is_simulated = True

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._lagging = [name for name, sensors in self.rigs.items() if sensors.lags]

    def step(self, command: Command, count: int) -> bytes:
        rows = self.plant.step(command, count)
        for name in self._lagging:
            self.rigs[name].remember(rows)
        return rows

    def observe(self, step: int, time: float, robot: str) -> Observation:
        return self.rigs[robot].observe(step, time)
