"""What `walk` works out from a robot's model: its legs, their pairing, and a crouch."""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from torquelab.control.legged.feet import Foot, find_feet
from torquelab.errors import InputError
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.robot.dynamics import Dynamics, Pose
from torquelab.robot.inverse_kinematics import InverseKinematics
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Base

_EXTENSION = {2: 0.91, 4: 0.72}  # of a leg's full length, by the number of legs
_SEED_BEND = 0.4  # rad
_BENT = 0.97  # of its length; a leg that is shorter has chosen which way its knee goes
_STOP_MARGIN = 0.1  # rad


@dataclass(frozen=True)
class Build:
    """All of it is for the robot standing upright at the origin, facing along x.

    Attributes:
        groups: the two sets of feet that take turns: a foot each, or a diagonal pair.
        places: of each foot around the middle of all, as x + iy.
        is_leg: for each joint.
        crouch: the joint positions in which it walks.
        height, hip_height: of the centre of mass and the hips above the soles, in that crouch.
        sole_axes: each sole's rotation there.
    """

    feet: list[Foot]
    groups: tuple[tuple[int, ...], tuple[int, ...]]
    places: list[complex]
    is_leg: np.ndarray
    crouch: Array
    height: float
    hip_height: float
    leg_length: float
    sole_axes: list[Array]


def level_rotation(robot: Robot) -> Array:
    """Return the base's rotation as its file has it, but with its x axis facing the world's."""
    assert robot.default_base
    rotation = rotation_of(robot.default_base.quaternion)
    x, y, z = rotation[:, 0]
    return np.array(pin.rpy.rpyToMatrix(0, 0, -math.atan2(y, x) * (abs(z) < 0.9)) @ rotation)


def _standing(robot: Robot, q: Array) -> Dynamics:
    return robot.at(q, base=Base(np.zeros(3), quaternion_of(level_rotation(robot))))


def build_of(robot: Robot, posture: Array) -> Build:
    """The joints that are no leg's keep their posture. Raises InputError for another robot."""
    feet = find_feet(robot, _standing(robot, posture))
    if len(feet) not in _EXTENSION:
        links = ", ".join(f"'{min(foot.links)}'" for foot in feet)
        raise InputError(f"assumes two or four feet, and finds {len(feet)}: {links}", ("type",))
    crouch = posture.clip(robot.lower, robot.upper)
    state = _standing(robot, crouch)
    legs = [_Leg(robot, foot, feet, state) for foot in feet]
    hips, soles = (np.array([leg.points(state)[end] for leg in legs]) for end in (0, -1))
    if len(feet) == 2:
        width = max(abs(soles[0, 1] - soles[1, 1]), 1.6 * np.ptp(feet[0].corners, axis=0).min())
        soles[:, 1] = soles[:, 1].mean() + np.sign(soles[:, 1] - soles[::-1, 1]) * width / 2
    soles[:, 0] = hips[:, 0]
    length = min(leg.length(state) for leg in legs)
    hip_height = _EXTENSION[len(feet)] * length
    soles[:, 2] = hips[:, 2].mean() - hip_height
    for leg in legs:
        crouch = leg.bent(crouch, hips[:, 0].mean(), len(feet))
    for _ in range(4):  # the feet go under the centre of mass, which they move
        soles[:, 0] += _standing(robot, crouch).com[0] - soles[:, 0].mean()
        for leg, sole in zip(legs, soles, strict=True):
            crouch = leg.reaching(crouch, sole)
    state = _standing(robot, crouch)
    soles = np.array([leg.points(state)[-1] for leg in legs])
    places = (soles - soles.mean(axis=0)) @ [1, 1j, 0]
    side = places.imag * (places.real if len(feet) == 4 else 1) > 0
    first, second = (tuple(np.flatnonzero(side == each).tolist()) for each in (True, False))
    if len(first) != len(second) or abs(places.imag).min() < 0.01:
        raise InputError("assumes feet to the left and right of its x axis", ("type",))
    is_leg = np.isin(np.arange(len(crouch)), [joint for leg in legs for joint in leg.joints])
    height = state.com[2] - soles[:, 2].mean() + (feet[0].radius or 0)
    sizes, axes = (float(height), hip_height, length), [leg.sole_axes(state) for leg in legs]
    return Build(feet, (first, second), places.tolist(), is_leg, crouch, *sizes, axes)


