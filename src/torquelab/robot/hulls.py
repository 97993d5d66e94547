"""A collision mesh as contact uses it: its convex hull and, if it is concave, its true surface."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import Concavity, Description, Shape
from torquelab.robot.meshes import Mesh, read_mesh
from torquelab.signals import Array

# The most triangles that a concave mesh keeps.
LINK_DETAIL, LOOSE_DETAIL, FIXED_DETAIL = 2_000, 20_000, 200_000

_MOST_VERTICES = 1500  # of a hull that is kept whole
_MOST_NEIGHBOURS = 250  # of a hull's vertex; coal counts them in a byte
_DENT, _RELATIVE_DENT = 1e-3, 0.02  # m, or of its size: a shallower hollow counts as convex
_PROBES = 1000  # triangles at which the depth of hollows is measured
_EXACT = 2e-4  # m
_ROUND = 2.5e-3  # of its radius, by which the flats of a polygon of 45 sides fall short


def with_hulls(description: Description, detail: dict[str, int]) -> Description:
    """Prepare each collision mesh, keeping up to detail[link] of its triangles if it is concave.

    With a detail of 0 it is its hull. A mesh that can't be read gets a `fault` instead.
    """
    prepared: dict[Any, Shape] = {}  # mirrored limbs and wheels often share a file

    def prepare(shape: Shape, link: str) -> Shape:
        if shape.kind != "mesh" or shape.is_hull:
            return shape
        key = shape.file or id(shape), *shape.size, detail[link]
        try:
            if key not in prepared:
                prepared[key] = _prepared(shape, detail[link])
        except InputError as error:
            return replace(shape, fault=f"link '{link}' {error}")
        own = {key: getattr(shape, key) for key in ("placement", "surface", "geom")}
        return replace(prepared[key], **own)

    links = {
        name: replace(link, collisions=tuple(prepare(shape, name) for shape in link.collisions))
        for name, link in description.links.items()
    }
    return replace(description, links=links)


def _prepared(shape: Shape, detail: int) -> Shape:
    if shape.vertices is not None and shape.triangles is not None:
        mesh = Mesh(shape.vertices, shape.triangles)
    elif not isinstance(shape.file, Path):
        raise InputError(f"needs its collision mesh {shape.file}")
    else:
        try:
            mesh = read_mesh(shape.file, shape.size)
        except InputError as error:
            raise InputError(f"cannot read its collision mesh: {error}") from error
    hull, planes, area = _hull(mesh.vertices)
    concavity = _simplified(mesh, detail) if detail and _is_concave(mesh, planes, area) else None
    vertices, triangles = hull
    return replace(shape, vertices=vertices, triangles=triangles, is_hull=True, concavity=concavity)


def _hull(points: Array) -> tuple[Mesh, Array, float]:
    """Return it, each triangle's plane, and its area. One too fine keeps fewer vertices."""
    from scipy.spatial import ConvexHull

    if len(points) < 4:
        points = np.vstack((points, points + 1e-6, points - 1e-6))
    most = _MOST_VERTICES
    while True:
        hull = ConvexHull(points, qhull_options="QJ")  # joggled, so that a flat mesh has one too
        kept, triangles = np.unique(hull.simplices, return_inverse=True)
        points = points[kept]
        if len(kept) <= _MOST_VERTICES and np.bincount(triangles.ravel()).max() < _MOST_NEIGHBOURS:
            return (
                Mesh(points, triangles.reshape(-1, 3).astype(np.int32)),
                hull.equations,
                hull.area,
            )
        most = most * 2 // 3
        points = points[np.unique((_directions(points, most) @ points.T).argmax(axis=1))]


def _directions(points: Array, count: int) -> Array:
    """Half are spread over the sphere, and half round the principal axes, to keep a wheel round."""
    index = np.arange(count // 2) + 0.5
    z, angle = 1 - 2 * index / len(index), np.pi * (1 + 5**0.5) * index
    radius = np.sqrt(1 - z * z)
    lattice = np.column_stack((radius * np.cos(angle), radius * np.sin(angle), z))
    spreads, axes = np.linalg.eigh(np.cov(points.T))
    axle = 0 if spreads[1] - spreads[0] > spreads[2] - spreads[1] else 2
    angles = np.linspace(0, 2 * np.pi, count // 4, endpoint=False)
    ring = np.column_stack((np.cos(angles), np.sin(angles))) @ np.delete(axes, axle, axis=1).T
    return np.vstack((lattice, ring + 1e-3 * axes[:, axle], ring - 1e-3 * axes[:, axle]))


def _is_concave(mesh: Mesh, planes: Array, hull_area: float) -> bool:
    """An open shell, such as a bowl of no thickness, lies on its hull but doesn't cover it."""
    corners = mesh.corners()
    areas = _areas(corners)
    by_area = np.searchsorted(np.cumsum(areas), np.linspace(0, 0.999 * areas.sum(), _PROBES))
    centres = corners[np.unique(by_area)].mean(axis=1)
    depth = -(centres @ planes[:, :3].T + planes[:, 3]).max(axis=1).min()
    size = np.ptp(mesh.vertices, axis=0).max()
    return bool(depth > min(_DENT, _RELATIVE_DENT * size) or areas.sum() < 0.95 * hull_area)


def _simplified(mesh: Mesh, most: int) -> Concavity:
    """Merge the vertices in each cell of a grid, as fine a one as leaves few enough triangles."""
    size = float(np.ptp(mesh.vertices, axis=0).max())
    cell = size * (1e-6 if len(mesh.triangles) <= most else 0.25 / most**0.5)
    while True:
        cells = ((mesh.vertices - mesh.vertices.min(axis=0)) / cell).astype(np.int64)
        _, merged = np.unique(cells @ [1 << 42, 1 << 21, 1], return_inverse=True)
        triangles = np.sort(merged[mesh.triangles], axis=1)
        triangles = triangles[(np.diff(triangles, axis=1) > 0).all(axis=1)]
        _, firsts = np.unique(triangles @ [1 << 42, 1 << 21, 1], return_index=True)
        if len(firsts) <= most:
            break
        cell *= max(1.15, (len(firsts) / most) ** 0.5)
    sums = [np.bincount(merged, coordinate) for coordinate in mesh.vertices.T]
    vertices = (np.array(sums) / np.bincount(merged)).T.astype(np.float32)
    return Concavity(vertices, triangles[firsts].astype(np.int32), _EXACT + cell / 2)


def axle_of(hull: Shape) -> Array | None:
    """Return a point on the axis that a hull is round about, and its direction, if it has one."""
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
            return np.append(centre, axis)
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
