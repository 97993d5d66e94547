"""The quadratic program behind `balance`.

The unknowns are the accelerations of base and joints, then for each foot the wrench on its sole, in
the sole's axes and per kg of robot. Per kg, the same weights suit a robot of any size.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.control.feet import Foot
from torquelab.errors import InputError
from torquelab.robot.dynamics import Dynamics, Pose
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_FOOT_WEIGHT = 100.0
_MOMENTUM_WEIGHTS = np.array([10.0, 10.0, 1.0, 1.0, 1.0])  # horizontal, then angular
_TORSO_WEIGHT = 0.1
_POSTURE_WEIGHT = 0.01
_WRENCH_WEIGHTS = np.array([0.01, 0.01, 0.001, 0.1, 0.1, 0.1])
_FOOT_DAMPING = 40.0  # 1/s
_SOLE_USED = 0.95  # of its length and width, so that a foot stays flat
_LEAST_LOAD = 0.02  # of the weight, so that a foot stays down
_UNBOUNDED = 1e20


class Wishes(NamedTuple):
    momentum_rate: Array  # per kg: linear along x and y, then angular about the centre of mass
    base: Array  # angular acceleration
    joints: Array  # acceleration


def qp_solver() -> Any:
    """Return ProxSuite's ProxQP. Some of ROS's builds have only its C++ headers."""
    try:
        from proxsuite import proxqp
    except ImportError as error:
        raise InputError(
            "needs ProxSuite's Python module, which this installation lacks: pip install "
            f"--no-deps proxsuite cmeel ({error})"
        ) from error
    return proxqp


class StanceProgram:
    def __init__(self, robot: Robot, feet: Sequence[Foot], gravity: float) -> None:
        self._robot, self._feet = robot, feet
        joints = len(robot.joints)
        self._dofs = dofs = 6 + joints
        size = dofs + 6 * len(feet)
        self._least_load = _LEAST_LOAD * gravity
        self._weights = np.concatenate(
            (
                [0] * 3,
                [_TORSO_WEIGHT] * 3,
                [_POSTURE_WEIGHT] * joints,
                *[_WRENCH_WEIGHTS] * len(feet),
            )
        )
        self._foot_weights = [_FOOT_WEIGHT * _stillness(foot) for foot in feet]
        cones = [_wrench_cone(foot) for foot in feet]
        # The rows are the efforts, then each foot's cone, which starts with its normal force.
        self._first_rows = joints + np.cumsum([0, *map(len, cones)])
        self._inequalities = np.zeros((self._first_rows[-1], size))
        for index, cone in enumerate(cones):
            self._inequalities[slice(*self._first_rows[index : index + 2]), self._wrench(index)] = (
                cone
            )
        self._lower = np.zeros(len(self._inequalities))
        self._upper = np.full(len(self._inequalities), _UNBOUNDED)
        self._effort_range = np.clip(
            [robot.effort_lower, robot.effort_upper], -_UNBOUNDED, _UNBOUNDED
        )
        self._proxqp = qp_solver()
        self._solver = self._proxqp.dense.QP(size, 6, len(self._inequalities))
        self._solver.settings.eps_abs = 1e-5
        self._solver.settings.max_iter = 20
        self._solver.settings.max_iter_in = 20
        self._is_warm = False

    def effort(
        self, state: Dynamics, poses: dict[str, Pose], stance: Sequence[bool], wishes: Wishes
    ) -> Array:
        dofs, mass = self._dofs, self._robot.mass
        hessian = np.diag(self._weights)
        gradient = np.zeros(len(hessian))
        gradient[3:dofs] = -self._weights[3:dofs] * np.concatenate((wishes.base, wishes.joints))
        # dynamics @ unknowns + bias is the force on the base, and then the efforts, per kg.
        dynamics = np.zeros((dofs, len(hessian)))
        dynamics[:, :dofs] = state.mass_matrix / mass
        bias = (state.bias - state.passive) / mass
        momentum = np.zeros((6, len(hessian)))
        com, velocity = state.com, self._robot.coordinates.independent(state.velocity)
        for index, foot in enumerate(self._feet):
            self._lower[self._first_rows[index]] = self._least_load * stance[index]
            if not stance[index]:
                continue
            offset, axes = foot.sole(poses[foot.link])
            to_sole = _twist_map(offset, axes)
            jacobian = to_sole @ state.jacobian(foot.link)
            missed = to_sole @ state.drift(foot.link) + _FOOT_DAMPING * jacobian @ velocity
            weighted = jacobian.T @ self._foot_weights[index]
            hessian[:dofs, :dofs] += weighted @ jacobian
            gradient[:dofs] += weighted @ missed
            dynamics[:, self._wrench(index)] = -jacobian.T
            momentum[:, self._wrench(index)] = _twist_map(
                poses[foot.link].position + offset - com, axes
            ).T
        momentum = momentum[[0, 1, 3, 4, 5]]
        weighted = momentum.T * _MOMENTUM_WEIGHTS
        hessian += weighted @ momentum
        gradient -= weighted @ wishes.momentum_rate
        unknowns = self._solve(hessian, gradient, dynamics, bias)
        return np.array(np.clip(mass * (dynamics[6:] @ unknowns + bias[6:]), *self._effort_range))

    def _wrench(self, foot: int) -> slice:
        return slice(self._dofs + 6 * foot, self._dofs + 6 * foot + 6)

    def _solve(self, hessian: Array, gradient: Array, dynamics: Array, bias: Array) -> Array:
        joints = slice(self._dofs - 6)
        self._inequalities[joints] = dynamics[6:]
        self._lower[joints], self._upper[joints] = self._effort_range / self._robot.mass - bias[6:]
        problem = (
            hessian,
            gradient,
            dynamics[:6],
            -bias[:6],
            self._inequalities,
            self._lower,
            self._upper,
        )
        solver, guesses = self._solver, self._proxqp.InitialGuess
        if self._is_warm:
            solver.settings.initial_guess = guesses.WARM_START
            guess = [
                np.array(part) for part in (solver.results.x, solver.results.y, solver.results.z)
            ]
            solver.update(*problem)
            solver.solve(*guess)
        else:
            solver.settings.initial_guess = guesses.EQUALITY_CONSTRAINED_INITIAL_GUESS
            solver.init(*problem)
            solver.solve()
        self._is_warm = solver.results.info.status == self._proxqp.QPSolverOutput.PROXQP_SOLVED
        return np.array(solver.results.x)


def _twist_map(offset: Array, axes: Array) -> Array:
    """Return the map from a twist in world axes to the twist at `offset`, in `axes`."""
    result = np.zeros((6, 6))
    result[:3, :3] = result[3:, 3:] = axes.T
    result[:3, 3:] = -axes.T @ pin.skew(offset)
    return result


def _stillness(foot: Foot) -> Array:
    """Return the form that gives the corners' mean squared motion, so a point foot may turn."""
    maps = [_twist_map(np.array([x, y, 0.0]), np.eye(3))[:3] for x, y in foot.corners]
    return np.array(np.mean([to_corner.T @ to_corner for to_corner in maps], axis=0))


def _wrench_cone(foot: Foot) -> Array:
    """Return rows whose product with a wrench that the ground can give is never negative."""
    friction = foot.friction / np.sqrt(2)  # the pyramid inside the cone
    twisting = friction * np.linalg.norm(foot.corners, axis=1).mean() / 2
    rows = [[0, 0, 1, 0, 0, 0]]
    for sign in (1, -1):
        rows += [
            [sign, 0, friction, 0, 0, 0],
            [0, sign, friction, 0, 0, 0],
            [0, 0, twisting, 0, 0, sign],
        ]
    corners = _SOLE_USED * foot.corners
    for corner, following in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        # The centre of pressure, (-torque y, torque x) / force z, lies to the left of each edge.
        x, y = (following - corner) / np.linalg.norm(following - corner)
        rows.append([0, 0, y * corner[0] - x * corner[1], x, y, 0])
    return np.array(rows, dtype=float)
