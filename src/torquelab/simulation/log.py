"""What a run leaves behind, handed on in blocks so that memory stays flat."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from torquelab.physics.model import Push
from torquelab.physics.state import Layout, Row
from torquelab.signals import Array, Command

Answer = tuple[str, int, Command]  # a controller, the stamp that it answered, and its command


@dataclass(frozen=True)
class Block:
    """Consecutive states, all under one controller and one set of pushes."""

    first_step: int  # since the start or the last reset
    first_stamp: int  # in steps too, but it never goes back
    controller: str
    pushes: tuple[Push, ...]
    rows: Array  # one for each step
    layout: Layout
    commands: list[Answer]

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "states"}

    @cached_property
    def states(self) -> Row:
        """Each part has a row for each step."""
        return self.layout.views(self.rows)


class Log:
    def __init__(self, layout: Layout) -> None:
        self.listeners: list[Callable[[Block], None]] = []
        self.keeps_commands = False  # only a bag needs them
        self.commands: list[Answer] = []
        self.rows: list[bytes] = []  # each of one state or more
        self._layout = layout

    def discard(self) -> None:
        self.rows, self.commands = [], []

    def flush(
        self, last_step: int, last_stamp: int, controller: str, pushes: tuple[Push, ...]
    ) -> None:
        if not self.rows:
            return
        rows = np.frombuffer(b"".join(self.rows)).reshape(-1, self._layout.width)
        firsts = last_step + 1 - len(rows), last_stamp + 1 - len(rows)
        block = Block(*firsts, controller, pushes, rows, self._layout, self.commands)
        self.discard()
        for listener in self.listeners:
            listener(block)
