"""Messages as bytes, by `rosbags`, which needs no ROS."""

from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from torquelab.messages import Fields


def serialize(types: Any, kind: str, fields: Fields) -> bytes:
    return bytes(types.serialize_cdr(_message(types, kind, fields), kind))


def _message(types: Any, kind: str, fields: Fields) -> Any:
    """rosbags has no default values, so a field that is left out is made zero here."""
    definitions = types.fielddefs[kind][1]
    return types.types[kind](*(_value(types, form, fields.get(name)) for name, form in definitions))


def _value(types: Any, form: Any, given: Any) -> Any:
    node, detail = form
    if node == Nodetype.NAME:
        return _message(types, detail, given or {})
    if node == Nodetype.BASE:
        return given or ("" if detail[0] == "string" else 0)
    element, length = detail
    if given is None:
        given = [0] * length if node == Nodetype.ARRAY else []
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.array(given, dtype=element[1][0])
    return [_value(types, element, item) for item in given]
