import math
from typing import ClassVar

import numpy as np
import pinocchio as pin

from torquelab.control.legged import tasks
from torquelab.control.legged.body import Body, Sole, level_axes
from torquelab.control.legged.build import build_of
from torquelab.control.legged.gait import Gait
from torquelab.control.legged.law import LeggedLaw
from torquelab.control.legged.program import Program
from torquelab.errors import InputError, listed
from torquelab.settings import setting, topic
from torquelab.signals import Array, Observation, Twist

_CROUCH_TIME = 0.5  # s
_TORSO_BANDWIDTH, _HEIGHT_BANDWIDTH, _POSTURE_BANDWIDTH, _SOLE_BANDWIDTH = 15.0, 12.0, 12.0, 30.0
_TORSO_WEIGHT, _LEG_WEIGHT, _UPPER_WEIGHT = 0.3, 0.001, 0.05
_LIFT_SCALE = 10.0
_UPWARDS = np.eye(6)[2]
_MOST_TWIST = 0.3  # rad by which the heading may lead the base


class Walk(LeggedLaw):
    """Follows a velocity on two or four legs, steps to catch a push, and stands if it is zero.

    Its feet, crouch and step time come from the model, and the ground from where its feet have
    stood. A biped's feet take turns, and a quadruped trots. Each foothold is placed by the capture
    point, and the whole-body program finds the efforts. Joints that
    belong to no leg follow the reference.
    """

    velocity: Twist = topic("cmd_vel", description="Forward, left and turn [m/s, rad/s]")
    acceleration: float = setting(0.6, "The limit on a change of velocity [m/s², rad/s²]", above=0)

    tracks_reference: ClassVar[bool] = False

    def setup(self) -> None:
        super().setup()
        self._build = build = build_of(self.robot, self.reference.at(0).q)
        if foreign := set(np.flatnonzero(build.is_leg)) - set(self.owned):
            names = listed(self.robot.joints[index] for index in sorted(foreign))
            raise InputError(f"must own every joint of the legs, but lacks {names}", ("joints",))
        joints = np.where(build.is_leg, _LEG_WEIGHT, _UPPER_WEIGHT)
        self._weights = np.concatenate(([0] * 3, [_TORSO_WEIGHT] * 3, joints))
        self._scales = np.array([0, 0, _LIFT_SCALE, *[10 / build.height] * 2, 0])
        self._program = Program(self.robot, self.owned, self._gravity)
        self._legs, self._is_upper = build.is_leg * build.crouch, 1.0 - build.is_leg

    def reset(self, observation: Observation) -> None:
        body = Body(self.robot, self._build.feet, observation)
        self._gait = Gait(self._build, body, self._gravity, self.period)
        self._heading, self._aim = self.heading_of(body.rotation), [0.0, 0.0, 0.0]
        height = body.com.item(2) - self._gait.ground.height(body.place)
        self._start = observation.time, observation.q, height

    def update(self, observation: Observation) -> Array:
        build, gait = self._build, self._gait
        body, contacts = Body(self.robot, build.feet, observation), observation.contacts
        share = min((observation.time - self._start[0]) / _CROUCH_TIME, 1.0)
        forward, left, turn = self._steer(body, share == 1)
        touching = [not foot.links.isdisjoint(contacts) for foot in build.feet]
        pressure = gait.pressure(body, touching, self._heading, complex(forward, left), turn)
        stance = [index for index in range(len(build.feet)) if index not in gait.swings]
        soles = [body.soles[index] for index in stance]
        on_feet = [self._swing(index, body.soles[index]) for index in gait.swings]
        point = pressure.real, pressure.imag, gait.ground.height(pressure)
        wrench = self._lift(body, share) * _UPWARDS
        return self._program.effort(
            body,
            stance,
            tasks.Posture(self._posture(body, observation, share, turn), self._weights),
            [*map(tasks.stance, soles), *on_feet],
            tasks.resultant(soles, point, wrench, self._scales),
        )

    def _steer(self, body: Body, is_crouched: bool) -> list[float]:
        """Return the velocity to aim for now, and turn the heading."""
        asked, most = self.velocity.planar.tolist(), self.acceleration * self.period
        aim = self._aim = [
            now + min(max(new * is_crouched - now, -most), most)
            for now, new in zip(self._aim, asked, strict=True)
        ]
        actual = self.heading_of(body.rotation)
        lead = math.remainder(self._heading + aim[2] * self.period - actual, math.tau)
        self._heading = actual + min(max(lead, -_MOST_TWIST), _MOST_TWIST)
        return aim

    def _lift(self, body: Body, share: float) -> float:
        """Return the upward force per kg that holds the height above the ground."""
        ground, start = self._gait.ground, self._start[2]
        wished = start + (self._gait.highest(body, self._heading) - start) * _eased(share) ** 2
        error = ground.height(body.place) + wished - body.com.item(2)
        climb = (ground.slope.conjugate() * body.pace).real - body.momentum.item(2)
        lift = _HEIGHT_BANDWIDTH * (_HEIGHT_BANDWIDTH * error + 2 * climb)
        return float(self._gravity + min(max(lift, -0.7 * self._gravity), self._gravity))

    def _posture(self, body: Body, seen: Observation, share: float, turn: float) -> Array:
        build, start = self._build, self._start[1]
        target = self.reference.at(seen.time)
        q = self._legs + self._is_upper * target.q
        error = self.robot.coordinates.difference(
            seen.q, q if share == 1 else start + _eased(share) * (q - start)
        )
        rate = self._is_upper * target.v - seen.v
        ahead = math.cos(self._heading), math.sin(self._heading), 0.0
        # A quadruped's trunk lies along the ground, and a biped's stands upright.
        axes = (
            level_axes(ahead, self._gait.ground.normal)
            if len(build.feet) == 4
            else level_axes(ahead)
        )
        accelerations = np.zeros(len(self._weights))
        accelerations[3:6] = tasks.turning(
            body, axes.dot(self._level), _TORSO_BANDWIDTH, turn * body.rotation[2]
        )
        accelerations[6:] = _POSTURE_BANDWIDTH**2 * error + 2 * _POSTURE_BANDWIDTH * rate
        return accelerations

    def _swing(self, index: int, sole: Sole) -> tasks.Task:
        gait = self._gait
        foothold = gait.footholds[index]
        acceleration = (
            gait.swings[index]
            .acceleration(
                sole.position,
                sole.axes.dot(sole.velocity[:3]),
                foothold,
                gait.ground.height(foothold),
                gait.left,
                self.period,
            )
            .dot(sole.axes)
        )
        if sole.foot.size == 6:
            heading = self._heading + gait.landing_turn * min(2 * gait.swings[index].phase, 1)
            ahead = math.cos(heading), math.sin(heading), 0.0
            wished = level_axes(ahead, gait.ground.normal).dot(self._build.sole_axes[index])
            error = pin.log3(sole.axes.T.dot(wished))
            turning = _SOLE_BANDWIDTH**2 * error - 2 * _SOLE_BANDWIDTH * sole.velocity[3:]
            acceleration = np.concatenate((acceleration, turning))
        return tasks.swing(sole, acceleration)


def _eased(share: float) -> float:
    return share * share * (3 - 2 * share)
