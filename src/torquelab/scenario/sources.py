"""The other files that a scenario names."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from torquelab.control import catalog
from torquelab.control.base import Controller
from torquelab.files import read_bytes
from torquelab.physics.ground import read_heights
from torquelab.robot.description import Description
from torquelab.robot.hulls import with_hulls
from torquelab.robot.options import RobotOptions
from torquelab.robot.reading import locate_robot, read_description
from torquelab.share import shipped_robots
from torquelab.signals import Array

Value = TypeVar("Value")

MOST_SOURCE_BYTES = 2**20


class Sources:
    """Reads each file once. Pickled, it serves a process that doesn't have the files."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[tuple[Any, ...], Any] = {}

    def path(self, name: str) -> Path:
        return self._once(
            ("path", name), lambda: (self._folder / Path(name).expanduser()).resolve()
        )

    def robot_address(self, model: str) -> str:
        """Return a name for the robot that holds from any folder."""
        return model if model in shipped_robots() else str(self._robot_path(model))

    def description(self, options: RobotOptions, hulls: bool = False) -> Description:
        arguments = options.xacro_arguments
        key = ("description", options.model, *sorted(arguments.items()), hulls)
        if hulls:
            return self._once(key, lambda: with_hulls(self.description(options)))
        return self._once(key, lambda: read_description(self._robot_path(options.model), arguments))

    def heights(self, image: str) -> Array:
        return self._once(("heights", image), lambda: read_heights(self.path(image)))

    def law(self, kind: str) -> tuple[type[Controller], str]:
        """Return a controller type's class, and a name for the type that holds from any folder."""
        home, colon, name = kind.rpartition(":")
        if not colon:
            return catalog.built_in(kind), kind
        if not home.lower().endswith(".py"):
            return catalog.class_in(catalog.imported(home), name), kind
        path = self.path(home)
        source = self._once(("source", home), lambda: read_bytes(path, MOST_SOURCE_BYTES))
        return catalog.class_in(catalog.executed(path, source), name), f"{path}:{name}"

    def law_folders(self) -> list[Path]:
        """Return the folder of each controller file that was read."""
        return [self.path(key[1]).parent for key in self._read if key[0] == "source"]

    def fingerprint(self) -> bytes:
        """Return what changes whenever a file that was read does."""
        return pickle.dumps(list(self._read.values()))

    def _robot_path(self, model: str) -> Path:
        return self._once(("robot", model), lambda: locate_robot(model, self._folder))

    def _once(self, key: tuple[Any, ...], read: Callable[[], Value]) -> Value:
        if key not in self._read:
            self._read[key] = read()
        value: Value = self._read[key]
        return value
