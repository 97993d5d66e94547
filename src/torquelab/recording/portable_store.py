"""Writes bags with `rosbags`, which needs no ROS."""

from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from torquelab.messages import Fields


class PortableStore:
    def __init__(self, folder: Path) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: dict[str, interfaces.Connection] = {}

    def serialize(self, kind: str, fields: Fields) -> bytes:
        return bytes(self._types.serialize_cdr(self._message(kind, fields), kind))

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
        self._connections[topic] = self._writer.add_connection(
            topic, kind, typestore=self._types, offered_qos_profiles=[quality]
        )

    def write(self, topic: str, nanoseconds: int, data: bytes) -> None:
        self._writer.write(self._connections[topic], nanoseconds, data)

    def flush(self) -> None:
        storage: Any = self._writer.storage
        if storage.chunk.bio.tell():
            storage.close_chunk()
        storage.bio.flush()

    def close(self) -> None:
        self._writer.close()

    def _message(self, kind: str, fields: Fields) -> Any:
        """rosbags has no default values, so a field that is left out is made zero here."""
        definitions = self._types.fielddefs[kind][1]
        return self._types.types[kind](
            *(self._value(form, fields.get(name)) for name, form in definitions)
        )

    def _value(self, form: Any, given: Any) -> Any:
        node, detail = form
        if node == Nodetype.NAME:
            return self._message(detail, given or {})
        if node == Nodetype.BASE:
            return given or ("" if detail[0] == "string" else 0)
        element, length = detail
        if given is None:
            given = [0] * length if node == Nodetype.ARRAY else []
        if element[0] == Nodetype.BASE and element[1][0] != "string":
            return np.array(given, dtype=element[1][0])
        return [self._value(element, item) for item in given]
