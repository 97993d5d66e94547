"""Read any rosbag2, MCAP or sqlite3, from torquelab or from a real robot."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from torquelab.errors import InputError, RecordingError, require
from torquelab.logs.salvage import is_cut_off, salvage
from torquelab.messages import JOINT_STATE, Fields


class Bag:
    def __init__(self, reader: Any, is_cut_off: bool) -> None:
        self.is_cut_off = is_cut_off
        self._reader, self._types = reader, reader.typestore
        self.duration: int = reader.duration  # ns

    def topic(self, kind: str, name: str) -> str | None:
        """Return the shortest topic of a type that ends in `name`, in whatever namespace."""
        found = (c.topic for c in self._reader.connections if c.msgtype == kind and c.msgcount)
        return min(
            (topic for topic in found if f"/{topic}".endswith(f"/{name}")), key=len, default=None
        )

    def robots(self) -> dict[str, str]:
        """Return each robot's topic of joint states, by its namespace if there are several."""
        topics = {
            c.topic for c in self._reader.connections if c.msgtype == JOINT_STATE and c.msgcount
        }
        spaces = {t: t.strip("/").split("/")[:-1] for t in topics if t.endswith("/joint_states")}
        depth = min(map(len, spaces.values()), default=0)
        names = {
            "/".join(space[-1:]): t for t, space in sorted(spaces.items()) if len(space) == depth
        }
        return names if len(names) > 1 else {"": self.state_topic()}

    def state_topic(self) -> str:
        others = sorted(
            {c.topic for c in self._reader.connections if c.msgtype == JOINT_STATE and c.msgcount}
        )
        topic = self.topic(JOINT_STATE, "joint_states") or (others[0] if len(others) == 1 else None)
        if topic is None:
            raise InputError(
                f"it has no topic named joint_states (of that type: {', '.join(others) or 'none'})"
            )
        return topic

    def count(self, topic: str) -> int:
        return sum(c.msgcount for c in self._reader.connections if c.topic == topic)

    def raw(self, *topics: str | None) -> Iterator[tuple[str, int, bytes]]:
        """Yield the topic, the time of recording in ns, and the message's bytes."""
        if connections := [c for c in self._reader.connections if c.topic in topics]:
            for connection, nanoseconds, data in self._reader.messages(connections):
                yield connection.topic, nanoseconds, data

    def messages(self, *topics: str | None) -> Iterator[tuple[str, int, Any]]:
        """Likewise, with each message decoded."""
        kinds = {connection.topic: connection.msgtype for connection in self._reader.connections}
        for topic, nanoseconds, data in self.raw(*topics):
            yield topic, nanoseconds, self.decode(data, kinds[topic])

    def decode(self, data: bytes, kind: str) -> Any:
        """It still works once the bag is closed."""
        return self._types.deserialize_cdr(data, kind)

    def serialize(self, kind: str, fields: Fields) -> bytes:
        from torquelab.logs.serialization import serialize

        return serialize(self._types, kind, fields)


def bag_in(path: Path) -> Path:
    """Return the bag meant by a run's folder, a bag's folder, or a file of a bag."""
    if not path.exists():
        raise InputError(f"there is no run or bag at {path}")
    folder = path.parent if path.name == "metadata.yaml" else path
    for bag in (folder, folder / "bag"):
        if bag.is_file() or (bag / "metadata.yaml").is_file():
            return bag
    # A recording that was killed has its files, and no metadata.yaml.
    files = [file for bag in (folder, folder / "bag") for file in bag.glob("*.mcap")]
    if not files and not any(folder.glob("*.db3")):
        raise InputError(f"{path} holds neither a run's states.csv nor a bag")
    if len(files) != 1:
        raise InputError(
            f"{path} has no metadata.yaml; if it was cut off, run 'ros2 bag reindex' on it"
        )
    return files[0]


@contextmanager
def opened_bag(path: Path) -> Iterator[Bag]:
    highlevel, typesys = (
        require(f"rosbags.{name}", "reading a bag") for name in ("highlevel", "typesys")
    )
    bag, types = bag_in(path), typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    try:
        with ExitStack() as stack:
            if is_cut := bag.is_file() and is_cut_off(bag):
                scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="torquelab-"))
                bag = salvage(bag, Path(scratch) / bag.name)
            reader = stack.enter_context(highlevel.AnyReader([bag], default_typestore=types))
            yield Bag(reader, is_cut)
    except (MemoryError, RecordingError):
        raise
    except Exception as error:  # each storage format fails in its own way on a damaged file
        raise InputError(f"cannot read the bag {path}: {error}") from error
