"""What torquelab's own nodes say to each other, besides the public topics.

A request carries a whole observation in one message, so that it is of one instant and a controller
on standby receives nothing. Requests and answers are best effort: the simulator asks again until it
is answered, and a controller repeats its answer, which is quicker than DDS's own repair.
"""

import json
import time
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from torquelab.display.scene import Snapshot
from torquelab.messages import Template
from torquelab.physics.model import Push
from torquelab.ros.conversion import serialize
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.signals import Observation

STATUS_TOPIC = "simulator/status"
ANNOUNCEMENT_TOPIC = "simulator/controllers"
SNAPSHOT_TOPIC = "simulator/snapshot"

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_HEADER = 5  # doubles at the start of a request


def new_identity() -> int:
    """Return the time in µs, which a double holds exactly. An older process has a smaller one."""
    return time.time_ns() // 1000


def request_topic(controller: str) -> str:
    return f"{controller}/observation"


@dataclass(frozen=True)
class _Json:
    def encode(self) -> String:
        return String(data=json.dumps(asdict(self)))

    @classmethod
    def decode(cls, message: String) -> Self:
        return cls(**json.loads(message.data))


@dataclass(frozen=True)
class Status(_Json):
    simulator: int
    activation: int
    controller: str


@dataclass(frozen=True)
class Announcement(_Json):
    name: str
    sender: str  # as in its commands
    type: str
    joints: list[str]
    rate: float | None
    delay: float
    fault: str


def encode_snapshot(snapshot: Snapshot) -> String:
    return String(data=json.dumps(vars(snapshot), default=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else vars(value)


def decode_snapshot(message: String) -> Snapshot:
    fields = json.loads(message.data)
    arrays = {
        "q": np.array(fields["q"]),
        "object_q": np.array(fields["object_q"]),
        "contacts": {link: np.array(wrench) for link, wrench in fields["contacts"].items()},
        "pushes": tuple(Push(push["link"], np.array(push["wrench"])) for push in fields["pushes"]),
    }
    return Snapshot(**fields | arrays)


class Request(NamedTuple):
    simulator: int
    activation: int
    nanoseconds: int
    observation: Observation

    @property
    def serial(self) -> tuple[int, int]:
        """It only ever rises among one simulator's requests."""
        return self.activation, self.nanoseconds


class RequestCodec:
    """A request is one Float64MultiArray, which carries every bit of every number."""

    def __init__(self, sensors: Sensors) -> None:
        self._sensors, self._size = sensors, _HEADER + sensors.size
        self._template = Template(
            serialize,
            "std_msgs/msg/Float64MultiArray",
            lambda data: {"data": data},
            [self._size],
            stamped=False,
        )
        self._length = len(self._template.encode(0, np.zeros(self._size)))

    def encode(self, request: Request) -> bytes:
        observation = request.observation
        assert isinstance(observation.readings, Readings)
        stamp = divmod(request.nanoseconds, 10**9)
        header = request.simulator, request.activation, *stamp, observation.time
        return self._template.encode(0, np.concatenate((header, observation.readings.packed())))

    def decode(self, raw: bytes) -> Request | None:
        """Return None if it is for a robot of another size."""
        if len(raw) != self._length:
            return None
        data = np.frombuffer(raw, float, self._size, self._template.starts[0])
        simulator, activation, seconds, nanoseconds, time = data[:_HEADER].tolist()
        observation = self._sensors.unpacked(time, data[_HEADER:])
        return Request(
            int(simulator), int(activation), int(seconds) * 10**9 + int(nanoseconds), observation
        )
