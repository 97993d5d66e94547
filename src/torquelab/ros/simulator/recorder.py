"""Records in a process of its own, so that a killed simulator still leaves a whole bag."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node

from torquelab.errors import RecordingError
from torquelab.recording.background import Background
from torquelab.recording.folder import RunFiles, claim_folder
from torquelab.ros.options import as_list
from torquelab.ros.simulator.tap import Tap
from torquelab.ros.stores import installed_store
from torquelab.scenario.scenario import Scenario
from torquelab.simulation.log import Block
from torquelab.simulation.simulation import Simulation

_MOST_WAITING_BLOCKS = 16  # past this, physics waits for the disk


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

    def __init__(self, node: Node, simulation: Simulation, folder: Path, topics: list[str]) -> None:
        self.look_for_topics = Tap(node, simulation, topics).look_for_topics
        self.folder = claim_folder(folder)
        self.summary: dict[str, Any] | None = None
        is_real = not simulation.backend.is_simulated  # then time waits for no disk
        self._files = Background(
            partial(_files_of_node, simulation.scenario, folder),
            0 if is_real else _MOST_WAITING_BLOCKS,
        )
        with _failing():
            self._files.await_start()
        simulation.log.listeners.append(self._add)
        simulation.log.is_recorded = True
        self.look_for_topics()

    def _add(self, block: Block) -> None:
        if not self.has_failed:  # the simulator asks, and then closes it
            with _failing():
                self._files.add(block)

    @property
    def has_failed(self) -> bool:
        return self._files.has_failed

    def close(self) -> None:
        """Wait until all is written. Raise RecordingError if it could not be."""
        with _failing():
            self._files.close(self.summary)


@contextmanager
def _failing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RecordingError(str(error)) from error


def _files_of_node(scenario: Scenario, folder: Path) -> RunFiles:
    for name, entry in scenario.controllers.items():  # over ROS, each one answers anew
        scenario.controllers[name] = replace(entry, playback=None)
    return RunFiles(scenario, folder, folder, installed_store(), is_apart=False)
