"""What tells overlaid runs apart: their folders' names, and the settings that differ."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from torquelab.recording.kept import SOURCES
from torquelab.scenario.document import parse_yaml

_SHOWN_ELSEWHERE = ("description", "events", "expect", "format")


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Name each path by as few of its last parts as no other has."""

    def name(path: Path) -> str:
        others = {other.parts for other in paths} - {path.parts}
        for count in range(1, len(path.parts)):
            if all(other[-count:] != path.parts[-count:] for other in others):
                break
        return "/".join(path.parts[-count:])

    return [*map(name, paths)]


def differing_settings(folders: Sequence[Path]) -> dict[str, list[str]]:
    """Return each run's value of every key that they don't share, or its copy of a file."""
    runs = [dict(_settings(folder)) for folder in folders]
    rows = {key: [own.get(key, "-") for own in runs] for run in runs for key in run}
    return {key: values for key, values in rows.items() if len(set(values)) > 1}


def _settings(folder: Path) -> Iterator[tuple[str, str]]:
    file = folder / "scenario.yaml"
    for key, value in parse_yaml(file.read_bytes(), str(file)).items():
        if key not in _SHOWN_ELSEWHERE:
            yield from _flattened(key, value)
    for source in sorted(path for path in (folder / SOURCES).rglob("*") if path.is_file()):
        digest = hashlib.sha256(source.read_bytes()).hexdigest()[:6]
        yield str(source.relative_to(folder)), f"version {digest}"


def _flattened(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flattened(f"{key}.{name}", item)
    elif value is not None:
        yield key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
