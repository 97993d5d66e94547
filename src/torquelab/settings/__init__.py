"""Typed records that plain data fills: the scenario's sections and each controller's settings."""

from torquelab.settings.fields import JointValues, PerJoint, Vector3, setting, topic
from torquelab.settings.filling import fill, plain, with_paths
from torquelab.settings.keys import with_key, with_keys
from torquelab.settings.per_joint import JointNames, matching, own_name, per_joint

__all__ = [
    "JointNames",
    "JointValues",
    "PerJoint",
    "Vector3",
    "fill",
    "matching",
    "own_name",
    "per_joint",
    "plain",
    "setting",
    "topic",
    "with_key",
    "with_keys",
    "with_paths",
]
