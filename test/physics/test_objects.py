"""Objects on each other and in a robot's grip, against statics and the conservation laws."""

import math

import numpy as np
import pytest
from pytest import approx

from support import G, constant, joint, link, urdf
from torquelab import Command
from torquelab.physics.plant import Plant
from torquelab.robot.description import rotation_of
from torquelab.robot.dynamics import Dynamics
from worlds import KINDS, energies, mesh_file, random_shape, revolved, with_objects

CUBE = {"box": [0.1, 0.1, 0.1]}
BOWL = [(0.15 * math.sin(a), 0.15 * (1 - math.cos(a))) for a in np.linspace(0.01, 1.5, 12)]


def pinched(margin, duration):
    """`margin` is 2 μ N over the cube's weight."""
    parts, limit = ['<link name="palm"/>'], '<limit lower="-1" upper="1" effort="99" velocity="9"/>'
    for name, side in (("left", 1), ("right", -1)):
        parts += [
            link(name, 0.1, [1e-4] * 3, shape='<box size="0.01 0.03 0.03"/>'),
            joint(
                f"{name}_slide",
                "palm",
                name,
                "prismatic",
                f"{-side} 0 0",
                f"{side / 40} 0 0",
                limit,
            ),
        ]
    cube = {"box": [0.04] * 3, "mass": 0.1, "position": [0, 0, 0], "friction": 0.5}
    grip = constant(margin * 0.1 * G)
    return with_objects(
        {"cube": cube}, duration, ground="none", robot=urdf(*parts), controllers=grip
    )


def test_a_pinched_cube_does_not_creep():
    assert abs(pinched(1.05, 60).object_q[:, :3]).max() < 1e-5


def test_a_cube_that_is_pinched_too_lightly_slides_as_coulomb_says():
    speeds = pinched(0.9, 0.1).object_v[:, 2]
    assert (speeds[-1] - speeds[50]) / 0.05 == approx(-0.1 * G, rel=0.01)


@pytest.mark.parametrize("disorder", [0, 1])
def test_ten_stacked_boxes_stand(disorder):
    offsets = disorder * np.random.default_rng(0).uniform(-1, 1, (10, 3)) * [0.01, 0.01, 1]
    boxes = {
        f"box{level}": CUBE | {"position": [x, y, 0.05 + 0.1 * level], "rpy": [0, 0, yaw]}
        for level, (x, y, yaw) in enumerate(offsets.tolist())
    }
    run = with_objects(boxes, 60)
    assert abs(run.object_q - run.object_q[0]).max() < 1e-5


@pytest.mark.parametrize("drop", [0, 0.02])
def test_a_box_rests_on_one_a_thousand_times_lighter(drop):
    light = CUBE | {"mass": 0.1, "position": [0, 0, 0.05]}
    heavy = CUBE | {"mass": 100, "position": [0.01, 0, 0.15 + drop]}
    heights = with_objects({"light": light, "heavy": heavy}, 5).object_q[:, 2::7]
    assert heights[-1] == approx([0.05, 0.15], abs=1e-5)
    assert heights[:, 1].min() > 0.149


def test_a_light_object_beside_a_heavy_robot_moves_as_it_does_alone():
    die = {"box": [0.02] * 3, "mass": 0.01, "position": [0.5, 0, 0.1], "rpy": [0.3, 0.5, 0]}
    beside = with_objects({"die": die}, 1, "robot.base=floating", robot="humanoid")
    assert beside.scenario.robot.mass > 25
    assert np.array_equal(beside.object_q, with_objects({"die": die}, 1).object_q)


def test_a_stack_that_has_come_to_rest_wakes_to_a_blow_and_to_a_push():
    boxes = {f"box{i}": CUBE | {"position": [0, 0, 0.05 + 0.1 * i], "friction": 0} for i in (0, 1)}
    puck = CUBE | {"position": [-1.1, 0, 0.05], "linear_velocity": [1, 0, 0], "friction": 0}
    struck = with_objects(boxes | {"puck": puck}, 2)
    assert not struck.object_v[900, :12].any()
    assert struck.object_v[-1, [0, 6, 12]].sum() == approx(1)
    assert struck.object_q[-1, 9] == approx(0.05, abs=1e-4)  # the upper one has dropped
    push = {"link": "box1", "force": [1, 0, 0], "duration": 0.01}
    pushed = with_objects(boxes, 1.1, events=[{"at": 1, "push": push}])
    assert pushed.object_v[-1, 6] == approx(0.01, rel=1e-4)


