"""What a whole-body program is asked for. Each task costs |rows @ unknowns - target|²."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.control.legged.body import Body, Sole
from torquelab.signals import Array

_LEVEL = np.eye(3)
_STANCE_WEIGHT = 10.0
_STANCE_DAMPING = 40.0  # 1/s


class Task(NamedTuple):
    """Both have the root of its weight in them."""

    rows: Array
    target: Array


class Posture(NamedTuple):
    """A wished acceleration for each of the base's six coordinates and each joint."""

    acceleration: Array
    weights: Array


def stance(sole: Sole) -> Task:
    """On the accelerations: a foot's corners come to rest."""
    scale = _STANCE_WEIGHT * sole.foot.spread
    return Task(scale.dot(sole.jacobian), scale.dot(-_STANCE_DAMPING * sole.velocity - sole.drift))


def swing(sole: Sole, acceleration: Array) -> Task:
    """On the accelerations: a foot has this one in its own axes, linear and then any angular."""
    scale = sole.foot.spread
    return Task(scale.dot(sole.jacobian), scale.dot(acceleration - sole.drift))


def resultant(soles: Sequence[Sole], point: Sequence[float], wrench: Array, scales: Array) -> Task:
    """On the wrenches: together they give this force and this moment about a point, per kg."""
    frame, blocks = pin.SE3(_LEVEL, np.array(point)), []
    for sole in soles:
        blocks.append(
            frame.actInv(pin.SE3(sole.axes, sole.position)).dualAction[:, : sole.foot.size]
        )
    return Task(scales[:, None] * np.concatenate(blocks, axis=1), scales * wrench)


def turning(body: Body, rotation: Array, bandwidth: float, rate: Array | float = 0.0) -> Array:
    """Return the base's angular acceleration towards a rotation, critically damped."""
    error: Array = pin.log3(body.rotation.T.dot(rotation))
    return bandwidth**2 * error + 2 * bandwidth * (rate - body.velocity[3:6])
