"""What torquelab's own nodes say to each other, besides the public topics.

A request carries a whole observation in one message, so that it is of one instant and a controller
on standby receives nothing. An answer has the command with all that its host has to say. Both are
best effort: the simulator asks again until it is answered, and a controller repeats its answer,
which is quicker than DDS's own repair. Free mode asks only once, so there answers are reliable.
"""

import json
import struct
import time
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from torquelab import messages
from torquelab.control.motion.spline import Spline
from torquelab.display.moment import Moment
from torquelab.errors import ControllerError
from torquelab.messages import Template
from torquelab.physics.model import Push
from torquelab.ros.conversion import serialize
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.signals import Command, Observation
from torquelab.simulation.notes import Activation, Notes, Timing

STATUS_TOPIC = "simulator/status"
ANNOUNCEMENT_TOPIC = "simulator/controllers"
MOMENT_TOPIC = "simulator/moment"

LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_HEADER = 5 + len(Activation._fields)  # doubles at the start of a request
_ACTIVATION_TYPES = tuple(Activation.__annotations__.values())
# The sender, its activation, the stamp, a bit for each part of the command, and the notes' bytes.
_ANSWER = struct.Struct("<qqqII")
_LENGTH = struct.Struct("<I")


def new_identity() -> int:
    """Return the time in µs, which a double holds exactly. An older process has a smaller one."""
    return time.time_ns() // 1000


def request_topic(controller: str) -> str:
    return f"{controller}/observation"


def answer_topic(controller: str) -> str:
    return f"{controller}/answer"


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
    activation: int  # the latest of any controller
    active: dict[str, int]  # each one's own


@dataclass(frozen=True)
class Announcement(_Json):
    """A controller node's own rate and delay. It is asked and heard only once this has come."""

    name: str
    sender: str  # as in its answers
    type: str
    joints: list[str]
    owned: list[int]
    fingerprint: int  # of its entry
    rate: float | None
    delay: float
    fault: str


def encode_moment(moment: Moment) -> String:
    return String(data=json.dumps(vars(moment), default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, Spline):
        return value.plain()
    return value.tolist() if isinstance(value, np.ndarray) else vars(value)


def decode_moment(message: String) -> Moment:
    fields = json.loads(message.data)
    for name in ("q", "object_q", "reference"):
        fields[name] = np.array(fields[name])
    for name in ("contacts", "poses"):
        fields[name] = {key: np.array(values) for key, values in fields[name].items()}
    fields["pushes"] = tuple(Push(p["link"], np.array(p["wrench"])) for p in fields["pushes"])
    return Moment(**fields)


class Request(NamedTuple):
    activation: Activation
    timeline: int  # the fingerprint of the scenario's events
    events_done: int
    nanoseconds: int
    observation: Observation

    @property
    def serial(self) -> tuple[int, int]:
        """It only ever rises among one simulator's requests."""
        return self.activation.number, self.nanoseconds


class RequestCodec:
    """A request is one Float64MultiArray, which carries every bit of every number."""

    def __init__(self, sensors: Sensors, simulator: int = 0) -> None:
        self.simulator = simulator  # its identity
        self._sensors, self._size = sensors, _HEADER + sensors.size
        self._template = Template(
            serialize, messages.NUMBERS, lambda data: {"data": data}, [self._size], stamped=False
        )
        self._length = len(self._template.encode(0, np.zeros(self._size)))

    def encode(self, request: Request) -> bytes:
        activation, timeline, events_done, nanoseconds, observation = request
        assert isinstance(observation, Readings)
        header = (
            timeline,
            events_done,
            *divmod(nanoseconds, 10**9),
            observation.time,
            *activation[:-1],
            self.simulator,
        )
        return self._template.encode(0, np.concatenate((header, observation.packed())))

    def decode(self, raw: bytes) -> Request | None:
        """Return None if it is for a robot of another size."""
        if len(raw) != self._length:
            return None
        data = np.frombuffer(raw, float, self._size, self._template.starts[0])
        timeline, events_done, seconds, nanoseconds, time, *activation = data[:_HEADER].tolist()
        return Request(
            Activation._make(
                [kind(value) for kind, value in zip(_ACTIVATION_TYPES, activation, strict=True)]
            ),
            int(timeline),
            int(events_done),
            int(seconds) * 10**9 + int(nanoseconds),
            self._sensors.unpacked(time, data[_HEADER:]),
        )


class AnswerCodec:
    """An answer is one UInt8MultiArray: a header, the command's parts, and any notes as JSON."""

    def __init__(self, joints: tuple[str, ...]) -> None:
        self._joints = joints
        self._layout = serialize("std_msgs/msg/UInt8MultiArray", {})[:12]  # all before the data

    def encode(self, sender: str, request: Request, command: Command, notes: Notes | None) -> bytes:
        text = json.dumps(vars(notes), default=_plain).encode() if notes else b""
        text += b" " * (-len(text) % 4)
        given, parts = 0, b""
        for place, part in enumerate(command.parts):
            if part is not None:
                given, parts = given | 1 << place, parts + part.tobytes()
        stamps = request.activation.number, request.nanoseconds
        data = _ANSWER.pack(int(sender, 16), *stamps, given, len(text)) + parts + text
        return self._layout + _LENGTH.pack(len(data)) + data

    def decode(self, raw: bytes) -> tuple[str, int, int, Command, Notes | None]:
        """Return the sender, its activation, the stamp in ns, and the rest.

        Raises ControllerError if it is for a robot of another size.
        """
        start, count = len(self._layout) + _LENGTH.size, len(self._joints)
        sender, activation, nanoseconds, given, length = _ANSWER.unpack_from(raw, start)
        size = _ANSWER.size + 8 * count * given.bit_count() + length
        if _LENGTH.unpack_from(raw, len(self._layout))[0] != size:
            raise ControllerError("it was started for a robot with other joints")
        start, parts = start + _ANSWER.size, list[Any]()
        for place in range(given.bit_length()):
            parts.append(
                np.frombuffer(raw, float, count, start).copy() if given >> place & 1 else None
            )
            start += 8 * count * (given >> place & 1)
        notes = _notes(**json.loads(raw[start : start + length])) if length else None
        return f"{sender:x}", activation, nanoseconds, Command(*parts), notes


def _notes(timing: Any, reference: Any, **rest: Any) -> Notes:
    return Notes(
        timing=timing and Timing(*timing),
        reference=reference and Spline.of_plain(*reference),
        **rest,
    )
