"""A bag's joint states as a table, with no Python for each number."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torquelab.logs.bag_reading import Bag
from torquelab.messages import JOINT_STATE, STAMP_END, STAMP_START, Template
from torquelab.signals import Array, Indices

_PARTS = ("position", "velocity", "effort")
_MESSAGES_AT_ONCE = 5000


class _Layout:
    """Messages of one publisher differ only in their stamps and numbers."""

    def __init__(self, bag: Bag, raw: bytes, columns: dict[str, int]) -> None:
        message = bag.decode(raw, JOINT_STATE)
        parts = [part for part in _PARTS if len(getattr(message, part))]

        def fields(*runs: Array) -> dict[str, Any]:
            header = {"frame_id": message.header.frame_id}
            return {"header": header, "name": message.name, **dict(zip(parts, runs, strict=True))}

        sizes = [len(getattr(message, part)) for part in parts]
        starts = Template(bag.serialize, JOINT_STATE, fields, sizes).starts
        self.length, self.head = len(raw), raw[STAMP_END : min(starts, default=len(raw))]
        self.bytes, self.columns = [*range(STAMP_START, STAMP_END)], []
        for name, part in itertools.product(message.name, _PARTS):
            columns.setdefault(f"{name}/{part}", len(columns))
        for part, start, size in zip(parts, starts, sizes, strict=True):
            names = message.name[:size]
            self.bytes += range(start, start + 8 * len(names))
            self.columns += [columns[f"{name}/{part}"] for name in names]


class JointStates:
    """Several publishers may each send some of the joints, in any order, with parts left out.

    Iterating yields times of recording in ns, and rows that hold each joint's latest values.
    """

    def __init__(self, bag: Bag, topic: str) -> None:
        self._bag, self._topic, self._columns = bag, topic, {"time": 0}
        self._layouts: list[_Layout] = []

    @property
    def names(self) -> list[str]:
        """The columns so far: `time` in s from the first message, and JOINT/position and so on."""
        return list(self._columns)

    def __iter__(self) -> Iterator[tuple[Indices, Array]]:
        last = np.empty(0)
        for recorded, _, given, is_given in self._batches():
            rows = np.vstack((np.full(given.shape[1], np.nan), given))
            rows[0, : len(last)] = last
            if len(self._layouts) > 1:
                latest = np.maximum.accumulate(is_given * np.arange(1, len(rows))[:, None])
                rows[1:] = np.take_along_axis(rows, latest, axis=0)
            last = rows[-1]
            yield recorded, rows[1:]

    def as_published(self) -> Iterator[tuple[list[str], Array]]:
        """Yield some rows of one publisher at a time, with the names of its own columns."""
        for _, numbers, rows, _ in self._batches():
            names = self.names
            for number in np.unique(numbers):
                columns = sorted({0, *self._layouts[number].columns})
                yield [names[column] for column in columns], rows[numbers == number][:, columns]

    def _batches(self) -> Iterator[tuple[Indices, Indices, Array, NDArray[np.bool_]]]:
        """Yield the times of recording, each message's layout, its row, and what it gave."""
        messages, start = self._bag.raw(self._topic), None
        while some := list(itertools.islice(messages, _MESSAGES_AT_ONCE)):
            recorded, raws = np.array([each[1] for each in some]), [each[2] for each in some]
            numbers = np.array([*map(self._layout_of, raws)])
            rows = np.full((len(raws), len(self._columns)), np.nan)
            is_given, stamps = np.zeros(rows.shape, dtype=bool), np.zeros_like(recorded)
            for number in np.unique(numbers):
                layout, (own,) = self._layouts[number], np.nonzero(numbers == number)
                data = np.frombuffer(b"".join(map(raws.__getitem__, own.tolist())), np.uint8)
                data = data.reshape(len(own), -1).take(layout.bytes, axis=1)
                stamps[own] = data.view("<u4")[:, :2] @ [10**9, 1]
                places = own[:, None], layout.columns
                rows[places], is_given[places] = data.view("<f8")[:, 1:], True
            start, is_given[:, 0] = start or (stamps[0], recorded[0]), True
            # Some drivers leave the stamp at zero.
            rows[:, 0] = np.where(stamps, stamps - start[0], recorded - start[1]) / 1e9
            yield recorded, numbers, rows, is_given

    def _layout_of(self, raw: bytes) -> int:
        for number, layout in enumerate(self._layouts):
            if len(raw) == layout.length and raw.startswith(layout.head, STAMP_END):
                return number
        self._layouts.append(_Layout(self._bag, raw, self._columns))
        return len(self._layouts) - 1
