"""What is at rest in balance stays. What fits goes in, and what doesn't is stopped."""

import itertools

import numpy as np

from laws import law, solids
from laws.runs import run
from laws.scenes import AT_REST, convex, drawn, farthest_move, stack

LEAST_PLAY = 5e-5  # m


@law
def a_stack_stays(random):
    return farthest_move(run(stack(random), 0.3)) / AT_REST


@law
def boxes_that_stand_face_to_face_stay(random):
    """Along the axes or turned, and as boxes or as meshes."""
    sides = random.choice([0.05, 0.1, random.uniform(0.03, 0.2)], 3)
    yaw = random.choice([0, random.uniform(-3, 3)])
    axes = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
    kinds = (
        {"box": sides},
        drawn("box", solids.box(sides)),
        drawn("tray", solids.pocketed(sides, 1)),
    )
    shape = kinds[random.choice([0, 0, 1, 2])] | {"rpy": [0, 0, yaw]}
    cells = itertools.product(*map(range, random.integers(1, 4, 3)))
    places = (axes @ (np.add(at, 0.5) * sides) for at in cells)
    boxes = {f"b{n}": shape | {"position": place} for n, place in enumerate(places)}
    return farthest_move(run(boxes, 0.15)) / AT_REST


@law
def a_die_stays_near_the_rim_of_a_round_table(random):
    radius, side, angle = random.uniform((0.2, 0.005, -3), (0.6, 0.02, 3))
    tops = {"cylinder": [radius, 0.04]}, drawn("top", solids.cylinder(radius, 0.04, 90))
    table = tops[random.integers(2)] | {"position": [0, 0, -0.02], "fixed": True}
    place = (radius - side) * np.array([np.cos(angle), np.sin(angle), 0]) + [0, 0, side / 2]
    die = {"box": [side] * 3, "position": place, "rpy": [0, 0, random.uniform(-3, 3)]}
    done = run({"table": table, "die": die}, 0.2, ground="none")
    return max(farthest_move(done) / AT_REST, abs(done.twists("die")).max() / 1e-3)


def pin_over_a_bore(random, play):
    """Return how far the pin's lower end gets below the plate's top, in radii of the pin."""
    radius, thickness = 10 ** random.uniform(-3, -1.7), random.uniform(0.005, 0.03)
    outer, sides = radius * 10 ** random.uniform(0.3, 1.7), int(random.integers(24, 100))
    mesh = solids.saved("plate.obj", *solids.ring(radius + play / 2, outer, thickness, sides))
    plate = {"mesh": mesh, "position": [0, 0, -thickness / 2], "fixed": True}
    peg = {"cylinder": [radius, 4 * radius]}
    if random.random() < 0.5:  # with a head it is concave too
        outline = [
            (radius / 4, -2),
            (radius, -2),
            (radius, 1.8),
            (2 * radius, 1.8),
            (2 * radius, 2),
        ]
        outline = [(r, z * radius) for r, z in (*outline, (radius / 4, 2))]
        peg = {"mesh": solids.saved("pin.obj", *solids.revolved(outline, 64))}
    peg["position"] = [0, 0, 2 * radius + 0.001]
    depth = 2 * radius - run({"plate": plate, "pin": peg}, 0.2, ground="none").path("pin")[-1, 2]
    return depth / radius


@law
def a_pin_that_fits_goes_in(random):
    return 3 / max(pin_over_a_bore(random, LEAST_PLAY * 10 ** random.uniform(0, 1)), 1e-3)


@law
def a_pin_that_is_too_thick_is_stopped(random):
    return pin_over_a_bore(random, -4 * LEAST_PLAY * 10 ** random.uniform(0, 0.5)) / 0.5


@law
def a_prism_goes_into_its_own_hole_if_it_has_play(random):
    """Solid or hollow. Gravity leans it on a wall as it goes."""
    sides, radius = int(random.choice([3, 4, 6, 12, 48, 64])), random.uniform(0.004, 0.03)
    fits, turned = random.random() < 0.7, {"rpy": [0, 0, random.uniform(-3, 3)]}
    flats = radius * np.cos(np.pi / sides) + (LEAST_PLAY if fits else -LEAST_PLAY) / 2
    plate = drawn("plate", solids.ring(flats, 3 * radius, 0.1, sides))
    hollow = solids.ring(0.3 * flats, radius, 0.02, sides)
    peg = drawn("peg", solids.cylinder(radius, 0.02, sides) if random.random() < 0.5 else hollow)
    objects = {
        "plate": plate | turned | {"position": [0, 0, -0.05], "fixed": True},
        "peg": peg | turned | {"position": [0, 0, 0.0101], "friction": 0.1},
    }
    lean = random.uniform(-0.3, 0.3, 2)
    depth = 0.01 - run(objects, 0.08, "none", [*lean, -9.81]).path("peg")[-1, 2]
    return 0.025 / max(depth, 1e-6) if fits else depth / AT_REST


