"""What the launch files share."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from launch.events import Shutdown

from torquelab.errors import InputError
from torquelab.ros.discovery import refuse_unconfinable
from torquelab.ros.terminal import on_hangup


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"torquelab: {error.keyed()}", file=sys.stderr, flush=True)
        os._exit(2)  # launch itself can only end with 0 or 1


def prepare(context: Any, network: bool) -> None:
    """Refuse a middleware that could leak, and make closing the terminal a normal end."""
    if not network:
        refuse_unconfinable("network:=true")
    shutdown, loop = Shutdown(reason="the terminal was closed"), context.asyncio_loop
    on_hangup(
        lambda: loop.is_closed() or loop.call_soon_threadsafe(context.emit_event_sync, shutdown)
    )


def full_namespace(context: Any, given: str = "") -> str:
    """Put a relative namespace under the one that an including launch file has pushed."""
    pushed = str(context.launch_configurations.get("ros_namespace") or "").rstrip("/")
    # A file that pushes its own argument `namespace` also hands it down, without meaning to.
    if not given or pushed.endswith("/" + given.rstrip("/")):
        return pushed or "/"
    return given if given.startswith("/") else f"{pushed}/{given}"
