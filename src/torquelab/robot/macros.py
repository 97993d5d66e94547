"""Expand xacro, and pass over the calls that are left in a file that is otherwise plain."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torquelab.errors import InputError, require
from torquelab.robot.packages import find_package
from torquelab.robot.xml_file import Element, parse_xml, prefixed_tag, xml_text

_DIRECTIVES = {
    f"xacro:{name}"
    for name in ("arg", "attribute", "call", "element", "if", "include", "macro", "property")
} | {"xacro:unless"}
_UNDEFINED = re.compile(r"unknown macro name: (\S+)")


def expanded(root: Element, path: Path, arguments: Mapping[str, Any]) -> tuple[Element, list[str]]:
    """Return the root of the plain file, and the undefined macros whose calls were left out.

    urdfdom skips such a call, so a file that isn't named .xacro may never have been expanded.
    """
    if path.suffix.lower() == ".xacro":
        return _run_xacro(root, path, arguments), []
    calls = [tag for tag in map(prefixed_tag, root.iter()) if tag.startswith("xacro:")]
    if not (_DIRECTIVES.intersection(calls) or (calls and _has_substitutions(root))):
        if arguments:
            raise InputError("only a xacro file takes arguments")
        return _without(root, calls), list(dict.fromkeys(calls))
    left_out: list[str] = []
    while True:
        try:
            return _run_xacro(_without(root, left_out), path, arguments), left_out
        except InputError as error:
            undefined = _UNDEFINED.search(str(error))
            if not undefined or undefined[1] in left_out or undefined[1] not in calls:
                raise
            left_out.append(undefined[1])


def _has_substitutions(root: Element) -> bool:
    parts = (part for owner in root.iterchildren("link", "joint") for part in owner.iter())
    return any(
        re.search(r"\$[{(]", value)
        for part in parts
        if not prefixed_tag(part).startswith("xacro:")
        for value in part.values()
    )


def _without(root: Element, tags: list[str]) -> Element:
    for element in [element for element in root.iter() if prefixed_tag(element) in tags]:
        element.getparent().remove(element)
    return root


def _run_xacro(root: Element, path: Path, arguments: Mapping[str, Any]) -> Element:
    xacro = require("xacro", "reading xacro")
    substitutions = require("xacro.substitution_args", "reading xacro")

    def find(package: str) -> str:
        folder = find_package(package, path.parent)
        if folder is None:
            raise InputError(
                f"no package '{package}' is around this file, on AMENT_PREFIX_PATH or on "
                "ROS_PACKAGE_PATH"
            )
        return str(folder)

    # xacro has no hook for $(find), and its own needs a sourced ROS installation.
    original = substitutions._eval_find
    vars(substitutions)["_eval_find"] = find
    try:
        xacro.init_stacks(str(path))
        document = xacro.parse(xml_text(root))
        xacro.process_doc(document, mappings={k: _as_text(v) for k, v in arguments.items()})
    except Exception as error:  # xacro evaluates the file's Python expressions
        reason = " ".join(str(error).split())
        if "substitution argument" in reason:
            reason += " (give it under robot.arguments, or with --arg NAME=VALUE)"
        raise InputError(f"xacro failed: {reason}") from error
    finally:
        vars(substitutions)["_eval_find"] = original
    return parse_xml(document.toxml())


def _as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
