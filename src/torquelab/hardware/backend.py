"""States that come from outside, for a run with the ticks, switches and log of a simulated one."""

from collections.abc import Callable

import numpy as np

from torquelab.control.motion.approach import Approach
from torquelab.control.motion.spline import Reference
from torquelab.errors import InputError
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.backend import Backend
from torquelab.simulation.notes import Activation


class MeasuredBackend(Backend):
    """A step works out what the drives are asked for, and takes the next state as it comes.

    `measure` returns the packed readings of the next step. With a `first_activation` that has an
    approach speed, each controller's reference starts from where the robot is.
    """

    is_simulated = False

    def __init__(
        self,
        scenario: Scenario,
        measure: Callable[[], Array],
        first_activation: Activation | None = None,
    ) -> None:
        if any(event.state or event.reset for event in scenario.timeline.events):
            raise InputError("its events set or reset the state, which only a simulation can do")
        _ = scenario.instance  # it refuses several robots
        super().__init__(scenario)
        self._measure, self.first_activation = measure, first_activation or Activation()
        self._readings: list[Array] = []
        self._latest = np.zeros(self.sensors.size)

    def begin(self, inherited: Array | None = None) -> None:
        """Take the first measurement. The first command fades in from an `inherited` effort."""
        self._readings, self.inherits_effort = [], inherited is not None
        self.plant.live.demand[:] = 0.0 if inherited is None else inherited
        self._load()

    def step(self, command: Command, count: int) -> bytes:
        self.plant.live.demand[:] = self.plant.demand(command)
        self._load()
        return self.plant.row

    def observe(self, step: int, time: float, robot: str) -> Observation:
        return self.sensors.unpacked(time, self._latest)

    def starting(self, reference: Reference, time: float) -> Reference:
        if not (speed := self.first_activation.approach_speed):
            return reference
        # As the controller's host will, so that errors are from what it follows.
        return Approach(reference, self.plant.robot, self.observe(0, time, ""), speed)

    def take_readings(self) -> list[Array]:
        readings, self._readings = self._readings, []
        return readings

    def _load(self) -> None:
        self._latest = self._measure()
        self._readings.append(self._latest)
        robot, live = self.plant.robot, self.plant.live
        q, v, effort = self._latest[: 3 * len(robot.joints)].reshape(3, -1)
        base = robot.coordinates.base(live.q, live.v)
        if base:  # what is not measured stays as it was
            measured = self._latest[self.sensors.parts[self.sensors.kinds["base"][1][0]]]
            last = np.concatenate((live.q[:7], live.v[:6]))
            known = np.where(np.isnan(measured), last, measured)
            base = type(base)(*np.split(known, [3, 7, 10]))
        live.previous_v[:] = live.v
        live.q[:] = robot.coordinates.configuration(q, base)
        live.v[:], live.effort[:] = robot.coordinates.velocity(v, base), effort
        self.plant.keep_row()
