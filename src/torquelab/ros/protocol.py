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
from torquelab.signals import Array, Base, Imu, Observation, Readings, slices
from torquelab.world.objects import ObjectStates
from torquelab.world.world import World

STATUS_TOPIC = "simulator/status"
ANNOUNCEMENT_TOPIC = "simulator/controllers"
SNAPSHOT_TOPIC = "simulator/snapshot"

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_BASE_PARTS, _IMU_PARTS = slices(3, 4, 3, 3), slices(4, 3, 3)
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

    def __init__(self, world: World, has_imu: bool) -> None:
        robot, self._objects = world.robot, world.objects
        self._joints, self._links = len(robot.joints), world.contact_links
        sizes = [
            _HEADER,
            *[self._joints] * 3,
            13 * robot.floating,
            10 * has_imu,
            6 * len(self._links),
            len(world.objects.initial_q),
            len(world.objects.initial_v),
        ]
        self._size = sum(sizes)
        self._readings_parts = slices(*sizes[3:])
        self._template = Template(
            serialize,
            "std_msgs/msg/Float64MultiArray",
            lambda data: {"data": data},
            [self._size],
            stamped=False,
        )
        self._length = len(self._template.encode(0, np.zeros(self._size)))

    def encode(self, request: Request) -> bytes:
        observation, readings = request.observation, request.observation.readings
        header = (
            request.simulator,
            request.activation,
            *divmod(request.nanoseconds, 10**9),
            observation.time,
        )
        parts: list[Any] = [header, observation.q, observation.v, readings.effort]
        for record in filter(None, (readings.base, readings.imu)):
            parts += vars(record).values()
        if self._links:
            wrenches = np.zeros((len(self._links), 6))
            for link, wrench in readings.contacts.items():
                wrenches[self._links.index(link)] = wrench
            parts.append(wrenches.ravel())
        if isinstance(objects := readings.objects, ObjectStates) and len(objects.q):
            parts += objects.q, objects.v
        return self._template.encode(0, np.concatenate(parts))

    def decode(self, raw: bytes) -> Request | None:
        """Return None if it is for a robot of another size."""
        if len(raw) != self._length:
            return None
        data = np.frombuffer(raw, float, self._size, self._template.starts[0])
        simulator, activation, seconds, nanoseconds, time = data[:_HEADER].tolist()
        middle = _HEADER + self._joints
        end = middle + self._joints
        # Copies, so that a law gets arrays that are aligned and writable as they are in-process.
        q, v = data[_HEADER:middle].copy(), data[middle:end].copy()
        observation = Observation(time, q, v, lambda: self._readings(data[end:]))
        return Request(
            int(simulator), int(activation), int(seconds) * 10**9 + int(nanoseconds), observation
        )

    def _readings(self, data: Array) -> Readings:
        effort, base, imu, wrenches, object_q, object_v = (
            data[part] for part in self._readings_parts
        )
        rows = wrenches.reshape(-1, 6)
        return Readings(
            effort.copy(),
            Base(*(base[part].copy() for part in _BASE_PARTS)) if len(base) else None,
            Imu(*(imu[part].copy() for part in _IMU_PARTS)) if len(imu) else None,
            {self._links[index]: rows[index].copy() for index in np.flatnonzero(rows.any(axis=1))},
            ObjectStates(self._objects, object_q.copy(), object_v.copy()),
        )
