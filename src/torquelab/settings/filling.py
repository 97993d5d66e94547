"""Fill a dataclass from plain data, checking each value against its field."""

import dataclasses
import operator
import reprlib
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from torquelab.errors import InputError, unknown, within
from torquelab.settings.fields import REQUIRED, JointValues, PerJoint
from torquelab.settings.per_joint import per_joint

Record = TypeVar("Record")

_KINDS: dict[Any, tuple[str, type | tuple[type, ...]]] = {
    float: ("a number", (int, float)),
    int: ("a whole number", (int, float)),
    bool: ("true or false", bool),
    str: ("text", str),
    Path: ("a path", (str, Path)),
    list: ("a list", (list, tuple)),
    tuple: ("a list", (list, tuple)),
    dict: ("a map of keys to values", dict),
    types.NoneType: ("nothing", types.NoneType),
}
_LARGEST = {float: 1e12, int: 1e20}  # far beyond any use, and no product of them overflows
_BOUNDS = {
    "minimum": (operator.ge, "at least"),
    "exclusiveMinimum": (operator.gt, "above"),
    "maximum": (operator.le, "at most"),
}


@cache
def typed_fields(record: Any) -> dict[str, tuple[Any, dataclasses.Field[Any]]]:
    """Return each field of a dataclass with its resolved annotation."""
    hints = get_type_hints(record, include_extras=True)
    return {f.name: (hints[f.name], f) for f in dataclasses.fields(record) if f.init}


def options_of(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)


def is_required(field: dataclasses.Field[Any]) -> bool:
    return field.default is REQUIRED and field.default_factory is REQUIRED


def fill(record: type[Record], data: Any, joints: Sequence[str] = ()) -> Record:
    """Build `record` from a map. Its PerJoint fields become arrays in the order of `joints`."""
    data = _converted(dict, data, joints)
    fields = typed_fields(cast(Any, record))
    for key in data:
        if key not in fields:
            raise unknown("key", key, fields, (key,))
    values = {}
    for name, (hint, field) in fields.items():
        if name not in data and is_required(field):
            raise InputError(f"needs the key '{name}'")
        with within(name):
            if hint == PerJoint:
                given = _checked(JointValues, field, data.get(name, field.default), joints)
                default = field.default if isinstance(field.default, float | int) else None
                values[name] = per_joint(given, joints, default)
            elif "topic" in field.metadata:
                values[name] = input_value(hint, data.get(name, _default_of(field)))
            elif Path in options_of(hint) and isinstance(field.default, str) and name not in data:
                values[name] = _converted(hint, field.default, joints)
            elif name in data:
                values[name] = _checked(hint, field, data[name], joints)
    return record(**values)


def input_value(hint: Any, written: Any) -> Any:
    """Convert the value of a field that `topic` has declared."""
    if written is None and hint in (float, bool):
        return hint()
    return _converted(hint, written, ())


def written_form(hint: Any) -> Any:
    """A class with `Written`, `read` and `written` is made from plain data of that other type."""
    return getattr(hint, "Written", hint)


def _default_of(field: dataclasses.Field[Any]) -> Any:
    return cast("Callable[[], Any]", field.default_factory)()


