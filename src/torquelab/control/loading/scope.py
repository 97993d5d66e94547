"""Give each controller file its own neighbouring modules, as if it had a process to itself."""

import sys
import threading
import types
from collections.abc import Sequence
from functools import cache
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path

from torquelab.control.loading.code import Code, is_reserved


class Scope(SourceLoader):
    """Inside `with scope:`, the neighbours are in sys.modules under their plain names.

    So imports in functions, importlib and pickle all find them, and two folders can each have a
    `gains.py`. Their text is the Code's, but their paths are real, for tracebacks and data files.
    """

    def __init__(self, code: Code) -> None:
        self.code = code
        self.files_found_late: list[Path] = []  # by an import that no statement spells out
        self._carried = {module.name: module for module in code.neighbours}
        self._tops = {name.partition(".")[0] for name in self._carried}
        self._names = set(self._carried)
        self._modules: dict[str, types.ModuleType] = {}
        self._main: types.ModuleType | None = None

    def main(self) -> types.ModuleType:
        """Return the file's own module, running it the first time."""
        if self._main is None:
            file = self.code.main.file
            module = types.ModuleType(f"torquelab_user_{id(self):x}")
            module.__file__ = str(file)
            sys.modules[module.__name__] = module  # where dataclasses look up its annotations
            with self:
                exec(compile(self.code.main.source, file, "exec"), vars(module))
            self._main = module
        return self._main

    def __enter__(self) -> None:
        displaced = None
        if self._names and not (_entered.scopes and _entered.scopes[-1][0] is self):
            _swapping.acquire()
            displaced = {n: sys.modules.pop(n) for n in self._names if n in sys.modules}
            sys.modules.update(self._modules)
        _entered.scopes.append((self, displaced))

    def __exit__(self, *_: object) -> None:
        displaced = _entered.scopes.pop()[1]
        if self._names and not (_entered.scopes and _entered.scopes[-1][0] is self):
            self._modules.update({n: sys.modules.pop(n) for n in self._names if n in sys.modules})
        if displaced is not None:
            sys.modules.update(displaced)
            _swapping.release()

    def find_spec(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        if name in self._carried:
            return spec_from_file_location(name, self._carried[name].file, loader=self)
        top = name.partition(".")[0]
        if top not in self._tops and (path or is_reserved(top) or PathFinder.find_spec(top)):
            return None
        spec = PathFinder.find_spec(name, path or [str(self.code.folder)])
        if spec:
            self._tops.add(top)
            self._names.add(name)
            self.files_found_late += [Path(spec.origin)] if spec.origin else []
        return spec

    def get_filename(self, name: str) -> str:
        return str(self._carried[name].file)

    def get_data(self, path: str) -> bytes:
        sources = {str(module.file): module.source for module in self._carried.values()}
        return sources[path] if path in sources else Path(path).read_bytes()


@cache
def scope_of(code: Code) -> Scope:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    return Scope(code)


class _Entered(threading.local):
    def __init__(self) -> None:
        # Each with the modules that it displaced, if it made any swap.
        self.scopes: list[tuple[Scope, dict[str, types.ModuleType] | None]] = []


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> ModuleSpec | None:
        return _entered.scopes[-1][0].find_spec(name, path) if _entered.scopes else None


_entered = _Entered()
_swapping = threading.RLock()  # sys.modules is shared by all threads
