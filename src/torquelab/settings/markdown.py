"""Markdown tables of records' keys, from their own types, defaults and descriptions.

A description reads "Meaning [unit]. More of the meaning. Default: in words". The unit and the
default are optional, and each gets a column. A default in words stands for one that is worked out.
"""

import dataclasses
import inspect
import json
import re
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from torquelab.settings.fields import REQUIRED, JointValues, PerJoint
from torquelab.settings.filling import is_required, options_of, plain, typed_fields

_WORDS = {float: "number", int: "integer", bool: "boolean", str: "text", Path: "path", Any: "any"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}
_UNIT = re.compile(r" \[([^]]+)\](?=\.|$)")
_HEADER = ("| key | type | default | unit | meaning |", "|---|---|---|---|---|")


class Tables:
    """Writes the sections of one page.

    Args:
        headings: of each type that the page explains. Wherever such a type comes up, it is linked
            to. The keys of any other record are listed under the key that holds it.
    """

    def __init__(self, headings: Mapping[Any, str]) -> None:
        self._headings = headings

    def section(self, record: type) -> str:
        """Return a record's docstring and its keys, less those of a base that has a section."""
        bases = [base for base in record.__mro__[1:] if base in self._headings]
        inherited = {name for base in bases for name in typed_fields(base)}
        rows = [row for key, row in self._rows(record) if key not in inherited]
        parts = [
            _docstring(record),
            *(f"It also takes the keys under {self.link(base)}." for base in bases),
            "\n".join((*_HEADER, *rows)) if rows else "",
        ]
        return "\n\n".join(filter(None, parts))

    def table(self, *records: type) -> str:
        """Return one table with all the keys of some records."""
        return "\n".join((*_HEADER, *(row for each in records for _, row in self._rows(each))))

    def _rows(self, record: type, prefix: str = "") -> Iterator[tuple[str, str]]:
        """Yield each row, with the key of `record` that it is or lies under."""
        for name, (hint, field) in typed_fields(record).items():
            if get_origin(hint) is Literal and get_args(hint) == (field.default,):
                continue  # the `type` that chooses this record, and is its heading
            meaning, unit, default = _described(field)
            kind = ", ".join((self._type(hint), *_bounds(field)))
            cells = f"`{prefix}{name}`", kind, default or _default(field), unit, meaning
            yield name, "| " + " | ".join(cells) + " |"
            for step, inner in self._unlinked_records(hint):
                yield from ((name, row) for _, row in self._rows(inner, f"{prefix}{name}{step}."))

    def _unlinked_records(self, hint: Any) -> Iterator[tuple[str, type]]:
        """Yield the records in a type that have no section, with the key's path to each."""
        for option in () if hint in self._headings else options_of(hint):
            if step := {dict: ".NAME", list: ".N"}.get(get_origin(option)):
                inner = self._unlinked_records(get_args(option)[-1])
                yield from ((step + path, record) for path, record in inner)
            elif dataclasses.is_dataclass(option) and option not in self._headings:
                assert isinstance(option, type)
                yield "", option

    def _type(self, hint: Any) -> str:
        hint = JointValues if hint == PerJoint else hint
        options = [option for option in options_of(hint) if option is not types.NoneType]
        words = []
        for known in self._headings:  # of which some are unions
            if all(part in options for part in options_of(known)):
                options = [option for option in options if option not in options_of(known)]
                words.append(self.link(known))
        return " or ".join((*words, *map(self._single_type, options)))

    def _single_type(self, hint: Any) -> str:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Literal:
            return " or ".join(map(_written, arguments))
        if origin is tuple:
            return f"{len(arguments)} {_WORDS[arguments[0]]}s"
        if origin in (list, dict):
            kind, items = "list" if origin is list else "map", self._type(arguments[-1])
            return kind if items in ("any", "map") or " or " in items else f"{kind} of {items}"
        return "keys below" if dataclasses.is_dataclass(hint) else _WORDS[hint]

    def link(self, hint: Any) -> str:
        """Return a link to the section of a type."""
        heading = self._headings[hint]
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        return f"[{heading}](#{anchor})"


def _docstring(record: type) -> str:
    """A dataclass that has none is given its signature, which is left out."""
    text = inspect.cleandoc(record.__doc__ or "")
    return "" if text.startswith(f"{record.__name__}(") else text


def _described(field: dataclasses.Field[Any]) -> tuple[str, str, str]:
    """Return the meaning, the unit and the default in words."""
    text, _, default = field.metadata.get("description", "").partition(". Default: ")
    unit = _UNIT.search(text)
    meaning = _UNIT.sub("", text).removesuffix(".")
    if "topic" in field.metadata:
        meaning += f". It is also the input `{field.metadata['topic']}`"
    return meaning and f"{meaning}.", unit[1] if unit else "", default


def _bounds(field: dataclasses.Field[Any]) -> list[str]:
    given = field.metadata
    return [f"{sign} {given[bound]:g}" for bound, sign in _BOUNDS.items() if bound in given]


def _default(field: dataclasses.Field[Any]) -> str:
    if is_required(field):
        return "required"
    return "" if field.default in (REQUIRED, None, "") else _written(field.default)


def _written(value: Any) -> str:
    """Return a value as a scenario would have it."""
    text = value if isinstance(value, str) else json.dumps(plain(value))
    return "`" + re.sub(r"\.0\b", "", text) + "`"
