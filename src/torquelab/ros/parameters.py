"""A node's parameters, in a form that `ros2 param dump` and `ros2 param load` carry unharmed.

`load` sets every parameter of a dump, and reads each value once more as YAML 1.1. That turns an
unset one into the text None, 1e-05 into text and the text 12 into a number, and it fails on text
that reads as a map.
"""

import re
from collections.abc import Callable, Collection
from typing import Any, cast

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from torquelab.errors import InputError
from torquelab.ros.options import Options, as_list, to_parameter
from torquelab.scenario.document import Document, parse_yaml
from torquelab.scenario.scenario import Scenario
from torquelab.settings import fill, plain
from torquelab.settings.filling import options_of, typed_fields

_RCLPYS_OWN = "start_type_description_service"


class Parameters:
    """Declares parameters, and hands changes to `on_change` as plain data.

    If that raises InputError, they are rejected with the reason. A value that is not new is no
    change, so even a parameter that is fixed at the start takes it.
    """

    def __init__(self, node: Node) -> None:
        self.node = node
        self.on_change: Callable[[dict[str, Any]], None] = lambda _: None
        self._hints: dict[str, Any] = {}
        self._fixed = {_RCLPYS_OWN}
        self._is_declaring = False
        node.describe_parameter(_RCLPYS_OWN).read_only = False  # or it would refuse its own value
        node.add_pre_set_parameters_callback(lambda given: list(map(self._tidied, given)))
        node.add_on_set_parameters_callback(self._on_set)

    def declare(
        self, name: str, hint: Any, default: Any, description: str, fixed: bool = False
    ) -> Any:
        """torquelab checks the type itself, so that 300 does for 300.0 and errors say why."""
        descriptor = ParameterDescriptor(
            description=description,
            additional_constraints="Fixed at the start" * fixed,
            dynamic_typing=True,
        )
        self._hints[name], self._is_declaring = hint, True
        self._fixed |= {name} if fixed else set()
        given = self.node.declare_parameter(name, to_parameter(default), descriptor)
        if self._tidied(given).value != given.value:
            self.node.set_parameters([given])
        self._is_declaring = False
        return self._data(given)

    def show(self, name: str, value: Any) -> None:
        """Keep a parameter true when something else has changed what it stands for."""
        if self.node.get_parameter(name).value != value:
            self.node.set_parameters([Parameter(name, value=value)])

    def _data(self, parameter: Parameter) -> Any:
        value = parameter.value.tolist() if hasattr(parameter.value, "tolist") else parameter.value
        hint = self._hints.get(parameter.name, str | bool)
        kinds = set(options_of(hint))
        if isinstance(value, int | float) and kinds <= {str, type(None)}:
            return str(value)
        if not isinstance(value, str) or hint is str:
            return value
        if value in ("null", "None"):
            return None
        if value.startswith("'{"):
            value = parse_yaml(value.encode(), parameter.name)
        is_number = str not in kinds and re.fullmatch(r"-?[\d.]+e[-+]\d+", value)
        is_yaml = is_number or value.startswith(("{", "["))
        return parse_yaml(value.encode(), parameter.name) if is_yaml else value

    def _tidied(self, parameter: Parameter) -> Parameter:
        try:
            return Parameter(parameter.name, value=to_parameter(self._data(parameter)))
        except (InputError, TypeError):  # _on_set says why
            return parameter

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        if self._is_declaring:
            return SetParametersResult(successful=True)
        try:
            changes = {
                parameter.name: self._data(parameter)
                for parameter in parameters
                if parameter.name in self._fixed or parameter.name in self._hints
                if self._data(parameter) != self._data(self.node.get_parameter(parameter.name))
            }
            for name in self._fixed & changes.keys():
                raise InputError("is read-only: it is fixed when the node starts", (name,))
            if changes:
                self.on_change(changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=error.keyed())
        return SetParametersResult(successful=True)


def declared_options(
    parameters: Parameters, kind: type[Options], live: Collection[str] = ()
) -> Options:
    """Declare a parameter for each field. All but the `live` ones are fixed at the start."""
    defaults = plain(kind())
    values = {
        name: parameters.declare(
            name, hint, defaults.get(name), field.metadata["description"], fixed=name not in live
        )
        for name, (hint, field) in typed_fields(cast("type", kind)).items()
    }
    try:
        return fill(kind, {name: value for name, value in values.items() if value is not None})
    except InputError as error:
        raise InputError(f"parameter {error.keyed()}") from error


def declared_scenario(
    parameters: Parameters, plant_only: bool = False, active: str = ""
) -> Scenario:
    scenario = parameters.declare("scenario", str, "", "A shipped name or a file", fixed=True)
    overrides = parameters.declare(
        "overrides", list[str] | str, [], "KEY.PATH=VALUE changes to the scenario", fixed=True
    )
    if not scenario:
        raise InputError("needs a scenario: --ros-args -p scenario:=NAME")
    document = Document.read(scenario).with_overrides(as_list(overrides))
    return Scenario(
        document.with_value("active", active) if active else document, plant_only=plant_only
    )
