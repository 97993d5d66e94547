import math

import numpy as np

from torquelab.control.legged import tasks
from torquelab.control.legged.body import Body
from torquelab.control.legged.feet import find_feet
from torquelab.control.legged.law import LeggedLaw
from torquelab.control.legged.program import Program
from torquelab.robot.description import quaternion_of
from torquelab.settings import setting
from torquelab.signals import Array, Base, Observation

_LIFTED_AFTER = 0.05  # s without force, after which a foot is no longer stood on
_MOMENTUM_SCALES = np.sqrt([10.0, 10.0, 0.0, 1.0, 1.0, 1.0])  # linear, then angular
_TORSO_WEIGHT, _POSTURE_WEIGHT = 0.1, 0.01


class Balance(LeggedLaw):
    """Whole-body inverse dynamics: a QP picks the accelerations and the wrenches on the feet.

    In falling order of weight, it keeps the feet still, brings the capture point over the middle of
    the feet, keeps the base upright, follows the reference's posture, and damps angular momentum.
    It respects friction, each sole's outline and the effort limits. It never takes a step.

    It assumes a floating base, gravity along -z, a motor on every joint, and feet with collision
    shapes. Its feet are the lowest links in the reference posture, and it stands on those that
    the ground is pushing.
    """

    capture_gain: float = setting(
        3.0, "The shift of the centre of pressure for each shift of the capture point", above=1
    )
    posture_bandwidth: float = setting(
        10.0, "How quickly the joints follow the reference [rad/s]", above=0
    )
    torso_bandwidth: float = setting(10.0, "How quickly the base comes upright [rad/s]", above=0)
    momentum_damping: float = setting(
        5.0, "How quickly angular momentum is damped [1/s]", minimum=0
    )

    def reset(self, observation: Observation) -> None:
        robot, self._upright = self.robot, self.upright(observation)
        standing = Base(np.zeros(3), quaternion_of(self._upright))
        self._feet = find_feet(
            robot, robot.at(self.reference.at(observation.time).q, base=standing)
        )
        self._last_loaded = [-math.inf] * len(self._feet)
        self._program = Program(robot, self.owned, self._gravity)
        self._weights = np.repeat([0, _TORSO_WEIGHT, _POSTURE_WEIGHT], [3, 3, len(robot.joints)])

    def update(self, observation: Observation) -> Array:
        body, stance = Body(self.robot, self._feet, observation), self._stance(observation)
        target, bandwidth = self.reference.at(observation.time), self.posture_bandwidth
        error, rate, feedforward = self.robot.tracking(target, observation.q, observation.v)
        accelerations = np.zeros(len(self._weights))
        accelerations[3:6] = tasks.turning(body, self._upright, self.torso_bandwidth)
        accelerations[6:] = feedforward + bandwidth * (bandwidth * error + 2 * rate)
        soles = [body.soles[index] for index in stance]
        return self._program.effort(
            body,
            stance,
            tasks.Posture(accelerations, self._weights),
            [tasks.stance(sole) for sole in soles],
            tasks.resultant(soles, body.com.tolist(), self._momentum_rate(body), _MOMENTUM_SCALES)
            if soles
            else None,
        )

    def _stance(self, observation: Observation) -> list[int]:
        time, touching = observation.time, observation.contacts
        for index, foot in enumerate(self._feet):
            if not foot.links.isdisjoint(touching):
                self._last_loaded[index] = time
        earliest = time - _LIFTED_AFTER - self.period
        return [index for index, loaded in enumerate(self._last_loaded) if loaded > earliest]

    def _momentum_rate(self, body: Body) -> Array:
        """Return the wished acceleration, and rate of angular momentum per kg."""
        offset = body.com - sum(sole.position for sole in body.soles) / len(body.soles)
        frequency = math.sqrt(self._gravity / max(offset[2], 0.05))  # of the inverted pendulum
        capture_point = offset + body.momentum[:3] / frequency
        acceleration = frequency**2 * (offset - self.capture_gain * capture_point)
        return np.concatenate((acceleration, -self.momentum_damping * body.momentum[3:]))
