"""Measures a run's overlaps on the shapes as they were drawn, with none of the engine's code."""

from itertools import combinations
from pathlib import Path

import coal
import numpy as np
import pinocchio as pin
from scipy.spatial import ConvexHull

_GROUND = coal.Halfspace(np.array([0.0, 0, 1]), 0)


def unreported_overlap(done, every):
    """Return the most m by which two shapes overlap past `solver/penetration`."""
    solids = {name: _Solid(keys) for name, keys in done.objects.items()}
    worst = 0.0
    for step in range(0, len(done.penetration) - 1, every):
        placed = [
            (solid, pin.XYZQUATToSE3(done.path(name)[step])) for name, solid in solids.items()
        ]
        depths = [_depth(solid.hull, at, _GROUND, pin.SE3.Identity()) for solid, at in placed]
        depths += [a.depth_in(b, here, there) for (a, here), (b, there) in combinations(placed, 2)]
        worst = max(worst, max(depths) - done.penetration[step : step + 2].max())
    return worst


def _depth(first, here, second, there):
    poses = (coal.Transform3s(at.rotation, at.translation) for at in (here, there))
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    return -coal.distance(first, next(poses), second, next(poses), request, result)


class _Solid:
    def __init__(self, keys):
        self.corners = None  # of its triangles, if it is concave
        if "mesh" not in keys:
            kinds = {"sphere": coal.Sphere, "capsule": coal.Capsule, "cylinder": coal.Cylinder}
            kinds |= {"box": coal.Box, "ellipsoid": lambda *d: coal.Ellipsoid(*np.divide(d, 2))}
            (kind,) = kinds.keys() & keys.keys()
            self.hull = kinds[kind](*np.atleast_1d(keys[kind]).tolist())
            return
        rows = [line.split() for line in Path(keys["mesh"]).read_text("utf-8").splitlines()]
        vertices = np.array([row[1:] for row in rows if row[0] == "v"], float)
        faces = np.array([row[1:] for row in rows if row[0] == "f"], int) - 1
        self.model = coal.BVHModelOBBRSS()
        self.model.beginModel(len(faces), len(vertices))
        self.model.addVertices(vertices), self.model.addTriangles(faces), self.model.endModel()
        hull = ConvexHull(vertices)
        points, triangles = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
        kept, numbers = np.unique(hull.simplices, return_inverse=True)
        points.extend(vertices[kept])
        triangles.extend(coal.Triangle(*each) for each in numbers.reshape(-1, 3).tolist())
        self.hull = coal.Convex(points, triangles)
        if np.linalg.det(vertices[faces]).sum() / 6 < 0.999 * hull.volume:
            self.corners = vertices[faces]

    def depth_in(self, other, here, there):
        """Two concave ones are judged by the points along their edges."""
        depth = _depth(self.hull, here, other.hull, there)
        if depth <= 0 or self.corners is None:
            return depth
        return max(
            self._deepest(other, there.actInv(here)), other._deepest(self, here.actInv(there))
        )

    def _deepest(self, other, pose):
        shares = np.linspace(0, 1, 5, endpoint=False)[:, None, None, None]
        points = (self.corners * (1 - shares) + np.roll(self.corners, 1, axis=1) * shares).reshape(
            -1, 3
        )
        points = points @ pose.rotation.T + pose.translation
        low, high = other.corners.min(axis=(0, 1)), other.corners.max(axis=(0, 1))
        points = points[((low < points) & (points < high)).all(axis=1)]
        # The solid angle that a closed surface takes up is 4 pi from inside, and else 0.
        rays = other.corners - points[:, None, None]
        a, b, c = np.moveaxis(rays / np.linalg.norm(rays, axis=3, keepdims=True), 2, 0)
        cosines = (a * b + b * c + c * a).sum(axis=2)
        angles = 2 * np.arctan2((a * np.cross(b, c)).sum(axis=2), 1 + cosines).sum(axis=1)
        probe, origin = coal.Sphere(1e-9), pin.SE3.Identity()
        inside = (pin.SE3(np.eye(3), point) for point in points[angles > 2 * np.pi])
        return max((-_depth(probe, at, other.model, origin) for at in inside), default=0.0)
