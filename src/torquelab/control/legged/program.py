"""The whole-body quadratic program that `balance` and `walk` share."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from torquelab.control.legged.body import Body
from torquelab.control.legged.feet import Foot
from torquelab.control.legged.tasks import Posture, Task
from torquelab.errors import ControllerError
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices

_BASE_SCALE = 300.0  # the root of the weight on the base's equations of motion, which must hold
_WRENCH_WEIGHTS = np.array([0.01, 0.01, 0.001, 0.1, 0.1, 0.1])
_SOLE_USED = 0.95  # of its length and width, so that a foot stays flat
_LEAST_LOAD = 0.02  # of the weight, so that a foot stays down
_UNBOUNDED = 1e6  # N·m or N per kg
_SLACK = 1e-7
_NO_SOLUTION = "the whole-body program has no solution: "


class Program:
    """Picks the accelerations, and a wrench on each loaded sole, that best meet the tasks.

    The wrenches are in the soles' axes and per kg. They keep within friction and the soles'
    outlines, and the efforts within their limits.
    """

    def __init__(self, robot: Robot, owned: Indices, gravity: float) -> None:
        self._mass, self._gravity, self._count = robot.mass, gravity, len(robot.joints)
        self._effort_range = robot.effort_lower, robot.effort_upper
        bounds = np.clip(np.divide(self._effort_range, robot.mass), -_UNBOUNDED, _UNBOUNDED)
        limits = np.full((2, self._count), [[-_UNBOUNDED], [_UNBOUNDED]])
        limits[:, owned] = bounds[:, owned]
        self._least_efforts = np.append(limits[0], -limits[1])
        self._cones: dict[tuple[int, ...], tuple[Array, Array, Array]] = {}

    def effort(
        self,
        body: Body,
        stance: Sequence[int],
        posture: Posture,
        on_accelerations: Sequence[Task],
        on_wrenches: Task | None,
    ) -> Array:
        """`stance` numbers the soles that are stood on, in the order of the wrenches."""
        cones, least, wrench_weights = self._cone(body, tuple(stance))
        dofs, size = len(body.bias), cones.shape[1] - 1
        # Each matrix has one more column, for a last unknown that is 1.
        dynamics = np.empty((dofs, size + 1))  # gives the efforts, per kg so that any size is alike
        np.divide(body.inertia, self._mass, out=dynamics[:, :dofs])
        np.divide(body.bias, self._mass, out=dynamics[:, size])
        column = dofs
        for sole in [body.soles[index] for index in stance]:
            np.negative(
                sole.jacobian.T, out=dynamics[:, column : (column := column + sole.foot.size)]
            )
        rows, row = np.zeros((12 + 6 * len(on_accelerations), size + 1)), 6
        np.multiply(dynamics[:6], _BASE_SCALE, out=rows[:6])
        for task in on_accelerations:
            own = rows[row : (row := row + len(task.target))]
            own[:, :dofs], own[:, size] = task.rows, -task.target
        if on_wrenches:
            rows[-6:, dofs:size], rows[-6:, size] = on_wrenches.rows, -on_wrenches.target
        products = rows.T.dot(rows)
        products.ravel()[: -1 : size + 2] += np.concatenate((posture.weights, wrench_weights))
        gradient = -products[size, :size]
        gradient[:dofs] += posture.weights * posture.acceleration
        joints = dynamics[6:]
        limits = np.concatenate((cones, joints, -joints))
        unknowns = _solved(
            products[:size, :size], gradient, limits[:, :size], least - limits[:, size]
        )
        lower, upper = self._effort_range
        efforts = self._mass * (joints[:, :size].dot(unknowns) + joints[:, size])
        clipped: Array = np.minimum(np.maximum(efforts, lower), upper)
        return clipped

    def _cone(self, body: Body, stance: tuple[int, ...]) -> tuple[Array, Array, Array]:
        """Return its rows, their least values and the efforts', and each wrench's weights."""
        if stance not in self._cones:
            feet = [body.soles[index].foot for index in stance]
            size = len(body.bias) + sum(foot.size for foot in feet) + 1
            rows, least, column = [np.zeros((0, size))], list[float](), len(body.bias)
            for foot in feet:
                cone = _wrench_cone(foot)
                rows.append(np.pad(cone, ((0, 0), (column, size - column - foot.size))))
                least += [_LEAST_LOAD * self._gravity] + [0.0] * (len(cone) - 1)
                column += foot.size
            weights = [weight for foot in feet for weight in _WRENCH_WEIGHTS[: foot.size]]
            all_least = np.append(least, self._least_efforts)
            self._cones[stance] = np.concatenate(rows), all_least, np.array(weights)
        return self._cones[stance]


def _solved(hessian: Array, gradient: Array, rows: Array, least: Array) -> Array:
    """Minimise x'Hx / 2 - g'x with rows @ x >= least.

    With H = L L' and z = L'(x - the free minimum), it is the shortest z that meets the constraints,
    which non-negative least squares finds exactly (Lawson and Hanson's least distance problem).
    Few constraints ever bind, so only those that are broken on the way are taken in.

    Raises ControllerError if there is no solution.
    """
    factor, free, failure = lapack.dposv(hessian.T, gradient, lower=True)
    if failure or not math.isfinite(free.dot(free)):
        raise ControllerError(f"{_NO_SOLUTION}its cost is not finite and positive definite")
    shortfall = least - rows @ free
    x: Array = free
    is_broken = is_taken = shortfall > _SLACK
    while np.count_nonzero(is_broken):
        normals, _ = lapack.dtrtrs(factor, rows[is_taken].T, lower=True)
        system = np.concatenate((normals, shortfall[None, is_taken]))
        last = np.zeros(len(system))
        # In units of the worst one's distance, or a long way would look like none at all.
        system[-1] /= (unit := (system[-1] / np.linalg.norm(normals, axis=0)).max())
        last[-1] = 1
        residual = system @ nnls(system, last, maxiter=30 * len(last))[0] - last
        if residual[-1] > -1e-12:
            raise ControllerError(f"{_NO_SOLUTION}its constraints contradict each other")
        x = (
            free
            - lapack.dtrtrs(factor, unit * residual[:-1] / residual[-1], lower=True, trans=1)[0]
        )
        is_broken = (least - rows @ x > _SLACK) & ~is_taken
        is_taken = is_taken | is_broken
    return x


def _wrench_cone(foot: Foot) -> Array:
    """Return rows whose product with a wrench that the ground can give is never negative."""
    friction = foot.friction / np.sqrt(2)  # the pyramid inside the cone
    rows = [[0, 0, 1, 0, 0, 0]]
    for sign in (1, -1):
        rows += [[sign, 0, friction, 0, 0, 0], [0, sign, friction, 0, 0, 0]]
    if foot.size == 6:
        twisting = friction * np.linalg.norm(foot.corners, axis=1).mean() / 2
        rows += [[0, 0, twisting, 0, 0, sign] for sign in (1, -1)]
        corners = _SOLE_USED * foot.corners
        for corner, following in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            # The centre of pressure, (-torque y, torque x) / force z, lies left of each edge.
            x, y = (following - corner) / np.linalg.norm(following - corner)
            rows.append([0, 0, y * corner[0] - x * corner[1], x, y, 0])
    return np.array(rows, dtype=float)[:, : foot.size]
