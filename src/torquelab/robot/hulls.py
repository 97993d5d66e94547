"""A mesh's convex hull, reduced to the few vertices that matter for contact."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import Description, Link, Shape
from torquelab.robot.meshes import read_mesh
from torquelab.signals import Array

MOST_VERTICES = 64
TOLERANCE = 2e-4  # m by which the reduced hull may fall short of the mesh

_DIRECTIONS = 2000
_TRIANGLES_TRIED = 50  # the largest, in search of flat faces
_LARGE_FACE = 0.03  # of the hull's area
_FLATNESS = 2e-6  # m; mesh files hold single precision
_MOST_OUTLINE_CORNERS = 8


def with_hulls(description: Description) -> Description:
    """Replace each collision mesh with its reduced hull."""
    links = {name: _link_with_hulls(link) for name, link in description.links.items()}
    return replace(description, links=links)


def _link_with_hulls(link: Link) -> Link:
    shapes = (
        replace(shape, vertices=reduced(_vertices(shape, link.name)), is_hull=True)
        if shape.kind == "mesh" and not shape.is_hull
        else shape
        for shape in link.collisions
    )
    return replace(link, collisions=tuple(shapes))


def _vertices(shape: Shape, link: str) -> Array:
    if shape.vertices is not None:
        return shape.vertices
    if not isinstance(shape.file, Path):
        raise InputError(f"link '{link}' needs its collision mesh {shape.file} to touch the ground")
    try:
        return read_mesh(shape.file, shape.size).vertices
    except InputError as error:
        raise InputError(f"link '{link}': cannot read its collision mesh: {error}") from error


def reduced(vertices: Array) -> Array:
    """Keep the outlines of the large flat faces, so that a sole stays flat. Then keep adding the
    vertex that stands out most from those kept, seen from any direction."""
    from scipy.spatial import ConvexHull

    if len(vertices) < 5:
        return vertices
    hull = ConvexHull(vertices, qhull_options="QJ")  # joggled, so that a flat mesh has a hull too
    corners = vertices[hull.vertices]
    sides = vertices[hull.simplices[:, 1:]] - vertices[hull.simplices[:, :1]]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    normals = hull.equations[np.argsort(-areas)[:_TRIANGLES_TRIED], :3]
    kept = _flat_face_corners(corners, normals, _LARGE_FACE * hull.area)
    reach = corners @ np.vstack((normals, _even_directions())).T
    farthest, full_reach = reach.argmax(axis=0), reach.max(axis=0)
    shortfall = full_reach - reach[kept].max(axis=0, initial=-np.inf)
    while len(kept) < MOST_VERTICES and shortfall.max() > TOLERANCE:
        kept.append(farthest[shortfall.argmax()])
        shortfall = np.minimum(shortfall, full_reach - reach[kept[-1]])
    return np.array(corners[kept])


def outline(points: Array) -> tuple[list[int], float]:
    """Return up to eight of the 2D points that enclose the most, anticlockwise, and their area."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points, qhull_options="QJ")
    kept = hull.vertices.tolist()
    while len(kept) > 4:
        before, after = (np.roll(points[kept], shift, axis=0) - points[kept] for shift in (1, -1))
        areas = abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        if len(kept) <= _MOST_OUTLINE_CORNERS and areas.min() > 1e-3 * hull.volume:
            break
        del kept[areas.argmin()]
    return kept, float(hull.volume)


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


def _flat_face_corners(corners: Array, normals: Array, least_area: float) -> list[int]:
    kept: list[int] = []
    tried = np.empty((0, 3))
    for normal in normals:
        heights = corners @ normal
        on_face = np.flatnonzero(heights > heights.max() - _FLATNESS)
        if len(on_face) < 4 or (tried @ normal > 0.9999).any():
            continue
        tried = np.vstack((tried, normal))
        chosen, area = outline((corners[on_face] @ axes_around(normal))[:, :2])
        if area > least_area and len(kept) < MOST_VERTICES // 2:
            kept += [index for index in on_face[chosen].tolist() if index not in kept]
    return kept


def _even_directions() -> Array:
    """Return a Fibonacci lattice on the unit sphere."""
    index = np.arange(_DIRECTIONS) + 0.5
    z, angle = 1 - 2 * index / _DIRECTIONS, np.pi * (1 + 5**0.5) * index
    radius = np.sqrt(1 - z * z)
    return np.column_stack((radius * np.cos(angle), radius * np.sin(angle), z))
