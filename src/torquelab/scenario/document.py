"""A scenario's YAML as plain data, with overrides, and the line behind each key."""

import io
import re
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from torquelab.errors import InputError, Key, unknown
from torquelab.files import read_bytes
from torquelab.robot.packages import find_file
from torquelab.settings import with_key
from torquelab.share import shipped_scenarios

MOST_BYTES = 256 * 2**10
MOST_VALUES = 100_000  # once aliases are expanded
MOST_DEPTH = 32


@dataclass(frozen=True)
class Document:
    path: Path
    source: bytes
    data: dict[str, Any]
    overridden: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def read(cls, scenario: str | Path) -> "Document":
        """Read a shipped scenario by name, or a file by its path or address."""
        shipped = shipped_scenarios()
        path = shipped.get(str(scenario)) or Path(scenario).expanduser()
        if str(scenario).startswith(("package://", "file://")):
            if not (found := find_file(str(scenario), Path.cwd())):
                raise InputError(f"there is no file {scenario}; is its package built and sourced?")
            path = found
        if not path.is_file() and not path.suffix and len(path.parts) < 2:
            raise unknown("scenario", scenario, shipped)
        source = read_bytes(path, MOST_BYTES)
        data = parse_yaml(source, str(path))
        if not isinstance(data, dict):
            raise InputError(
                f"{path}:1: a scenario is a YAML map with at least 'robot: {{model: NAME}}'"
            )
        return cls(path.resolve(), source, data)

    @property
    def folder(self) -> Path:
        """Where its paths start. A shipped scenario has none but those that overrides give it."""
        return Path.cwd() if self.path in shipped_scenarios().values() else self.path.parent

    @property
    def is_as_shipped(self) -> bool:
        """What a shipped scenario expects holds only until something in it is changed."""
        return not self.overridden and self.path in shipped_scenarios().values()

    @classmethod
    def of_data(cls, data: Mapping[str, Any]) -> "Document":
        """Take a scenario that was written in Python. Its paths start at the current folder."""
        return cls(Path.cwd() / "scenario", b"", _unshared(dict(data)))

    @classmethod
    def of_robot(cls, model: str, arguments: dict[str, str]) -> "Document":
        """Make up the scenario that has just a robot. It has no lines to point at."""
        return cls(
            Path.cwd() / Path(model).name, b"", {"robot": {"model": model, "arguments": arguments}}
        )

    def with_overrides(self, overrides: Sequence[str]) -> "Document":
        """Apply each KEY.PATH=VALUE, where the value is YAML."""
        document = self
        for override in overrides:
            key, equals, text = override.partition("=")
            if not equals:
                raise InputError(f"'{override}' must have the form KEY.PATH=VALUE")
            document = document.with_value(
                key.strip(), parse_yaml(text.encode(), f"the value of {key}")
            )
        return document

    def with_value(self, dotted_key: str, value: Any) -> "Document":
        """`controllers.*.KEY` sets KEY in every controller."""
        data, key = self.data, tuple(dotted_key.split("."))
        if isinstance(robots := data.get("robots"), dict) and (keys := _in_robots(key, robots)):
            return reduce(lambda document, each: document.with_value(each, value), keys, self)
        if key[:2] == ("controllers", "*") and isinstance(data.get("controllers"), dict):
            keys = [".".join(("controllers", name, *key[2:])) for name in data["controllers"]]
            return reduce(lambda document, each: document.with_value(each, value), keys, self)
        if self.is_as_shipped:
            data = {name: given for name, given in data.items() if name != "expect"}
        data = with_key(data, dotted_key, _unshared(value))
        _yield_to_pattern(data, key, value)
        return replace(self, data=data, overridden=(*self.overridden, key))

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Put the file, line and key in front of any InputError raised inside."""
        try:
            yield
        except InputError as error:
            key = tuple(map(str, error.key))
            if not self.source:
                if self.path.name == "scenario":
                    raise InputError(error.keyed()) from error
                raise
            is_overridden = key and any(key[: len(k)] == k[: len(key)] for k in self.overridden)
            place = f"{self.path}:{self._line(error.key)}" + " (as overridden)" * bool(
                is_overridden
            )
            raise InputError(f"{place}: {error.keyed()}{_false_space(self.source)}") from error

    def _line(self, key: Key) -> int:
        node = _yaml().compose(self.source)
        line: int = node.start_mark.line
        for part in key:
            found = _entry(node, part)
            if not found:
                break
            line, node = found[0].start_mark.line, found[1]
        return line + 1


def _yield_to_pattern(data: dict[str, Any], key: tuple[str, ...], value: Any) -> None:
    """A name beats a pattern, so an override by a pattern takes its keys out of the names."""
    holder: Any = data
    for owner, section, pattern, *rest in (key[i:] for i in range(len(key) - 2)):
        holder = holder[int(owner) if isinstance(holder, list) else owner]
        if owner in ("robot", "model") and section in ("joints", "links") and len(rest) < 2:
            keys, entries = rest or (value if isinstance(value, dict) else ()), holder[section]
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                if name != pattern and fnmatchcase(name, pattern) and isinstance(entry, dict):
                    entries[name] = {k: v for k, v in entry.items() if k not in keys}


def _in_robots(key: tuple[str, ...], robots: dict[str, Any]) -> list[str]:
    """Return the keys that robots.*, controllers.* or controllers.ROBOT/NAME stands for."""
    section, name, *rest = (*key, "")[: max(len(key), 2)]
    if (section, name) == ("robots", "*"):
        return [".".join(("robots", robot, *rest)) for robot in robots]
    laws = (
        (robot, law)
        for robot, entry in robots.items()
        if section == "controllers" and isinstance(entry, dict)
        for law in entry.get("controllers") or ()
    )
    meant = (each for each in laws if name in ("*", "/".join(each)))
    return [".".join(("robots", robot, "controllers", law, *rest)) for robot, law in meant]


def parse_yaml(source: bytes, name: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # ruamel remarks on valid YAML, such as a reused anchor
            _refuse_expansion(_yaml().compose(source))
            return _unshared(_yaml().load(source))
    except MarkedYAMLError as error:
        problem = ", ".join(filter(None, (error.context, error.problem)))
        line = error.problem_mark.line + 1
        raise InputError(f"{name}:{line}: {problem}{_false_space(source)}") from error
    except ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        raise InputError(f"{name}:{line}: it is not plain UTF-8 text ({error.reason})") from error
    except RecursionError as error:
        raise InputError(f"{name}: it nests deeper than the limit of {MOST_DEPTH}") from error
    except (YAMLError, InputError, ValueError) as error:
        raise InputError(f"{name}: {' '.join(str(error).split())}") from error


def _false_space(source: bytes) -> str:
    """Text from a web page may have no-break spaces, which look right and are not YAML's."""
    if not (found := re.search(rb"(?m)(^|[:,-]) *\xc2\xa0", source)):
        return ""
    line = source.count(b"\n", 0, found.end()) + 1
    return f". Line {line} has a no-break space: type a plain one there"


