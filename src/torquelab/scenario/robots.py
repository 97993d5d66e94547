"""A scenario with several robots, as a scenario for each of them alone."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import filter as matches
from typing import Any

from torquelab.errors import InputError, unknown, within
from torquelab.robot.description import Description
from torquelab.robot.options import RobotOptions
from torquelab.robot.scene_file import only_robot, robot_bodies, separate_robots
from torquelab.scenario.document import Document
from torquelab.scenario.entries import refuse_bad_name
from torquelab.scenario.events import names_of
from torquelab.scenario.sources import Sources
from torquelab.settings import fill

MOST_ROBOTS = 64
ENTRY_KEYS = (
    *("robot", "initial", "reference", "sensors", "controllers", "active"),
    *("frames", "settling_band", "seed"),
)

_OF_ALL = ("robots", "events", "expect", "active")

Data = dict[str, Any]


def robot_documents(document: Document, sources: Sources) -> dict[str, Document]:
    """Return one for each robot, with no events. A scenario of one `robot` has none."""
    data = document.data
    entries = _written(data, sources) if "robots" in data else _of_one_file(data, sources)
    shared = {key: value for key, value in data.items() if key not in (*_OF_ALL, *ENTRY_KEYS[:-1])}
    if len(entries) > MOST_ROBOTS:
        raise InputError(
            f"it has {len(entries)} robots, and the limit is {MOST_ROBOTS}", ("robots",)
        )
    active = data.get("active") if entries else None
    chosen = [
        name.partition("/")
        for name in names_of(active if isinstance(active, list) else active and str(active))
    ]
    for robot, slash, _ in chosen:
        if ("robots" in data or slash) and robot not in entries:
            raise unknown("robot", robot, entries, ("active",))
    for name, entry in entries.items():
        if own := [law or robot for robot, slash, law in chosen if robot == name or not slash]:
            entry["active"] = own
    return {
        name: replace(document, data=shared | entry, source=b"") for name, entry in entries.items()
    }


@contextmanager
def within_entry(document: Document, name: str) -> Iterator[None]:
    """Place an InputError that is about one of a robot's own keys under that robot."""
    try:
        yield
    except InputError as error:
        if "robots" in document.data and error.key[:1] and error.key[0] in ENTRY_KEYS:
            error.key = ("robots", name, *error.key)
        raise


def _written(data: Data, sources: Sources) -> dict[str, Data]:
    for key in (key for key in data if key in ENTRY_KEYS and key not in ("active", "seed")):
        raise InputError("belongs inside an entry of `robots`", (key,))
    if not (isinstance(data["robots"], dict) and data["robots"]):
        raise InputError("must be a map of robots by name", ("robots",))
    entries = {}
    for name, entry in data["robots"].items():
        with within("robots", name):
            refuse_bad_name(name, "a robot's name becomes a ROS namespace")
            if not (isinstance(entry, dict) and "robot" in entry):
                raise InputError("needs the key 'robot'")
            for key in entry.keys() - {*ENTRY_KEYS}:
                raise unknown("key", key, ENTRY_KEYS, (key,))
            entries[name] = dict(entry)
            if len(data["robots"]) <= MOST_ROBOTS:
                options, whole = _read(entry, sources)
                if options.body is None and name in separate_robots(whole):
                    entries[name]["robot"] = entry["robot"] | {"body": name}
    return entries


def _of_one_file(data: Data, sources: Sources) -> dict[str, Data]:
    """Each free robot of an MJCF gets the scenario's keys, less what names another's joints."""
    if "robot" not in data:
        return {}
    options, whole = _read(data, sources)
    if options.body is not None or not separate_robots(whole):
        return {}
    entries = {}
    for body in robot_bodies(whole):
        own = _names(only_robot(whole, body))
        entry = {
            key: _without(data[key], own, _names(whole)) for key in ENTRY_KEYS[:-1] if key in data
        }
        entry["robot"]["body"] = body
        if isinstance(laws := entry.get("controllers"), dict):
            is_idle = {
                n for n, law in laws.items() if isinstance(law, dict) and law.get("joints") == []
            }
            entry["controllers"] = {name: law for name, law in laws.items() if name not in is_idle}
        entry.pop("active", None)
        entries[re.sub(r"\W|^(?=[\d_])", "x", body, flags=re.ASCII)] = entry
    return entries


def _read(entry: Data, sources: Sources) -> tuple[RobotOptions, Description]:
    with within("robot"):
        options = fill(RobotOptions, entry["robot"])
        return options, sources.robot(options)


def _names(description: Description) -> list[str]:
    return [*description.links, *(j.name for j in (*description.joints, *description.actuators))]


def _without(value: Any, own: Collection[str], every: Collection[str], key: str = "") -> Any:
    def is_anothers(name: Any) -> bool:
        return isinstance(name, str) and bool(matches(every, name)) and not matches(own, name)

    if isinstance(value, dict):
        is_by_name = key not in ("", "controllers")
        items = ((k, v) for k, v in value.items() if not (is_by_name and is_anothers(k)))
        return {name: _without(item, own, every, name) for name, item in items}
    if key == "joints" and isinstance(value, str):
        value = [value]
    if isinstance(value, list):
        return [_without(item, own, every, key) for item in value if not is_anothers(item)]
    return value
