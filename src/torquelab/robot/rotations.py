"""Rotation vectors, which is how a ball joint's position is written. Most of these take rows."""

import numpy as np
import pinocchio as pin

from torquelab.signals import Array

_SERIES_BELOW = 1e-2  # rad; the closed forms cancel there
# R = (w² - u·u) I + 2 u u' + 2 w [u]×, for a quaternion (u, w).
_U, _W = np.eye(4)[:, :3], np.eye(4)[3]
_PRODUCTS_TO_MATRIX = (
    np.einsum("ab,ij->abij", np.outer(_W, _W) - _U @ _U.T, np.eye(3))
    + 2 * np.einsum("ai,bj->abij", _U, _U)
    + 2 * np.einsum("a,bji->abij", _W, np.cross(_U[:, None], np.eye(3)))
).reshape(16, 9)


def rotation_vector(quaternion: Array) -> Array:
    """Return the one that is no longer than π."""
    if quaternion.ndim == 1:  # NumPy takes ten times as long for one
        return np.asarray(pin.log3(np.ascontiguousarray(quaternion)))
    sign = np.where(quaternion[..., 3:] < 0, -1.0, 1.0)
    vector, scalar = sign * quaternion[..., :3], sign * quaternion[..., 3:]
    half_angle = np.arctan2(np.sqrt((vector * vector).sum(axis=-1, keepdims=True)), scalar)
    result: Array = 2 * vector / np.sinc(half_angle / np.pi)
    return result


def composed(first: Array, second: Array) -> Array:
    """Return the turn `first`, followed by `second` in the axes that it leads to."""
    if first.ndim == second.ndim == 1:
        return np.asarray(pin.log3(pin.exp3(first).dot(pin.exp3(second))))
    (u, s), (w, t) = _quaternion(first), _quaternion(second)
    scalar = s * t - (u * w).sum(axis=-1, keepdims=True)
    return rotation_vector(np.concatenate((s * w + t * u + np.cross(u, w), scalar), axis=-1))


def angular_rates(turn: Array, rate: Array, second_rate: Array) -> tuple[Array, Array]:
    """Return the angular velocity and acceleration, in the turned axes, of a moving vector r.

    The velocity is r' - b r × r' + c r × (r × r'), with b = (1 - cos θ) / θ², c = (θ - sin θ) / θ³.
    """
    angle = float(np.linalg.norm(turn))
    if angle < _SERIES_BELOW:
        b, c = 1 / 2 - angle**2 / 24, 1 / 6 - angle**2 / 120
        b_slope, c_slope = -1 / 12, -1 / 60
    else:
        b, c = (1 - np.cos(angle)) / angle**2, (angle - np.sin(angle)) / angle**3
        # Their derivatives by the angle, over the angle.
        b_slope, c_slope = (np.sin(angle) / angle - 2 * b) / angle**2, (b - 3 * c) / angle**2
    skew = pin.skew(turn)
    once, of_second = skew @ rate, skew @ second_rate
    twice = skew @ once
    acceleration = (
        second_rate
        - b * of_second
        + c * (skew @ of_second + pin.skew(rate) @ once)
        + (turn @ rate) * (c_slope * twice - b_slope * once)
    )
    return rate - b * once + c * twice, acceleration


def quaternions(turn: Array) -> Array:
    """Return x, y, z, w."""
    return np.concatenate(_quaternion(turn), axis=-1)


def matrices(quaternion: Array) -> Array:
    """Return the rotation matrix of a unit quaternion."""
    products = quaternion[..., :, None] * quaternion[..., None, :]
    shape = quaternion.shape[:-1]
    entries: Array = products.reshape(*shape, 1, 16) @ _PRODUCTS_TO_MATRIX
    return entries.reshape(*shape, 3, 3)


def _quaternion(turn: Array) -> tuple[Array, Array]:
    half_angle = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
    return turn * np.sinc(half_angle / np.pi) / 2, np.cos(half_angle)
