"""RViz markers. They are in the world's frame, unless they draw a part of an object."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from torquelab.messages import Fields, header, pose, vector
from torquelab.robot.description import WORLD, Color, Shape, quaternion_of, rotation_of
from torquelab.robot.urdf.writer import drawable
from torquelab.signals import Array

ARROW, CUBE, SPHERE, CYLINDER, LINE_STRIP, TEXT, MESH, TRIANGLE_LIST = 0, 1, 2, 3, 4, 9, 10, 11
PRIMITIVES = {"box": CUBE, "sphere": SPHERE, "ellipsoid": SPHERE, "cylinder": CYLINDER}
_DELETE = 2

_MOST_GROUND_POINTS = 80  # along each side of a drawn heightfield


def marker(
    name: str,
    kind: int,
    color: Color,
    scale: Iterable[float],
    position: Iterable[float] = (0, 0, 0),
    points: Iterable[Iterable[float]] = (),
    **more: object,
) -> Fields:
    # With no stamp, RViz draws it at once instead of waiting for a transform of that time.
    return {
        "header": header(WORLD),
        "ns": name,
        "type": kind,
        "pose": pose(position),
        "scale": vector(scale),
        "color": dict(zip("rgba", map(float, color), strict=True)),
        "points": [vector(point) for point in points],
        **more,
    }


class Mark(NamedTuple):
    """A marker of one frame, with a position or with points. One that has no kind deletes it."""

    name: str
    kind: int | None = None
    color: Color = (0.0, 0.0, 0.0, 0.0)
    scale: tuple[float, ...] = (0.0, 0.0, 0.0)
    position: Array | None = None
    points: Array | None = None
    id: int = 0
    text: str = ""

    @classmethod
    def of(cls, fields: Fields) -> "Mark":
        if fields["action"] == _DELETE:
            return cls(fields["ns"], id=fields["id"])
        points = np.array([xyz(point) for point in fields["points"]]) if fields["points"] else None
        position = xyz(fields["pose"]["position"]) if points is None else None
        look = fields["type"], rgba(fields["color"]), tuple(xyz(fields["scale"]).tolist())
        return cls(fields["ns"], *look, position, points, fields["id"], fields["text"])

    def fields(self) -> Fields:
        if self.kind is None:
            return {"header": header(WORLD), "ns": self.name, "id": self.id, "action": _DELETE}
        place: Any = {"position": self.position} if self.points is None else {"points": self.points}
        return marker(
            self.name, self.kind, self.color, self.scale, **place, id=self.id, text=self.text
        )


def xyz(vector: Fields) -> Array:
    return np.array([vector[axis] for axis in "xyzw" if axis in vector])


def rgba(color: Fields) -> Color:
    return color["r"], color["g"], color["b"], color["a"]


def shape_of(marker: Fields) -> Shape:
    """The inverse of `shape_markers`."""
    position, quaternion = xyz(marker["pose"]["position"]), xyz(marker["pose"]["orientation"])
    look = pin.SE3(rotation_of(quaternion), position), xyz(marker["scale"]), rgba(marker["color"])
    if marker["type"] == MESH:
        return Shape("mesh", *look, file=Path(marker["mesh_resource"].removeprefix("file://")))
    if marker["type"] == TRIANGLE_LIST:
        points = np.array([xyz(point) for point in marker["points"]])
        return Shape(
            "mesh", *look, vertices=points, triangles=np.arange(len(points)).reshape(-1, 3)
        )
    kinds: dict[int, Any] = {number: kind for kind, number in PRIMITIVES.items()}
    return Shape(kinds[marker["type"]], look[0], look[1] / 2, look[2])


def shape_markers(name: str, frame: str, shapes: Iterable[Shape], color: Color) -> list[Fields]:
    """They follow their frame on TF, so they need not be sent again when it moves."""
    parts = [part for shape in shapes for part in _parts(shape)]
    return [
        marker(name, color=part.color or color, id=index, header=header(frame), **_look(part))
        | {"frame_locked": frame != WORLD}
        for index, part in enumerate(parts)
    ]


def _parts(shape: Shape) -> Iterable[Shape]:
    if shape.kind == "mesh" and not isinstance(shape.file, Path) and shape.triangles is None:
        return ()
    return drawable(shape) if shape.kind in ("capsule", "plane") else (shape,)


def _look(shape: Shape) -> Fields:
    placed = {"pose": pose(shape.placement.translation, quaternion_of(shape.placement.rotation))}
    if shape.kind in PRIMITIVES:
        return {"kind": PRIMITIVES[shape.kind], "scale": 2 * shape.size, **placed}
    if isinstance(shape.file, Path):
        return {
            "kind": MESH,
            "scale": shape.size,
            "mesh_resource": f"file://{shape.file}",
            **placed,
        }
    if shape.heights is not None:
        points = _triangles(shape.heights, 2 * shape.size[:2])
    else:
        surface: Any = shape.concavity or shape
        points = surface.vertices[surface.triangles].reshape(-1, 3)
    return {"kind": TRIANGLE_LIST, "scale": (1, 1, 1), "points": points, **placed}


def _triangles(heights: Array, size: Array) -> Array:
    rows, columns = (
        np.linspace(0, n - 1, min(n, _MOST_GROUND_POINTS)).round().astype(int)
        for n in heights.shape
    )
    x, y = np.meshgrid(
        size[0] * (columns / (heights.shape[1] - 1) - 0.5),
        size[1] * (rows / (heights.shape[0] - 1) - 0.5),
    )
    grid = np.stack((x, y, heights[np.ix_(rows, columns)]), axis=-1)
    near, right, far, left = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack((near, right, far, near, far, left), axis=2).reshape(-1, 3)
