"""Every error that torquelab raises on purpose."""

import difflib
import importlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

Key = tuple[str | int, ...]

OUT_OF_MEMORY = "out of memory; close other programs, or lock joints or use a smaller terrain"
NO_READING = "its law reads what has not come lately: "  # and then the topics

# Of the packages that pip alone has. Under colcon, nothing has checked them.
OLDEST_VERSIONS = {"gymnasium": "1.1", "mujoco": "4.2", "plotly": "6", "viser": "1.1"}

_MOST_CHOICES_LISTED = 30


class TorquelabError(Exception):
    """The root of torquelab's errors."""


class InputError(TorquelabError):
    """A file, option or value that cannot be used. `key` is its place in the scenario."""

    def __init__(self, message: str, key: Key = ()) -> None:
        super().__init__(message)
        self.key = key

    def keyed(self) -> str:
        """Return the message with its key in front."""
        return ": ".join(filter(None, (".".join(map(str, self.key)), str(self))))


class DivergenceError(TorquelabError):
    """The next state would be meaningless, so the simulation stays at the last good one."""


class ControllerError(TorquelabError):
    """A controller raised, or gave a command that cannot act."""

    summary: dict[str, Any] | None = None  # of the run up to then, when `run` raises it


class NonFiniteCommandError(ControllerError):
    """A command holds NaN or infinity."""


class RecordingError(TorquelabError):
    """A run's files could not be written."""


@contextmanager
def within(*key: str | int) -> Iterator[None]:
    """Place any InputError raised inside under `key`."""
    try:
        yield
    except InputError as error:
        error.key = (*key, *error.key)
        raise


def unknown(kind: str, name: object, choices: Iterable[str], key: Key = ()) -> InputError:
    """Return the error for a name that is not one of `choices`."""
    names = list(choices)
    message = f"unknown {kind} '{name}'"
    for nearest in difflib.get_close_matches(str(name), names, n=1, cutoff=0.4):
        message += f"; did you mean '{nearest}'?"
    return InputError(f"{message} (choices: {listed(names) or 'none'})", key)


def listed(names: Iterable[str]) -> str:
    """Join names for a message, cutting a long list short."""
    every = list(names)
    hidden = len(every) - _MOST_CHOICES_LISTED
    return ", ".join(every[:_MOST_CHOICES_LISTED]) + (f" and {hidden} more" if hidden > 0 else "")


def refuse_features(found: Iterable[tuple[str, list[str]]]) -> None:
    """Raise if any feature of a robot's file comes with the names of elements that use it."""
    uses = [f"{feature} ({listed(names)})" for feature, names in found if names]
    if uses:
        raise InputError(f"it uses what torquelab does not simulate: {'; '.join(uses)}")


def require(module: str, feature: str, package: str | None = None) -> ModuleType:
    """Import a module that only one feature needs, or say what to install."""
    name = package or module.partition(".")[0]
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{feature} needs '{name}': pip install {name} ({error})") from error
    if oldest := OLDEST_VERSIONS.get(name):
        version = getattr(importlib.import_module(name), "__version__", oldest)
        if _numbers(version) < _numbers(oldest):
            raise InputError(
                f"{feature} needs {name} {oldest} or later, and {version} is installed: "
                f"pip install --upgrade {name}"
            )
    return found


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
