"""A motion whose log tells the most about a robot's inertias and friction.

It is a quintic B-spline, which stays within the range of its control points, and is no quicker than
the steps between them. A seeded search moves a few of them at a time. It keeps each move that adds
to the log-determinant of the regressor's information (D-optimal design).
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from torquelab.control.motion.spline import Reference, Setpoint, Spline
from torquelab.control.motion.targets import Targets
from torquelab.errors import InputError
from torquelab.robot.regressor import body_scales, parameters_of, regressor
from torquelab.robot.robot import Robot
from torquelab.settings import JointValues, setting
from torquelab.signals import Array

_SPAN = 0.4  # s between control points
_ORDER = 6  # control points that shape a span
_SAMPLES = 4  # of a span
_TRIES = 16  # for each control point
_USUAL_SPEED = {"rad": 4.0, "m": 1.0}  # for a joint whose limit is higher, or that has none
_USUAL_AMPLITUDE = {"rad": 1.5, "m": 0.5}
_STOP_MARGIN = 0.1  # of a joint's range
_STRIDE = 0.03  # rad between poses that are tried for collisions
_NOISE = 0.01  # of an effort


@dataclass(frozen=True)
class Excite:
    """A motion to identify the robot by. It starts and ends at rest in the initial position."""

    type: Literal["excite"] = "excite"
    duration: float = setting(20.0, "The length of the motion [s]", minimum=4, maximum=120)
    amplitude: JointValues | None = setting(
        None,
        "The most that a joint moves from its initial position [rad or m]. It keeps a tenth of "
        "each range from the stops. Default: 1.5 rad or 0.5 m",
        minimum=0,
    )
    speed: float = setting(
        0.5,
        "The share of each velocity limit that it uses. A limit counts as 4 rad/s or 1 m/s at most",
        above=0,
        maximum=1,
    )
    effort: float = setting(
        0.6,
        "The share that it uses of what each motor has to spare at the start, by the file's masses",
        above=0,
        maximum=1,
    )
    clearance: float = setting(
        0.03,
        "The gap that it keeps from the robot itself and from what is fixed [m]. Shapes that "
        "start nearer than twice this keep half of their gap",
        minimum=0,
    )
    seed: int = setting(0, "Another seed gives another motion", minimum=0)

    def build(self, targets: Targets) -> Reference:
        robot = targets.robot
        if robot.floating or robot.coordinates.balls:
            raise InputError(
                "is for a robot with no ball joint, and with robot.base: fixed", ("type",)
            )
        usual = np.array([_USUAL_AMPLITUDE[unit] for unit in robot.units])
        moves = np.isin(robot.joints, robot.untied_joints) & (robot.effort_limits > 0)
        amplitudes = targets.values("amplitude", self.amplitude, usual) * moves
        search = _Search(self, robot, targets.initial, amplitudes)
        search.run(np.random.default_rng(self.seed))
        if (search.points == targets.initial).all():
            raise InputError("no joint can move from the start within its limits and clearance")
        return search.spline()


def _basis(fractions: Array) -> Array:
    """Return the weights of a span's control points in q, and in its first two derivatives."""
    knots = np.arange(_ORDER + 1)
    signs = np.array([(-1) ** k * math.comb(_ORDER, k) for k in knots])
    ramps = (fractions[:, None, None] + np.arange(_ORDER)[::-1, None] - knots).clip(0)
    return np.array([ramps**power @ signs / math.factorial(power) for power in (5, 4, 3)])


