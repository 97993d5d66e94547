"""How many seeded scenes break a law that must hold on all of them.

Each law draws a scene, runs it, and returns by how much it misses, over what it may miss by.
"""

import contextlib
import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pinocchio as pin
import solids
from scene_runs import NO_EFFORT, run

from torquelab import DivergenceError

SCENES = 10_000
SAME_PLACE = 1e-3  # m, after a slide or a roll of some tenths of a metre
AT_REST = 1e-4  # m
LEAST_PLAY = 5e-5  # m
BLOCK = np.array([2.0, 2.0, 0.1])
LAWS = {}


def law(function):
    LAWS[function.__name__] = function
    return function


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
    ][random.integers(5)]
    way = np.array([np.cos(heading), np.sin(heading), 0])
    return shape | {
        "position": [0, 0, height] - 0.12 * way,
        "rpy": [roll, 0, heading],
        "linear_velocity": speed * way,
        "friction": random.uniform(0.05, 0.15),
    }


def block(position=(0, 0), **shape):
    return (shape or {"box": BLOCK}) | {"position": [*position, -BLOCK[2] / 2], "fixed": True}


def end_of_slide(thing, floor):
    return run(floor | {"thing": thing}, 0.4, ground="none").path("thing")[-1, :3]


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


def tumbling(random, name, position):
    keys = {"rpy": random.uniform(-3, 3, 3), "friction": random.uniform(0, 1)}
    return convex(random, name) | keys | {"position": position, "mass": random.uniform(0.05, 1)}


def dropped(random):
    """Up to four shapes, one over the other."""
    heights = 0.1 + 0.18 * np.arange(random.integers(2, 5))
    places = ([*random.uniform(-0.02, 0.02, 2), height] for height in heights)
    return {f"o{n}": tumbling(random, f"o{n}", place) for n, place in enumerate(places)}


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


# Drawing a thing another way changes nothing.


@law
def a_block_may_be_tiles(random):
    thing, corners = slider(random), itertools.product((-0.5, 0.5), repeat=2)
    tiles = {f"t{n}": block(at, box=BLOCK * [0.5, 0.5, 1]) for n, at in enumerate(corners)}
    return miss(end_of_slide(thing, tiles), end_of_slide(thing, {"block": block()}))


@law
def a_block_may_be_a_mesh(random):
    thing, mesh = slider(random), solids.box(BLOCK)
    for _ in range(random.integers(4)):
        mesh = solids.refined(*mesh)
    floor = {"block": block(mesh=solids.saved("block.obj", *mesh))}
    return miss(end_of_slide(thing, floor), end_of_slide(thing, {"block": block()}))


@law
def a_wheel_may_be_a_fine_mesh(random):
    radius, width, speed = (
        random.uniform(0.03, 0.15),
        random.uniform(0.02, 0.08),
        random.uniform(0.3, 1),
    )
    mesh = solids.cylinder(radius, width, int(10 ** random.uniform(2, 3.5)))
    wheel = {"mesh": solids.saved("wheel.obj", *mesh), "position": [0, 0, radius]}
    wheel |= {"rpy": [np.pi / 2, 0, 0], "linear_velocity": [speed, 0, 0]}
    path = run({"wheel": wheel | {"angular_velocity": [0, 0, -speed / radius]}}, 0.5).path("wheel")
    return miss(path[-1, :3], [0.5 * speed, 0, radius])


@law
def a_mesh_may_be_four_times_finer(random):
    """A ball rolls along the inside of a ring that lies flat."""
    inner, radius = random.uniform(0.08, 0.15), random.uniform(0.01, 0.03)
    mesh, ends = solids.ring(inner, inner + 0.03, 0.08, int(random.integers(12, 48))), []
    ball = {"sphere": radius, "position": [0, 0.5 * inner, radius], "friction": 0.2}
    ball["linear_velocity"] = [random.uniform(0.5, 1), 0, 0]
    for name, drawn in (("coarse", mesh), ("fine", solids.refined(*mesh))):
        ring = {
            "mesh": solids.saved(f"{name}.obj", *drawn),
            "position": [0, 0, 0.04],
            "fixed": True,
        }
        ends.append(run({"ring": ring, "ball": ball}, 0.3).path("ball")[-1, :3])
    return miss(*ends)


@law
def a_scene_may_be_moved_and_turned(random):
    thing, yaw = slider(random), random.uniform(-3, 3)
    frame = pin.SE3(pin.rpy.rpyToMatrix(0, 0, yaw), random.uniform(-20, 20, 3))

    def moved(keys):
        velocity = frame.rotation @ keys.get("linear_velocity", np.zeros(3))
        own = {} if keys.get("fixed") else {"linear_velocity": velocity}
        rpy = np.add(keys.get("rpy", 0), [0, 0, yaw])
        return keys | own | {"position": frame.act(np.array(keys["position"], float)), "rpy": rpy}

    there = end_of_slide(moved(thing), {"block": moved(block())})
    return miss(there, frame.act(end_of_slide(thing, {"block": block()})))


