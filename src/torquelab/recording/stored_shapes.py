"""What a replay draws where a bag's description of a shape falls short."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from torquelab.display.replay import Cast
from torquelab.recording.kept import kept_sources
from torquelab.robot import stored
from torquelab.robot.description import Description, Link, Shape


def with_stored_shapes(cast: Cast, kept: Description | None, run: Path) -> tuple[Cast, str]:
    """Use a run's own collision shapes for meshes that have moved. Return a note if any have."""
    own = {name: _link(link, cast, kept, name) for name, link in cast.description.links.items()}
    links = cast.description.links.values()
    lost = [shape for link in links for shape in _lost(link.visuals or link.collisions)]
    objects = cast.objects
    if of_objects := [shape for shapes in objects.values() for shape in _lost(shapes)]:
        solids = _solids_in(sources) if (sources := kept_sources(run)) else {}
        objects = {name: [_restored(s, solids) for s in shapes] for name, shapes in objects.items()}
    files = list(
        dict.fromkeys(str(shape.file).removeprefix("file://") for shape in (*lost, *of_objects))
    )
    cast = replace(cast, description=replace(cast.description, links=own), objects=objects)
    if not files:
        return cast, ""
    others = f" and {len(files) - 1} more meshes are" if files[1:] else " is"
    instead = (
        "the stored collision shapes are drawn" if kept else "--robot can name the robot's file"
    )
    return cast, f"{files[0]}{others} not there any more, so {instead}."


def _link(link: Link, cast: Cast, kept: Description | None, name: str) -> Link:
    """A URDF has only a box for a mesh that has no file."""
    filed = kept.links.get(name) if kept else None
    if filed and any(shape.triangles is not None and not shape.file for shape in filed.visuals):
        link = replace(link, visuals=filed.visuals)
    if _lost(link.visuals or link.collisions):
        color = next((shape.color for shape in link.visuals), None)
        solids = (replace(s, file=None, color=color) for s in cast.collisions.get(name, ()))
        return replace(link, visuals=tuple(solids), collisions=())
    return link


def _lost(shapes: Iterable[Shape]) -> list[Shape]:
    return [s for s in shapes if s.file and not (isinstance(s.file, Path) and s.file.is_file())]


def _solids_in(sources: Path) -> dict[str, Shape]:
    """Return the collision meshes of a run's robot and objects, by their files' names."""
    descriptions = map(stored.read_stored, sources.glob(f"*{stored.SUFFIX}"))
    links = (link for each in descriptions for link in each.links.values())
    return {Path(s.file).name: s for link in links for s in link.collisions if s.file}


def _restored(shape: Shape, solids: dict[str, Shape]) -> Shape:
    if _lost([shape]) and (solid := solids.get(Path(str(shape.file)).name)):
        return replace(solid, placement=shape.placement, color=shape.color, file=None)
    return shape
