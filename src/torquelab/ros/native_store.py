"""Bags, through rosbag2 itself."""

from pathlib import Path

import rosbag2_py

from torquelab.errors import InputError
from torquelab.messages import Fields
from torquelab.ros.conversion import serialize
from torquelab.signals import Indices


def topics_in(bag: str) -> list[str]:
    try:
        metadata = rosbag2_py.Info().read_metadata(bag, "")
    except RuntimeError as error:
        raise InputError(f"{bag}: {error}") from error
    return [topic.topic_metadata.name for topic in metadata.topics_with_message_count]


class NativeStore:
    def __init__(self, folder: Path) -> None:
        self._writer = rosbag2_py.SequentialWriter()
        self._topics: list[str] = []
        # With no cache, nothing can overflow and be dropped.
        storage = rosbag2_py.StorageOptions(uri=str(folder), storage_id="mcap", max_cache_size=0)
        try:
            self._writer.open(storage, rosbag2_py.ConverterOptions("", ""))
        except RuntimeError as error:
            raise OSError(str(error)) from error

    @staticmethod
    def serialize(kind: str, fields: Fields) -> bytes:
        return serialize(kind, fields)

    def add_topic(self, topic: str, kind: str, latched: bool) -> None:
        quality = rosbag2_py._storage.QoS(1 if latched else 1000).reliable()
        quality = quality.transient_local() if latched else quality.durability_volatile()
        self._topics.append(topic)
        self._writer.create_topic(
            rosbag2_py.TopicMetadata(len(self._topics), topic, kind, "cdr", [quality])
        )

    def write(self, topics: Indices, nanoseconds: Indices, data: list[bytes]) -> None:
        """rosbag2 cannot flush. The recorder outlives a killed simulator, and closes the bag."""
        write, names = self._writer.write, self._topics
        for topic, message, stamp in zip(topics.tolist(), data, nanoseconds.tolist(), strict=True):
            write(names[topic], message, stamp)

    def close(self) -> None:
        self._writer.close()
