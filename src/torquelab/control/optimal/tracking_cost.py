"""What `mpc` minimises, as residuals in rad/s²."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from torquelab.control.motion.spline import Reference
from torquelab.control.motion.task_path import TaskPath
from torquelab.errors import unknown
from torquelab.physics.tangent import Tangent
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices
from torquelab.world.world import World

_LEVER = 0.3  # m, which count as much as a radian
_POSTURE = 0.01, 0.3  # what is left of the weights on the joints' positions and velocities
_LIMIT_WEIGHT = 30.0  # times the weight on an error
_STOP_MARGIN = 0.01  # of a joint's range
_NUDGE = 1e-6


@dataclass(frozen=True)
class Prediction:
    """Planned states. Each array has the shape (plans, steps, ...).

    Attributes:
        time: s, of each step.
        q, v: of the joints.
        objects: the position and quaternion of each loose object that the plan knows, by name.
    """

    time: Array
    q: Array
    v: Array
    objects: dict[str, Array]


class _Poses(dict[str, Array]):
    def __missing__(self, name: str) -> Array:
        raise LookupError(
            f"a plan has only the nearest loose objects: {unknown('one', name, self)}"
        )


OwnCost = Callable[[Prediction], Array]


class TrackingCost:
    """ω⁴ e² + 2 ω² ė² + ë² for each joint, so that with nothing in the way it is critically damped.

    A frame's error may take the place of the joints'. Passing a joint's stop or its velocity limit
    costs far more. The last step counts for all the time after it.
    """

    def __init__(
        self,
        world: World,
        tangent: Tangent,
        led: Indices,
        limits: tuple[Array, Array],
        bandwidth: float,
        offsets: Array,
        frame: str | None,
        own: OwnCost | None,
    ) -> None:
        """`led` are the joints that count, and `offsets` the s from now to each step's end.

        `limits` are the robot's lower and upper stops, which the plan's own world doesn't have.
        """
        self._limits, self._limit_weight, self._farthest = limits, _LIMIT_WEIGHT, 0.0
        self._world, self._tangent, self._led, self._own = world, tangent, led, own
        self._robot: Robot = world.robot
        self._offsets, self._step = np.append(0, offsets), offsets[0]
        robot, count, size = self._robot, len(led), tangent.size
        self._frame = robot.frame_id(frame) if frame else None
        lasting = np.ones((len(offsets), 1))
        lasting[-1] = np.sqrt(1 + 2 / (bandwidth * self._step))
        self._of_error, self._of_rate = bandwidth**2 * lasting, 2**0.5 * bandwidth * lasting
        self._shares = _POSTURE if frame else (1.0, 1.0)
        self._columns = robot.coordinates.base_dofs + led
        self._in_v = robot.model.nq + len(world.objects.initial_q)
        self._fastest = robot.velocity_limits[led]
        self._select = np.zeros((2, count, 2 * size))
        self._select[0, range(count), self._columns] = 1
        self._select[1, range(count), size + self._columns] = 1
        self._task_weights = np.repeat([1 / _LEVER, count >= 6], 3)

    def aim(self, time: float, start: Array, reference: Reference, path: TaskPath | None) -> None:
        robot, led, self._times = self._robot, self._led, time + self._offsets
        points = [reference.at(each) for each in self._times.tolist()]
        q = np.array([point.q for point in points])
        v, a = np.swapaxes(
            [robot.rates(p) if robot.coordinates.balls else p[1:] for p in points], 0, 1
        )
        # As semi-implicit steps would follow it, or a plan would lag by half of one.
        half, (lower, upper) = self._step / 2, self._limits
        lagged = q - half * (v - v[0] - a[0] * self._offsets[:, None])
        self._q = lagged[1:].clip(lower, upper)
        self._v = (v - half * (a - a[0]))[1:, led]
        self._a = a[:-1, led]
        margin = np.nan_to_num(_STOP_MARGIN * (upper - lower), posinf=0)
        self._stops = (
            np.minimum(lower + margin, self._q)[:, led],
            np.maximum(upper - margin, self._q)[:, led],
        )
        self._targets = [path.at(each)[:2] for each in self._times[1:].tolist()] if path else []
        if self._own:
            self._weigh_limits(np.tile(start, (len(self._of_error), 1)))

    def _weigh_limits(self, motions: Array) -> None:
        """The harder the user's cost pulls at these states, the stiffer the limits must be."""
        residuals = self._of_own(motions[None])[0] / self._of_error
        if not np.isfinite(residuals).all():
            raise ValueError("residuals returned NaN or infinity for the current state")
        slopes = np.nan_to_num(self._own_slopes(motions)) / self._of_error[..., None]
        pull = np.linalg.norm(residuals[:, None] @ slopes, axis=-1).max()
        self._limit_weight = _LIMIT_WEIGHT * max(pull, 1) ** 0.5

    def _own_slopes(self, motions: Array) -> Array:
        nudges = _NUDGE * np.eye(2 * self._tangent.size)[:, None]
        up, down = (self._of_own(self._tangent.moved(motions, s * nudges)) for s in (1, -1))
        return np.array(np.moveaxis(up - down, 0, -1) / (2 * _NUDGE))

    def residuals(self, motions: Array) -> Array:
        (q, v), led = self._joints(motions), self._led
        q = self._reached(q, v)
        own_q, own_v = q[..., led], v[:, 1:, led]
        parts = [
            -self._shares[0]
            * self._of_error
            * self._robot.coordinates.difference(q, self._q)[..., led],
            self._shares[1] * self._of_rate * (own_v - self._v),
            (own_v - v[:, :-1, led]) / self._step - self._a,
            self._limit_weight * self._of_error * (own_q - np.clip(own_q, *self._stops)),
            self._limit_weight
            * self._of_rate
            * (own_v - own_v.clip(-self._fastest, self._fastest)),
        ]
        if self._targets:
            parts.append(np.array([self._of_frame(plan[1:])[0] for plan in motions]))
        if self._own:
            parts.append(self._of_own(motions[:, 1:]))
        return np.concatenate(parts, axis=-1)

    def slopes(self, motions: Array) -> tuple[Array, Array]:
        q, v = self._joints(motions)
        q, v = self._reached(q, v)[:, self._led, None], v[1:, self._led, None]
        velocity = self._select[1]
        position = self._select[0] - self._step / 2 * velocity
        of_error, of_rate = self._of_error[..., None], self._of_rate[..., None]
        is_past = (q < self._stops[0][..., None]) | (q > self._stops[1][..., None])
        parts = [
            self._shares[0] * of_error * position,
            self._shares[1] * of_rate * velocity,
            np.broadcast_to(velocity / self._step, (len(q), *velocity.shape)),
            self._limit_weight * of_error * is_past * position,
            self._limit_weight * of_rate * (abs(v) > self._fastest[:, None]) * velocity,
        ]
        if self._targets:
            parts.append(self._of_frame(motions[1:])[1])
        if self._own:
            parts.append(self._own_slopes(motions[1:]))
        of_end, count = np.concatenate(parts, axis=1), len(self._led)
        of_start = np.zeros(of_end.shape[1:])
        of_start[2 * count : 3 * count] = -velocity / self._step
        return of_start, of_end

    def distances(self, motions: Array) -> Array:
        """Return about how many rad each step of one plan ends from the goal."""
        residuals, count = self.residuals(motions[None])[0], len(self._led)
        first = 0 if self._own and not self._targets else count  # the user's goal outranks ours
        goal = np.delete(residuals, np.s_[first : 5 * count + 6 * bool(self._targets)], axis=1)
        distances = np.linalg.norm(goal, axis=1) / self._of_error[:, 0]
        if self._own:  # its units are unknown, so it is measured by how far it has been
            self._farthest = max(self._farthest, distances[0])
        return np.array(distances / max(self._farthest, 1))

    def _reached(self, q: Array, v: Array) -> Array:
        """A semi-implicit step that brakes goes less far than the robot will."""
        return np.array(q + self._step / 2 * (v[..., :1, :] - v))[..., 1:, :]

    def _joints(self, motions: Array) -> tuple[Array, Array]:
        coordinates, model = self._robot.coordinates, self._robot.model
        v = motions[..., self._in_v : self._in_v + model.nv]
        return coordinates.positions(motions[..., : model.nq]), coordinates.velocities(v)

    def _of_frame(self, motions: Array) -> tuple[Array, Array]:
        """Return the residuals of its velocity and its pose, and their slopes."""
        robot, size = self._robot, self._tangent.size
        model, data = robot.model, robot.data
        errors, jacobians = np.empty((len(motions), 2, 6)), np.empty((len(motions), 6, model.nv))
        for step, (row, (target, twist)) in enumerate(zip(motions, self._targets, strict=True)):
            found = pin.computeFrameJacobian(
                model, data, row[: model.nq], self._frame, pin.LOCAL_WORLD_ALIGNED
            )
            jacobians[step], pose = found.reshape(6, -1), data.oMf[self._frame]
            errors[step, 0] = jacobians[step].dot(row[self._in_v : self._in_v + model.nv]) - twist
            errors[step, 1, :3] = pose.translation - target.position
            errors[step, 1, 3:] = pin.log3(pose.rotation.dot(target.rotation.T))
        weights = np.stack((self._of_rate, self._of_error), axis=1) * self._task_weights
        columns = robot.coordinates.gathered(jacobians)
        count = columns.shape[-1] - len(robot.description.actuators)
        slopes = np.zeros((len(motions), 2, 6, 2 * size))
        slopes[:, 0, :, size : size + count] = slopes[:, 1, :, :count] = columns[..., :count]
        return (weights * errors).reshape(-1, 12), (weights[..., None] * slopes).reshape(
            -1, 12, 2 * size
        )

    def _of_own(self, motions: Array) -> Array:
        assert self._own
        objects, first = self._world.objects, self._robot.model.nq
        loose = (each.name for each in objects.moving if each.mechanism.floating)
        poses = _Poses({n: motions[..., first:][..., objects.in_q[n]][..., :7] for n in loose})
        given = np.asarray(
            self._own(Prediction(self._times[1:], *self._joints(motions), poses)), float
        )
        if given.shape[:2] != motions.shape[:2]:
            raise ValueError(
                f"residuals must return the shape (plans, steps, ...), not {given.shape}"
            )
        return np.array(self._of_error * given.reshape(*motions.shape[:2], -1))
