"""The copy of a scenario in a run's folder, with all that it needs to run again from anywhere."""

import json
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.control.motion.references import File
from torquelab.files import read_tree, write_tree
from torquelab.recording.steering import SteeringWriter
from torquelab.recording.table_writer import TableWriter
from torquelab.robot import stored
from torquelab.robot.description import Description
from torquelab.scenario.document import parse_yaml, yaml_text
from torquelab.scenario.entries import Entry
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.sources import MOST_SETTING_BYTES
from torquelab.settings import plain
from torquelab.simulation.log import Block, LogEntries
from torquelab.world.options import ObjectOptions

SOURCES = Path("sources")
MODEL = SOURCES / f"robot{stored.SUFFIX}"
_EVENTS = SOURCES / "events.jsonl"


def _section(data: dict[str, Any], robot: str) -> Any:
    return data["robots"][robot] if robot else data


def kept_sources(run_or_bag: Path) -> Path | None:
    path = run_or_bag.resolve()
    return next((f / SOURCES for f in (path, *path.parents[:2]) if (f / MODEL).is_file()), None)


def kept_descriptions(run_or_bag: Path) -> dict[str, Description]:
    """Return the robots of a recording. The folder of each is where to look for its packages."""
    if not (sources := kept_sources(run_or_bag)):
        return {}
    files = {"": sources / MODEL.name}
    if (file := sources.with_name("scenario.yaml")).is_file():
        robots = parse_yaml(file.read_bytes(), str(file)).get("robots", {})
        files = {
            name: file.parent / each["robot"]["model"] for name, each in robots.items()
        } or files
    read = cache(stored.read_stored)
    return {name: read(path) for name, path in files.items()}


class KeptScenario:
    """Writes scenario.yaml, with every default spelled out and every path within sources/."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._scenario, self._folder = scenario, folder
        self._places: dict[Path, Path] = {}  # of each controller file and setting's file
        self._objects: dict[int, str] = {}  # the file of each description, which copies share
        (folder / SOURCES).mkdir()
        data = scenario.resolved()
        self._robots: dict[int, str] = {}  # likewise
        for name, instance in scenario.robots.items():
            self._keep_robot(instance, _section(data, name), name)
        if isinstance(ground := data["world"]["ground"], dict) and "image" in ground:
            image = SOURCES / f"terrain{Path(ground['image']).suffix}"
            (folder / image).write_bytes(scenario.sources.image(ground["image"]))
            ground["image"] = str(image)
        for name, options in scenario.options.world.objects.items():
            data["world"]["objects"][name] |= self._keep_object(options)
        for name, entry in scenario.controllers.items():
            _section(data, entry.robot)["controllers"][entry.own_name(name)] |= self._keep(entry)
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
        scenario, steering, data = self._scenario, self._steering, deepcopy(self._data)
        playbacks = ((name, {"playback": file}) for name, file in steering.playbacks.items())
        for name, keys in (*steering.guests.items(), *playbacks):
            robot, _, own = name.rpartition("/")
            _section(data, robot)["controllers"].setdefault(own, {}).update(keys)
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

    def _keep_robot(self, instance: RobotInstance, section: dict[str, Any], name: str) -> None:
        options = instance.options
        section["robot"] |= self._keep_files(instance.builder.as_read)
        for own, entry in instance.controllers.items():
            if (model := entry.filled().model).has_own_files:
                files = self._keep_files(instance.builder_of(model).as_read)
                section["controllers"][own]["model"] = plain(model) | files
        if options.robot.srdf is not None:
            section["robot"]["srdf"] = srdf = str(SOURCES / f"{name or 'robot'}.srdf")
            (self._folder / srdf).write_text(
                instance.sources.srdf(options.robot.srdf), encoding="utf-8"
            )
        if isinstance(options.reference, File):
            section["reference"]["file"] = file = str(
                SOURCES / f"{name and f'{name}_'}reference.csv"
            )
            writer = TableWriter(self._folder / file)
            names = ["time", *(f"{joint}/position" for joint in instance.robot.joints)]
            writer.add(names, np.column_stack(instance.logged(Path(options.reference.file))))
            writer.close()

    def _keep_files(self, whole: Description) -> dict[str, Any]:
        if id(whole) not in self._robots:
            place = MODEL.with_stem(f"robot{len(self._robots) or ''}")
            stored.write_stored(whole, self._folder / place)
            self._robots[id(whole)] = str(place)
        return {"model": self._robots[id(whole)], "arguments": {}, "attach": {}}

    def _keep_object(self, options: ObjectOptions) -> dict[str, Any]:
        if options.mesh is None and options.model is None:
            return {}
        description = self._scenario.host.object_as_read(options)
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
