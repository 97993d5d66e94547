from typing import ClassVar

import numpy as np

from torquelab.control.base import Controller
from torquelab.errors import InputError
from torquelab.settings import setting
from torquelab.signals import Array, Observation

_STEPS = 40  # of the prediction
_DISTANCE_WEIGHT = 0.2  # of a radian, beside an error in energy of one peak gravity torque
_STEPS_PER_KNOT = 4  # the plan is constant over each


class Mpc(Controller):
    """Receding-horizon control of a pendulum, by sampling.

    At each tick it predicts `samples` effort plans drawn around the last best one, and applies the
    start of the best. A plan corrects a linear law that holds the target, so the best plan there is
    no correction at all. The cost is the error in energy, which swings the rod up, plus the
    distance to the target.

    It assumes one revolute joint on a fixed base, with an effort limit. It knows nothing of delay.
    """

    horizon: float = setting(0.8, "s", minimum=0.01, maximum=10)
    samples: int = setting(128, "Plans tried at each tick", minimum=4, maximum=100_000)
    bandwidth: float = setting(8.0, "Of the law that holds the target, rad/s", above=0)

    not_differentiable: ClassVar[str] = "it picks the best of random plans"

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self.require_motors()
        robot = self.robot
        if robot.model.nv != 1 or robot.coordinates.owners[0].kind != "revolute":
            raise InputError(
                f"assumes one revolute joint, and the robot has {robot.model.nv} joints", ("type",)
            )
        self._limit = float(min(-robot.effort_lower[0], robot.effort_upper[0]))
        if not 0 < self._limit < np.inf:
            raise InputError("needs an effort limit in both directions", ("type",))
        self._inertia = float(robot.at().mass_matrix[0, 0])
        self._damping = float(robot.passive.damping[0])
        # Gravity's torque on one hinge is exactly weight sin(q + phase).
        at_zero, at_quarter = (float(robot.at([angle]).gravity[0]) for angle in (0, np.pi / 2))
        self._weight, self._phase = np.hypot(at_zero, at_quarter), np.arctan2(at_zero, at_quarter)

    def reset(self, observation: Observation) -> None:
        self._plan = np.zeros(_STEPS // _STEPS_PER_KNOT)

    def update(self, observation: Observation) -> Array:
        knots = np.linspace(0, self.horizon, len(self._plan), endpoint=False)
        shifted = np.interp(knots + self.period, knots, self._plan)
        spreads = self._limit * np.geomspace(0.1, 4, self.samples)
        plans = shifted[:, None] + spreads * self.random.standard_normal((len(knots), self.samples))
        plans[:, 0], plans[:, 1] = shifted, 0
        plans = plans.clip(-2 * self._limit, 2 * self._limit)
        target = float(self.reference.at(observation.time).q[0])
        self._plan = plans[:, self._costs(plans, observation, target).argmin()]
        return self._effort(observation.q, observation.v, target, self._plan[:1])

    def _effort(self, q: Array, v: Array, target: float, correction: Array) -> Array:
        error = q - target
        holding = self._weight * np.sin(q + self._phase) + self._damping * v
        holding -= self._inertia * self.bandwidth * (self.bandwidth * error + 2 * v)
        # Far from the target, the holding law would only fight the swing.
        holding = holding.clip(-self._limit, self._limit) * (abs(error) < 1)
        return np.array((holding + correction).clip(-self._limit, self._limit))

    def _costs(self, plans: Array, observation: Observation, target: float) -> Array:
        step = self.horizon / _STEPS
        q, v = np.full(self.samples, observation.q[0]), np.full(self.samples, observation.v[0])
        path = np.empty((2, _STEPS, self.samples))
        for index in range(_STEPS):
            effort = self._effort(q, v, target, plans[index // _STEPS_PER_KNOT])
            passive = self._weight * np.sin(q + self._phase) + self._damping * v
            change = step / self._inertia * (effort - passive)
            q, v = q + step * (v + change / 2), v + change
            path[:, index] = q, v
        angles, speeds = path
        height = np.cos(target + self._phase) - np.cos(angles + self._phase)
        energy_error = (self._inertia * speeds**2 / 2 + self._weight * height) / max(
            self._weight, self._limit
        )
        running = abs(energy_error) + _DISTANCE_WEIGHT * abs(angles - target)
        return np.array(running.mean(axis=0) + 0.01 * abs(plans).mean(axis=0) / self._limit)