class _Leg:
    """The joints that carry one foot and no other."""

    def __init__(self, robot: Robot, foot: Foot, feet: list[Foot], state: Dynamics) -> None:
        self._robot, self._foot, model = robot, foot, robot.model
        shared = {j for other in feet if other is not foot for j in model.supports[other.joint]}
        self._ids = [j for j in model.supports[foot.joint] if j not in shared]
        self._ids = [j for j in self._ids if model.names[j] in robot.joints]
        self.joints = [robot.joints.index(model.names[j]) for j in self._ids]
        if len(self.joints) < 3:
            raise InputError(f"the leg of '{min(foot.links)}' needs three joints", ("type",))
        # Those of its joints that pitch, from the hip on. The second is the knee.
        self._hinges = np.flatnonzero(abs(self._jacobian(state)[4]) > 0.7).tolist()
        if len(self._hinges) < 2:
            message = f"the leg of '{min(foot.links)}' needs a hip and a knee that pitch"
            raise InputError(message, ("type",))

    def points(self, state: Dynamics) -> Array:
        """Return where the hip, the knee, the ankle and the foot are."""
        model, data = self._robot.model, self._robot.data
        pin.forwardKinematics(model, data, state.configuration)
        sole = (data.oMi[self._foot.joint] * self._foot.placement).translation
        origins = np.array([data.oMi[j].translation for j in self._ids])
        hip, _, *others = self._hinges
        ankle = origins[others[0]] if others else sole
        return np.array([origins[hip], origins[self._hinges[1]], ankle, sole])

    def length(self, state: Dynamics) -> float:
        return float(np.linalg.norm(np.diff(self.points(state)[:, ::2], axis=0), axis=1).sum())

    def bent(self, q: Array, middle: float, legs: int) -> Array:
        """Start a straight knee on its way: where its stops allow, or else forwards or inwards."""
        robot, state = self._robot, _standing(self._robot, q)
        hip, knee, ankle, _ = self.points(state)[:, ::2]
        span = np.linalg.norm(knee - hip) + np.linalg.norm(ankle - knee)
        if np.linalg.norm(ankle - hip) < _BENT * span:
            return q
        joint = self.joints[self._hinges[1]]
        room = robot.upper[joint] - q[joint], q[joint] - robot.lower[joint]
        foot_way = 1 if legs == 4 and hip[0] > middle else -1
        way = np.sign(self._jacobian(state)[0, self._hinges[1]]) * foot_way
        way = np.sign(room[0] - room[1]) if min(room) < 1 else way
        return np.where(np.arange(len(q)) == joint, q + way * _SEED_BEND, q)

    def reaching(self, q: Array, sole: Array) -> Array:
        """Return q with the foot level at a place."""
        robot, foot = self._robot, self._foot
        weights = np.array([1, 1, 1, *[foot.size > 3] * 2, foot.size > 5])
        axes = self.sole_axes(state := _standing(robot, q))
        level = pin.rpy.rpyToMatrix(0, 0, math.atan2(axes[1, 0], axes[0, 0]))
        base = robot.coordinates.base(state.configuration, state.velocity)
        place, joints = (foot.joint, foot.placement), np.array(self.joints)
        solver = InverseKinematics(robot, place, weights, joints, base, _STOP_MARGIN)
        return solver.nearest(Pose(sole, level), q)[0]

    def sole_axes(self, state: Dynamics) -> Array:
        robot, foot = self._robot, self._foot
        pin.forwardKinematics(robot.model, robot.data, state.configuration)
        return np.array((robot.data.oMi[foot.joint] * foot.placement).rotation)

    def _jacobian(self, state: Dynamics) -> Array:
        """Of the sole, by this leg's joints."""
        robot, foot = self._robot, self._foot
        pin.computeJointJacobians(robot.model, robot.data, state.configuration)
        place = foot.joint, foot.placement, pin.LOCAL_WORLD_ALIGNED
        whole = robot.coordinates.gathered(pin.getFrameJacobian(robot.model, robot.data, *place))
        return whole[:, 6:][:, self.joints]
