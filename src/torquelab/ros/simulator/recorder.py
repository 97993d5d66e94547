"""Records in a process of its own, fed through a pipe.

A pipe loses nothing, unlike a subscription. And if the simulator is killed, the recorder sees the
pipe close and still finishes the bag.
"""

import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.node import Node

from torquelab.errors import RecordingError, TorquelabError
from torquelab.process import prints_to_stderr
from torquelab.recording.folder import RunFiles, claim_folder
from torquelab.ros.options import as_list
from torquelab.ros.simulator.tap import Tap
from torquelab.ros.stores import open_store
from torquelab.simulation.log import Block
from torquelab.simulation.simulation import Simulation

_MOST_WAITING_BLOCKS = 16  # past this, physics waits for the disk
_READY = "recording"


@contextmanager
def recording(
    node: Node, simulation: Simulation, folder: str, topics: list[str] | str
) -> Iterator["Recorder | None"]:
    """Record a run from its start, if there is a folder."""
    if not folder:
        yield None
        return
    recorder = Recorder(node, simulation, Path(folder).expanduser(), as_list(topics))
    try:
        yield recorder
    finally:
        recorder.close()
        print(f"Recorded in {recorder.folder}", flush=True)


class Recorder:
    """Set `summary` before it is closed."""

    _process: Any

    def __init__(self, node: Node, simulation: Simulation, folder: Path, topics: list[str]) -> None:
        self.look_for_topics = Tap(node, simulation, topics).look_for_topics
        self.folder = claim_folder(folder)
        self.summary: dict[str, Any] | None = None
        # A session of its own keeps Ctrl-C from it; the simulator ends it.
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        is_real = not simulation.backend.is_simulated  # then time waits for no disk
        self._waiting: queue.Queue[bytes | None] = queue.Queue(
            0 if is_real else _MOST_WAITING_BLOCKS
        )
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()
        self._waiting.put(pickle.dumps((simulation.scenario, folder)))
        self._await_start()
        simulation.log.listeners.append(self._add)
        simulation.log.is_recorded = True
        self.look_for_topics()

    def _await_start(self) -> None:
        if (line := self._process.stdout.readline().decode().strip()) != _READY:
            raise RecordingError(line or "the recorder did not start")

    def _add(self, block: Block) -> None:
        self._waiting.put(pickle.dumps(block))

    @property
    def has_failed(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        """Wait until all is written. Raise RecordingError if it could not be."""
        self._waiting.put(pickle.dumps(self.summary))
        self._waiting.put(None)
        self._feeder.join()
        reason = self._process.stdout.read().decode().strip()
        if self._process.wait():
            raise RecordingError(
                reason or f"the recorder ended with status {self._process.returncode}"
            )

    def _feed(self) -> None:
        while (data := self._waiting.get()) is not None:
            with suppress(BrokenPipeError):  # has_failed tells the simulator
                self._process.stdin.write(data)
                self._process.stdin.flush()
        with suppress(BrokenPipeError):
            self._process.stdin.close()


def _record() -> None:
    summary = None
    with prints_to_stderr():
        scenario, folder = pickle.load(sys.stdin.buffer)
        for name, entry in scenario.controllers.items():  # over ROS, each one answers anew
            scenario.controllers[name] = replace(entry, playback=None)
        files = RunFiles(scenario, folder, folder, open_store)
    print(_READY, flush=True)
    try:
        with suppress(EOFError, pickle.UnpicklingError):  # the simulator was killed
            while isinstance(item := pickle.load(sys.stdin.buffer), Block):
                files.add(item)
            summary = item
    finally:
        files.close(summary)


if __name__ == "__main__":
    try:
        _record()
    except TorquelabError as error:
        print(error)
        sys.exit(1)
