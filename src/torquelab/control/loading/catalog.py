"""From a controller's `type` to its class."""

import importlib
import inspect
import sys
import traceback
import types
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from torquelab.control.base import Controller
from torquelab.control.loading.code import Code
from torquelab.control.loading.scope import Scope, scope_of
from torquelab.errors import InputError, unknown

# Each is the class of the same name, in CamelCase, in the module of that name.
BUILT_IN = (
    "passive",
    "constant",
    "pd",
    "pd_gravity",
    "computed_torque",
    "servo",
    "impedance",
    "lqr",
    "mpc",
    "balance",
    "walk",
    "policy",
    "drive",
    "external",
    "ros2_control",
)


@dataclass(frozen=True)
class Law:
    """A subclass of Controller and, if it comes from a user's file, the scope that it runs in."""

    type: Any
    scope: Scope | None = None

    @property
    def is_built_in(self) -> bool:
        return self.type.__module__.removeprefix("torquelab.control.laws.") in BUILT_IN

    @cached_property
    def reads_reference(self) -> bool:
        """Whether any of its own methods names `reference`."""
        classes = (each for each in self.type.__mro__ if each not in Controller.__mro__)
        members = (member for each in classes for member in vars(each).values())
        functions = (getattr(member, "fget", member) for member in members)
        codes = [inspect.unwrap(f).__code__ for f in functions if inspect.isfunction(f)]
        for code in codes:
            codes += [inner for inner in code.co_consts if isinstance(inner, types.CodeType)]
        return any("reference" in code.co_names for code in codes)

    def scoped(self) -> AbstractContextManager[None]:
        return self.scope or nullcontext()

    def describe(self, error: BaseException) -> str:
        """Say what it raised, and at which line of the class's own file."""
        with self.scoped():
            file = getattr(sys.modules.get(self.type.__module__), "__file__", None)
        return describe_exception(error, file)


def built_in(name: str) -> type[Controller]:
    if name not in BUILT_IN:
        raise unknown("type", name, (*BUILT_IN, "file.py:Class", "module:Class"))
    module = importlib.import_module(f"torquelab.control.laws.{name}")
    return class_in(module, name.title().replace("_", ""))


def class_in(module: types.ModuleType, name: str) -> type[Controller]:
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Controller) and value is not Controller
    }
    if name in classes:
        return classes[name]
    if hasattr(module, name):
        raise InputError(f"'{name}' must be a subclass of torquelab.Controller")
    raise unknown("class", name, classes)


def in_module(module: str, name: str) -> Law:
    try:
        home = importlib.import_module(module)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"cannot import '{module}': {describe_exception(error)}") from error
    return Law(class_in(home, name))


def in_file(code: Code, name: str) -> Law:
    scope = scope_of(code)
    try:
        home = scope.main()
    except Exception as error:
        raise InputError(describe_exception(error, str(code.main.file))) from error
    return Law(class_in(home, name), scope)


def describe_exception(error: BaseException, file: str | None = None) -> str:
    """Say what was raised, and at which line of `file`, or else of the innermost file."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if frame.filename == file] or frames)[-1]
    return f"{frame.filename}:{frame.lineno}: {type(error).__name__}: {error}"
