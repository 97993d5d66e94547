"""The terms of a legged robot's dynamics at one observation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.control.legged.feet import Foot
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Observation

_UP = np.array([0.0, 0.0, 1.0])
_ABOUT_UP = pin.skew(_UP)
_LEVEL = np.eye(3)


class Sole(NamedTuple):
    """Where a foot meets the ground. Its motion is in world axes: linear, and then any angular."""

    foot: Foot
    position: Array
    axes: Array  # z is its normal
    jacobian: Array
    velocity: Array
    drift: Array  # its acceleration when the robot's is zero


class Body:
    """M a + bias = effort + Σ Jᵀ wrench, all per kg of robot, so that one tuning suits any size.

    Attributes:
        inertia, bias: M, and gravity and the velocity terms less the joints' passive forces.
        com, com_velocity: of the centre of mass.
        spin: the angular momentum about it, in m²/s.
        rotation: of the base.
    """

    def __init__(self, robot: Robot, feet: Sequence[Foot], seen: Observation) -> None:
        base, coordinates, model, data = seen.base, robot.coordinates, robot.model, robot.data
        q, v = coordinates.configuration(seen.q, base), coordinates.velocity(seen.v, base)
        pin.computeAllTerms(model, data, q, v)
        gathered, per_kg = coordinates.gathered, 1 / robot.mass
        self.com, self.com_velocity = data.com[0].copy(), data.vcom[0].copy()
        self.spin, self.rotation = data.hg.angular * per_kg, data.oMi[2].rotation.copy()
        self.velocity = velocity = coordinates.independent(v)
        self.soles = []
        for foot in feet:
            place = model, data, foot.joint, foot.placement, pin.LOCAL_WORLD_ALIGNED
            jacobian = gathered(pin.getFrameJacobian(*place))
            drift = pin.getFrameClassicalAcceleration(*place).vector
            pose = data.oMi[foot.joint] * foot.placement
            position, axes = pose.translation.copy(), pose.rotation.copy()
            if foot.radius is not None:  # it rolls, on the point below its centre
                position[2] -= foot.radius
                jacobian[:3] += foot.radius * (_ABOUT_UP @ jacobian[3:])
                axes = _LEVEL if foot.size == 3 else level_axes(axes[:, 0])
            jacobian = jacobian[: foot.size]
            motion = jacobian @ velocity, drift[: foot.size]
            self.soles.append(Sole(foot, position, axes, jacobian, *motion))
        self.inertia = gathered(gathered(data.M).T) * per_kg
        bias = data.nle.copy()
        self.bias = gathered(bias - robot.passive.force(data, q, v)) * per_kg


def level_axes(forward: Array, normal: Array = _UP) -> Array:
    """Return axes whose z is the normal, and whose x is as near to `forward` as that allows."""
    (a, b, c), (x, y, z) = normal.tolist(), forward.tolist()
    left = b * z - c * y, c * x - a * z, a * y - b * x
    length = (left[0] ** 2 + left[1] ** 2 + left[2] ** 2) ** 0.5 or 1.0
    x, y, z = (part / length for part in left)
    return np.array([[y * c - z * b, x, a], [z * a - x * c, y, b], [x * b - y * a, z, c]])
