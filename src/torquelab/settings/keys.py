"""Change plain data by a dotted key."""

import copy
from typing import Any

from torquelab.errors import InputError


def with_key(data: dict[str, Any], dotted_key: str, value: Any) -> dict[str, Any]:
    """Return a copy in which KEY.PATH has a value. A number in the path picks from a list."""
    data, key = copy.deepcopy(data), dotted_key.split(".")
    holder: Any = data
    for depth, part in enumerate(key):
        slot: Any = part
        if isinstance(holder, list):
            if not part.isdecimal() or int(part) >= len(holder):
                raise InputError(
                    f"{dotted_key}: '{key[depth - 1]}' is a list, numbered 0 to {len(holder) - 1}"
                )
            slot = int(part)
        if depth == len(key) - 1:
            holder[slot] = copy.deepcopy(value)
            break
        inner = holder[slot] if isinstance(holder, list) else holder.get(slot)
        if isinstance(inner, float | int | str):  # such as one gain for all joints
            inner = {"type" if isinstance(inner, str) else "*": inner}
        holder[slot] = inner if isinstance(inner, dict | list) else {}
        holder = holder[slot]
    return data
