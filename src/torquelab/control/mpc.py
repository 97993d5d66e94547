from typing import ClassVar

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.prediction import Predictor
from torquelab.errors import InputError
from torquelab.settings import setting
from torquelab.signals import Array, Command, Observation

_STEPS = 40  # of the prediction
_STEPS_PER_KNOT = 4  # the plan is constant over each
_DISTANCE_WEIGHT = 0.2  # of a radian, beside an error in energy of one peak gravity torque
_EFFORT_WEIGHT = 0.01
_ARRIVAL_WEIGHT = 0.3


class Mpc(Controller):
    """Receding-horizon control by sampling, on rollouts of its own model.

    At each tick it predicts `samples` plans drawn around the last best one, and applies the start
    of the best. A plan corrects a linear law that holds the target, so the best plan there is no
    correction at all. The cost is the distance to the target, plus, for a robot whose motors cannot
    simply lift it there, the error in energy, which swings it up.

    It knows the ground, but nothing of objects or of delay.
    """

    horizon: float = setting(0.8, "s", minimum=0.01, maximum=10)
    samples: int = setting(128, "Plans tried at each tick", minimum=4, maximum=100_000)
    bandwidth: float = setting(8.0, "Of the law that holds the target, rad/s", above=0)

    not_differentiable: ClassVar[str] = "it picks the best of random plans"

    def setup(self) -> None:
        if not self.robot.effort_limits[self.owned].any():
            raise InputError("needs a joint with a motor", ("type",))
        step, target = self.horizon / _STEPS, self.reference.at(0).q
        self._predictor = Predictor(
            self.robot, self.owned, step, self.period, self.bandwidth, target
        )

    def reset(self, observation: Observation) -> None:
        self._plan = np.zeros((_STEPS // _STEPS_PER_KNOT, len(observation.q)))

    def update(self, observation: Observation) -> Array | Command:
        predictor = self._predictor
        predictor.aim(self.reference.at(observation.time).q)
        plans = self._plans()
        efforts = (plans * predictor.strength).repeat(_STEPS_PER_KNOT, axis=1)
        path = predictor.predict(observation, efforts)
        running = _DISTANCE_WEIGHT * path.distance + path.energy_error
        costs = running.mean(axis=1) + _EFFORT_WEIGHT * abs(plans).mean(axis=(1, 2))
        costs += _ARRIVAL_WEIGHT * path.still_to_go
        best = int(np.nan_to_num(costs, nan=np.inf).argmin())
        self._plan = plans[best]
        return predictor.command(path.first_efforts[best])

    def _plans(self) -> Array:
        """Return them in shares of each motor's strength. The first is no correction."""
        knots = np.linspace(0, self.horizon, len(self._plan), endpoint=False)
        shifted = np.transpose([np.interp(knots + self.period, knots, own) for own in self._plan.T])
        spreads = np.geomspace(0.05, 4, self.samples)[:, None, None]
        plans = shifted + spreads * self.random.standard_normal((self.samples, *shifted.shape))
        plans[0], plans[1] = 0, shifted
        return np.array(plans.clip(-2, 2) * (self._predictor.strength > 0))
