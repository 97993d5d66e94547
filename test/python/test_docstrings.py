"""The public API can be used from its docstrings."""

import inspect
import re
from functools import cached_property

import pytest

import torquelab


def members(name, value):
    """Yield a public name, and a class's public methods and properties, inherited ones too."""
    yield name, value
    for owner in value.__mro__ if inspect.isclass(value) else ():
        for key, member in vars(owner).items() if owner.__module__.startswith("torquelab") else ():
            if isinstance(member, property | cached_property | classmethod | staticmethod):
                member = getattr(member, "fget", None) or getattr(member, "func", None) or member
            if not key.startswith("_") and inspect.isfunction(member := inspect.unwrap(member)):
                yield f"{name}.{key}", member


def lacks(name, value):
    """Return what a docstring leaves out. A dataclass with none gets its signature for one."""
    text = value.__doc__ or ""
    if not text.strip() or text.startswith(f"{name}("):
        return ["a docstring"]
    arguments = () if inspect.isclass(value) else inspect.signature(value).parameters
    words = {"self", "cls", *re.findall(r"\w+", text)}
    return [argument for argument in arguments if argument not in words]


def gaps(module, names):
    every = (member for name in names for member in members(name, getattr(module, name)))
    return {name: missing for name, value in every if (missing := lacks(name, value))}


def test_every_public_name_has_a_docstring_that_names_its_arguments():
    # An annotation cannot carry a docstring at run time; editors show the one under it.
    found = gaps(torquelab, set(torquelab.__all__) - {"PerJoint"})
    assert found == {}


def test_so_have_the_makers_of_environments():
    pytest.importorskip("gymnasium")
    assert gaps(torquelab.gym, ("make", "make_vec")) == {}
