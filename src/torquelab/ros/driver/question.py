"""A service call that never blocks the driver."""

import math
from time import monotonic
from typing import Any

from rclpy.node import Node

_PATIENCE = 0.5  # s; a reply is lost if its server has not found the client yet


class Question:
    def __init__(self, node: Node, kind: Any, service: str, request: Any) -> None:
        self._node, self._request = node, request
        self._client = node.create_client(kind, service)
        self._futures: list[Any] = []
        self._asked = -math.inf

    @property
    def is_answered(self) -> bool:
        return any(future.done() for future in self._futures)

    def reply(self) -> Any:
        """Ask, or ask again. Return the reply once it is there, and None until then."""
        for future in self._futures:
            if future.done():
                return future.result()
        if monotonic() > self._asked + _PATIENCE and self._client.service_is_ready():
            self._drop(keep=1)
            self._futures.append(self._client.call_async(self._request))
            self._asked = monotonic()
        return None

    def renew(self) -> None:
        """Forget the reply, so that the next call asks anew."""
        self._drop(keep=0)
        self._asked = -math.inf

    def close(self) -> None:
        self._node.destroy_client(self._client)

    def _drop(self, keep: int) -> None:
        while len(self._futures) > keep:
            self._client.remove_pending_request(self._futures.pop(0))
