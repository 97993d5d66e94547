"""A law's settings as ROS parameters that can be changed while it runs."""

import json
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from torquelab.errors import InputError
from torquelab.ros.parameters import declare, on_change
from torquelab.scenario.document import parse_yaml
from torquelab.settings import plain
from torquelab.settings.filling import typed_fields
from torquelab.simulation.host import Host


def expose_settings(node: Node, host: Host, after_change: Callable[[], None]) -> None:
    """A value that ROS has no type for, such as gains by joint name, is YAML in a string."""
    fields = {
        name: field
        for name, (_, field) in typed_fields(host.entry.law.type).items()
        if not node.has_parameter(name)
    }
    values = plain(host.controller) | {
        "rate": host.controller.rate or host.entry.surroundings.physics_rate
    }
    values |= {
        name: float(given)
        for name, given in host.entry.settings.items()
        if _is_one_for_all(given, values.get(name))
    }

    def change(given: dict[str, Any]) -> None:
        settings = {
            name: _from_parameter(name, value) for name, value in given.items() if name in fields
        }
        if settings:
            host.change(settings)
            after_change()

    at_start = {}
    for name, field in fields.items():
        default = _to_parameter(values.get(name))
        value = declare(
            node, name, default, field.metadata.get("description") or f"The law's setting '{name}'"
        )
        if value != default:
            at_start[name] = value
    try:
        change(at_start)
    except InputError as error:
        raise InputError(f"parameter {error.keyed()}") from error
    on_change(node, change)


def _is_one_for_all(given: Any, filled: Any) -> bool:
    return isinstance(given, int | float) and isinstance(filled, list)


def _to_parameter(value: Any) -> Any:
    is_uniform = isinstance(value, list) and {*map(type, value)} in ({float}, {int}, {str}, {bool})
    return json.dumps(value) if isinstance(value, dict | list) and not is_uniform else value


def _from_parameter(name: str, value: Any) -> Any:
    is_yaml = isinstance(value, str) and value.startswith(("{", "["))
    return parse_yaml(value.encode(), name) if is_yaml else value
