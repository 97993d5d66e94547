"""The modules beside a controller's file, carried to workers that lack them or have old ones."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import NamedTuple

from torquelab.control import catalog
from torquelab.files import read_bytes
from torquelab.scenario.sources import MOST_SOURCE_BYTES


class Module(NamedTuple):
    name: str
    file: str
    source: bytes


def imported_from(folders: Iterable[Path]) -> tuple[Module, ...]:
    """Return the Python modules that this process has found in any of `folders`."""
    found = []
    for folder in sorted(set(folders)):
        for name, module in sorted(sys.modules.items()):
            spec, place = getattr(module, "__spec__", None), folder.joinpath(*name.split("."))
            if spec is None or name.partition(".")[0] == "torquelab":
                continue
            if spec.origin in (f"{place}.py", f"{place}/__init__.py"):
                source = read_bytes(Path(spec.origin), MOST_SOURCE_BYTES)
                found.append(Module(name, spec.origin, source))
            elif spec.origin is None and str(place) in (spec.submodule_search_locations or ()):
                found.append(Module(name, f"{place}/__init__.py", b""))  # a plain folder
    return tuple(found)


@lru_cache(1)
def adopt(modules: tuple[Module, ...]) -> None:
    """Let these, and not an earlier sweep's, be what this process imports under their names."""
    importer = _Importer(modules)
    earlier = [finder for finder in sys.meta_path if isinstance(finder, _Importer)]
    sys.meta_path[:] = [importer, *(finder for finder in sys.meta_path if finder not in earlier)]
    for finder in (importer, *earlier):
        for name in finder.files:
            sys.modules.pop(name, None)
    catalog.executed.cache_clear()


class _Importer(SourceLoader):
    """Each module keeps its own path, so that tracebacks and data files beside it still work."""

    def __init__(self, modules: tuple[Module, ...]) -> None:
        self.files = {module.name: module.file for module in modules}
        self._sources = {module.file: module.source for module in modules}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.files:
            return None
        return spec_from_file_location(name, self.files[name], loader=self)

    def get_filename(self, name: str) -> str:
        return self.files[name]

    def get_data(self, path: str) -> bytes:
        return self._sources[path] if path in self._sources else Path(path).read_bytes()