@pytest.mark.parametrize("first", KINDS)
@pytest.mark.parametrize("second", KINDS)
def test_an_impact_keeps_momentum(first, second):
    random = np.random.default_rng([KINDS.index(first), KINDS.index(second)])
    objects = {
        name: random_shape(random, kind, name)
        | {"position": [0.1 * side, 0.008 * side, 0], "rpy": random.uniform(-3, 3, 3).tolist()}
        | {"linear_velocity": [-side, 0, 0], "angular_velocity": random.normal(size=3).tolist()}
        for name, kind, side in (("a", first, 1), ("b", second, -1))
    }
    run = with_objects(objects, 0.2, "world.gravity=[0, 0, 0]", ground="none")

    def momentum(step):
        total = np.zeros(6)
        for name in objects:
            world = run.scenario.world.objects
            q, v = run.object_q[step, world.in_q[name]], run.object_v[step, world.in_v[name]]
            state = Dynamics(world.by_name[name].mechanism, q, v)
            linear, angular = state.centroidal_momentum.reshape(2, 3)
            total += [*linear, *(angular + np.cross(state.com, linear))]
        return total

    mass = sum(each.mechanism.mass for each in run.scenario.world.objects.moving)
    assert abs(run.object_v[-1] - run.object_v[0])[[0, 6]].max() > 0.3  # they did hit
    assert momentum(-1)[:3] == approx(momentum(0)[:3], abs=1e-6 * mass)
    # Of first order: a step's travel of 1 mm, times the momentum of 1 m/s.
    assert momentum(-1)[3:] == approx(momentum(0)[3:], abs=1e-3 * mass)
    assert energies(run).max() <= energies(run)[0] * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(100))
def test_mixed_shapes_dropped_into_a_bin_stay_in_it_and_gain_no_energy(seed):
    random = np.random.default_rng(seed)
    objects = {
        f"wall{x}{y}": {"box": [0.32 - 0.31 * abs(x), 0.32 - 0.31 * abs(y), 3], "fixed": True}
        | {"position": [0.155 * x, 0.155 * y, 1.5]}
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    }
    for level, kind in enumerate(random.choice(KINDS, 8).tolist()):
        objects[f"part{level}"] = random_shape(random, kind, f"part{level}") | {
            "position": [*random.uniform(-0.05, 0.05, 2).tolist(), 0.1 + 0.18 * level],
            "rpy": random.uniform(-3, 3, 3).tolist(),
        }
    run = with_objects(objects, 1.5)
    places, energy = run.object_q.reshape(1501, 8, 7)[..., :3], energies(run, every=10)
    assert abs(places[..., :2]).max() < 0.15 and places[..., 2].min() > 0.005
    assert energy.max() <= energy[0]
    assert (energy - np.minimum.accumulate(energy)).max() < 0.005 * energy[0]


@pytest.mark.parametrize("is_mesh", [False, True])
@pytest.mark.parametrize(
    "shape",
    [
        {"sphere": 0.002},
        {"box": [0.05, 0.03, 0.002]},
        {"capsule": [0.002, 0.1]},
        {"cylinder": [0.02, 0.003]},
        {"ellipsoid": [0.01, 0.02, 0.005]},
    ],
    ids=lambda shape: next(iter(shape)),
)
def test_nothing_tunnels_through_a_thin_wall(shape, is_mesh):
    wall = {"box": [2, 2, 0.01]}
    if is_mesh:  # a tray with a bottom of 1 cm
        tray = [(1e-3, -0.005), (1, -0.005), (1, 0.5), (0.99, 0.5), (0.99, 0.005), (1e-3, 0.005)]
        wall = {"mesh": revolved("tray.obj", tray, 12)}
    for seed in range(10):
        random = np.random.default_rng(seed)
        shot = shape | {
            "position": [0.3, 0.1, 0.1 + 0.01 * random.random()],
            "rpy": random.uniform(-3, 3, 3).tolist(),
            "linear_velocity": [0, 0, -10],
        }
        run = with_objects({"wall": wall | {"fixed": True}, "shot": shot}, 0.05, ground="none")
        assert run.object_q[:, 2].min() > 0 and run.object_v[-1, 2] > -1


@pytest.mark.parametrize("is_fixed", [True, False])
def test_a_ball_dropped_in_a_bowl_lands_inside_it(is_fixed):
    outside = [(1e-3, -0.01), (0.16, -0.01), (0.16, BOWL[-1][1])]
    bowl = {"mesh": revolved("bowl.obj", outside + BOWL[::-1], 32), "fixed": is_fixed}
    ball = {"sphere": 0.02, "position": [0.05, 0.02, 0.3], "rolling_friction": 0.002}
    run = with_objects({"bowl": bowl | {"position": [0, 0, 0.01]}, "ball": ball}, 5)
    assert run.summary["final_objects"]["ball"]["position"] == approx([0, 0, 0.03], abs=0.025)
    assert run.summary["final_objects"]["ball"]["position"][2] == approx(0.031, abs=0.002)


