"""Single bodies on the ground, against closed forms."""

import math

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx

from support import G, link, simulate, urdf
from torquelab.physics.state import Figure
from torquelab.robot.description import rotation_of

BOX = '<box size="0.3 0.2 0.1"/>'
BALL = '<sphere radius="0.1"/>'
MASS = 2.0


def body(shape, ground=None, inertia=(0.01, 0.015, 0.02), duration=1.0, overrides=(), **base):
    robot = {"model": urdf(link("body", MASS, inertia, shape=shape)), "base": "floating"}
    world = {"ground": {"type": "plane", **(ground or {})}}
    return simulate(
        {"robot": robot, "world": world, "initial": {"base": base}, "duration": duration},
        *overrides,
    )


def on_slope(shape, slope, heading, friction, yaw=0.3, **options):
    tilt = pin.exp3(slope * np.array([math.sin(heading), -math.cos(heading), 0]))
    rpy = pin.rpy.matrixToRpy(tilt @ pin.rpy.rpyToMatrix(0, 0, yaw)).tolist()
    run = body(
        shape, {"slope": slope, "heading": heading, "friction": friction}, rpy=rpy, **options
    )
    return run, -tilt @ [math.cos(heading), math.sin(heading), 0]


@pytest.mark.parametrize("heading", [0, 0.4, math.pi / 4, 2, -2.7])
def test_a_box_sticks_below_the_friction_angle_and_slides_above_it(heading):
    held, _ = on_slope(BOX, 0.98 * math.atan(0.5), heading, 0.5)
    assert np.linalg.norm(held.q[-1, :3] - held.q[100, :3]) < 1e-7
    for slope in (1.1 * math.atan(0.5), 0.8):
        run, downhill = on_slope(BOX, slope, heading, 0.5)
        acceleration = (run.v[-1, :3] - run.v[200, :3]) / 0.8
        expected = G * (math.sin(slope) - 0.5 * math.cos(slope))
        assert np.linalg.norm(acceleration - expected * downhill) < 1e-3 * expected
        assert run.wrenches[200:, 0, 2].min() > 0  # a convex relaxation would make it hop


@pytest.mark.parametrize("integrator", ["explicit_euler", "rk4"])
def test_every_integrator_meets_the_ground(integrator):
    run = body(BOX, clearance=0.1, overrides=[f"physics.integrator={integrator}"])
    assert run.q[-1, 2] == approx(0.05, abs=1e-5)


def test_a_sliding_box_stops_in_a_straight_line():
    run = body(BOX, {"friction": 0.4}, linear_velocity=[1.2, -0.9, 0])
    distance = 1.5**2 / (2 * 0.4 * G)
    assert run.q[-1, :2] == approx(
        distance * np.array([0.8, -0.6]), rel=5e-3
    )  # half a step's travel


def test_a_frictionless_contact_pushes_only_along_the_normal():
    run = body(BOX, {"condim": 1}, linear_velocity=[1, 2, 0])
    assert run.v[-1, :2] == approx([1, 2], abs=1e-9)


def test_a_spinning_ball_stops_when_torsional_friction_says():
    run = body(BALL, {"torsional_friction": 0.02}, angular_velocity=[0, 0, 10])
    assert run.time[np.argmax(run.v[:, 5] < 1e-4)] == approx(
        0.02 * 10 / (0.02 * MASS * G), rel=0.01
    )
    assert body(BALL, {"condim": 3}, angular_velocity=[0, 0, 10]).v[-1, 5] == approx(10)


def test_a_ball_rolls_down_a_slope_without_slipping():
    run, downhill = on_slope(BALL, 0.3, 1.0, 1.0, inertia=[0.4 * MASS * 0.1**2] * 3)
    assert run.v[-1, :3] @ downhill == approx(5 / 7 * G * math.sin(0.3), rel=1e-3)


def test_rolling_friction_slows_a_ball():
    rolling = {"linear_velocity": [1, 0, 0], "angular_velocity": [0, 10, 0]}
    run = body(BALL, {"rolling_friction": 0.002}, [0.4 * MASS * 0.1**2] * 3, **rolling)
    assert 1 - run.v[-1, 0] == approx(5 / 7 * G * 0.002 / 0.1, rel=0.01)


def test_a_cylinder_rolls_smoothly_and_stands_on_its_end():
    wheel = '<cylinder radius="0.1" length="0.2"/>'
    rolling = {
        "rpy": [math.pi / 2, 0, 0],
        "linear_velocity": [1, 0, 0],
        "angular_velocity": [0, 0, -10],
    }
    run = body(wheel, inertia=(0.01, 0.01, 0.01), **rolling)
    assert run.v[-1, 0] == approx(1, rel=1e-3)
    assert run.q[:, 2] == approx(0.1, abs=1e-5)
    assert body(wheel, rpy=[0.05, 0.02, 0]).q[-1, 2] == approx(0.1, abs=1e-5)


