"""Publishes what a controller logs, and how it tracks, while anyone listens."""

from typing import Any

import numpy as np
from rclpy.node import Node

from torquelab.messages.signals import signal_template, signal_topic
from torquelab.ros.conversion import message_class, serialize
from torquelab.signals import Command, Observation
from torquelab.simulation.host import Host

_TRACKING = ("reference", "error", "command")
_DEPTH = 1000
_TICKS_PER_LOOK = 20  # for subscribers to the tracking signals


class SignalPublisher:
    def __init__(self, node: Node, host: Host) -> None:
        self._node, self._host = node, host
        self._outlets: dict[str, tuple[Any, Any]] = {}  # a publisher and a template, by name
        self._logged: set[str] = set()
        self._tracking = _TRACKING if host.entry.law.type.tracks_reference else ()
        self._ticks, self._is_watched = 0, False
        for name in self._tracking if host.entry.is_scored else ():
            self._outlet(name, host.entry.owned)

    def publish(self, seen: Observation, command: Command) -> None:
        host = self._host
        for name, value in host.notes.signals.items() if host.notes else ():
            self._publish(name, value)
        if self._ticks % _TICKS_PER_LOOK == 0:
            outlets = (self._outlets[name][0] for name in self._tracking if name in self._outlets)
            self._is_watched = any(outlet.get_subscription_count() for outlet in outlets)
        self._ticks += 1
        if self._is_watched:
            target = host.controller.reference.at(seen.time).q
            values = target, host.controller.robot.difference(seen.q, target), command.effort
            for name, whole in zip(_TRACKING, values, strict=True):
                if name not in self._logged:
                    self._send(*self._outlet(name, host.entry.owned), whole[host.entry.owned])

    def _publish(self, name: str, value: Any) -> None:
        if name not in self._logged:  # the law's own replaces ours of that name
            self._logged.add(name)
            if name in self._outlets:
                self._node.destroy_publisher(self._outlets.pop(name)[0])
        self._send(*self._outlet(name, value), value)

    def _outlet(self, name: str, like: Any) -> tuple[Any, Any]:
        if name not in self._outlets:
            kind, template = signal_template(serialize, like)
            topic = signal_topic(self._node.get_name(), name)
            self._outlets[name] = (
                self._node.create_publisher(message_class(kind), topic, _DEPTH),
                template,
            )
        return self._outlets[name]

    @staticmethod
    def _send(publisher: Any, template: Any, value: Any) -> None:
        if publisher.get_subscription_count():
            publisher.publish(template.encode(0, np.array(value, dtype=float)))
