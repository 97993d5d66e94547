"""The state at which a command will act, and the efforts that the model has no account of."""

import numpy as np

from torquelab.physics.plant import Plant
from torquelab.signals import Array, Indices

_BANDWIDTH = 40.0  # rad/s, of the estimate of a disturbance
_MOST_AT_ONCE = 0.4  # of its error, in a tick


class Foresight:
    """It steps a model at the physics rate, under the efforts that were sent.

    Attributes:
        disturbance: the effort on each joint that explains how it has moved, such as dry friction
            or an unknown load. A plan that allows for it leaves no steady error.
    """

    def __init__(self, plant: Plant, motors: Indices, delay: int, period: float) -> None:
        """The delay is in steps."""
        self._plant, self._motors, self._delay = plant, motors, delay
        self._share = min(_BANDWIDTH * period, _MOST_AT_ONCE)
        self.disturbance = np.zeros(len(plant.world.joints))
        self._sent = np.zeros((0, len(self.disturbance)))  # for each step from the last tick on
        self._last: tuple[int, Array] | None = None
        self._held = self.disturbance.copy()

    def ahead(self, time: float, motion: Array, effort: Array, learns: bool) -> Array:
        """Take in a row of q and v with the efforts that act. Return that row after the delay."""
        step = round(time / self._plant.step_size)
        if self._last is None:
            self._sent, self._held = np.tile(effort, (self._delay, 1)), effort
        else:
            steps = step - self._last[0]
            self._sent = np.vstack((self._sent, np.tile(self._held, (steps, 1))))
            if learns and steps > 0:
                self._learn(motion, self._after(self._last[1], self._sent[:steps]), steps)
            self._sent = self._sent[steps:]
        self._last = step, motion
        return self._after(motion, self._sent) if self._delay else motion

    def send(self, effort: Array) -> None:
        self._held = effort.copy()

    def _after(self, motion: Array, efforts: Array) -> Array:
        rows = np.empty((1, len(efforts) + 1, len(motion)))
        self._plant.rollout(((efforts + self.disturbance)[None], *(None,) * 4), rows, motion[None])
        return rows[0, -1] if np.isfinite(rows[0, -1]).all() else motion

    def _learn(self, motion: Array, expected: Array, steps: int) -> None:
        robot, motors = self._plant.robot, self._motors
        coordinates, model = robot.coordinates, robot.model
        first = model.nq + len(self._plant.live.object_q)
        surprise = coordinates.velocities((motion - expected)[first : first + model.nv])
        inertia = robot.at(coordinates.positions(motion[: model.nq])).mass_matrix
        inertia = inertia[coordinates.base_dofs :, coordinates.base_dofs :]
        impulse = inertia[np.ix_(motors, motors)] @ surprise[motors]
        own = self.disturbance[motors] + self._share * impulse / (steps * self._plant.step_size)
        self.disturbance[motors] = own.clip(
            -robot.effort_limits[motors], robot.effort_limits[motors]
        )
