"""Find the files that a description points to, with or without ROS."""

import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree


def find_package(name: str, near: Path) -> Path | None:
    """Return the folder of package `name`, looking first around the folder `near`."""
    return next(_package_folders(name, near), None)


def find_file(address: str, near: Path) -> Path | None:
    """Return the file behind a package://, model:// or file:// address, or a path from `near`."""
    scheme, _, rest = address.replace("\\", "/").rpartition("://")
    if scheme in ("package", "model"):
        package, _, inside = rest.partition("/")
        candidates = [folder / inside for folder in package_homes(package, near)]
    else:
        candidates = [near / rest, near / unquote(rest)]
    return next((path.resolve() for path in candidates if path.is_file()), None)


def package_homes(name: str, near: Path) -> list[Path]:
    """A package that was downloaded or copied often sits in a folder of another name."""
    return [*_package_folders(name, near), near, near.parent]


def _package_folders(name: str, near: Path) -> Iterator[Path]:
    around = (near, *near.parents)
    yield from (folder for folder in around if name in (folder.name, _package_name(folder)))
    roots = [Path(prefix) / "share" for prefix in _paths_in("AMENT_PREFIX_PATH")]
    roots += [*map(Path, _paths_in("ROS_PACKAGE_PATH")), *around]
    yield from (root / name for root in roots if (root / name).is_dir())


def _paths_in(variable: str) -> list[str]:
    return [path for path in os.environ.get(variable, "").split(os.pathsep) if path]


def _package_name(folder: Path) -> str | None:
    try:
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ElementTree.ParseError):
        return None