class _Search:
    def __init__(self, options: Excite, robot: Robot, start: Array, amplitudes: Array) -> None:
        self._options, self._robot = options, robot
        self._count = round(options.duration / _SPAN)
        self._span = options.duration / self._count
        self.points = np.tile(start, (self._count + _ORDER - 1, 1))
        margin = np.nan_to_num(_STOP_MARGIN * (robot.upper - robot.lower), posinf=0)
        self._lower = np.maximum(start - amplitudes, robot.lower + margin).clip(max=start)
        self._upper = np.minimum(start + amplitudes, robot.upper - margin).clip(min=start)
        speeds = np.minimum(robot.velocity_limits, [_USUAL_SPEED[unit] for unit in robot.units])
        self._stride = options.speed * speeds * self._span
        self._basis = _basis(np.arange(_SAMPLES) / _SAMPLES)
        self._parameters, self._is_driven = parameters_of(robot), robot.effort_limits > 0
        held = abs(self._regressors(self.points[:_ORDER])[0, 0] @ self._parameters)
        self._most_effort = held + options.effort * (robot.effort_limits - held).clip(0)
        # Each parameter and each effort in units of its own usual size.
        inertias = robot.at(start).mass_matrix.diagonal()
        usual = held + inertias * speeds / self._span + 1e-9
        self._of_efforts = self._is_driven / (_NOISE * usual)
        self._of_parameters = np.concatenate((body_scales(robot), inertias, usual / speeds, usual))

    def run(self, random: np.random.Generator) -> None:
        rows = self._scaled(self._regressors(self.points))
        information = np.eye(len(self._parameters)) + _gram(rows)
        best, fixed = np.linalg.slogdet(information)[1], _ORDER - 1
        for _ in range(_TRIES * self._count):
            first = int(random.integers(fixed, self._count))
            end = min(first + int(random.integers(1, 7)), self._count)
            points = self._moved(self.points[first - fixed : end + fixed], random)
            found, spans = self._regressors(points), slice(first - fixed, end)
            tried = information - _gram(rows[spans]) + _gram(scaled := self._scaled(found))
            gained = np.linalg.slogdet(tried)[1]
            is_borne = abs(found @ self._parameters) <= self._most_effort + 1e-9
            if (
                gained > best + 1e-9
                and is_borne[..., self._is_driven].all()
                and self._is_clear(points)
            ):
                self.points[first - fixed : end + fixed], rows[spans] = points, scaled
                information, best = tried, gained

    def spline(self) -> Spline:
        padded = np.vstack((self.points, self.points[-1:]))
        knots = zip(*self._states(padded, _basis(np.zeros(1))), strict=True)
        times = (self._span * np.arange(self._count + 1)).tolist()
        return Spline.through(times, [Setpoint(*knot) for knot in knots])

    def _moved(self, points: Array, random: np.random.Generator) -> Array:
        """Put a bump in some joints' inner points, as far as their ranges and speeds allow."""
        count, joints = len(points) - 2 * (_ORDER - 1), points.shape[1]
        bump = np.pad(np.minimum(np.arange(count), np.arange(count)[::-1]) + 1, _ORDER - 1)
        sizes = random.uniform(-1.5, 1.5, joints) * (random.random(joints) < 0.6) * self._stride
        slopes, steps = np.diff(bump)[:, None], np.diff(points, axis=0)
        room = np.where(slopes != 0, self._stride - np.sign(slopes * sizes) * steps, np.inf)
        sizes = np.sign(sizes) * np.minimum(abs(sizes), room.min(axis=0))
        return np.array((points + bump[:, None] * sizes).clip(self._lower, self._upper))

    def _states(self, points: Array, basis: Array) -> Array:
        """Return rows of q, of v and of a."""
        windows = np.lib.stride_tricks.sliding_window_view(points, _ORDER, axis=0)
        states = np.einsum("dfk,sjk->dsfj", basis, windows - points[0, :, None])
        states[0] += points[0]
        per_second = self._span ** -np.arange(3.0)[:, None, None]
        return np.array(states.reshape(3, -1, points.shape[1]) * per_second)

    def _regressors(self, points: Array) -> Array:
        found = regressor(self._robot, *self._states(points, self._basis))
        return found.reshape(-1, _SAMPLES, *found.shape[1:])

    def _scaled(self, regressors: Array) -> Array:
        return np.array(regressors * self._of_efforts[:, None] * self._of_parameters)

    def _is_clear(self, points: Array) -> bool:
        count = math.ceil(abs(np.diff(points, axis=0)).max() / _STRIDE) + 1
        poses, collides = (
            self._states(points, _basis(np.arange(count) / count))[0],
            self._robot.collides,
        )
        travel = np.cumsum(abs(np.diff(poses, axis=0, prepend=poses[:1])).max(axis=1))
        tried = poses[np.unique(travel // _STRIDE, return_index=True)[1]]
        return not (collides and any(collides(q, self._options.clearance) for q in tried))


def _gram(rows: Array) -> Array:
    flat = rows.reshape(-1, rows.shape[-1])
    return np.array(flat.T @ flat)
