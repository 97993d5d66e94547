"""Flush surfaces, holes, threads and wheels, each against its right value."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from laws import solids
from pytest import approx

from support import G, constant, joint, link, rotor, scenario_of, urdf
from torquelab import InputError, load_scenario, simulate
from torquelab.physics.state import Figure
from torquelab.robot import hulls
from torquelab.world.solids import from_mesh
from worlds import revolved, with_objects

SLIDE = '<limit lower="-1" upper="1" effort="100" velocity="9"/>'
PUCK = {"cylinder": [0.038, 0.025]}


def tiles(*middles):
    tile = {"box": [1, 1, 0.1], "fixed": True}
    return {f"t{n}": tile | {"position": [*at, -0.05]} for n, at in enumerate(middles)}


def mesh(name, drawn, **keys):
    return {"mesh": solids.saved(f"{name}.obj", *drawn), **keys}


def on_slide(shape, axis, start):
    slide = joint("j", "base", "tip", "prismatic", axis, start, SLIDE)
    return urdf('<link name="base"/>', link("tip", shape=shape), slide)


@pytest.mark.parametrize("heading", [0, math.pi / 4])
@pytest.mark.parametrize("shape", [PUCK, {"box": [0.1, 0.1, 0.025]}], ids=["puck", "box"])
def test_what_slides_over_seams_stops_where_coulomb_says(shape, heading):
    way = np.array([math.cos(heading), math.sin(heading), 0])
    start = [0, 0, 0.0125] - 0.2 * way
    thing = shape | {"position": start.tolist(), "linear_velocity": way.tolist(), "friction": 0.1}
    floor = tiles(*itertools.product((-0.5, 0.5), repeat=2))
    run = with_objects(floor | {"thing": thing}, 1.2, ground="none")
    assert run.object_q[-1, :3] == approx(start + (1 / (0.2 * G) - 5e-4) * way, abs=3e-4)


def test_a_puck_is_pushed_slowly_over_a_seam_with_no_more_force():
    puck = PUCK | {"position": [-0.06, 0, 0.0125], "friction": 0.3, "mass": 0.1}
    run = with_objects(
        tiles((-0.5, 0), (0.5, 0)) | {"puck": puck},
        2,
        ground="none",
        robot=on_slide('<box size="0.02 0.1 0.01"/>', "1 0 0", "-0.108 0 0.008"),
        reference={"type": "ramp", "target": 0.12, "duration": 2},
        controllers={"c": {"type": "pd", "kp": 2000, "kd": 60}},
    )
    assert run.object_q[-1, 0] == approx(0.06, abs=1e-3)
    assert run.wrenches[500:1500, 0, 0] == approx(-0.3 * 0.1 * G, abs=0.03)


@pytest.mark.parametrize("count", [2, 7])
def test_cubes_that_stand_face_to_face_stay(count):
    cells = itertools.product(range(count), repeat=3)
    cubes = {
        f"c{n}": {"box": [0.1] * 3, "position": [0.1 * x, 0.1 * y, 0.1 * z + 0.05]}
        for n, (x, y, z) in enumerate(cells)
    }
    run = with_objects(cubes, 0.3)
    assert abs(run.object_q - run.object_q[0]).max() < 1e-6 and not run.symptoms


def test_a_pin_falls_through_a_small_bore_in_a_large_board():
    board = mesh("board", solids.ring(0.0015, 0.5, 0.01, 24), fixed=True, position=[0, 0, 0.1])
    pin = {"cylinder": [0.00125, 0.02], "position": [0, 0, 0.15]}
    assert with_objects({"board": board, "pin": pin}, 0.4).object_q[-1, 2] == approx(0.01, abs=1e-6)


def test_a_finely_drawn_socket_on_a_link_sinks_over_a_pin():
    socket = solids.refined(*solids.refined(*solids.ring(0.00505, 0.1, 0.02, 100)))
    robot = on_slide(f'<mesh filename="{mesh("s", socket)["mesh"]}"/>', "0 0 1", "0 0 0.04")
    pin = {"cylinder": [0.005, 0.02], "fixed": True, "position": [0, 0, 0.01]}
    assert with_objects({"pin": pin}, 0.15, robot=robot).q[-1] == approx([-0.03], abs=1e-6)


def test_a_peg_with_a_head_slides_in_along_the_wall_by_friction_alone():
    outline = [(0.002, -0.03), (0.01, -0.03), (0.01, 0), (0.02, 0), (0.02, 0.005), (0.002, 0.005)]
    peg = mesh("peg", solids.revolved(outline, 48), position=[0, 0, 0.025], friction=0.2)
    plate = mesh("plate", solids.ring(0.01005, 0.05, 0.04, 48), position=[0, 0, -0.02], fixed=True)
    run = with_objects({"plate": plate, "peg": peg}, 0.15, "world.gravity=[1,0,-9]", ground="none")
    assert run.object_q[-1, 2] == approx(0, abs=1e-5)
    # While its centre of mass is above the rim, it is cocked, and presses on both sides.
    depth, speed = 0.005, 0.0
    for _ in range(65):
        speed += 1e-3 * (9 - 0.2 * (1 + 2 * max(0.0221 - depth, 0) / depth))
        depth += 1e-3 * speed
    assert -run.object_v[65, 2] == approx(speed, rel=0.05)


def threaded(heights, plain_radius, play, sides=64):
    """A tube with one V-thread of 2.5 mm pitch, whose rows of vertices follow the helix."""
    angles = np.arange(sides * heights + 1) * 2 * np.pi / sides
    rise, pitch = angles * 0.0025 / (2 * np.pi), 0.0025
    outline = [(0.0086 + play, 0), (0.0098 + play, pitch / 2), (0.0086 + play, pitch)]
    outline += [(plain_radius, pitch), (plain_radius, 0)]
    vertices = np.array(
        [
            (r * np.cos(a), r * np.sin(a), z + 0.999 * dz)
            for a, z in zip(angles, rise, strict=True)
            for r, dz in outline
        ]
    )
    last, faces = 5 * (len(angles) - 1), []
    for a, b in ((row + i, row + (i + 1) % 5) for row in range(0, last, 5) for i in range(5)):
        faces += [(a, b, b + 5), (a, b + 5, a + 5)]
    caps = np.array([(0, 1, 4), (1, 3, 4), (1, 2, 3)])
    return vertices, np.vstack((faces, caps[:, ::-1], caps + last))


def test_a_nut_descends_by_its_pitch_in_each_turn():
    bolt = mesh("bolt", threaded(4, 0.004, 0), fixed=True, position=[0, 0, 0], friction=0.01)
    nut = mesh("nut", threaded(2, 0.016, 1.5e-4), position=[0, 0, 0.005], mass=0.05)
    nut["angular_velocity"] = [0, 0, -40]
    run = with_objects({"bolt": bolt, "nut": nut}, 0.15, ground="none")
    turns = np.unwrap(2 * np.arctan2(run.object_q[:, 5], run.object_q[:, 6])) / (2 * np.pi)
    assert turns[-1] < -0.7
    assert run.object_q[:, 2] == approx(0.005 + 0.0025 * turns, abs=2e-4)  # its play
    assert run.report[:, Figure.PENETRATION].max() < 2e-5


@pytest.mark.parametrize("sides", [60, 3000])
def test_a_wheel_coasts_however_finely_it_is_drawn(sides):
    wheel = mesh("wheel", solids.cylinder(0.1, 0.04, sides), position=[0, 0, 0.1])
    wheel |= {"rpy": [math.pi / 2, 0, 0], "linear_velocity": [1, 0, 0]}
    run = with_objects({"wheel": wheel | {"angular_velocity": [0, 0, -10]}}, 5)
    assert run.object_q[-1, 0] == approx(5, rel=1e-4)


@pytest.mark.parametrize("speed", [0, 1, 3, 6])
def test_dishes_that_fall_together_stay_in_order_when_the_lower_one_lands(speed):
    """They don't move against each other until the solve in which one meets the ground.

    Each corner of the upper one's base lies just in a fold of the lower one's sheet.
    """
    dishes = {}
    for name, base, height in (("lower", 0.03, 0.0101), ("upper", 0.04, 0.0253)):
        drawn = revolved(f"{name}.obj", [(1e-3, 0), (base, 0), (base + 0.02, 0.03)], 16)
        start = {"position": [0, 0, height], "linear_velocity": [0, 0, -speed]}
        dishes[name] = {"mesh": drawn, "mass": 0.1} | start
    lower, upper = with_objects(dishes, 0.05).object_q[:, [2, 9]].T
    nested = 0.015  # m above the lower, where its wall is as wide as the upper one's base
    assert (upper - lower).min() == approx(nested, abs=2e-5) and lower[-1] == approx(0, abs=1e-4)


TRAY = [(0, 0), (0.113, 0), (0.141, 0.03), (0.136, 0.03), (0.11, 0.003), (0, 0.003)]
CUP = [(0, 0), (0.025, 0), (0.04, 0.08)]  # a sheet


@pytest.mark.parametrize(("profile", "sides"), [(TRAY, 4), (CUP, 16), (CUP, 48)])
def test_a_dish_that_is_dropped_askew_into_its_like_neither_crosses_it_nor_gains(profile, sides):
    drawn = {"mesh": revolved("dish.obj", profile, sides), "mass": 0.05, "friction": 0.4}
    for seed in range(20):
        random, dishes = np.random.default_rng(seed), {}
        for name, height in (("lower", 0.012), ("upper", 0.04 + profile[2][1])):
            position = [*random.uniform(-0.004, 0.004, 2).tolist(), height]
            dishes[name] = drawn | {
                "position": position,
                "rpy": random.uniform(-0.06, 0.06, 3).tolist(),
            }
        scenario = {"robot": {"model": rotor()}, "world": {"ground": "plane", "objects": dishes}}
        columns = simulate(load_scenario(scenario | {"duration": 0.25})).columns
        energy = columns["energy"]
        assert (energy - np.minimum.accumulate(energy)).max() < 5e-4, seed  # J, a lift of 1 mm
        assert columns["solver/penetration"].max() < 5e-4, seed


@pytest.mark.parametrize("sides", [16, 40])
def test_a_thin_bowl_rocks_on_the_inside_of_a_wider_one(sides):
    def bowl(radius):
        angles = np.linspace(0, 1.4, sides // 2)
        profile = radius * np.column_stack((np.sin(angles), 1 - np.cos(angles)))
        return {"mesh": revolved(f"{radius}.obj", profile, sides)}

    start = {"mass": 0.1, "position": [0.01, 0.003, 0.007], "rpy": [0.2, 0.1, 0]}
    run = with_objects(
        {"wide": bowl(0.08) | {"fixed": True}, "b": bowl(0.03) | start}, 0.5, ground=None
    )
    assert run.report[:, Figure.PENETRATION].max() < 2e-5 and run.object_q[:, 2].min() > 0


def test_a_cone_of_a_thousand_sides_lies_on_a_block():
    points = np.vstack((solids.revolved([(0.05, 0)], 1000)[0], [0, 0, 0.1]))
    cone = mesh("cone", solids.hull(points), position=[0, 0, 0.05], rpy=[2.03, 0, 0])
    run = with_objects(tiles((0, 0)) | {"cone": cone}, 0.5, ground="none")
    assert run.object_q[-1, 2] == approx(0.05 * 0.1 / math.hypot(0.05, 0.1), abs=1e-5)


def test_a_wedge_of_half_a_degree_stops_a_slider():
    slope = math.radians(0.5)
    roof = {"box": [4, 0.2, 0.1], "position": [0, 0, 0.1], "rpy": [0, slope, 0], "fixed": True}
    robot = on_slide('<sphere radius="0.049"/>', "1 0 0", "0 0 0")
    run = with_objects({"roof": roof}, 1, ground="none", robot=robot, controllers=constant(2))
    assert run.q[-1] == approx([(0.1 * math.cos(slope) - 0.099) / math.sin(slope)], abs=1e-4)


def test_a_concave_mesh_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(hulls, "MOST_TRIANGLES", 100)
    world = {"objects": {"ring": mesh("ring", solids.ring(0.1, 0.2, 0.1, 20))}}
    with pytest.raises(InputError, match="160 triangles, and the limit is 100"):
        scenario_of({"robot": {"model": "pendulum"}, "world": world})


@pytest.mark.parametrize(
    ("shift", "ratio"), [(0.2, 1 + 0.4**3), (0, 1 - 0.4**3)], ids=["beside", "within"]
)
def test_a_shell_that_faces_in_is_solid_unless_it_is_a_cavity(shift, ratio):
    (big, faces), (small, turned) = (solids.pocketed([0.1] * 3, 1), solids.pocketed([0.04] * 3, 1))
    vertices = np.vstack((big, np.add(small, [shift, 0, -0.025])))
    both = vertices, np.vstack((faces, np.fliplr(turned) + len(big)))
    masses = [
        from_mesh(Path(solids.saved(f"{n}.obj", *drawn)), np.ones(3)).links["body"].inertia.mass
        for n, drawn in enumerate((both, (big, faces)))
    ]
    assert masses[0] / masses[1] == approx(ratio)