def plain(value: Any) -> Any:
    """Return the plain data that `fill` would turn back into `value`."""
    if hasattr(value, "Written"):
        return value.written()
    if dataclasses.is_dataclass(value):
        return {name: plain(item) for name, item in _values(value).items() if item is not None}
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def with_paths(value: Any, changed: Callable[[Path], Path]) -> Any:
    """Return a setting's value with each Path in it changed, or the value itself if it has none."""
    if isinstance(value, Path):
        return Path(changed(value))
    if isinstance(value, list | tuple):
        items = [with_paths(item, changed) for item in value]
        return value if all(map(operator.is_, items, value)) else type(value)(items)
    if isinstance(value, dict):
        old = list(value.values())
        new = with_paths(old, changed)
        return value if new is old else dict(zip(value, new, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = _values(value)
        new = with_paths(fields, changed)
        return value if new is fields else dataclasses.replace(value, **new)
    return value


def _values(record: Any) -> dict[str, Any]:
    return {f.name: getattr(record, f.name) for f in dataclasses.fields(record) if f.init}


def _checked(hint: Any, field: dataclasses.Field[Any], value: Any, joints: Sequence[str]) -> Any:
    converted = _converted(hint, value, joints)
    for name, (holds, words) in _BOUNDS.items():
        for number in _numbers(converted) if name in field.metadata else ():
            if not holds(number, field.metadata[name]):
                raise InputError(f"must be {words} {field.metadata[name]:g}, not {number:g}")
    return converted


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, float | int):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers(item)


def _kind(hint: Any) -> Any:
    if dataclasses.is_dataclass(hint):
        return dict
    if get_origin(hint) is Literal:
        return type(get_args(hint)[0])
    kind = get_origin(hint) or hint
    if kind not in _KINDS:
        raise InputError(f"a setting cannot have the type {hint}; use PerJoint for arrays")
    return kind


def _fits(hint: Any, value: Any) -> bool:
    kind = _kind(hint)
    return isinstance(value, _KINDS[kind][1]) and isinstance(value, bool) == (kind is bool)


def _converted(hint: Any, value: Any, joints: Sequence[str]) -> Any:
    if hasattr(value, "tolist"):  # an array
        value = value.tolist()
    if hint is Any:
        return value
    options = options_of(hint)
    if hasattr(kind := options[0], "Written") and (value is not None or len(options) == 1):
        return value if type(value) is kind else kind.read(_converted(kind.Written, value, joints))
    if value is None and _kind(options[0]) in (dict, list) and types.NoneType not in options:
        value = _kind(options[0])()  # a heading with nothing under it
    fitting = [option for option in options if _fits(option, value)]
    if not fitting:
        words = dict.fromkeys(_KINDS[_kind(o)][0] for o in options if o is not types.NoneType)
        found = "nothing" if value is None else reprlib.repr(value)
        raise InputError(f"must be {' or '.join(words)}, not {found}")
    several_records = len(fitting) > 1 and isinstance(value, dict)
    hint = type(value) if type(value) in fitting else fitting[0]
    hint = _by_type_key(fitting, value) if several_records else hint
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return fill(hint, value, joints)
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise unknown("value", value, map(str, get_args(hint)))
        return _kind(hint)(value)
    if _kind(hint) in (float, int):
        return _number(hint, value)
    if _kind(hint) in (list, tuple, dict):
        return _collection(hint, value, joints)
    return Path(value) if hint is Path else value


def _by_type_key(records: list[Any], data: dict[str, Any]) -> Any:
    """Choose among records by their `type` field; the first is the default."""
    by_type = {record.type: record for record in records}
    chosen = str(data.get("type", records[0].type))
    if chosen not in by_type:
        raise unknown("type", chosen, by_type, ("type",))
    return by_type[chosen]


def _number(kind: type, value: float) -> Any:
    if not abs(value) <= _LARGEST[kind]:
        raise InputError(
            f"must be a finite number within ±{_LARGEST[kind]:.0e}, not {reprlib.repr(value)}"
        )
    if kind is int and value != int(value):
        raise InputError(f"must be a whole number, not {value}")
    return kind(value)


def _collection(hint: Any, value: Any, joints: Sequence[str]) -> Any:
    def item(key: str | int, item_hint: Any, content: Any) -> Any:
        with within(key):
            return _converted(item_hint, content, joints)

    kind, hints = _kind(hint), get_args(hint) or (Any, ...)
    if kind is dict:
        value_hint = Any if hints[-1] is ... else hints[-1]
        return {str(key): item(str(key), value_hint, content) for key, content in value.items()}
    if kind is list or hints[-1] is ...:
        hints = hints[:1] * len(value)
    if len(value) != len(hints):
        raise InputError(f"must have {len(hints)} values, not {len(value)}")
    if set(hints) == {float} and all(type(x) is float and abs(x) <= _LARGEST[float] for x in value):
        return kind(value)  # which is ten times as quick
    return kind(item(index, hints[index], content) for index, content in enumerate(value))
