"""What a run's folder keeps of all that came from outside, so that the run repeats."""

import csv
import json
from pathlib import Path
from typing import IO, Any

from torquelab.simulation.log import LogEntries

EVENTS = "events.jsonl"
_PLAYBACK = Path("sources", "playback")
_MOST_INLINE_BYTES = 16 * 2**10


class SteeringWriter:
    """Writes every event as it happens, and the playback of each controller that needs one.

    Attributes:
        is_steered: whether any event came from outside.
        guests: the keys of each controller from another scenario, by name.
        playbacks: the file of each, likewise.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, IO[str]] = {}
        self.is_steered = False
        self.guests: dict[str, dict[str, Any]] = {}
        self.playbacks: dict[str, str] = {}

    def add(self, entries: LogEntries) -> bool:
        """Return whether the scenario must now be written again."""
        before = self._extent()
        self.guests |= entries.guests
        for event, is_live in entries.events:
            self.is_steered |= is_live
            self._file(Path(EVENTS)).write(json.dumps(event) + "\n")
        for name, rows in entries.playback.items():
            self.playbacks[name] = str(place := _PLAYBACK / f"{name}.csv")
            csv.writer(self._file(place), lineterminator="\n").writerows(rows)
        for file in self._files.values():
            file.flush()
        return self._extent() != before

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def events(self, is_final: bool) -> list[Any] | str:
        """Return the scenario's `events`: a few in full, or else the file's name."""
        path = self._folder / EVENTS
        if not path.exists():
            return []
        if is_final and path.stat().st_size <= _MOST_INLINE_BYTES:
            return [json.loads(line) for line in path.read_bytes().splitlines()]
        return EVENTS

    def _extent(self) -> tuple[bool, int, int]:
        return self.is_steered, len(self.guests), len(self.playbacks)

    def _file(self, place: Path) -> IO[str]:
        if place not in self._files:
            (self._folder / place).parent.mkdir(parents=True, exist_ok=True)
            self._files[place] = (self._folder / place).open("w", newline="", encoding="utf-8")
        return self._files[place]