@pytest.mark.parametrize("height", [-0.001, 0, 0.3])
@pytest.mark.parametrize("is_sheet", [False, True])
def test_a_concave_cup_stands_on_a_concave_tray(height, is_sheet):
    under = [] if is_sheet else [(1e-3, -0.01), (0.5, -0.01), (0.5, 0.1)]
    tray = revolved("tray.obj", [*under, (0.49, 0.1), (0.49, 0), (1e-3, 0)], 16)
    cup = [(1e-4, 0), (0.04, 0), (0.04, 0.1), (0.035, 0.1), (0.035, 0.005), (1e-4, 0.005)]
    objects = {
        "tray": {"mesh": tray, "fixed": True},
        "cup": {"mesh": revolved("cup.obj", cup, 24), "position": [0.1, 0.1, height]},
    }
    run = with_objects(objects, 1, ground="none")
    assert run.object_q[-1, :3] == approx([0.1, 0.1, 0], abs=1e-5)


def test_a_box_slides_over_the_seams_of_a_mesh_as_over_a_plane():
    tray = [(1e-3, 0), (0.3, 0), (0.6, 0), (2, 0), (2, 0.3)]
    floor = {"mesh": revolved("tray.obj", tray, 16), "fixed": True, "friction": 0.2}
    box = CUBE | {"position": [-0.6, 0.2, 0.05], "linear_velocity": [2, 0, 0]}
    run = with_objects({"floor": floor, "box": box}, 1.2, ground="none")
    assert run.object_q[-1, :3] == approx([-0.6 + 4 / (0.4 * G), 0.2, 0.05], abs=3e-3)
    assert rotation_of(run.object_q[-1, 3:])[2, 2] == approx(1, abs=1e-6)


def test_a_drawer_is_pushed_shut_against_its_stop():
    limit = '<limit lower="0" upper="0.3" effort="0" velocity="0"/><dynamics damping="2"/>'
    drawer = link("drawer", shape='<box size="0.2 0.2 0.2"/>')
    slide = joint("slide", "case", "drawer", "prismatic", "-1 0 0", inside=limit)
    model = urdf('<link name="case"/>', drawer, slide, name="cabinet.urdf")
    finger = urdf(
        '<link name="base"/>',
        link("tip", shape='<sphere radius="0.01"/>'),
        joint("reach", "base", "tip", "prismatic", "1 0 0", inside=limit.replace("0.3", "1")),
    )
    cabinet = {"model": model, "fixed": True, "position": [0.5, 0, 0], "q": 0.2}
    run = with_objects(
        {"cabinet": cabinet}, 3, ground="none", robot=finger, controllers=constant(2)
    )
    assert run.summary["final_objects"]["cabinet"]["q"] == approx({"slide": 0}, abs=1e-5)
    assert run.q[-1] == approx([0.39], abs=1e-5)
    assert run.wrenches[-1, 0, :3] == approx([-2, 0, 0], abs=1e-3)


def test_a_copy_of_a_state_takes_the_same_steps_in_another_plant():
    random = np.random.default_rng(0)
    objects = {
        kind: random_shape(random, kind, kind) | {"position": [0.01 * level, 0, 0.1 + 0.15 * level]}
        for level, kind in enumerate(KINDS)
    }
    scenario, idle = with_objects(objects, 0.001).scenario, Command(np.zeros(1))
    plant, other = scenario.create_plant(), Plant(scenario.model, np.ones(1), np.ones(1))
    plant.step(idle, 400), other.step(idle, 700)
    other.restore(plant.save())
    assert plant.step(idle, 1000) == b"".join(other.step(idle) for _ in range(1000))


def test_a_mesh_has_the_inertia_of_its_solid():
    corners = [(x, y, z) for x in (0, 0.3) for y in (0, 0.2) for z in (0, 0.1)]
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    file = mesh_file("brick.obj", corners, [q[:3] for q in quads] + [(q[0], *q[2:]) for q in quads])
    (brick,) = with_objects({"brick": {"mesh": file}}, 0.001).scenario.world.objects.moving
    inertia = brick.mechanism.model.inertias[2]
    assert (inertia.mass, *inertia.lever) == approx((6, 0.15, 0.1, 0.05), rel=1e-6)
    assert inertia.inertia == approx(np.diag([0.05, 0.1, 0.13]) / 2, abs=1e-7)


def test_a_rod_slides_round_a_parallel_one_until_it_flies_off():
    rod, start = {"capsule": [0.05, 0.4], "rpy": [math.pi / 2, 0, 0], "friction": 0}, 0.1
    upper = rod | {"position": [0.1 * math.sin(start), 0, 0.1 * math.cos(start)]}
    lower = rod | {"position": [0, 0, 0], "fixed": True}
    run = with_objects({"upper": upper, "lower": lower}, 0.6, ground="none")
    cosine = 2 / 3 * math.cos(start)  # of its angle from the top, as it leaves
    assert run.object_v[-1, 0] == approx(math.sqrt(0.1 * G * cosine) * cosine, rel=0.01)
