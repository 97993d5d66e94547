"""A description under a prefix, so that it can stand beside another."""

from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any

from torquelab.robot.actuator import Actuator
from torquelab.robot.description import (
    WORLD,
    Description,
    Joint,
    Keyframe,
    Link,
    Mimic,
    SensorMount,
    Shape,
    Sucker,
)
from torquelab.robot.linkages import Anchor, Gearing, Loop, Route, Tendon

# The fields of each record that hold a name, some names, or a map by name.
_NAMED = {
    Description: ("links", "sensors", "imu", "accelerometer", "objects"),
    Link: ("name",),
    Joint: ("name", "parent", "child", "aliases"),
    Actuator: ("loads",),
    Mimic: ("leader",),
    Keyframe: ("q", "v", "bases", "drives", "mounts", "suction"),
    SensorMount: ("frame", "link"),
    Sucker: ("name", "link"),
    Anchor: ("link",),
    Route: ("coefficients",),
    **dict.fromkeys((Loop, Tendon, Gearing), ("name",)),
}


def prefixed(description: Description, prefix: str, world: str = WORLD) -> Description:
    """Put a prefix before every name. Its link WORLD gets the name `world`."""

    def rename(name: str) -> str:
        return world if name == WORLD else prefix + name

    def by_joint(values: dict[str, Any]) -> dict[str, Any]:
        return {k: _names(v, rename) if isinstance(v, dict) else v for k, v in values.items()}

    renamed: Description = _within(description, rename)
    return replace(
        renamed,
        noise=by_joint(description.noise),
        cutoffs=by_joint(description.cutoffs),
        remarks=tuple((prefix + subject, text) for subject, text in description.remarks),
    )


def side_by_side(descriptions: dict[str, Description]) -> Description:
    """Return the links and joints of several robots as one description, only to be drawn."""
    if "" in descriptions:
        return descriptions[""]
    parts = [prefixed(each, f"{name}/") for name, each in descriptions.items()]
    links = {name: link for part in parts for name, link in part.links.items()}
    joints = tuple(joint for part in parts for joint in part.joints)
    return Description(", ".join(descriptions), links, joints, folder=parts[0].folder)


def _within(value: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(value, tuple):
        return tuple(_within(item, rename) for item in value)
    if isinstance(value, dict):
        return {key: _within(item, rename) for key, item in value.items()}
    if isinstance(value, Shape | type) or not is_dataclass(value):
        return value
    fields = {key: _within(item, rename) for key, item in vars(value).items()}
    fields |= {key: _names(fields[key], rename) for key in _NAMED.get(type(value), ())}
    if isinstance(value, Actuator) and value.tendon:
        fields["tendon"] = rename(value.tendon[0]), *value.tendon[1:]
    return replace(value, **fields)


def _names(value: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rename(name): item for name, item in value.items()}
    return tuple(map(rename, value)) if isinstance(value, tuple) else value and rename(value)