@law
def what_flies_close_by_is_not_touched(random):
    """It falls fast past the edge of a block, or through a ring, with 0.05 to 1 mm to spare."""
    radius, speed, spare = (
        random.uniform(0.005, 0.03),
        random.uniform(0.5, 8),
        10 ** random.uniform(-4.3, -3),
    )
    shapes = [{"sphere": radius}, {"cylinder": [radius, radius]}, {"capsule": [radius, radius]}]
    shapes += [
        drawn(
            "tube",
            solids.revolved(
                [(radius / 2, 0), (radius, 0), (radius, radius), (radius / 2, radius)], 12
            ),
        )
    ]
    thing = shapes[random.integers(4)] | {
        "position": [0, 0, 0.1],
        "linear_velocity": [0, 0, -speed],
    }
    obstacles = (
        {"box": [0.1, 0.1, 0.02], "position": [radius + spare + 0.05, 0, 0]},
        drawn("ring", solids.ring(radius + spare, 3 * radius, 0.02, int(random.integers(5, 40))))
        | {"position": [0, 0, 0]},
    )
    objects = {"thing": thing, "obstacle": obstacles[random.integers(2)] | {"fixed": True}}
    twists = run(objects, round(0.2 / speed, 3), "none", gravity=0).twists("thing")
    return abs(twists[-1] - twists[0]).max() / 1e-3


@law
def what_starts_inside_a_closed_mesh_comes_out(random):
    """And the overlap is reported until it has."""
    slab = drawn("slab", solids.pocketed([2, 2, 1], -1)) | {"position": [0, 0, -0.5], "fixed": True}
    depth = random.uniform(0.0, 0.08)
    shape = (
        convex(random, "thing")
        if random.random() < 0.7
        else drawn("tray", solids.pocketed([0.05] * 3, 1))
    )
    thing = shape | {
        "position": [*random.uniform(-0.5, 0.5, 2), -depth],
        "rpy": random.uniform(-3, 3, 3),
    }
    done = run({"slab": slab, "thing": thing}, 0.4, ground="none")
    return max(0.008 / max(done.path("thing")[-1, 2], 1e-6), depth / max(done.penetration[1], 1e-9))


@law
def a_thin_part_does_not_fall_through_a_thin_floor(random):
    """It lands on its rim, and spins by up to a radian in a step."""
    across, thickness = 10 ** random.uniform(-2, -1.2), random.uniform(5e-4, 2e-3)
    parts = (
        drawn("washer", solids.ring(across / 5, across / 2, thickness, 16)),
        {"ellipsoid": [across, 0.8 * across, thickness]},
        {"cylinder": [across / 2, thickness]},
        {"box": [across, across, thickness]},
    )
    part = parts[random.integers(4)] | {"position": [0.01, 0.02, 0.05], "friction": 0.5}
    part |= {"rpy": random.uniform(-3, 3, 3), "linear_velocity": [0, 0, -random.uniform(1, 4)]}
    depth = random.uniform(1e-3, 3e-3)
    tray = [(1e-4, -depth / 2), (2, -depth / 2), (2, 0.1), (1.9, depth / 2), (1e-4, depth / 2)]
    floors = {"box": [4, 4, depth]}, {"cylinder": [2, depth]}
    floor = (*floors, drawn("tray", solids.revolved(tray, 8)))[random.integers(3)]
    floor |= {"position": [0, 0, -depth / 2], "fixed": True}
    return -run({"part": part, "floor": floor}, 0.15, "none").path("part")[:, 2].min() / AT_REST


@law
def a_channel_that_fits_exactly_adds_no_friction(random):
    """Its sides have no play, and its lid has a few micrometres."""
    side, friction, yaw = random.uniform((0.02, 0.3, -3), (0.2, 1, 3))
    ahead, left = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0]])
    turned, up = {"rpy": [0, 0, yaw]}, np.array([0, 0, 1])
    walls = {
        f"wall{n}": turned | {"box": [1, side, side], "position": side * way, "fixed": True}
        for n, way in enumerate((left, -left, 1.0001 * up, -up))
    }
    shapes = {"box": [side] * 3}, drawn("drawer", solids.pocketed([side] * 3, 1))
    drawer = shapes[random.integers(2)] | turned | {"position": [0, 0, 0], "friction": friction}
    done = run(walls | {"drawer": drawer | {"linear_velocity": 0.5 * ahead}}, 0.2, "none")
    return abs(done.path("drawer")[-1, :3] @ ahead - 0.5**2 / (2 * friction * 9.81)) / 1e-3
