"""A link's ten inertial numbers in two forms. Each function takes rows of them.

As keys, they are its mass, its centre of mass, and xx, yy, zz, xy, xz and yz about that. As
parameters, they are Pinocchio's, in which the efforts are linear.
"""

import numpy as np
import pinocchio as pin

from torquelab.robot.description import INERTIA_PLACES
from torquelab.signals import Array

FIELDS = {"mass": slice(0, 1), "com": slice(1, 4), "inertia": slice(4, 10)}
LEAST_KEYS = np.repeat([0, -np.inf, 0, -np.inf], [1, 3, 3, 3])

_AS_KEYS = (..., [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])
_AS_PARAMETERS = (..., [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2])
_OF_PARAMETERS = np.array([[0, 1, 3], [1, 2, 4], [3, 4, 5]])


def as_keys(parameters: Array) -> Array:
    mass = parameters[..., :1]
    centre = parameters[..., 1:4] / mass
    about_centre = parameters[..., 4:][..., _OF_PARAMETERS] - _of_point(mass, centre)
    return np.concatenate((mass, centre, about_centre[_AS_KEYS]), axis=-1)


def as_parameters(keys: Array) -> Array:
    mass, centre = keys[..., :1], keys[..., 1:4]
    about_origin = keys[..., 4:][..., INERTIA_PLACES] + _of_point(mass, centre)
    return np.concatenate((mass, mass * centre, about_origin[_AS_PARAMETERS]), axis=-1)


def spreads(keys: Array) -> Array:
    """Return the principal second moments of mass. A body can exist if none is negative."""
    return np.array(np.linalg.eigvalsh(_second_moments(keys)), float)


def made_possible(keys: Array, least: Array) -> Array:
    """Raise each of `spreads` to a link's `least`."""
    values, axes = np.linalg.eigh(_second_moments(keys))
    added = (axes * (least[:, None] - values).clip(0)[..., None, :]) @ axes.swapaxes(-1, -2)
    moments = keys[..., 4:] + (_trace(added) - added)[_AS_KEYS]
    return np.concatenate((keys[..., :4], moments), axis=-1)


def carried(placement: pin.SE3) -> Array:
    """Return the matrix that takes a link's parameters into the frame in which it is placed."""
    units = np.eye(10) + np.outer(np.arange(10) > 0, np.eye(10)[0])  # each needs a mass
    moved = [placement.act(pin.Inertia.FromDynamicParameters(unit)) for unit in units]
    return np.linalg.solve(units, [each.toDynamicParameters() for each in moved]).T


def _second_moments(keys: Array) -> Array:
    moments = keys[..., 4:][..., INERTIA_PLACES]
    return _trace(moments) / 2 - moments


def _of_point(mass: Array, place: Array) -> Array:
    outer = place[..., None] * place[..., None, :]
    return np.array(mass[..., None] * (_trace(outer) - outer))


def _trace(matrices: Array) -> Array:
    """Return it times the identity."""
    return np.array(np.trace(matrices, axis1=-2, axis2=-1)[..., None, None] * np.eye(3))
