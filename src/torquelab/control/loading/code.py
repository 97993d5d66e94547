"""A controller's file with the modules beside it, as text that can be kept or sent elsewhere."""

import ast
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

from torquelab.files import read_bytes

MOST_SOURCE_BYTES = 2**20


@dataclass(frozen=True)
class Module:
    name: str
    file: Path
    source: bytes  # empty for a package that is a plain folder


@dataclass(frozen=True)
class Code:
    main: Module
    neighbours: tuple[Module, ...]  # what import statements lead to from there, within its folder

    @classmethod
    def read(cls, path: Path) -> "Code":
        main = Module(path.stem, path, read_bytes(path, MOST_SOURCE_BYTES))
        found: dict[str, Module] = {}
        # A file named like a library means the library when it imports that name.
        waiting = [name for name in _imports(main) if name.partition(".")[0] != main.name]
        while waiting:
            name = waiting.pop()
            parent = name.rpartition(".")[0]
            if name not in found and (module := _neighbour(path.parent, name)):
                found[name] = module
                waiting += _imports(module)
            if parent:
                waiting.append(parent)
        # A plain folder yields to an installed package of its name, and takes its modules along.
        own = {name for name, module in found.items() if "." not in name and _wins(module)}
        return cls(main, tuple(found[n] for n in sorted(found) if n.partition(".")[0] in own))

    @property
    def folder(self) -> Path:
        return self.main.file.parent

    def named_files(self) -> Iterator[Path]:
        """Yield the files in its folder that a string in the code names, such as saved gains."""
        for module in (self.main, *self.neighbours):
            nodes = (node for node in _nodes(module) if isinstance(node, ast.Constant))
            names = {node.value for node in nodes if isinstance(node.value, str)}
            for name in (name for name in names if name.isprintable() and len(name) < 200):
                file = module.file.parent / name
                if file.is_relative_to(self.folder) and ".." not in file.parts and file.is_file():
                    yield file


def is_reserved(top_name: str) -> bool:
    """Whether no neighbour can take this name."""
    return top_name in sys.stdlib_module_names or top_name == "torquelab"


def _neighbour(folder: Path, name: str) -> Module | None:
    place = folder.joinpath(*name.split("."))
    for file in (place / "__init__.py", place.with_name(f"{place.name}.py")):
        if file.is_file():
            return Module(name, file, read_bytes(file, MOST_SOURCE_BYTES))
    return Module(name, place / "__init__.py", b"") if place.is_dir() else None


def _wins(module: Module) -> bool:
    installed = None if module.file.is_file() else PathFinder.find_spec(module.name)
    return not (is_reserved(module.name) or (installed and installed.origin))


def _nodes(module: Module) -> Iterator[ast.AST]:
    try:
        return ast.walk(ast.parse(module.source))
    except (SyntaxError, ValueError):  # running it will say where
        return iter(())


def _imports(module: Module) -> Iterator[str]:
    """Yield the full name of all that might be a module which it imports, in a function too."""
    package = module.name.split(".")[: None if module.file.name == "__init__.py" else -1]
    for node in _nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = package[: len(package) + 1 - node.level] if node.level else []
            home += [node.module] if node.module else []
            yield from (".".join([*home, alias.name]) for alias in node.names)
