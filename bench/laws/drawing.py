"""Drawing a thing another way changes nothing."""

import itertools

import numpy as np
import pinocchio as pin

from laws import law, solids
from laws.runs import NO_EFFORT, run, run_mjcf
from laws.scenes import BLOCK, drawn, miss, slider, stack


def block(position=(0, 0), **shape):
    return (shape or {"box": BLOCK}) | {"position": [*position, -BLOCK[2] / 2], "fixed": True}


def end_of_slide(thing, floor, **world):
    return run(floor | {"thing": thing}, 0.4, **{"ground": "none"} | world).path("thing")[-1, :3]


@law
def a_block_may_be_tiles(random):
    """Each is a box, a convex mesh, or a concave one with a pocket underneath."""
    thing, corners = slider(random), itertools.product((-0.5, 0.5), repeat=2)
    sides = BLOCK * [0.5, 0.5, 1]
    kinds = {"box": sides}, drawn("a", solids.box(sides)), drawn("b", solids.pocketed(sides, -1))
    tiles = {f"t{n}": block(at, **kinds[random.integers(3)]) for n, at in enumerate(corners)}
    return miss(end_of_slide(thing, tiles), end_of_slide(thing, {"block": block()}))


@law
def a_tile_may_be_flush_with_the_ground(random):
    thing, tile = slider(random), block(box=[0.1, 0.1, BLOCK[2]])
    ends = (end_of_slide(thing, floor, ground="plane") for floor in ({"tile": tile}, {}))
    return miss(*ends)


@law
def a_wall_may_be_panels(random):
    """Gravity leans a box on the wall, along which it slides."""
    sides, length = random.uniform(0.04, 0.1, 3), random.uniform(0.05, 0.2)
    thing = {"box": sides, "position": [0, sides[1] / 2, sides[2] / 2], "friction": 0.05}
    thing["linear_velocity"] = [random.uniform(0.3, 1.5), 0, 0]

    def end(length):
        panel = {"box": [length, 0.02, 0.2], "fixed": True}
        middles = np.arange(0, 0.7 + length, length)
        wall = {f"p{n}": panel | {"position": [x, -0.01, 0.1]} for n, x in enumerate(middles)}
        return end_of_slide(thing, wall, ground="plane", gravity=[0, -3, -9])

    return miss(end(length), end(3.0))


@law
def an_mjcfs_soft_floor_may_be_tiles(random):
    """What slides on it has sunk in, and so comes to each tile's side."""
    a, b = random.uniform(0.02, 0.05, 2)
    geom, height = [
        (f'type="box" size="{a} {b} {a / 3}"', a / 3),
        (f'type="cylinder" size="{a} {a / 3}"', a / 3),
        (f'size="{a}"', a),
    ][random.integers(3)]
    slope = random.uniform(1.5, 3) * np.array([1, random.choice([0, 1, random.random()])])

    def end(middles, half):
        tile = f'<geom type="box" size="{half} {half} .05" pos="{{}} {{}} -.05"/>'
        bodies = "".join(tile.format(*at) for at in itertools.product(middles, repeat=2))
        bodies += f'<body pos="-.08 -.08 {height}"><freejoint/><geom {geom}/></body>'
        rest = '<default><geom friction=".05"/></default>'
        rest += f'<option timestep=".001" gravity="{slope[0]} {slope[1]} -9"/>'
        return run_mjcf(bodies, rest, 0.5).states.q[-1, :3]

    return miss(end((-0.5, 0.5), 0.5), end((0,), 1))


@law
def a_block_may_be_a_mesh(random):
    """Convex or concave, coarse or fine, and however its triangles are wound."""
    thing = slider(random)
    mesh = solids.box(BLOCK) if random.random() < 0.5 else solids.pocketed(BLOCK, -1)
    for _ in range(random.integers(4)):
        mesh = solids.refined(*mesh)
    is_turned = random.random((len(mesh[1]), 1)) < random.choice([0, 0.3, 1])
    floor = block(**drawn("block", (mesh[0], np.where(is_turned, mesh[1][:, ::-1], mesh[1]))))
    return miss(end_of_slide(thing, {"block": floor}), end_of_slide(thing, {"block": block()}))


@law
def a_wheel_may_be_a_fine_mesh(random):
    """Solid or with a bore, on the ground or on a block."""
    radius, width, speed = random.uniform((0.03, 0.02, 0.3), (0.15, 0.08, 1))
    sides = int(10 ** random.uniform(1.7, 3.3))
    is_solid, ground = random.random(2) < 0.5
    mesh = (
        solids.cylinder(radius, width, sides)
        if is_solid
        else solids.ring(radius / 2, radius, width, sides)
    )
    wheel = drawn("wheel", mesh) | {"position": [0, 0, radius], "rpy": [np.pi / 2, 0, 0]}
    wheel |= {"linear_velocity": [speed, 0, 0], "angular_velocity": [0, 0, -speed / radius]}
    floor = {} if ground else {"block": block()}
    end = end_of_slide(wheel, floor, ground="plane" if ground else "none")
    return miss(end, [0.4 * speed, 0, radius])


@law
def a_mesh_may_be_four_times_finer(random):
    """A ball rolls along the inside of a ring that lies flat."""
    inner, radius = random.uniform(0.08, 0.15), random.uniform(0.01, 0.03)
    mesh, ends = solids.ring(inner, inner + 0.03, 0.08, int(random.integers(12, 48))), []
    ball = {"sphere": radius, "position": [0, 0.5 * inner, radius], "friction": 0.2}
    ball["linear_velocity"] = [random.uniform(0.5, 1), 0, 0]
    for name, each in (("coarse", mesh), ("fine", solids.refined(*mesh))):
        ring = {
            "mesh": solids.saved(f"{name}.obj", *each),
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
