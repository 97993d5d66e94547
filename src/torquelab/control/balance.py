import math
from typing import ClassVar

import numpy as np
import pinocchio as pin

from torquelab.control.base import Controller
from torquelab.control.feet import find_feet, solid_links
from torquelab.control.stance import StanceProgram, Wishes, qp_solver
from torquelab.errors import InputError
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.robot.dynamics import Dynamics
from torquelab.settings import setting
from torquelab.signals import Array, Base, Observation

_LIFTED_AFTER = 0.05  # s without force, after which a foot is no longer stood on


class Balance(Controller):
    """Whole-body inverse dynamics: a QP picks the accelerations and the wrenches on the feet.

    In falling order of weight, it keeps the feet still, brings the capture point over the middle of
    the feet, keeps the base upright, follows the reference's posture, and damps angular momentum.
    It respects friction, each sole's outline and the effort limits. It never takes a step.

    It assumes a floating base, gravity along -z, a motor on every joint, and feet with collision
    shapes. Its feet are the lowest links in the reference posture, and it stands on those that
    the ground is pushing.
    """

    capture_gain: float = setting(
        3.0, "Shift of the pressure per shift of the capture point", above=1
    )
    posture_bandwidth: float = setting(10.0, "rad/s", above=0)
    torso_bandwidth: float = setting(10.0, "rad/s", above=0)
    momentum_damping: float = setting(5.0, "1/s", minimum=0)

    not_differentiable: ClassVar[str] = "it works through contact"

    @staticmethod
    def require_libraries() -> None:
        qp_solver()

    def setup(self) -> None:
        description = self.robot.description
        if not self.robot.floating:
            raise InputError("assumes a floating base", ("type",))
        if not self.robot.joints or not solid_links(self.robot):
            raise InputError("assumes legs, with collision shapes on their feet", ("type",))
        if any(description.gravity[:2]) or description.gravity[2] >= 0:
            raise InputError("assumes gravity along -z; slope the ground instead", ("type",))
        self.require_tree()
        self.require_motors()
        self._gravity = -description.gravity[2]

    def reset(self, observation: Observation) -> None:
        assert observation.base and self.robot.default_base
        self._last_loaded: dict[str, float] = {}
        upright = rotation_of(self.robot.default_base.quaternion)
        turn = rotation_of(observation.base.quaternion) @ upright.T
        self._upright = pin.rpy.rpyToMatrix(0, 0, math.atan2(turn[1, 0], turn[0, 0])) @ upright
        standing = Base(np.zeros(3), quaternion_of(self._upright))
        self._feet = find_feet(
            self.robot, self.robot.at(self.reference.at(observation.time).q, base=standing)
        )
        self._program = StanceProgram(self.robot, self._feet, self._gravity)

    def update(self, observation: Observation) -> Array:
        assert observation.base
        self._last_loaded.update(dict.fromkeys(observation.contacts, observation.time))
        state = self.robot.at(observation.q, observation.v, observation.base)
        poses = state.poses(tuple(foot.link for foot in self._feet))
        middle = sum(poses[f.link].position + f.sole(poses[f.link])[0] for f in self._feet) / len(
            self._feet
        )
        target = self.reference.at(observation.time)
        error, rate, feedforward = self.robot.tracking(target, observation.q, observation.v)
        tilt = pin.log3(rotation_of(observation.base.quaternion).T @ self._upright)
        posture, torso = self.posture_bandwidth, self.torso_bandwidth
        wishes = Wishes(
            self._momentum_rate(state, np.asarray(middle)),
            torso * (torso * tilt - 2 * observation.base.angular_velocity),
            feedforward + posture * (posture * error + 2 * rate),
        )
        return self._program.effort(state, poses, self._stance(observation.time), wishes)

    def _stance(self, time: float) -> list[bool]:
        return [
            time - self._last_loaded.get(foot.link, -math.inf) < _LIFTED_AFTER + self.period
            for foot in self._feet
        ]

    def _momentum_rate(self, state: Dynamics, middle: Array) -> Array:
        """Return the wished horizontal acceleration, and rate of angular momentum per kg."""
        offset, momentum = state.com - middle, state.centroidal_momentum / self.robot.mass
        frequency = math.sqrt(self._gravity / max(offset[2], 0.05))  # of the inverted pendulum
        capture_point = offset[:2] + momentum[:2] / frequency
        acceleration = frequency**2 * (offset[:2] - self.capture_gain * capture_point)
        return np.concatenate((acceleration, -self.momentum_damping * momentum[3:]))
