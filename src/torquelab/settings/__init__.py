"""Typed records that plain data fills: the scenario's sections and each controller's settings."""

from torquelab.settings.fields import JointValues, PerJoint, Vector3, setting
from torquelab.settings.filling import fill, plain, with_paths
from torquelab.settings.per_joint import matching, per_joint

__all__ = [
    "JointValues",
    "PerJoint",
    "Vector3",
    "fill",
    "matching",
    "per_joint",
    "plain",
    "setting",
    "with_paths",
]
