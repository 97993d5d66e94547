"""A collision mesh as contact uses it: its convex hull and, if it is concave, its true surface."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import Concavity, Description, Shape
from torquelab.robot.meshes import Mesh, read_mesh
from torquelab.robot.shells import facing_out
from torquelab.signals import Array

MOST_TRIANGLES = 1_000_000  # of one concave mesh

_KEYS = np.array([1 << 42, 1 << 21, 1])  # pack three numbers below 2,097,152 into one
_ROUND = 2.5e-3  # of its radius, by which the flats of a polygon of 45 sides fall short


def with_hulls(description: Description, concave: Collection[str]) -> Description:
    """Prepare each collision mesh. Those of the links in `concave` keep their true surfaces too.

    A mesh that can't be used gets a `fault` instead.
    """
    prepared: dict[Any, Shape] = {}  # mirrored limbs and wheels often share a file

    def prepare(shape: Shape, link: str) -> Shape:
        if shape.kind != "mesh" or shape.is_hull:
            return shape
        key = shape.file or id(shape), *shape.size, link in concave
        try:
            if key not in prepared:
                prepared[key] = _prepared(shape, link in concave)
        except InputError as error:
            return replace(shape, fault=f"link '{link}' {error}")
        own = {key: getattr(shape, key) for key in ("placement", "surface", "geom")}
        return replace(prepared[key], **own)

    links = {
        name: replace(link, collisions=tuple(prepare(shape, name) for shape in link.collisions))
        for name, link in description.links.items()
    }
    return replace(description, links=links)


def _prepared(shape: Shape, may_be_concave: bool) -> Shape:
    if shape.vertices is not None and shape.triangles is not None:
        mesh = Mesh(shape.vertices, shape.triangles)
    elif not isinstance(shape.file, Path):
        raise InputError(f"needs its collision mesh {shape.file}")
    else:
        try:
            mesh = read_mesh(shape.file, shape.size)
        except InputError as error:
            raise InputError(f"cannot read its collision mesh: {error}") from error
    (vertices, triangles), area, volume = _hull(mesh.vertices)
    is_concave = may_be_concave and not _is_hull(mesh, vertices.mean(axis=0), area, volume)
    concavity = _welded(mesh) if is_concave else None
    return replace(shape, vertices=vertices, triangles=triangles, is_hull=True, concavity=concavity)


def _hull(points: Array) -> tuple[Mesh, float, float]:
    """Return it, with its area and its volume. No vertex lies within a face or an edge."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        hull = ConvexHull(points)
    except QhullError:  # it is flat, and gets the least thickness that rounding leaves it
        nudges = 1e-7 * max(np.ptp(points, axis=0).max(), 1e-2) * np.vstack((np.eye(3), [-1] * 3))
        hull = ConvexHull((points[:, None] + nudges).reshape(-1, 3), qhull_options="Q12")
    kept, triangles = np.unique(hull.simplices, return_inverse=True)
    mesh = Mesh(hull.points[kept], triangles.reshape(-1, 3).astype(np.int32))
    return mesh, hull.area, hull.volume


def _is_hull(mesh: Mesh, inside: Array, area: float, volume: float) -> bool:
    """A hole or a dent of any size changes the area. Only by chance is the change nil, and then the
    volume's is not. A file's rounding changes the area only by its square."""
    corners = mesh.corners() - inside
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    own_area = np.linalg.norm(areas, axis=1).sum() / 2
    own_volume = abs(np.einsum("ti,ti->t", areas, corners[:, 0])).sum() / 6
    return bool(abs(own_area - area) <= 1e-9 * area and abs(own_volume - volume) <= 1e-6 * volume)


def _welded(mesh: Mesh) -> Concavity | None:
    """Join the vertices that differ by rounding, and keep each triangle once."""
    if len(mesh.triangles) > MOST_TRIANGLES:
        raise InputError(
            f"has a concave collision mesh of {len(mesh.triangles):,} triangles, and the limit is "
            f"{MOST_TRIANGLES:,}; simplify it in the program that drew it"
        )
    grain = 1e-6 * np.ptp(mesh.vertices, axis=0).max() or 1.0
    cells = np.rint((mesh.vertices - mesh.vertices.min(axis=0)) / grain).astype(np.int64)
    _, firsts, merged = np.unique(cells @ _KEYS, return_index=True, return_inverse=True)
    triangles = merged[mesh.triangles]
    ordered = np.sort(triangles, axis=1)
    _, kept = np.unique(ordered @ _KEYS, return_index=True)
    kept = kept[(np.diff(ordered[kept], axis=1) > 0).all(axis=1)]
    used, triangles = np.unique(triangles[kept], return_inverse=True)
    if not len(kept):
        return None
    welded = Mesh(mesh.vertices[firsts[used]], triangles.reshape(-1, 3).astype(np.int32))
    return Concavity(welded.vertices.astype(np.float32), facing_out(welded).triangles)


def axle_of(hull: Shape) -> Array | None:
    """If a hull is round about an axis, return a point on that, its direction, and the m by which
    the hull's facets may fall short of its circles."""
    assert hull.vertices is not None
    corners = hull.vertices[hull.triangles].astype(float)
    if len(corners) < 80:
        return None
    areas = _areas(corners)
    centre = areas @ corners.mean(axis=1) / areas.sum()
    middles = (corners + np.roll(corners, 1, axis=1)) / 2 - centre  # exact for second moments
    axes = np.linalg.eigh(np.einsum("t,tpi,tpj->ij", areas, middles, middles))[1].T
    angles = np.linspace(0, 2 * np.pi, 53, endpoint=False)
    circle, points = np.column_stack((np.cos(angles), np.sin(angles))), hull.vertices - centre
    for index, axis in enumerate(axes):
        across, along = circle @ np.delete(axes, index, axis=0) @ points.T, points @ axis
        reaches = ((across + slope * along).max(axis=1) for slope in (0, -0.3, 0.3, -1, 1))
        if all(np.ptp(reach) < _ROUND * across.max() for reach in reaches):
            return np.array([*centre, *axis, _ROUND * across.max()])
    return None


def _areas(corners: Array) -> Array:
    sides = (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    return np.array(np.linalg.norm(np.cross(*sides), axis=1) / 2)


def reach_of(shape: Shape, directions: Array) -> Array:
    """Return how far a shape extends along each of some unit vectors in its own frame."""
    if shape.vertices is not None:
        return np.array((directions @ shape.vertices.T).max(axis=1))
    scaled = abs(directions) * shape.size
    if shape.kind == "box":
        return np.array(scaled.sum(axis=1))
    if shape.kind == "capsule":
        return np.array(shape.size[0] + scaled[:, 2])
    if shape.kind == "cylinder":
        return np.array(np.hypot(scaled[:, 0], scaled[:, 1]) + scaled[:, 2])
    return np.array(np.linalg.norm(scaled, axis=1))


def axes_around(normal: Array) -> Array:
    """Return a rotation whose z axis is `normal`."""
    return np.array(pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), normal).matrix())
