"""Change plain data by a dotted key."""

import copy
from collections.abc import Mapping
from typing import Any

from torquelab.errors import InputError


def with_key(data: dict[str, Any], dotted_key: str, value: Any) -> dict[str, Any]:
    """Return a copy in which KEY.PATH has a value. A number in the path picks from a list."""
    return with_keys(data, {tuple(dotted_key.split(".")): value})


def with_keys(data: dict[str, Any], values: Mapping[tuple[str, ...], Any]) -> dict[str, Any]:
    """Likewise for several, each given by its parts, which may then have dots of their own."""
    data = copy.deepcopy(data)
    for key, value in values.items():
        _put(data, key, value)
    return data


def _put(data: dict[str, Any], key: tuple[str, ...], value: Any) -> None:
    dotted_key = ".".join(key)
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
