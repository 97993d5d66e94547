"""A URDF's elements and numbers, with errors that name them."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from lxml import etree

from torquelab.errors import InputError
from torquelab.robot.xml_file import Element
from torquelab.signals import Array


@contextmanager
def about(element: Element) -> Iterator[None]:
    """Name the element in any InputError raised inside."""
    try:
        yield
    except InputError as error:
        name = element.get("name", element.get("reference"))
        raise InputError(f"{element.tag} '{name}': {error}") from error


def child(element: Element, tag: str) -> Element:
    """Return the one <tag> inside, or an empty one so that its attributes take their defaults."""
    found = element.findall(tag)
    if len(found) > 1:
        raise InputError(f"has {len(found)} <{tag}> elements where only one can count")
    return found[0] if found else etree.Element(tag)


def numbers(element: Element, name: str, count: int, default: str | None = None) -> Array:
    text = element.get(name, default)
    if text is None:
        raise InputError(f"needs <{element.tag} {name}=...>")
    return parsed(text, count, f'<{element.tag} {name}="{text}">')


def number(element: Element, name: str, default: str | None = None) -> float:
    return float(numbers(element, name, 1, default)[0])


def magnitude(element: Element, name: str, default: str | None = "0") -> float:
    value = number(element, name, default)
    if value < 0:
        raise InputError(f'<{element.tag} {name}="{value:g}"> must not be negative')
    return value


def parsed(text: str, count: int, source: str) -> Array:
    try:
        values = np.array([float(word) for word in text.split()])
    except ValueError:
        values = np.empty(0)
    if len(values) != count or not np.isfinite(values).all():
        wanted = "a finite number" if count == 1 else f"{count} finite numbers between spaces"
        raise InputError(f"{source} must be {wanted}")
    return values
