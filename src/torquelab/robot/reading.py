"""Find a robot's file, and read it by its format."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from torquelab.errors import InputError, require, unknown
from torquelab.robot import stored
from torquelab.robot.description import Description
from torquelab.robot.macros import expanded
from torquelab.robot.packages import find_file
from torquelab.robot.urdf.extensions import refuse_unsupported
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.xml_file import Element, read_xml, xml_text
from torquelab.share import shipped_robots


def locate_robot(model: str, folder: Path) -> Path:
    """Return the file meant by a shipped name, an address, or a path from `folder`."""
    shipped = shipped_robots()
    path = shipped.get(model) or find_file(os.path.expanduser(model), folder)
    if path is None and Path(model).suffix:
        raise InputError(f"there is no robot file {model if '://' in model else folder / model}")
    if path is None:
        raise unknown("robot", model, shipped)
    return path


def read_description(path: Path, arguments: Mapping[str, Any]) -> Description:
    try:
        if path.suffix == stored.SUFFIX:
            return stored.read_stored(path)
        root, left_out = expanded(read_xml(path), path, arguments)
        description = _converted(root, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    remark = "no macro of this name is defined, so its calls are left out, as urdfdom leaves them"
    remarks = (*((f"<{macro}>", remark) for macro in left_out), *description.remarks)
    return replace(description, remarks=remarks)


def _converted(root: Element, folder: Path) -> Description:
    if root.tag == "robot":
        refuse_unsupported(root)
        return read_urdf(root, folder)
    if root.tag != "mujoco":
        raise InputError(f"it starts with <{root.tag}>, not URDF's <robot> or MJCF's <mujoco>")
    require("mujoco", "reading MJCF")
    from torquelab.robot.mjcf.reader import read_mjcf

    return read_mjcf(xml_text(root), folder)
