"""A scenario with other values, and its file in another folder."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from textwrap import wrap
from typing import Any

from torquelab.scenario.document import Document, yaml_text
from torquelab.scenario.scenario import Scenario
from torquelab.settings import with_keys
from torquelab.share import shipped_policies, shipped_robots

DRAWS = "draws.jsonl"  # in a folder of `identify`: a map of keys to values on each line


def with_values(document: Document, values: Mapping[tuple[str, ...], Any]) -> Document:
    """What a shipped scenario expects is dropped, as with any change to it."""
    data = {k: v for k, v in document.data.items() if k != "expect" or not document.is_as_shipped}
    overridden = (*document.overridden, *values)
    return replace(document, data=with_keys(data, values), overridden=overridden)


def write_scenario(scenario: Scenario, folder: Path, heading: str) -> Path:
    """Write its keys as they were given, with each path leading there from the new folder."""
    for entry in scenario.controllers.values():
        entry.paths(lambda path: path)
    names = scenario.sources.names() - {*shipped_robots(), *shipped_policies()}

    def moved(name: str) -> str:
        old = scenario.document.folder / name
        if str(Path(name)) not in names or Path(name).is_absolute() or not old.exists():
            return name
        ends = old.resolve(), folder.resolve()
        is_near = Path(os.path.commonpath(ends)).parent.name
        return os.path.relpath(*ends) if is_near else str(ends[0])

    def relocated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: relocated(item) for key, item in value.items()}
        if isinstance(value, list):
            return [relocated(item) for item in value]
        if not isinstance(value, str):
            return value
        file, colon, law = value.rpartition(":")
        return moved(file) + colon + law if file.lower().endswith(".py") else moved(value)

    file, comment = folder / "scenario.yaml", "".join(f"# {line}\n" for line in wrap(heading, 98))
    file.write_text(comment + yaml_text(relocated(scenario.document.data)), "utf-8")
    return file