@pytest.mark.parametrize("shape", [BOX, BALL, '<capsule radius="0.05" length="0.3"/>'])
@pytest.mark.parametrize(
    "ground", [{}, {"time_constant": 0.02}, {"type": "heightfield", "height": 0.0}]
)
def test_at_rest_the_ground_carries_the_weight_steadily(shape, ground):
    run = body(shape, ground, rpy=[0, math.pi / 2 * ("capsule" in shape), 0], clearance=0.02)
    assert run.wrenches[600:, 0, 2] == approx(MASS * G, rel=1e-4)
    assert run.report[-1, Figure.PENETRATION] < 3e-4


@pytest.mark.parametrize("ratio", [0.2, 0.5])
def test_the_damping_ratio_sets_the_bounce(ratio):
    ground = {"time_constant": 0.02, "damping_ratio": ratio}
    run = body(
        BALL,
        ground,
        overrides=["physics.rate=20000", "world.gravity=[0,0,0]"],
        duration=0.1,
        linear_velocity=[0, 0, -1],
    )
    # A spring and damper that lets go as soon as it would have to pull.
    restitution = math.exp(-2 * ratio / math.sqrt(1 - ratio**2) * math.acos(ratio))
    assert run.v[-1, 2] == approx(restitution, rel=0.02)


def test_a_mesh_rests_flat_on_its_hull():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    rings = [(0.1, -0.05), (0.1005, -0.0499), (0.102, -0.048), (0.102, 0.05)]  # a bevelled puck
    vertices = [f"v {r * math.cos(a)} {r * math.sin(a)} {z}" for r, z in rings for a in angles]
    faces = [f"f {i + 1} {i + 2} {i + 3}" for i in range(len(vertices) - 2)]
    with open("puck.obj", "w") as file:
        file.write("\n".join(vertices + faces))
    run = body('<mesh filename="puck.obj"/>')
    assert run.q[-1, 2] == approx(0.05, abs=1e-5)
    assert abs(run.q[-1, 3:5]).max() < 1e-5


def test_a_box_rests_on_a_peak_between_its_corners():
    from PIL import Image

    heights = np.zeros((41, 41), dtype=np.uint8)
    heights[18:23, 18:23] = 255
    Image.fromarray(heights).save("pillar.png")
    run = body(
        BOX,
        {"type": "heightfield", "image": "pillar.png", "size": [1, 1], "height": 0.2},
        clearance=0.01,
    )
    assert run.q[-1, 2] == approx(0.25, abs=1e-3)


def test_a_ball_rests_on_both_sides_of_a_groove():
    from PIL import Image

    Image.fromarray(np.array([[255, 0, 255]] * 3, dtype=np.uint8)).save("groove.png")
    ground = {
        "type": "heightfield",
        "image": "groove.png",
        "size": [2, 2],
        "height": 1,
        "condim": 1,
    }
    run = body(BALL, ground, position=[0, 0.3, 0.15])
    assert run.q[-1, :3] == approx([0, 0.3, 0.1 * math.sqrt(2)], abs=1e-4)
    assert run.wrenches[500:, 0, :3] == approx(np.tile([0, 0, MASS * G], (501, 1)), abs=1e-2)


def test_drawn_terrain_depends_on_its_seed_alone():
    def heights(seed):
        return body(
            BALL, {"type": "heightfield", "seed": seed}, duration=0.001
        ).scenario.world.ground.heights

    assert np.array_equal(heights(1), heights(1))
    assert not np.allclose(heights(1), heights(2))
    assert np.ptp(heights(3)) == approx(0.1)


@pytest.mark.parametrize(
    ("integrator", "order"), [("semi_implicit_euler", 1), ("explicit_euler", 1), ("rk4", 4)]
)
def test_a_tumbling_body_keeps_its_momentum_to_the_integrators_order(integrator, order):
    def drift(rate):
        overrides = [
            f"physics.integrator={integrator}",
            f"physics.rate={rate}",
            "world.ground=none",
        ]
        run = body("", overrides=overrides, angular_velocity=[3, 8, 1], linear_velocity=[5, 0, 0])
        assert abs(np.linalg.norm(run.q[:, 3:7], axis=1) - 1).max() < 1e-12
        assert run.v[-1, :3] == approx([5, 0, -G], abs=1e-9)
        first, last = (
            rotation_of(run.q[k, 3:7]) @ (run.v[k, 3:] * [0.01, 0.015, 0.02]) for k in (0, -1)
        )
        return np.linalg.norm(last - first)

    assert math.log2(drift(200) / drift(400)) == approx(order, abs=0.15)
