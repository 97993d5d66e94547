"""The other files that a scenario names."""

import pickle
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from torquelab.control import catalog
from torquelab.control.code import Code
from torquelab.files import Tree, read_bytes, read_tree, write_tree
from torquelab.physics.ground import MOST_IMAGE_BYTES, read_heights
from torquelab.robot.description import Description
from torquelab.robot.hulls import with_hulls
from torquelab.robot.options import RobotOptions
from torquelab.robot.reading import locate_robot, read_description
from torquelab.signals import Array

Value = TypeVar("Value")

MOST_SETTING_BYTES = 256 * 2**20  # of the file or folder that a Path setting names


class Sources:
    """Reads each file once. Pickled, it serves a process that doesn't have the files."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[tuple[Any, ...], Any] = {}

    def path(self, name: str | Path) -> Path:
        return self._once(
            ("path", str(name)), lambda: (self._folder / Path(name).expanduser()).resolve()
        )

    def description(self, options: RobotOptions, hulls: bool = False) -> Description:
        arguments = options.xacro_arguments
        key = ("description", options.model, *sorted(arguments.items()), hulls)
        if hulls:
            return self._once(key, lambda: with_hulls(self.description(options)))
        return self._once(
            key, lambda: read_description(locate_robot(options.model, self._folder), arguments)
        )

    def image(self, name: str) -> bytes:
        return self._once(("image", name), lambda: read_bytes(self.path(name), MOST_IMAGE_BYTES))

    def heights(self, name: str) -> Array:
        return self._once(
            ("heights", name), lambda: read_heights(self.image(name), self.path(name))
        )

    def law(self, kind: str) -> catalog.Law:
        home, colon, name = kind.rpartition(":")
        if not colon:
            return catalog.Law(catalog.built_in(kind))
        if not home.lower().endswith(".py"):
            return catalog.in_module(home, name)
        return catalog.in_file(self._once(("code", home), lambda: Code.read(self.path(home))), name)

    def setting_path(self, name: Path) -> Path:
        """Return where a Path setting leads, or to a copy if what was carried is not there."""
        path = self.path(name)
        carried = self._read.get(("content", path))
        return path if carried is None else _holding(path, carried)

    def carry(self, path: Path) -> Path:
        """Take along the file or folder that a Path setting leads to, if there is one."""
        if path.exists():
            self._once(("content", path), lambda: read_tree(path, MOST_SETTING_BYTES))
        return path

    def fingerprint(self) -> bytes:
        """Return what changes whenever a file that was read does."""
        return pickle.dumps(list(self._read.values()))

    def _once(self, key: tuple[Any, ...], read: Callable[[], Value]) -> Value:
        if key not in self._read:
            self._read[key] = read()
        value: Value = self._read[key]
        return value


@cache
def _holding(path: Path, content: Tree) -> Path:
    if path.exists() and read_tree(path, MOST_SETTING_BYTES) == content:
        return path
    copy = Path(tempfile.mkdtemp(dir=_copies().name)) / path.name
    write_tree(copy, content)
    return copy


@cache
def _copies() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="torquelab-")
