"""The robot's motion with no constraints: its acceleration, and the less usual integrators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pinocchio as pin

from torquelab.robot.robot import Robot
from torquelab.signals import Array

_RK4_STAGES = ((0.5, 2.0), (0.5, 2.0), (1.0, 1.0))  # after the first: (step fraction, weight)
_WORLD = pin.Convention.WORLD  # also leaves the bodies' poses and the Jacobian in robot.data


@dataclass(frozen=True)
class Push:
    """A force at a link's centre of mass, and a torque, both in world axes."""

    link: str
    wrench: Array


class FreeMotion:
    """Follows three arrays that the plant keeps up to date: the model's q and v, and the force of
    the motors and the joints' damping.

    Damping is implicit: with step * damping added to the armature, ABA solves
    (M + step * D) a = effort - D v, which is damping at the end of the step.
    """

    acceleration: Callable[[], Array]
    pushes: Sequence[Push]

    def __init__(self, robot: Robot, step: float, q: Array, v: Array, force: Array) -> None:
        self._robot, self._data, self._passive = robot, robot.data, robot.passive
        self._coupling = robot.coordinates.coupling
        self._step = step
        self._now = q, v, force
        self.armature: Array = robot.model.armature + step * robot.passive.damping
        self._model = pin.Model(robot.model)
        self._model.armature = self.armature
        self.set_pushes(())

    def set_pushes(self, pushes: Sequence[Push]) -> None:
        self.pushes = pushes
        if pushes or self._passive.has_springs or self._coupling is not None:
            self.acceleration = partial(self._acceleration_at, self._model, *self._now)
        else:  # the usual step has nothing to add, and goes straight to Pinocchio
            self.acceleration = partial(pin.aba, self._model, self._data, *self._now, _WORLD)

    def explicit_euler(self, euler_v: Array) -> tuple[Array, Array]:
        """Return the next q and v, given the v that an Euler step ends at."""
        q, v, _ = self._now
        return pin.integrate(self._model, q, self._step * v), euler_v

    def rk4(self, _: Array) -> tuple[Array, Array]:
        """Runge-Kutta in the tangent space at q (Munthe-Kaas), so rotations keep the order too."""
        q, v, force = self._now
        model, step = self._rk4_model(q), self._step
        rate, acceleration = v, self._acceleration_at(model, q, v, force)
        rate_sum, acceleration_sum = rate, acceleration
        for fraction, weight in _RK4_STAGES:
            offset, gained = fraction * step * rate, fraction * step * acceleration
            rate, damped = v + gained, force - self._passive.damping * gained
            acceleration = self._acceleration_at(
                model, pin.integrate(model, q, offset), rate, damped
            )
            if model.nq != model.nv:
                tangent_map = pin.dIntegrate(model, q, offset, pin.ArgumentPosition.ARG1)
                rate = np.linalg.solve(tangent_map, rate)
            rate_sum = rate_sum + weight * rate
            acceleration_sum = acceleration_sum + weight * acceleration
        return pin.integrate(model, q, step / 6 * rate_sum), v + step / 6 * acceleration_sum

    def _acceleration_at(self, model: pin.Model, q: Array, v: Array, force: Array) -> Array:
        if self._passive.has_springs:
            force = force + self._passive.spring_force(q)
        for push in self.pushes:
            force = force + self._generalized(push, q)
        acceleration: Array
        if self._coupling is None:
            acceleration = pin.aba(model, self._data, q, v, force, _WORLD)
            return acceleration
        force = (force - pin.nonLinearEffects(model, self._data, q, v)) @ self._coupling
        inertia = self._coupling.T @ pin.crba(model, self._data, q, _WORLD) @ self._coupling
        acceleration = self._coupling @ np.linalg.solve(inertia, force)
        return acceleration

    def _rk4_model(self, q: Array) -> pin.Model:
        """Implicit damping is of first order, so RK4 uses it only if damping outruns the step."""
        if not self._passive.damping.any():
            return self._model
        mobility = pin.computeMinverse(self._robot.model, self._data, q).diagonal()
        is_slow = self._step * (mobility @ self._passive.damping) < 1  # bounds every eigenvalue
        return self._robot.model if is_slow else self._model

    def _generalized(self, push: Push, q: Array) -> Array:
        frame = self._robot.frame_id(push.link)
        jacobian = pin.computeFrameJacobian(
            self._model, self._data, q, frame, pin.LOCAL_WORLD_ALIGNED
        )
        rotation = pin.updateFramePlacement(self._model, self._data, frame).rotation
        lever = rotation @ self._robot.description.links[push.link].inertia.lever
        force, torque = push.wrench[:3], push.wrench[3:]
        about_origin = np.concatenate((force, torque + np.cross(lever, force)))
        return np.array(about_origin @ jacobian.reshape(6, -1))
