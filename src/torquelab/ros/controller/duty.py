"""Whether a controller node drives, and what it last answered."""

from collections.abc import Callable

from rclpy.node import Node

from torquelab.errors import InputError
from torquelab.ros.protocol import Request, Status
from torquelab.simulation.host import Host


class Duty:
    def __init__(self, node: Node, host: Host) -> None:
        self.node, self.name, self.host = node, host.entry.name, host
        self.robot = host.controller.robot
        self.request: Request | None = None  # the last one answered
        self.watchers: list[Callable[[], None]] = []  # called after each answer, and on any switch
        self._status = Status(0, 0, {})

    @property
    def is_driving(self) -> bool:
        if self.request is None:
            return False
        activation, status = self.request.activation, self._status
        is_newer = activation.simulator != status.simulator or activation.number > status.activation
        return is_newer or status.active.get(self.name) == activation.number

    def driving_request(self) -> Request:
        if not (self.request and self.is_driving):
            raise InputError(f"'{self.name}' is on standby; switch to it first")
        return self.request

    def note(self, news: Request | Status) -> None:
        """Take in a request that has been answered, or the simulator's status."""
        if isinstance(news, Status):
            self._status = news
        else:
            self.request = news
        for callback in self.watchers:
            callback()
