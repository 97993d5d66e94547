"""Small worlds of objects, for the tests of contact."""

import numpy as np
from scipy.spatial import ConvexHull

from support import rotor, simulate, write

KINDS = ("sphere", "capsule", "cylinder", "box", "ellipsoid", "mesh")


def with_objects(objects, duration, *overrides, ground="plane", robot=None, **more):
    """The default robot has no shape, and only looks on."""
    world = {"ground": ground, "objects": objects}
    scenario = {"robot": {"model": robot or rotor()}, "world": world, "duration": duration}
    return simulate(scenario | more, *overrides)


def mesh_file(name, vertices, faces):
    lines = [f"v {x} {y} {z}" for x, y, z in vertices]
    return write(name, "\n".join(lines + [f"f {a} {b} {c}" for a, b, c in np.add(faces, 1)]))


def revolved(name, profile, sides):
    """A surface of revolution about z, from (radius, z) pairs."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    vertices = [(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in angles]
    faces = []
    for ring in range(0, len(vertices) - sides, sides):
        for side in range(sides):
            a, b = ring + side, ring + (side + 1) % sides
            faces += [(a, b, b + sides), (a, b + sides, a + sides)]
    return mesh_file(name, vertices, faces)


def random_shape(random, kind, name):
    """Return an object's key for a shape that is 3 to 10 cm across."""
    sizes = random.uniform(0.03, 0.1, 3)
    if kind == "mesh":
        points = random.normal(size=(20, 3))
        points *= 0.6 * sizes / np.linalg.norm(points, axis=1)[:, None]
        return {"mesh": mesh_file(f"{name}.obj", points, ConvexHull(points).simplices)}
    scaled = {
        "sphere": sizes[0] / 2,
        "cylinder": sizes[:2] * [0.5, 1],
        "capsule": sizes[:2] * [0.35, 0.8],
    }
    return {kind: scaled.get(kind, sizes).tolist()}


def energies(run, every=1):
    world = run.scenario.world
    rows = (part[::every] for part in (run.q, run.object_q, run.v, run.object_v))
    return np.array([sum(world.energy(*row)) for row in zip(*rows, strict=True)])
