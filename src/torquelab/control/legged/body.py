"""The terms of a legged robot's dynamics at one observation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.control.legged.feet import Foot
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Observation

_ABOUT_UP = pin.skew(np.array([0.0, 0.0, 1.0]))
_LEVEL = np.eye(3)


class Sole(NamedTuple):
    """Where a foot meets the ground. Its motion is in its own axes: linear, then any angular."""

    foot: Foot
    position: Array
    place: complex  # x + iy
    axes: Array  # z is its normal
    jacobian: Array
    velocity: Array
    drift: Array  # its acceleration when the robot's is zero


class Body:
    """M a + bias = effort + Σ Jᵀ wrench.

    Attributes:
        inertia, bias: M, and gravity and the velocity terms less the joints' passive forces.
        com: the centre of mass.
        momentum: linear and then angular about that, per kg and in world axes.
        place, pace, spin: the horizontal parts of those three, as x + iy.
        rotation: of the base.
    """

    def __init__(self, robot: Robot, feet: Sequence[Foot], seen: Observation) -> None:
        base, coordinates, model, data = seen.base, robot.coordinates, robot.model, robot.data
        q, v = coordinates.configuration(seen.q, base), coordinates.velocity(seen.v, base)
        pin.computeAllTerms(model, data, q, v)
        gathered, placements = coordinates.gathered, data.oMi
        self.com, self.momentum = data.com[0].copy(), data.Ag.dot(v) / robot.mass
        (x, y, _), (forward, left, _, roll, pitch, _) = self.com.tolist(), self.momentum.tolist()
        self.place, self.pace, self.spin = x + 1j * y, forward + 1j * left, roll + 1j * pitch
        self.rotation = data.J[3:, 3:6].copy()  # the base turns about its own axes
        self.velocity = velocity = coordinates.independent(v)
        self.soles = []
        for foot in feet:
            pose = placements[foot.joint].act(foot.placement).homogeneous
            position, axes, is_flat = pose[:3, 3], pose[:3, :3], foot.radius is None
            frame = foot.joint, foot.placement, pin.LOCAL if is_flat else pin.LOCAL_WORLD_ALIGNED
            jacobian = gathered(pin.getFrameJacobian(model, data, *frame))
            drift = pin.getFrameClassicalAcceleration(model, data, *frame).vector
            if foot.radius is not None:  # it rolls, on the point below its centre
                position[2] -= foot.radius
                jacobian[:3] += foot.radius * _ABOUT_UP.dot(jacobian[3:])
                axes = _LEVEL if foot.size == 3 else level_axes(axes[:, 0].tolist())
            if foot.size == 3:
                jacobian, drift = jacobian[:3], drift[:3]
            elif not is_flat:
                to_sole = np.kron(np.eye(2), axes.T)
                jacobian, drift = to_sole.dot(jacobian), to_sole.dot(drift)
            place, motion = complex(pose.item(3), pose.item(7)), (jacobian.dot(velocity), drift)
            self.soles.append(Sole(foot, position, place, axes, jacobian, *motion))
        self.inertia = gathered(gathered(data.M.copy()).T)
        self.bias = gathered(data.nle.copy() - robot.passive.force(data, q, v))


def level_axes(forward: Sequence[float], normal: Sequence[float] = (0.0, 0.0, 1.0)) -> Array:
    """Return axes whose z is the normal, and whose x is as near to `forward` as that allows."""
    (a, b, c), (x, y, z) = normal, forward
    left = b * z - c * y, c * x - a * z, a * y - b * x
    length = (left[0] ** 2 + left[1] ** 2 + left[2] ** 2) ** 0.5 or 1.0
    x, y, z = left[0] / length, left[1] / length, left[2] / length
    return np.array((y * c - z * b, x, a, z * a - x * c, y, b, x * b - y * a, z, c)).reshape(3, 3)
