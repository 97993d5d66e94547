"""Check the arguments of the public functions, so that a wrong one is an InputError."""

import inspect
import math
import os
import reprlib
import types
from collections import abc
from collections.abc import Callable
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from torquelab.errors import InputError

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

# What an annotation admits, and the words for it.
_KINDS: dict[Any, tuple[Any, str]] = {
    types.NoneType: (types.NoneType, "None"),
    bool: (bool | np.bool_, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a finite number"),
    str: (str, "text"),
    Path: (os.PathLike, "a path"),
    abc.Mapping: (abc.Mapping, "a dict"),
    dict: (abc.Mapping, "a dict"),
    abc.Sequence: (list | tuple, "a list"),
    abc.Iterable: (abc.Iterable, "a list"),
    abc.Callable: (abc.Callable, "a function"),
}


def checks_arguments(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Hold each argument to its annotation. One for an array is left to `numbers`."""
    signature, hints = inspect.signature(function), cache(lambda: get_type_hints(function))

    @wraps(function)
    def checked(*given: Parameters.args, **named: Parameters.kwargs) -> Returned:
        try:
            arguments = signature.bind(*given, **named).arguments
        except TypeError as error:
            raise InputError(f"{function.__name__}: {error}") from None
        for name, value in arguments.items():
            if not _fits(hint := hints().get(name, Any), value):
                raise InputError(f"{name} must be {_words(hint)}, not {reprlib.repr(value)}")
        try:
            return function(*given, **named)
        except InputError as error:
            error.args, error.key = (error.keyed(),), ()
            raise

    return checked


def numbers(name: str, values: Any, *last_sizes: int) -> Any:
    """Return values as an array of finite floats, whose shape ends in `last_sizes`."""
    try:
        array = np.asarray(values)
    except ValueError:  # its rows differ in length
        array = np.array(None)
    if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
        raise InputError(f"{name} must be finite numbers, not {reprlib.repr(values)}")
    if array.shape[array.ndim - len(last_sizes) :] != last_sizes:
        raise InputError(f"{name} must have {last_sizes[-1]} values, not the shape {array.shape}")
    return array.astype(float, copy=False)


def vector(name: str, values: Any, size: int) -> Any:
    if (array := numbers(name, values, size)).ndim > 1:
        raise InputError(f"{name} must have {size} values, not the shape {array.shape}")
    return array


def number(name: str, value: Any) -> float:
    if (array := numbers(name, value)).ndim:
        raise InputError(f"{name} must be one number, not {reprlib.repr(value)}")
    return float(array)


def _options(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)


def _fits(hint: Any, value: Any) -> bool:
    return any(_fits_one(option, value) for option in _options(hint))


def _fits_one(hint: Any, value: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return isinstance(value, str) and value in get_args(hint)
    if kind not in _KINDS:
        is_own_class = getattr(kind, "__module__", "").startswith("torquelab")
        return not is_own_class or isinstance(value, kind)
    if not isinstance(value, _KINDS[kind][0]) or (kind in (int, float) and type(value) is bool):
        return False
    if kind in (abc.Sequence, abc.Iterable) and isinstance(value, abc.Collection):
        return not isinstance(value, str) and all(_fits(get_args(hint)[0], item) for item in value)
    return kind is not float or math.isfinite(value)


def _words(hint: Any) -> str:
    def one(option: Any) -> str:
        kind = get_origin(option) or option
        if kind is Literal:
            return " or ".join(map(repr, get_args(option)))
        if kind in (abc.Sequence, abc.Iterable):
            return f"a list, of which each is {_words(get_args(option)[0])}"
        return _KINDS[kind][1] if kind in _KINDS else f"a {kind.__name__}"

    return " or ".join(map(one, _options(hint)))
