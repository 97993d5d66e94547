"""The other files that a scenario names."""

import os
import pickle
import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from torquelab.control.loading import catalog
from torquelab.control.loading.code import Code
from torquelab.errors import InputError, within
from torquelab.files import Tree, read_bytes, read_tree, write_tree
from torquelab.logs.log import JointLog, read_log
from torquelab.robot import stored
from torquelab.robot.attaching import attached
from torquelab.robot.description import Description
from torquelab.robot.hulls import with_hulls
from torquelab.robot.macros import expanded
from torquelab.robot.options import Attachment, RobotOptions
from torquelab.robot.packages import find_file
from torquelab.robot.reading import locate_robot, read_description
from torquelab.robot.scene_file import as_a_part, parted
from torquelab.robot.xml_file import read_xml, xml_text
from torquelab.scenario.events import Event
from torquelab.scenario.timeline import MOST_EVENT_BYTES, parse_events
from torquelab.settings import Vector3
from torquelab.share import shipped_policies
from torquelab.signals import Array
from torquelab.world.ground import MOST_IMAGE_BYTES, read_heights
from torquelab.world.solids import from_mesh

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

    def description(self, model: str, arguments: Mapping[str, Any]) -> Description:
        return self._once(
            ("description", model, *sorted(arguments.items())),
            lambda: read_description(locate_robot(model, self._folder), arguments),
        )

    def solid(self, model: str, arguments: Mapping[str, Any], is_concave: bool) -> Description:
        """Return a description with its collision meshes ready. Its objects' may be concave."""

        def read() -> Description:
            description = self.description(model, arguments)
            trees = [description] if is_concave else parted(description, ())[1].values()
            return with_hulls(description, {link for tree in trees for link in tree.links})

        return self._once(("solid", model, *sorted(arguments.items()), is_concave), read)

    def robot(self, options: RobotOptions, is_concave: bool | None = None) -> Description:
        """Return a robot's file with its attachments. Unless `is_concave` is None, it is solid."""

        def read(own: RobotOptions | Attachment) -> Description:
            with within("model"):
                if is_concave is None:
                    return self.description(own.model, own.arguments)
                return self.solid(own.model, own.arguments, is_concave)

        def join() -> Description:
            whole = read(options)
            for name, part in options.attach.items():
                with within("attach", name):
                    whole = attached(whole, name, as_a_part(read(part)), part)
            return whole

        key = repr((options.model, options.arguments, options.attach))
        return self._once(("robot", key, is_concave), join)

    def log(self, name: str | Path) -> JointLog:
        return self._once(("log", str(name)), lambda: read_log(self.path(name)))

    def mesh(self, name: str, scale: float | Vector3) -> Description:
        def read() -> Description:
            file = self.file(name)
            if file.suffix == stored.SUFFIX:
                return stored.read_stored(file)
            return from_mesh(file, np.full(3, scale))

        return self._once(("mesh", name, scale), read)

    def srdf(self, name: str) -> str:
        """Return its text, with any xacro expanded."""
        return self._once(
            ("srdf", name),
            lambda: xml_text(expanded(read_xml(self.file(name)), self.file(name), {})[0]),
        )

    def file(self, address: str) -> Path:
        def find() -> Path:
            if not (found := find_file(os.path.expanduser(address), self._folder)):
                raise InputError(
                    f"there is no file {address if '://' in address else self._folder / address}"
                )
            return found

        return self._once(("file", address), find)

    def image(self, name: str) -> bytes:
        return self._once(("image", name), lambda: read_bytes(self.path(name), MOST_IMAGE_BYTES))

    def heights(self, name: str) -> Array:
        return self._once(
            ("heights", name), lambda: read_heights(self.image(name), self.path(name))
        )

    def events(self, name: str) -> list[Event]:
        def read() -> list[Event]:
            return parse_events(read_bytes(self.path(name), MOST_EVENT_BYTES), name)

        return self._once(("events", name), read)

    def law(self, kind: str) -> catalog.Law:
        home, colon, name = kind.rpartition(":")
        if not colon:
            return catalog.Law(catalog.built_in(kind))
        if not home.lower().endswith(".py"):
            return catalog.in_module(home, name)
        return catalog.in_file(self._once(("code", home), lambda: Code.read(self.path(home))), name)

    def setting_path(self, name: Path) -> Path:
        """Return where a Path setting leads, or to a copy if what was carried is not there."""
        path = shipped_policies().get(str(name)) or self.path(name)
        carried = self._read.get(("content", path))
        return path if carried is None else _holding(path, carried)

    def carry(self, path: Path) -> Path:
        """Take along the file or folder that a Path setting leads to, if there is one."""
        if path.exists():
            self._once(("content", path), lambda: read_tree(path, MOST_SETTING_BYTES))
        return path

    def names(self) -> set[str]:
        """Return what has been looked up as a path, as the scenario has it."""
        return {
            str(Path(key[1])) for key in self._read if key[0] in ("path", "description", "file")
        }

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
