"""What a whole-body program is asked for. Each task costs |rows @ unknowns - target|²."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.control.legged.body import Body, Sole
from torquelab.signals import Array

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
    scale = _STANCE_WEIGHT * _to_corners(sole)
    return Task(scale @ sole.jacobian, scale @ (-_STANCE_DAMPING * sole.velocity - sole.drift))


def swing(sole: Sole, acceleration: Array, weight: float) -> Task:
    """On the accelerations: a foot has this one, linear and then any angular."""
    scale = weight * _to_corners(sole)
    return Task(scale @ sole.jacobian, scale @ (acceleration - sole.drift))


def resultant(soles: Sequence[Sole], point: Array, wrench: Array, scales: Array) -> Task:
    """On the wrenches: together they give this force and this moment about a point, per kg."""
    blocks = []
    for sole in soles:
        block = np.zeros((6, sole.foot.size))
        block[:3, :3] = sole.axes
        block[3:, :3] = pin.skew(sole.position - point) @ sole.axes
        if sole.foot.size == 6:
            block[3:, 3:] = sole.axes
        blocks.append(block)
    return Task(scales[:, None] * np.concatenate(blocks, axis=1), scales * wrench)


def turning(body: Body, rotation: Array, bandwidth: float, rate: Array | float = 0.0) -> Array:
    """Return the base's angular acceleration towards a rotation, critically damped."""
    error = pin.log3(body.rotation.T @ rotation)
    return np.array(bandwidth * (bandwidth * error + 2 * (rate - body.velocity[3:6])))


def _to_corners(sole: Sole) -> Array:
    """Return the map from a twist to what has the norm of the corners' mean motion."""
    if sole.foot.size == 3:
        return sole.axes
    axes = np.zeros((6, 6))
    axes[:3, :3] = axes[3:, 3:] = sole.axes.T
    return np.array(sole.foot.spread @ axes)
