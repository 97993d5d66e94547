"""What the driver needs of the world around it. Over ROS these are topics and services."""

from collections.abc import Sequence
from typing import Protocol

from torquelab.hardware.listeners import Survey
from torquelab.remote.exchange import Line
from torquelab.signals import Array, Observation


class Laws(Protocol):
    """The controllers' nodes. Their answers go to the Exchange."""

    def ask(self, lines: list[Line], nanoseconds: int, seen: dict[str, Observation]) -> None: ...

    def ask_again(self) -> None: ...

    def active_fault(self) -> tuple[str, str] | None: ...

    def why_silent(self, line: Line) -> str: ...


class Motors(Protocol):
    """The command topic, and the controller manager behind it."""

    topic: str

    def survey(self, is_urgent: bool) -> Survey:
        """Return the same object for as long as nothing changes. It is called before each send."""

    def send(self, efforts: Array) -> None: ...

    def switch(self, activate: Sequence[str], deactivate: Sequence[str]) -> None:
        """Ask the controller manager. A later survey shows whether it did."""


class Logger(Protocol):
    def info(self, text: str) -> object: ...

    def warning(self, text: str) -> object: ...

    def fatal(self, text: str) -> object: ...
