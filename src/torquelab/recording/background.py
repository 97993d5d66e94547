"""A writer in a process of its own, fed through a pipe.

It works on another core, and a pipe loses nothing. If its owner is killed, it sees the pipe close
and still finishes its file.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from torquelab.errors import TorquelabError
from torquelab.process import prints_to_stderr

_READY = "ready"


class Background:
    """Stands for what `create` returns. Calls are made in order, and return nothing.

    Once the writer has failed, a call raises OSError with its reason.
    """

    def __init__(self, create: Callable[[], Any], most_waiting: int) -> None:
        """Past `most_waiting` calls, the next one waits for the writer. With 0, none ever does."""
        # A session of its own keeps Ctrl-C from it; its owner ends it.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._waiting: queue.Queue[bytes | None] = queue.Queue(most_waiting)
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()
        self._waiting.put(pickle.dumps(create))
        self._is_closed, self._last_size = False, 0

    def __getattr__(self, method: str) -> Callable[..., None]:
        return partial(self._call, method)

    @property
    def has_failed(self) -> bool:
        return bool(self._process.poll())

    @property
    def backlog(self) -> int:
        """About how many bytes of calls it has yet to work through."""
        return (self._waiting.qsize() + 2) * self._last_size

    def await_start(self) -> None:
        if (line := self._process.stdout.readline().decode().strip()) != _READY:
            raise OSError(line or "its writer did not start")

    def close(self, *arguments: Any) -> None:
        """Close the writer with these, and wait until all is written."""
        if self._is_closed:
            return
        self._is_closed = True
        self._waiting.put(pickle.dumps(("close", arguments)))
        self._waiting.put(None)
        self._feeder.join()
        with self._process.stdout as said:
            reason = said.read().decode().removeprefix(_READY).strip()
        if status := self._process.wait():
            raise OSError(reason or f"its writer ended with status {status}")

    def _call(self, method: str, *arguments: Any) -> None:
        if self.has_failed:
            return self.close()
        self._waiting.put(data := pickle.dumps((method, arguments), pickle.HIGHEST_PROTOCOL))
        self._last_size = len(data)
        return None

    def _feed(self) -> None:
        while (data := self._waiting.get()) is not None:
            with suppress(BrokenPipeError):  # has_failed tells
                self._process.stdin.write(data)
                self._process.stdin.flush()
        with suppress(BrokenPipeError):
            self._process.stdin.close()


def _serve() -> None:
    with prints_to_stderr():
        writer, closing = pickle.load(sys.stdin.buffer)(), ()
    try:
        with suppress(BrokenPipeError):
            os.write(1, f"{_READY}\n".encode())
        with suppress(EOFError, pickle.UnpicklingError):  # its owner was killed
            while (call := pickle.load(sys.stdin.buffer))[0] != "close":
                getattr(writer, call[0])(*call[1])
            closing = call[1]
    finally:
        writer.close(*closing)


if __name__ == "__main__":
    try:
        _serve()
    except (TorquelabError, OSError) as error:
        print(getattr(error, "strerror", None) or error)
        sys.exit(1)
