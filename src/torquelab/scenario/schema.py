"""The JSON Schema of a scenario file."""

from typing import Any

from torquelab.control.base import Controller
from torquelab.control.loading.catalog import BUILT_IN, built_in
from torquelab.scenario.entries import EntryOptions
from torquelab.scenario.options import ScenarioOptions
from torquelab.scenario.robots import ENTRY_KEYS
from torquelab.settings.schema import schema_of


def scenario_schema() -> dict[str, Any]:
    laws = [_entry(built_in(name), {"enum": [name]}) for name in BUILT_IN]
    own = _entry(Controller, {"type": "string", "pattern": ":"}) | {"additionalProperties": True}
    schema = schema_of(ScenarioOptions)
    schema["properties"]["controllers"]["additionalProperties"] = {"anyOf": [*laws, own]}
    entry = {key: {"$ref": f"#/properties/{key}"} for key in ENTRY_KEYS}
    closed = {"properties": entry, "required": ["robot"], "additionalProperties": False}
    schema["properties"]["robots"] = {
        "description": "Several robots by name, each with the keys that a lone one has at the top",
        "type": "object",
        "additionalProperties": {"type": "object", **closed},
    }
    schema |= {"required": [], "oneOf": [{"required": ["robot"]}, {"required": ["robots"]}]}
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
