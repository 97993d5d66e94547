"""Writes bags with `rosbags`, which needs no ROS."""

from functools import cache, partial
from pathlib import Path

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from torquelab.logs.serialization import serialize
from torquelab.messages import Fields
from torquelab.signals import Indices

_types = cache(partial(get_typestore, Stores.ROS2_JAZZY))


class PortableStore:
    def __init__(self, folder: Path) -> None:
        self._writer = Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP)
        self._writer.open()
        self._connections: list[interfaces.Connection] = []

    @staticmethod
    def serialize(kind: str, fields: Fields) -> bytes:
        return serialize(_types(), kind, fields)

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
                topic, kind, typestore=_types(), offered_qos_profiles=[quality]
            )
        )

    def write(self, topics: Indices, nanoseconds: Indices, data: list[bytes]) -> None:
        write, connections = self._writer.write, self._connections
        for topic, stamp, message in zip(topics.tolist(), nanoseconds.tolist(), data, strict=True):
            write(connections[topic], stamp, message)

    def close(self) -> None:
        self._writer.close()
