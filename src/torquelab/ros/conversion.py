"""Between plain values and rclpy's messages."""

import importlib
import re
from functools import cache
from typing import Any

import numpy as np
from rclpy.serialization import serialize_message

from torquelab.errors import InputError
from torquelab.messages import Fields
from torquelab.robot.description import WORLD
from torquelab.signals import Array


@cache
def message_class(kind: str) -> Any:
    """Return the class for a name such as `sensor_msgs/msg/JointState`."""
    package, *_, name = kind.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def message(kind: str, fields: Fields) -> Any:
    return _filled(message_class(kind)(), fields)


def serialize(kind: str, fields: Fields) -> bytes:
    return bytes(serialize_message(message(kind, fields)))


def _filled(target: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            _filled(getattr(target, name), value)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            kind = (
                target.get_fields_and_field_types()[name]
                .removeprefix("sequence<")
                .removesuffix(">")
            )
            setattr(target, name, [message(kind, item) for item in value])
        else:
            setattr(target, name, value.tolist() if isinstance(value, np.ndarray) else value)
    return target


def nanoseconds_of(time: Any) -> int:
    return int(time.sec * 10**9 + time.nanosec)


def array_of(*vectors: Any) -> Array:
    """Join points and vectors, refusing any that is not finite."""
    values = np.array([(vector.x, vector.y, vector.z) for vector in vectors]).ravel()
    if not np.isfinite(values).all():
        raise InputError("a value is not finite")
    return values


def refuse_other_frame(frame: str) -> None:
    if frame not in ("", WORLD):
        raise InputError(f"a pose must be in the frame '{WORLD}', not '{frame}'")


def written_pose(pose: Any, frame: str) -> dict[str, Any]:
    """Return a Pose message as a scenario would write it."""
    refuse_other_frame(frame)
    quaternion = [*array_of(pose.orientation).tolist(), pose.orientation.w]
    return {"position": array_of(pose.position).tolist(), "quaternion": quaternion}


def services_of(module: Any) -> dict[str, Any]:
    """Return every service type of a package's `srv`, by its name in snake case."""
    kinds = (kind for kind in vars(module).values() if hasattr(kind, "Request"))
    return {re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower(): kind for kind in kinds}
