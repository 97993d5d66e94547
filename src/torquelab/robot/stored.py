"""A Description as one compact file, exact to the bit, for a run's folder.

It is a NumPy archive. Its member `description` is JSON, in which each record names its class and a
long array is the name of another member. A field that a file lacks takes its default.
"""

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot import actuator, linkages
from torquelab.robot import description as records
from torquelab.robot.description import Description, Shape, inertia_of

SUFFIX = ".npz"

_MOST_BYTES = 512 * 2**20  # once unpacked
_LONGEST_INLINE = 16
_OF_ACTUATOR = (
    "lag",
    "setpoint_lag",
    "stall_effort",
    "no_load_speed",
    "demand_range",
    "activation_range",
)


def write_stored(description: Description, path: Path) -> None:
    """Mesh files are only pointed to, from this file's folder. Contact never needs them."""
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def plain(value: Any) -> Any:
        if dataclasses.is_dataclass(value):
            return {type(value).__name__: {key: plain(v) for key, v in vars(value).items()}}
        if isinstance(value, dict):
            return {"dict": {key: plain(item) for key, item in value.items()}}
        if isinstance(value, tuple):
            return [plain(item) for item in value]
        if isinstance(value, pin.SE3):
            return {"SE3": value.homogeneous.tolist()}
        if isinstance(value, pin.Inertia):
            return {"Inertia": [value.mass, value.lever.tolist(), value.inertia.tolist()]}
        if isinstance(value, Path):
            return {"Path": os.path.relpath(value, path.resolve().parent)}
        if isinstance(value, np.ndarray) and value.size > _LONGEST_INLINE:
            name = names.setdefault(id(value), f"array{len(names)}")
            arrays[name] = value
            return {"member": name}
        return {"array": value.tolist()} if isinstance(value, np.ndarray) else value

    links = {
        name: dataclasses.replace(link, collisions=tuple(map(_without_loose_ends, link.collisions)))
        for name, link in description.links.items()
    }
    text = json.dumps(plain(dataclasses.replace(description, urdf="", links=links)))
    np.savez_compressed(path, description=np.frombuffer(text.encode(), np.uint8), **arrays)


def _without_loose_ends(shape: Shape) -> Shape:
    """A mesh that the run had no use for is left to its file, and a fault may name a path."""
    if shape.kind != "mesh" or shape.is_hull or not shape.file:
        return shape
    return dataclasses.replace(shape, vertices=None, triangles=None, fault="")


def read_stored(path: Path) -> Description:
    try:
        with np.load(path, allow_pickle=False) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > _MOST_BYTES:
                raise InputError(f"it unpacks to more than the limit of {_MOST_BYTES >> 20} MiB")
            description: Description = _built(
                json.loads(archive["description"].tobytes()), archive, path.parent
            )
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not the model of a run's folder ({error})") from error
    return description


def _built(plain: Any, archive: Any, folder: Path) -> Any:
    if isinstance(plain, list):
        return tuple(_built(item, archive, folder) for item in plain)
    if not isinstance(plain, dict):
        return plain
    ((kind, content),) = plain.items()
    if isinstance(content, dict):
        fields = {key: _built(item, archive, folder) for key, item in content.items()}
        record = dict if kind == "dict" else (vars(records) | vars(linkages) | vars(actuator))[kind]
        if not (record is dict or dataclasses.is_dataclass(record)):
            raise KeyError(kind)
        if isinstance(fields.get("file"), Path) and not fields["file"].is_file():
            fields["file"] = fields["file"].name
        if record is records.Concavity:
            fields.pop("tolerance", None)  # of format 2, whose meshes were simplified
        if record is records.Joint and "drive" not in fields:
            _gather_drive(fields)
        return record(**fields)
    builders: dict[str, Any] = {
        "SE3": lambda: pin.SE3(np.array(content)),
        "Inertia": lambda: inertia_of(content[0], *map(np.array, content[1:])),
        "Path": lambda: (folder / content).resolve(),
        "member": lambda: archive[content],
        "array": lambda: np.array(content),
    }
    return builders[kind]()


def _gather_drive(joint: dict[str, Any]) -> None:
    """In format 2, a joint has the fields of its one actuator."""
    own = {key: joint.pop(key) for key in _OF_ACTUATOR if key in joint}
    shared = joint.pop("shared_range", actuator.UNLIMITED)
    joint.update(drive=(actuator.Actuator(**own),), total_range=shared, counts_lift=True)
