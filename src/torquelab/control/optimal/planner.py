"""A plan that is carried from tick to tick, and improved a little at each."""

import numpy as np

from torquelab.control.optimal.ilqr import Ilqr, Plan
from torquelab.control.optimal.tracking_cost import TrackingCost
from torquelab.physics.linearization import Linearization
from torquelab.physics.plant import Plant
from torquelab.robot.dynamics import Dynamics
from torquelab.signals import Array, Indices

_WORTH_ANOTHER = 0.5  # of its cost, that an iteration gains
_MOST_ITERATIONS, _MOST_AT_FIRST = 2, 10
_FAR, _SLOW = 0.05, 0.8  # rad from the goal; the share of that which is left at a plan's end
_TICKS_PER_SEARCH = 10
_STRONGEST = 50.0  # rad/s², that a sampled change gives a joint


class Planner:
    """Gradients say nothing of a contact that a plan doesn't make. So while it gets no nearer to
    its goal, it also tries random changes.

    Attributes:
        is_stalled: whether its plan ends about as far from the goal as it starts.
    """

    def __init__(
        self, plant: Plant, motors: Indices, bounds: tuple[Array, Array], steps: int, samples: int
    ) -> None:
        robot = plant.robot
        state = robot.at(robot.coordinates.positions(plant.state.q))
        inertias = state.mass_matrix.diagonal()[robot.coordinates.base_dofs + motors]
        self._inertias = np.where(inertias > 0, inertias, 1.0)
        self.solver = Ilqr(plant, motors, bounds, self._inertias)
        self._steps, self._samples, self._step_size = steps, samples, plant.step_size
        self._plant, self._motors = plant, motors
        self._plan: Plan | None = None
        self._time, self._ticks, self.is_stalled = 0.0, 0, False

    def first_effort(
        self,
        time: float,
        start: Array,
        cost: TrackingCost,
        random: np.random.Generator,
    ) -> Array:
        """Return that of each motor, from a row of q and v."""
        last, solver = self._plan, self.solver
        plan = self._from(start, self._shifted(last, time)) if last else None
        is_new = plan is None
        if plan is None:
            holding = self._holding(start)
            gains = np.zeros((self._steps, len(holding), 2 * solver.tangent.size))
            motions = np.tile(start, (self._steps + 1, 1))
            motions[:, solver.tangent.velocities] = 0
            still = Plan(motions, np.tile(holding, (self._steps, 1)), gains)
            if start[solver.tangent.velocities].any():  # with no gains yet, it would tumble
                still = solver.improved(still, cost, lambda *_: True)[0]
            plan = self._from(start, still) or still
        self._ticks += 1
        if self.is_stalled and self._ticks % _TICKS_PER_SEARCH == 0:
            plan = solver.best(plan, cost, self._random_changes(random))[0]
        most, enough = (_MOST_AT_FIRST, 0.01) if is_new else (_MOST_ITERATIONS, _WORTH_ANOTHER)
        plan, value = solver.improved(
            plan, cost, lambda count, gain: count >= most or gain < enough
        )
        distances = cost.distances(plan.motions)
        self.is_stalled = bool(distances[-1] > max(_FAR, _SLOW * distances[0])) or value == np.inf
        self._plan, self._time = plan, time
        return np.array(plan.efforts[0])

    @property
    def next_velocities(self) -> Array:
        """Of the plan's first step, as a change of the state has them."""
        assert self._plan
        return np.array(self._plan.motions[1, self.solver.tangent.velocities])

    def _holding(self, start: Array) -> Array:
        robot = self._plant.robot
        at_rest = Dynamics(robot, start[: robot.model.nq], np.zeros(robot.model.nv))
        return Linearization.at(self._plant.model, at_rest).effort[self._motors]

    def _from(self, start: Array, plan: Plan) -> Plan | None:
        motions, efforts = self.solver.follow(plan, start)
        return Plan(motions[0], efforts[0], plan.gains) if np.isfinite(motions).all() else None

    def _shifted(self, plan: Plan, time: float) -> Plan:
        places = np.minimum(
            np.arange(self._steps + 1) + (time - self._time) / self._step_size, self._steps
        )
        before, share = places.astype(int), (places % 1)[:, None]
        tangent, after = self.solver.tangent, np.minimum(before + 1, self._steps)
        way = tangent.between(plan.motions[before], plan.motions[after])
        first, second = (np.minimum(each[:-1], self._steps - 1) for each in (before, after))
        efforts = plan.efforts[first] + share[:-1] * (plan.efforts[second] - plan.efforts[first])
        return Plan(tangent.moved(plan.motions[before], share * way), efforts, plan.gains[first])

    def _random_changes(self, random: np.random.Generator) -> Array:
        """Each is steady over a quarter of the horizon. The first is none."""
        spreads = np.append(0, np.geomspace(0.03, 1, self._samples - 1))[:, None, None]
        draws = spreads * random.standard_normal((self._samples, 4, len(self._inertias)))
        return np.array(
            _STRONGEST * self._inertias * draws[:, np.arange(self._steps) * 4 // self._steps]
        )
