"""Ordinary things, drawn under a seed."""

import numpy as np

from laws import solids

SAME_PLACE = 1e-3  # m, after a slide or a roll of some tenths of a metre
AT_REST = 1e-4  # m
BLOCK = np.array([2.0, 2.0, 0.1])


def drawn(name, mesh):
    return {"mesh": solids.saved(f"{name}.obj", *mesh)}


def slider(random):
    """Something that slides or rolls over the origin, on z = 0."""
    a, b, c = random.uniform(0.03, 0.12, 3)
    heading, speed = (
        random.choice([0, np.pi / 4, random.uniform(0, 2 * np.pi)]),
        random.uniform(0.8, 1.5),
    )
    shape, height, roll = [
        ({"box": [a, b, c / 2]}, c / 4, 0),
        ({"cylinder": [a / 2, a / 3]}, a / 6, 0),
        ({"cylinder": [a / 2, b]}, a / 2, np.pi / 2),
        ({"capsule": [a / 2, b]}, a / 2, np.pi / 2),
        ({"sphere": a / 2}, a / 2, 0),
        ({"ellipsoid": [a, a, a / 2]}, a / 4, 0),
        (drawn("puck", solids.cylinder(a / 2, a / 3, int(random.integers(3, 40)))), a / 6, 0),
        (drawn("tray", solids.pocketed([a, b, c / 2], 1)), c / 4, 0),
    ][random.integers(8)]
    way = np.array([np.cos(heading), np.sin(heading), 0])
    return shape | {
        "position": [0, 0, height] - 0.12 * way,
        "rpy": [roll, 0, heading],
        "linear_velocity": speed * way,
        "friction": random.uniform(0.05, 0.15),
    }


def miss(first, second, allowed=SAME_PLACE):
    return np.linalg.norm(np.subtract(first, second)) / allowed


def convex(random, name):
    """A shape that is 3 to 10 cm across."""
    sizes, kind = random.uniform(0.03, 0.1, 3), random.integers(6)
    if kind == 5:
        points = random.normal(size=(20, 3))
        points *= 0.6 * sizes / np.linalg.norm(points, axis=1)[:, None]
        return {"mesh": solids.saved(f"{name}.obj", *solids.hull(points))}
    round_ones = {"cylinder": sizes[:2] * [0.5, 1]}, {"capsule": sizes[:2] * [0.35, 0.8]}
    return [{"sphere": sizes[0] / 2}, {"box": sizes}, {"ellipsoid": sizes}, *round_ones][kind]


def concave(random, name):
    """A ring, a tray or a cup that is 4 to 10 cm across."""
    (a, b, c), sides = random.uniform(0.04, 0.1, 3), int(random.integers(3, 16))
    cup = [(a / 20, -c / 2), (a / 3, -c / 2), (a / 2, c / 2), (0.4 * a, c / 2), (a / 4, -c / 3)]
    meshes = (
        solids.revolved([(a / 3, -c / 4), (a / 2, -c / 4), (a / 2, c / 4), (a / 3, c / 4)], sides),
        solids.pocketed([a, b, c / 2], 1),
        solids.revolved([*cup, (a / 20, -c / 3)], sides),
    )
    return drawn(name, meshes[random.integers(3)])


def tumbling(random, name, position, concave_share):
    keys = {"rpy": random.uniform(-3, 3, 3), "friction": random.uniform(0, 1)}
    shape = (concave if random.random() < concave_share else convex)(random, name)
    return shape | keys | {"position": position, "mass": random.uniform(0.05, 1)}


def dropped(random, concave_share=0.0):
    """Up to four shapes, one over the other."""
    heights = 0.1 + 0.18 * np.arange(random.integers(2, 5))
    places = ([*random.uniform(-0.02, 0.02, 2), height] for height in heights)
    return {f"o{n}": tumbling(random, f"o{n}", at, concave_share) for n, at in enumerate(places)}


def stack(random):
    """Boxes in balance: each is smaller than the one below, and well within it."""
    objects, top, sides = {}, 0.0, random.uniform(0.2, 0.3, 2)
    for number in range(random.integers(2, 6)):
        height, sides = random.uniform(0.02, 0.1), sides * random.uniform(0.7, 1)
        place = [*random.uniform(-0.1, 0.1, 2) * sides, top + height / 2]
        keys = {"position": place, "rpy": [0, 0, random.uniform(-3, 3)]}
        objects[f"b{number}"] = keys | {
            "box": [*sides, height],
            "mass": 10 ** random.uniform(-1, 1),
        }
        top += height
    return objects


def farthest_move(done):
    paths = (done.path(name)[:, :3] for name, keys in done.objects.items() if not keys.get("fixed"))
    return max(abs(path - path[0]).max() for path in paths)
