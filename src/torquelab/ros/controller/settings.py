"""A law's settings as ROS parameters that can be changed while it runs."""

from collections.abc import Callable
from typing import Any

from torquelab.errors import InputError
from torquelab.ros.parameters import Parameters
from torquelab.settings import plain
from torquelab.settings.filling import typed_fields
from torquelab.simulation.host import Host


def expose_settings(parameters: Parameters, host: Host, after_change: Callable[[], None]) -> None:
    values = plain(host.controller) | {
        "rate": host.controller.rate or host.entry.surroundings.physics_rate
    }
    values |= {
        name: float(given)
        for name, given in host.entry.settings.items()
        if _is_one_for_all(given, values.get(name))
    }

    def change(settings: dict[str, Any]) -> None:
        host.change(settings)
        after_change()

    at_start = {}
    for name, (hint, field) in typed_fields(host.entry.law.type).items():
        if not parameters.node.has_parameter(name):
            description = field.metadata.get("description") or f"The law's setting '{name}'"
            value = parameters.declare(name, hint, values.get(name), description)
            if value != values.get(name):
                at_start[name] = value
    try:
        if at_start:
            change(at_start)
    except InputError as error:
        raise InputError(f"parameter {error.keyed()}") from error
    parameters.on_change = change


def _is_one_for_all(given: Any, filled: Any) -> bool:
    return isinstance(given, int | float) and isinstance(filled, list)
