"""The launch files, benchmarks and examples cannot all run here, but what they import is there."""

import ast

import pytest

import torquelab
from support import ROOT

SCRIPTS = [path for name in ("launch", "bench", "examples") for path in (ROOT / name).rglob("*.py")]


def names_in(module):
    """It is read and not imported, since it may need ROS."""
    if module == "torquelab":
        return {*torquelab.__all__, "messages", "gym"}
    path = ROOT.joinpath("src", *module.split("."))
    text = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
    nodes = list(ast.walk(ast.parse(text)))
    return (
        {
            node.name
            for node in nodes
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias)
        }
        | {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
        | {each.stem for each in path.glob("*")}
    )


@pytest.mark.parametrize("path", sorted(SCRIPTS), ids=lambda path: str(path.relative_to(ROOT)))
def test_what_a_script_imports_from_torquelab_exists(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "torquelab":
            assert {each.name for each in node.names} <= names_in(node.module), node.module
