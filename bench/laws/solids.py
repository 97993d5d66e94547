"""Closed meshes for generated scenes. Each is its vertices and its outward triangles."""

import numpy as np
from scipy.spatial import ConvexHull


def saved(name, vertices, faces):
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in np.asarray(vertices, float).tolist()]
    lines += [f"f {a} {b} {c}" for a, b, c in np.add(faces, 1)]
    with open(name, "w", encoding="utf-8") as file:
        file.write("\n".join(lines))
    return name


def hull(points):
    found = ConvexHull(points)
    a, b, c = found.points[found.simplices].transpose(1, 0, 2)
    is_inward = (np.cross(b - a, c - a) * found.equations[:, :3]).sum(axis=1) < 0
    return found.points, np.where(is_inward[:, None], found.simplices[:, ::-1], found.simplices)


def box(sides):
    return hull((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * sides)


def pocketed(sides, way):
    """A box with a pocket in its top, or in its bottom if `way` is -1."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    rings = (1, -1), (1, 1), (0.7, 1), (0.7, 0)
    vertices = np.array([(*width * corner, z) for width, z in rings for corner in corners])
    faces = [(0, 2, 1), (0, 3, 2), (12, 13, 14), (12, 14, 15)]
    for a, b in ((ring + side, ring + (side + 1) % 4) for ring in (0, 4, 8) for side in range(4)):
        faces += [(a, b, b + 4), (a, b + 4, a + 4)]
    return vertices * [1, way, way] * sides / 2, np.array(faces)


def revolved(profile, sides):
    """About z, from a closed outline of (radius, z) that runs anticlockwise."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    vertices = [(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in angles]
    faces = []
    for ring in range(len(profile)):
        here, there = ring * sides, (ring + 1) % len(profile) * sides
        for a, b in ((side, (side + 1) % sides) for side in range(sides)):
            faces += [(here + a, here + b, there + b), (here + a, there + b, there + a)]
    return np.array(vertices), np.array(faces)


def cylinder(radius, length, sides):
    return hull(revolved([(radius, -length / 2), (radius, length / 2)], sides)[0])


def ring(inner, outer, length, sides):
    """A bore of that inner radius clears its flats."""
    inner, half = inner / np.cos(np.pi / sides), length / 2
    return revolved([(inner, -half), (outer, -half), (outer, half), (inner, half)], sides)


def refined(vertices, faces):
    """The same surface, in four times the triangles."""
    edges = np.sort(faces[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2))
    edges, middles = np.unique(edges, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = faces.T, (len(vertices) + middles.reshape(-1, 3)).T
    quarters = [(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca)]
    return np.vstack((vertices, vertices[edges].mean(axis=1))), np.hstack(quarters).T
