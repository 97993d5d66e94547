"""What the simulator publishes of its state."""

from collections.abc import Sequence
from time import monotonic

from rclpy.node import Node
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from torquelab import messages
from torquelab.display.moment import current_moment
from torquelab.display.scene import FRAME_RATE, steps_per_frame
from torquelab.remote.exchange import Exchange
from torquelab.ros.conversion import message_class, serialize
from torquelab.ros.protocol import MOMENT_TOPIC, encode_moment
from torquelab.sensors.sensors import Readings
from torquelab.sensors.streams import SensorStreams
from torquelab.signals import Observation
from torquelab.world.world import prefix_of

# A reliable subscriber that falls further behind loses the oldest, and never stalls physics.
_DEPTH, _IMAGE_DEPTH = 2000, 10
_UNHEARD_CLOCK_STEPS = 10  # with no subscriber, /clock only has to notice when one comes


class Outputs:
    def __init__(self, node: Node, exchange: Exchange, clock_rate: float) -> None:
        self._node, self._timers = node, exchange.timers
        self._simulation = simulation = exchange.simulation
        self._streams = {
            n: SensorStreams(each, serialize) for n, each in simulation.backend.rigs.items()
        }
        self._publishers = {
            topic: node.create_publisher(
                message_class(kind), topic, _IMAGE_DEPTH if topic in streams.cast_topics else _DEPTH
            )
            for streams in self._streams.values()
            for topic, kind in streams.types.items()
        }
        self._sparse = {
            topic: each for each in self._streams.values() for topic in each.sparse_topics
        }
        self.joint_states = [self._publishers[f"{prefix_of(n)}joint_states"] for n in self._streams]
        self.state_copies: dict[Publisher, str] = {}  # each with its robot
        self.is_for_external = False  # whether the user's node drives, and may wait for any topic
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._clock_message = messages.Template(serialize, "rosgraph_msgs/msg/Clock", dict, ())
        rate = simulation.clock.rate
        self._steps_per_clock = max(round(rate / (clock_rate or rate)), 1)
        self._is_clock_heard = True
        self._moments = node.create_publisher(String, MOMENT_TOPIC, _DEPTH)
        self._steps_per_frame = steps_per_frame(rate)
        self._frame, self._next_moment = -1, 0.0
        self._last_state: dict[str, bytes] = {}  # by topic
        self._last_nanoseconds = 0
        self._awaited_contacts: list[str] = []
        self._subscribers: set[bytes] = set()
        self.last_stamp = -1

    def publish_state(self, nanoseconds: int, seen: dict[str, Observation]) -> None:
        self.last_stamp = stamp = self._simulation.stamp
        self._last_nanoseconds = nanoseconds
        step, self._last_state = self._simulation.step, {}
        for name, readings in seen.items():
            assert isinstance(readings, Readings)
            self._last_state.update(
                self._streams[name].encode(nanoseconds, step, readings, self._is_heard)
            )
        self._send_state(self._awaited_contacts if self.is_for_external else ())
        if stamp % _UNHEARD_CLOCK_STEPS == 0:
            self._is_clock_heard = self._clock.get_subscription_count() > 0
        if self.is_for_external or (self._is_clock_heard and stamp % self._steps_per_clock == 0):
            self.publish_clock()

    def repeat_state(self) -> None:
        """Send every topic of the last state again, and a zero for each contact that is awaited."""
        self._awaited_contacts = [
            topic for topic in self._sparse if self._publishers[topic].get_subscription_count()
        ]
        self._send_state(self._awaited_contacts)

    def has_new_subscriber(self) -> bool:
        """Return whether a state topic has gained one since the last call."""
        earlier = self._subscribers
        self._subscribers = {
            bytes(subscriber.endpoint_gid)
            for publisher in (*self._publishers.values(), *self.state_copies)
            if publisher.get_subscription_count()
            for subscriber in self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        }
        return bool(self._subscribers - earlier)

    def publish_clock(self) -> None:
        nanoseconds = self._simulation.clock.nanoseconds(self._timers.clock)
        self._clock.publish(self._clock_message.encode(nanoseconds))

    def publish_moment_if_due(self) -> None:
        """It is due at each frame of simulated time, and in between if those are slow."""
        simulation, now = self._simulation, monotonic()
        frame = simulation.stamp // self._steps_per_frame
        if frame == self._frame and now < self._next_moment:
            return
        self._frame, self._next_moment = frame, now + 1.5 / FRAME_RATE
        self._moments.publish(encode_moment(current_moment(simulation)))

    def _is_heard(self, topic: str) -> bool:
        """The first state is kept for whoever comes before time starts."""
        return self._simulation.step == 0 or self._publishers[topic].get_subscription_count() > 0

    def _send_state(self, contact_topics: Sequence[str]) -> None:
        state = self._last_state
        for topic in contact_topics:
            if topic not in state and self._sparse[topic].is_idle(topic):
                state[topic] = self._sparse[topic].zero(topic, self._last_nanoseconds)
        for topic, data in state.items():
            self._publishers[topic].publish(data)
        for publisher, robot in self.state_copies.items():
            publisher.publish(state[f"{prefix_of(robot)}joint_states"])
