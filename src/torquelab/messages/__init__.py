"""ROS messages as plain dictionaries, so that the nodes and a bag made without ROS share them."""

import re
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from torquelab.signals import Array, Indices, slices

Fields = dict[str, Any]
Serializer = Callable[[str, Fields], bytes]  # a type's name and its fields to CDR

JOINT_STATE = "sensor_msgs/msg/JointState"
ODOMETRY = "nav_msgs/msg/Odometry"
IMU = "sensor_msgs/msg/Imu"
WRENCH = "geometry_msgs/msg/WrenchStamped"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
MARKERS = "visualization_msgs/msg/MarkerArray"
RANGE = "sensor_msgs/msg/Range"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGE = "sensor_msgs/msg/Image"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
NUMBER = "std_msgs/msg/Float64"
NUMBERS = "std_msgs/msg/Float64MultiArray"
STRING = "std_msgs/msg/String"

STAMP = struct.Struct("<iI")
STAMP_START = 4  # past CDR's own header, in any message that starts with a time
STAMP_END = STAMP_START + STAMP.size
SOME_TIME = 1_234_567_891_987_654_321  # ns; it marks the stamps within a Template


def time(nanoseconds: int) -> Fields:
    return dict(zip(("sec", "nanosec"), divmod(nanoseconds, 10**9), strict=True))


def header(frame: str = "", nanoseconds: int = 0) -> Fields:
    return {"stamp": time(nanoseconds), "frame_id": frame}


def vector(values: Iterable[float]) -> Fields:
    """Three values make a point or vector, and four a quaternion."""
    return dict(zip("xyzw", map(float, values), strict=False))


def pose(position: Iterable[float], quaternion: Iterable[float] = (0, 0, 0, 1)) -> Fields:
    return {"position": vector(position), "orientation": vector(quaternion)}


def wrench(frame: str, values: Array) -> Fields:
    """Return a WrenchStamped, from a force and then a torque."""
    parts = {"force": vector(values[:3]), "torque": vector(values[3:])}
    return {"header": header(frame), "wrench": parts}


def numbers(*vectors: Any) -> Array:
    """Join the points, vectors and quaternions of a message that was received."""
    return np.array([getattr(v, axis) for v in vectors for axis in "xyzw" if hasattr(v, axis)])


def transform(
    parent: str, child: str, position: Array, quaternion: Array, nanoseconds: int
) -> Fields:
    return {
        "header": header(parent, nanoseconds),
        "child_frame_id": child,
        "transform": {"translation": vector(position), "rotation": vector(quaternion)},
    }


class Template:
    """A message of which only the stamp and some runs of numbers change.

    The real serializer lays it out once. Splicing in the numbers then takes a microsecond, where
    building and serializing a message takes tens.
    """

    def __init__(
        self,
        serialize: Serializer,
        kind: str,
        fields: Callable[..., Fields],
        sizes: Sequence[int],
        stamped: bool = True,
        number: type = float,
    ) -> None:
        """`fields` takes an array of each size, in the order in which the message holds them.

        If it is `stamped`, it starts with the stamp. Any stamp within it must be SOME_TIME.
        """
        marks: list[Any] = [
            (np.pi * 1e6 + np.arange(run.start, run.stop)).astype(number) for run in slices(*sizes)
        ]
        self._whole = whole = serialize(kind, fields(*marks))
        # Where each run is. The last need not end the message: rclpy may leave spare bytes there.
        self.starts: list[int] = []
        self._pieces: list[Any] = [whole[:STAMP_START], b""]
        self._stamped, self._number = stamped, np.dtype(number)
        end = STAMP_END if stamped else STAMP_START
        for mark in marks:
            self.starts.append(whole.index(mark.tobytes(), end))
            self._pieces += [whole[end : self.starts[-1]], b""]
            end = self.starts[-1] + mark.nbytes
        self._pieces.append(whole[end:])
        self._lengths = [mark.nbytes for mark in marks]
        inner = re.finditer(re.escape(STAMP.pack(*divmod(SOME_TIME, 10**9))), whole)
        self._stamp_starts = [STAMP_START] * stamped + [found.start() for found in inner]

    def encode(self, nanoseconds: int, *runs: Array) -> bytes:
        pieces = self._pieces
        if self._stamped:
            pieces[1] = STAMP.pack(*divmod(nanoseconds, 10**9))
        pieces[3::2] = [run.tobytes() for run in runs]
        return b"".join(pieces)

    def encode_all(self, nanoseconds: Indices, rows: Array) -> list[bytes]:
        """Return a message for each row, which has all of the runs one after another."""
        data = np.tile(np.frombuffer(self._whole, np.uint8), (len(rows), 1))
        stamps = np.column_stack(np.divmod(nanoseconds, 10**9)).astype("<u4").view(np.uint8)
        for start in self._stamp_starts:
            data[:, start : start + STAMP.size] = stamps
        numbers = np.ascontiguousarray(rows, self._number).view(np.uint8)
        for start, run in zip(self.starts, slices(*self._lengths), strict=True):
            data[:, start : start + run.stop - run.start] = numbers[:, run]
        messages: list[bytes] = data.view(f"V{len(self._whole)}").ravel().tolist()
        return messages
