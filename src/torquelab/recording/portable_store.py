"""Writes bags with `rosbags`, which needs no ROS."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from torquelab.logs.serialization import serialize
from torquelab.messages import Fields
from torquelab.signals import Indices

# What precedes a message in an MCAP chunk. The length counts from `channel` on.
_RECORD = np.dtype(
    [
        ("opcode", "u1"),
        ("length", "<u8"),
        ("channel", "<u2"),
        ("sequence", "<u4"),
        ("times", "<u8", 2),
    ]
)
_MESSAGE = 0x05


class PortableStore:
    def __init__(self, folder: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: list[interfaces.Connection] = []

    def serialize(self, kind: str, fields: Fields) -> bytes:
        return serialize(self._types, kind, fields)

    def add_topic(self, topic: str, kind: str, latched: bool) -> None:
        durability, forever = interfaces.QosDurability, interfaces.QosTime(0, 0)
        quality = interfaces.Qos(
            interfaces.QosHistory.KEEP_LAST,
            1 if latched else 1000,
            interfaces.QosReliability.RELIABLE,
            durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
            forever,
            forever,
            interfaces.QosLiveliness.AUTOMATIC,
            forever,
            avoid_ros_namespace_conventions=False,
        )
        self._connections.append(
            self._writer.add_connection(
                topic, kind, typestore=self._types, offered_qos_profiles=[quality]
            )
        )

    def write(self, topics: Indices, nanoseconds: Indices, data: list[bytes]) -> None:
        """Fill one chunk at once: the writer's own `write` takes as long as a step, for each."""
        writer: Any = self._writer
        storage, chunk, connections = writer.storage, writer.storage.chunk, self._connections
        for end in (0, -1):
            self._note_time(int(nanoseconds[end]))
        heads = np.zeros(len(data), _RECORD)
        sizes = _RECORD.itemsize + np.fromiter(map(len, data), int, len(data))
        heads["opcode"], heads["length"], heads["times"] = _MESSAGE, sizes - 9, nanoseconds[:, None]
        heads["channel"] = np.array([each.id for each in connections])[topics]
        offsets = chunk.bio.tell() + sizes.cumsum() - sizes
        parts = data * 2
        parts[::2], parts[1::2] = heads.view(f"V{_RECORD.itemsize}").tolist(), data
        chunk.bio.write(b"".join(parts))
        for topic in np.unique(topics):
            is_own, number = topics == topic, connections[topic].id
            chunk.msgs[number] = [
                *zip(nanoseconds[is_own].tolist(), offsets[is_own].tolist(), strict=True)
            ]
            storage.channel_stats[number] += len(chunk.msgs[number])
            writer.counts[number] += len(chunk.msgs[number])
        storage.close_chunk()
        storage.bio.flush()

    def close(self) -> None:
        self._writer.close()

    def _note_time(self, nanoseconds: int) -> None:
        writer: Any = self._writer
        writer.min_timestamp = min(writer.min_timestamp, nanoseconds)
        writer.max_timestamp = max(writer.max_timestamp, nanoseconds)
        for span in (writer.storage, writer.storage.chunk):
            span.message_start_time = min(span.message_start_time, nanoseconds)
            span.message_end_time = max(span.message_end_time, nanoseconds)
