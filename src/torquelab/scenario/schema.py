"""The JSON Schema of a scenario file."""

from typing import Any

from torquelab.control.base import Controller
from torquelab.control.catalog import BUILT_IN, built_in
from torquelab.scenario.entries import EntryOptions
from torquelab.scenario.options import ScenarioOptions
from torquelab.settings.schema import schema_of


def scenario_schema() -> dict[str, Any]:
    laws = [_entry(built_in(name), {"enum": [name]}) for name in BUILT_IN]
    own = _entry(Controller, {"type": "string", "pattern": ":"}) | {"additionalProperties": True}
    schema = schema_of(ScenarioOptions)
    schema["properties"]["controllers"]["additionalProperties"] = {"anyOf": [*laws, own]}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "torquelab scenario",
        **schema,
    }


def _entry(law: type[Controller], kind: dict[str, Any]) -> dict[str, Any]:
    schema = schema_of(law)
    schema["properties"] |= schema_of(EntryOptions)["properties"] | {"type": kind}
    schema["required"].append("type")
    return schema
