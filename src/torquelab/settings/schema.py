"""A JSON Schema from a record's own types."""

import dataclasses
import types
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from torquelab.settings.fields import REQUIRED, JointValues, PerJoint
from torquelab.settings.filling import is_required, options_of, plain, typed_fields, written_form

_SCALARS = {float: "number", int: "integer", bool: "boolean", str: "string", types.NoneType: "null"}


def schema_of(hint: Any) -> dict[str, Any]:
    options = options_of(JointValues if hint == PerJoint else written_form(hint))
    if len(options) > 1:
        return {"anyOf": [schema_of(option) for option in options]}
    (hint,) = options
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return _record_schema(hint)
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    if origin in (list, tuple):
        length = {"minItems": len(arguments), "maxItems": len(arguments)} if origin is tuple else {}
        return {"type": "array", "items": schema_of(arguments[0]), **length}
    return {} if hint is Any else {"type": _SCALARS[str if hint is Path else hint]}


def _record_schema(record: type) -> dict[str, Any]:
    fields = typed_fields(record)
    properties = {}
    for name, (hint, field) in fields.items():
        properties[name] = schema_of(hint) | dict(field.metadata)
        if field.default not in (REQUIRED, None):
            properties[name]["default"] = plain(field.default)
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name, (_, field) in fields.items() if is_required(field)],
        "additionalProperties": False,
    }
