"""Which way the separate closed surfaces of one mesh face."""

import numpy as np

from torquelab.robot.meshes import Mesh
from torquelab.signals import Array


def facing_out(mesh: Mesh) -> Mesh:
    """Turn over each shell that faces in, unless it is a cavity in the others.

    A mirrored copy of a part is often exported inside out. The vertices must be welded.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = mesh.triangles[:, :2].ravel(), mesh.triangles[:, 1:].ravel()
    edges = coo_array((np.ones(len(starts), bool), (starts, ends)), (len(mesh.vertices),) * 2)
    count, of_vertex = connected_components(edges, directed=False)
    if count == 1:
        return mesh
    shells, corners = of_vertex[mesh.triangles[:, 0]], mesh.corners().astype(float)
    points = mesh.vertices[np.unique(of_vertex, return_index=True)[1]]
    a, b, c = (corners - points[shells, None]).swapaxes(0, 1)
    volumes = np.bincount(shells, _dot(a, np.cross(b, c)))
    is_turned = volumes * volumes[abs(volumes).argmax()] < 0
    if is_turned.any():
        low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
        np.minimum.at(low, of_vertex, mesh.vertices)
        np.maximum.at(high, of_vertex, mesh.vertices)
        for shell in np.flatnonzero(is_turned):
            may_enclose = ((low < low[shell]) & (high > high[shell])).all(axis=1)
            if may_enclose.any():
                is_turned[shell] = abs(_winding(corners[may_enclose[shells]] - points[shell])) < 0.5
    triangles = np.where(is_turned[shells, None], mesh.triangles[:, ::-1], mesh.triangles)
    return Mesh(mesh.vertices, triangles)


def _winding(corners: Array) -> float:
    """How often triangles wrap around the origin, by their solid angles (van Oosterom, 1983)."""
    a, b, c = (corners / np.linalg.norm(corners, axis=2, keepdims=True)).swapaxes(0, 1)
    halves = np.arctan2(_dot(a, np.cross(b, c)), 1 + _dot(a, b) + _dot(b, c) + _dot(c, a))
    return float(halves.sum() / (2 * np.pi))


def _dot(first: Array, second: Array) -> Array:
    return np.array(np.einsum("ti,ti->t", first, second))