def yaml_text(data: Any) -> str:
    yaml, text = _yaml(), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False  # the first controller is the default
    yaml.width = sys.maxsize  # a key that is wrapped at a space is more than RViz's parser takes
    yaml.dump(data, text)
    return text.getvalue()


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


def _refuse_expansion(root: Node | None) -> None:
    waiting = [(root, 0)]
    for _ in range(MOST_VALUES):
        if not waiting:
            return
        node, depth = waiting.pop()
        if depth > MOST_DEPTH:
            raise RecursionError
        if isinstance(node, MappingNode | SequenceNode):
            children = node.value if isinstance(node, SequenceNode) else [v for _, v in node.value]
            waiting += [(child, depth + 1) for child in children]
    raise InputError(
        f"with its aliases expanded, it has more than the limit of {MOST_VALUES} values"
    )


def _unshared(value: Any) -> Any:
    """Copy what aliases share, so that an override changes one place only."""
    if isinstance(value, dict):
        return {str(key): _unshared(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_unshared(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _entry(node: Node, part: str | int) -> tuple[Node, Node] | None:
    """Return the key and value nodes for `part`, looking through merge keys."""
    if isinstance(node, SequenceNode):
        if isinstance(part, int):
            return (node.value[part],) * 2 if part < len(node.value) else None
        return next(filter(None, (_entry(item, part) for item in node.value)), None)
    pairs = (
        {key.value: (key, value) for key, value in node.value}
        if isinstance(node, MappingNode)
        else {}
    )
    return pairs.get(part) or (_entry(pairs["<<"][1], part) if "<<" in pairs else None)
