"""An executor that is quick on a few subscriptions. The only use of rclpy's private API."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from time import monotonic
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation as private
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

_POLL_TIME = 3e-4  # s


class _HiddenFromExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class Spinner:
    """rclpy's executor rebuilds its wait set from all of a node's entities for every message, which
    takes longer than a whole tick may. This keeps one for the hot, raw subscriptions alone.

    The executor sleeps on everything else in a second thread, and rings when it has found work.
    Every callback runs on the calling thread, inside `with spinner:`.
    """

    _work: Future[Any]

    def __init__(self, node: Node) -> None:
        self._node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._lookout = ThreadPoolExecutor(1)
        self._hidden = _HiddenFromExecutor()
        self._bell = node.create_guard_condition(lambda: None, self._hidden)
        self._hot: list[Subscription] = []
        self._wait_set: Any = None
        self._has_work = self._is_closed = False

    def __enter__(self) -> None:
        self._look_for_work()

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._executor.wake()
        self._lookout.shutdown()
        # A message that came at the very end is dropped, which is no fault.
        warnings.filterwarnings("ignore", "coroutine 'Executor.* was never awaited")

    def subscribe(
        self, kind: type, topic: str, callback: Callable[..., None], qos: QoSProfile | int
    ) -> Subscription:
        """Add a hot subscription. Its callback gets the bytes, and if it takes it, DDS's info."""
        subscription = self._node.create_subscription(
            kind, topic, callback, qos, callback_group=self._hidden, raw=True
        )
        self._hot = [*self._hot, subscription]
        self._wait_set = private.WaitSet(len(self._hot), 1, 0, 0, 0, 0, self._node.context.handle)
        return subscription

    def wait(self, seconds: float) -> None:
        """Deliver the next hot messages. Return early too when there is something to `serve`."""
        wait_set, hot = self._wait_set, self._hot  # a callback may subscribe to more
        wait_set.clear_entities()
        wait_set.add_guard_condition(self._bell.handle)
        for subscription in hot:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(int(seconds * 1e9))
        for index, subscription in enumerate(hot):
            if wait_set.is_ready("subscription", index):
                _deliver(subscription)

    def poll(self, subscriptions: Sequence[Subscription]) -> None:
        """Watch for a hot message briefly without sleeping, which saves waking up for it."""
        end = monotonic() + _POLL_TIME
        while monotonic() < end and not any(map(_deliver, subscriptions)):
            pass

    def serve(self) -> None:
        """Run one of the node's other callbacks, if one is ready."""
        if not self._has_work:
            return
        self._has_work = False
        self.wait(0)  # what was sent before it must not seem to have come after
        handler, _, _ = self._work.result()
        handler()
        self._look_for_work()
        if error := handler.exception():
            raise error

    def spin(self, seconds: float) -> None:
        """Wait for anything at all, for up to `seconds`, and handle it."""
        self.wait(0 if self._has_work else seconds)
        self.serve()

    def _look_for_work(self) -> None:
        self._work = self._lookout.submit(
            self._executor.wait_for_ready_callbacks, condition=self._must_stop
        )
        self._work.add_done_callback(self._ring)

    def _must_stop(self) -> bool:
        return self._is_closed

    def _ring(self, _: object) -> None:
        self._has_work = True
        self._bell.trigger()


def _deliver(subscription: Subscription) -> bool:
    taken = subscription.handle.take_message(subscription.msg_type, True)
    if taken and subscription._callback_type is Subscription.CallbackType.MessageOnly:
        subscription.callback(taken[0])
    elif taken:
        subscription.callback(*taken)
    return bool(taken)
