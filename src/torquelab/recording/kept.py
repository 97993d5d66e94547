"""The copy of a scenario in a run's folder, with all that it needs to run again from anywhere."""

import json
from pathlib import Path
from typing import Any

from torquelab.files import read_tree, write_tree
from torquelab.recording.steering import SteeringWriter
from torquelab.robot import stored
from torquelab.robot.description import Description
from torquelab.scenario.document import yaml_text
from torquelab.scenario.entries import Entry
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.sources import MOST_SETTING_BYTES
from torquelab.settings import plain
from torquelab.simulation.log import Block, LogEntries
from torquelab.world.options import ObjectOptions

SOURCES = Path("sources")
MODEL = SOURCES / f"robot{stored.SUFFIX}"
_EVENTS = SOURCES / "events.jsonl"
_SRDF = SOURCES / "robot.srdf"


def kept_sources(run_or_bag: Path) -> Path | None:
    path = run_or_bag.resolve()
    return next((f / SOURCES for f in (path, *path.parents[:2]) if (f / MODEL).is_file()), None)


def kept_description(run_or_bag: Path) -> Description | None:
    """Return the robot of a recording. Its folder is where to look for its packages."""
    sources = kept_sources(run_or_bag)
    return stored.read_stored(sources / MODEL.name) if sources else None


class KeptScenario:
    """Writes scenario.yaml, with every default spelled out and every path within sources/."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._scenario, self._folder = scenario, folder
        self._places: dict[Path, Path] = {}  # of each controller file and setting's file
        self._objects: dict[int, str] = {}  # the file of each description, which copies share
        (folder / SOURCES).mkdir()
        data = scenario.resolved()
        stored.write_stored(scenario.builder.as_read, folder / MODEL)
        data["robot"] |= {"model": str(MODEL), "arguments": {}}
        if isinstance(ground := data["world"]["ground"], dict) and "image" in ground:
            image = SOURCES / f"terrain{Path(ground['image']).suffix}"
            (folder / image).write_bytes(scenario.sources.image(ground["image"]))
            ground["image"] = str(image)
        if scenario.options.robot.srdf is not None:
            text = scenario.sources.srdf(scenario.options.robot.srdf)
            (folder / _SRDF).write_text(text, encoding="utf-8")
            data["robot"]["srdf"] = str(_SRDF)
        for name, options in scenario.options.world.objects.items():
            data["world"]["objects"][name] |= self._keep_object(options)
        for name, entry in scenario.controllers.items():
            data["controllers"][name] |= self._keep(entry)
        if isinstance(data["events"], str):
            lines = (json.dumps(plain(event)) + "\n" for event in scenario.timeline.events)
            (folder / _EVENTS).write_text("".join(lines), encoding="utf-8")
            data["events"] = str(_EVENTS)
        self._data, self._steering, self._last_step = data, SteeringWriter(folder), 0
        self._write(is_final=False)

    def add(self, block: Block) -> None:
        self._last_step = block.first_step + len(block) - 1
        self.add_steering(block.entries)

    def add_steering(self, entries: LogEntries) -> None:
        if self._steering.add(entries):
            self._write(is_final=False)

    def finish(self, has_failed: bool) -> None:
        """Add the steering, and the modules that the controllers turned out to import."""
        self._last_step += has_failed  # the step that could not be taken is part of the run
        self._steering.close()
        self._write(is_final=True)
        for entry in self._scenario.controllers.values():
            for file in entry.law.scope.files_found_late if entry.law.scope else ():
                self._write_beside(entry, file, file.read_bytes())

    def _write(self, is_final: bool) -> None:
        scenario, steering, data = self._scenario, self._steering, dict(self._data)
        data["controllers"] = controllers = data["controllers"] | steering.guests
        for name, file in steering.playbacks.items():
            controllers[name] = controllers[name] | {"playback": file}
        if steering.is_steered:
            data["events"] = steering.events(is_final)
            data["expect"] = {} if scenario.document.is_as_shipped else data["expect"]
        is_cut_short = steering.is_steered or steering.playbacks or scenario.steps is None
        if is_final and is_cut_short:
            data["duration"] = self._last_step / scenario.clock.rate
            if not steering.is_steered and scenario.timeline.events:
                data["events"] = steering.events(is_final)
        draft = self._folder / "scenario.draft"
        draft.write_text(yaml_text(data), encoding="utf-8")
        draft.replace(self._folder / "scenario.yaml")

    def _keep_object(self, options: ObjectOptions) -> dict[str, Any]:
        if options.mesh is None and options.model is None:
            return {}
        description = self._scenario.builder.object_as_read(options)
        if id(description) not in self._objects:
            place = SOURCES / f"object{len(self._objects)}{stored.SUFFIX}"
            stored.write_stored(description, self._folder / place)
            self._objects[id(description)] = str(place)
        key = "model" if options.mesh is None else "mesh"
        return {key: self._objects[id(description)], "scale": 1.0, "arguments": {}}

    def _keep(self, entry: Entry) -> dict[str, Any]:
        """Return those of its keys that name a file."""
        keys: dict[str, Any] = plain(entry.paths(self._keep_setting))
        if entry.law.scope:
            code = entry.law.scope.code
            place = self._places.setdefault(code.main.file, SOURCES / "controllers" / entry.name)
            for file in code.named_files():
                if file.stat().st_size <= MOST_SETTING_BYTES:
                    self._write_beside(entry, file, file.read_bytes())
            for module in (code.main, *code.neighbours):
                self._write_beside(entry, module.file, module.source)
            keys["type"] = f"{place / code.main.file.name}:{entry.type.rpartition(':')[2]}"
        return keys

    def _write_beside(self, entry: Entry, file: Path, content: bytes) -> None:
        assert entry.law.scope
        code = entry.law.scope.code
        place = self._places[code.main.file] / file.relative_to(code.folder)
        write_tree(self._folder / place, ((Path(), content),))

    def _keep_setting(self, path: Path) -> Path:
        if not path.exists():  # the controller will make it
            return Path(path.name)
        if path not in self._places:
            self._places[path] = SOURCES / "files" / str(len(self._places)) / path.name
            write_tree(self._folder / self._places[path], read_tree(path, MOST_SETTING_BYTES))
        return self._places[path]
