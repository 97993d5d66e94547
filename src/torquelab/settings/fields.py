"""How a record declares its fields."""

import dataclasses
from typing import Annotated, Any

from torquelab.signals import Array

Vector3 = tuple[float, float, float]

# One number for all joints, a list in joint order, or a map by joint name or pattern.
JointValues = float | list[float] | dict[str, float]

PerJoint = Annotated[Array, "per joint"]
"""The annotation of a setting with a value for each joint.

A scenario writes one number, a list in joint order, or a map by joint name or pattern. The
controller gets an array in joint order.
"""

REQUIRED: Any = dataclasses.MISSING


def setting(
    default: Any = REQUIRED,
    description: str = "",
    *,
    minimum: float | None = None,
    above: float | None = None,
    maximum: float | None = None,
) -> Any:
    """Declare a controller's setting, which the scenario fills and ROS can change.

        kp: PerJoint = setting(100.0, "The stiffness [N·m/rad]", minimum=0)

    Args:
        default: with none, the scenario must give it. A class is instantiated.
        description: shown by `ros2 param describe`.
        minimum, above, maximum: bounds on each of its numbers; `above` excludes its own value.
    """
    bounds = {"minimum": minimum, "exclusiveMinimum": above, "maximum": maximum}
    metadata = {"description": description} | {
        name: bound for name, bound in bounds.items() if bound is not None
    }
    if isinstance(default, type):
        return dataclasses.field(default_factory=default, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def topic(name: str, default: Any = None, description: str = "") -> Any:
    """Declare a controller's input: a setting that also follows a topic.

    The annotation gives the message: Twist, Pose (a PoseStamped), float (Float64) or bool (Bool).

    Args:
        name: relative to the namespace, or to the controller's node if it starts with `~/`.
        default: written as in a scenario. With none it is zero, or None if the annotation allows.
        description: shown by `ros2 param describe`.
    """
    metadata = {"description": description or f"Follows the topic {name}", "topic": name}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)