@law
def objects_may_come_in_any_order(random):
    """The lowest box is struck, so that all of them slide."""
    objects = stack(random)
    objects["b0"] |= {"linear_velocity": [*random.uniform(-0.4, 0.4, 2), 0], "friction": 0.3}
    first, second = run(objects, 0.2), run(dict(reversed(objects.items())), 0.2)
    return max(miss(first.path(name)[-1, :3], second.path(name)[-1, :3]) for name in objects)


@law
def a_state_may_be_set_afresh(random):
    """With no warm start, the next step of a stack at rest is the same, within 0.1 m/s²."""
    done = run(stack(random), 0.08)  # before it sleeps
    plant, states = done.scenario.create_plant(), done.states
    plant.place(states.q[-2], states.v[-2], objects=(states.object_q[-2], states.object_v[-2]))
    afresh = plant.state_of(plant.step(NO_EFFORT))
    return abs(afresh.object_v - states.object_v[-1]).max() / 1e-4


# What is at rest in balance stays. What fits goes in, and what doesn't is stopped.


@law
def a_stack_stays(random):
    return farthest_move(run(stack(random), 0.3)) / AT_REST


@law
def boxes_that_stand_face_to_face_stay(random):
    sides = random.choice([0.05, 0.1, random.uniform(0.03, 0.2)], 3)
    cells = itertools.product(*map(range, random.integers(1, 4, 3)))
    boxes = {
        f"b{n}": {"box": sides, "position": np.add(at, 0.5) * sides} for n, at in enumerate(cells)
    }
    return farthest_move(run(boxes, 0.15)) / AT_REST


def pin_over_a_bore(random, play):
    """Return how far the pin's lower end gets below the plate's top, in radii of the pin."""
    radius, thickness = 10 ** random.uniform(-3, -1.7), random.uniform(0.005, 0.03)
    outer, sides = radius * 10 ** random.uniform(0.3, 1.7), int(random.integers(24, 200))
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


# Nothing gives back more than it took, momentum is kept, and no overlap goes unreported.


@law
def no_contact_gives_energy(random):
    """Over any stretch of time, past 1% of what the drop had."""
    energies = run(dropped(random), 0.6).energies(every=5)
    return (energies - np.minimum.accumulate(energies)).max() / (0.01 * energies[0])


@law
def momentum_is_kept(random):
    """Of balls, whose centre of mass is their origin."""
    places = {"a": [-0.1, 0, 0], "b": [0, *random.uniform(-0.03, 0.03, 2)], "c": [0.1, 0, 0]}
    balls = {
        name: {"sphere": random.uniform(0.02, 0.045), "mass": 10 ** random.uniform(-1, 1)}
        | {"position": place, "damping_ratio": random.uniform(0.05, 1)}
        | {"linear_velocity": np.multiply(place, -random.uniform(5, 20))}
        for name, place in places.items()
    }
    done = run(balls, 0.15, ground="none", gravity=0)
    momenta = np.array([keys["mass"] * done.twists(name)[:, :3] for name, keys in balls.items()])
    total = momenta.sum(axis=0)
    return abs(total - total[0]).max() / (1e-4 * abs(momenta[:, 0]).sum())


@law
def a_cradle_passes_its_speed_to_the_last_ball(random):
    radius, gap, speed = (
        random.uniform(0.01, 0.04),
        10 ** random.uniform(-4, -2.7),
        random.uniform(0.3, 2),
    )
    ball = {"sphere": radius, "mass": 0.1, "damping_ratio": 0.01, "friction": 0}
    places = (2 * radius + gap) * np.arange(random.integers(2, 6))
    balls = {f"b{n}": ball | {"position": [x, 0, 0]} for n, x in enumerate(places)}
    balls["b0"] |= {"position": [-0.01, 0, 0], "linear_velocity": [speed, 0, 0]}
    last = run(balls, 0.15, ground="none", gravity=0).twists(f"b{len(places) - 1}")[-1, 0]
    return abs(last / speed - 1) / 0.1


@law
def every_overlap_is_reported(random):
    return run(dropped(random), 0.6).unreported_overlap(every=10) / AT_REST


def excess(name, seed):
    """Return by how many times its allowance one scene misses a law. Over 1, it breaks it."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            return float(LAWS[name](np.random.default_rng(seed)))
        except DivergenceError:
            return np.inf


def measure(scenes=SCENES):
    seeds = range(-(-scenes // len(LAWS)))
    with ProcessPoolExecutor() as pool:
        for name in LAWS:
            found = np.array(list(pool.map(partial(excess, name), seeds, chunksize=8)))
            broken = np.flatnonzero(~(found <= 1))
            first = f", such as the seeds {broken[:3].tolist()}" * bool(len(broken))
            worst = f"the worst misses by {found.max():.2g} of its allowance"
            count = f"{len(broken)} of {len(seeds)} break it"
            yield f"{name.replace('_', ' ')}: {count}{first}; {worst}"
