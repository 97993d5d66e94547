"""A channel is a signal's name, numbers, units and message, declared once.

Its topic, its part of the bag, its columns in the CSV and its plots all derive from that.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from torquelab.messages import Fields, Serializer, Template
from torquelab.signals import Array, Indices, slices

WRENCH_PARTS = {f"force_{a}": "N" for a in "xyz"} | {f"torque_{a}": "N·m" for a in "xyz"}


@dataclass(frozen=True)
class Channel:
    """Some numbers that travel together.

    Attributes:
        name: what its columns start with.
        parts: the unit of each of its numbers, by name.
        topic: relative to the namespace.
        kind: the message's type.
        fields: makes the message's fields from runs of the numbers, in the message's own order.
        runs: the size of each of those runs; by default there is one.
        as_sent: turns the numbers into those of the message, if they differ.
    """

    name: str
    parts: dict[str, str]
    topic: str
    kind: str
    fields: Callable[..., Fields]
    runs: tuple[int, ...] = ()
    as_sent: Callable[[Array], Array] | None = None
    is_stamped: bool = True
    number: type = float  # as the message holds each

    @property
    def columns(self) -> dict[str, str]:
        """The unit of each of its numbers, by its name in states.csv."""
        return {f"{self.name}/{part}" if self.name else part: u for part, u in self.parts.items()}


class Encoder:
    """Makes a channel's messages from stamps in ns and its numbers."""

    def __init__(self, channel: Channel, serialize: Serializer) -> None:
        sizes, self._number = channel.runs or (len(channel.parts),), channel.number
        self._template = Template(
            serialize, channel.kind, channel.fields, sizes, channel.is_stamped, channel.number
        )
        self._runs, self._as_sent = slices(*sizes), channel.as_sent

    def one(self, nanoseconds: int, values: Array) -> bytes:
        sent: Array = np.asarray(self._as_sent(values) if self._as_sent else values, self._number)
        return self._template.encode(nanoseconds, *[sent[run] for run in self._runs])

    def many(self, nanoseconds: Indices, rows: Array) -> list[bytes]:
        return self._template.encode_all(
            nanoseconds, self._as_sent(rows) if self._as_sent else rows
        )


def topic_part(name: str) -> str:
    """Return a user's name with `_` for each character that ROS forbids there."""
    return re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
