"""Ending in good order once nobody reads the output: the terminal closed, or the launch died."""

import os
import select
import signal
from collections.abc import Callable


def on_hangup(end: Callable[[], object]) -> None:
    """Call `end` when the terminal closes, unless nohup has asked to go on."""

    def handle(*_: object) -> None:
        drop_dead_output()
        end()

    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handle)


def drop_dead_output() -> None:
    """Send stdout and stderr nowhere if their reader is gone, since a print would then raise."""
    poller = select.poll()
    for descriptor in (1, 2):
        poller.register(descriptor, select.POLLERR | select.POLLHUP)
    with open(os.devnull, "wb") as nowhere:
        for descriptor, _ in poller.poll(0):
            os.dup2(nowhere.fileno(), descriptor)
