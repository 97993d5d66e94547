"""Wheels, round shapes at steps, and bodies that must keep their energy."""

import math

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support import G, constant, joint, link, simulate, urdf, write
from worlds import energies, revolved

ON_AXLE = math.pi / 2, 0, 0


def cart(wheel, radius, speed, duration, ground="plane", rate=1000):
    """Four wheels, whose shape has its axis along z."""
    shape = f'<collision><origin rpy="{math.pi / 2} 0 0"/><geometry>{wheel}</geometry></collision>'
    parts = [link("chassis", 8, (0.2, 0.3, 0.4))]
    for index, place in enumerate(("0.3 0.2 0", "0.3 -0.2 0", "-0.3 0.2 0", "-0.3 -0.2 0")):
        parts += [
            link(f"wheel{index}", 0.5, np.array([0.15, 0.25, 0.15]) * radius**2, inside=shape),
            joint(f"axle{index}", "chassis", f"wheel{index}", axis="0 1 0", xyz=place),
        ]
    start = {"position": [0, 0, radius], "linear_velocity": [speed, 0, 0]}
    return simulate(
        {
            "robot": {"model": urdf(*parts), "base": "floating"},
            "world": {"ground": ground},
            "physics": {"rate": rate},
            "initial": {"v": speed / radius, "base": start},
            "duration": duration,
        }
    )


def lone(shape, inertia, duration, world, **base):
    robot = {"model": urdf(link("body", 1, inertia, shape=shape)), "base": "floating"}
    return simulate(
        {"robot": robot, "world": world, "initial": {"base": base}, "duration": duration}
    )


def terrain(profile, size, height):
    Image.fromarray(np.tile(np.array(profile, dtype=np.uint8), (20, 1))).save("terrain.png")
    return {"type": "heightfield", "image": "terrain.png", "size": size, "height": height}


def test_small_fast_cylinders_coast():
    run = cart('<cylinder radius="0.03" length="0.04"/>', 0.03, 5, 3, rate=500)
    assert run.v[-1, 0] == approx(5, rel=1e-4)


def test_a_cylinder_rolls_ever_faster_down_a_slope():
    world, wheel = (
        {"ground": {"type": "plane", "slope": 0.3}},
        '<cylinder radius="0.03" length="0.1"/>',
    )
    run = lone(wheel, (1e-3, 1e-3, 0.03**2 / 2), 8, world, rpy=list(ON_AXLE))
    assert np.linalg.norm(run.v[-1, :3]) == approx(2 / 3 * G * math.sin(0.3) * 8, rel=1e-3)


@pytest.mark.parametrize("sides", [64, 180, 2000])
@pytest.mark.parametrize("crown", [0, 0.005])
def test_fine_mesh_wheels_coast(sides, crown):
    tread = [(0.1 - crown * (z / 0.02) ** 2, z) for z in np.linspace(-0.02, 0.02, 5)]
    wheel = revolved("wheel.obj", [(1e-3, -0.02), *tread, (1e-3, 0.02)], sides)
    assert cart(f'<mesh filename="{wheel}"/>', 0.1, 2, 3).v[-1, 0] == approx(2, rel=0.01)


def test_wheels_stop_at_a_wall_of_terrain():
    wall = terrain([0] * 260 + [255] * 141, [4, 0.8], 0.3)
    run = cart('<cylinder radius="0.1" length="0.04"/>', 0.1, 2, 2, wall)
    assert run.q[:, 0].max() == approx(0.6 - 0.1 - 0.3, abs=0.01)
    assert run.q[-1, 2] == approx(0.1, abs=1e-4)


def test_an_egg_that_slides_into_stairs_gains_no_energy():
    egg = '<mujoco><worldbody><body><freejoint/><geom type="ellipsoid" size=".1 .05 .03" mass="1"/>'
    stairs = terrain(np.repeat([0, 60, 120, 180, 240], 30), [1.49, 1], 0.68) | {"friction": 0}
    start = {"position": [-0.7, 0, 0], "clearance": 0, "linear_velocity": [1, 0, 0]}
    model = write("egg.xml", egg + "</body></worldbody></mujoco>")
    scenario = {"robot": {"model": model}, "world": {"ground": stairs}, "initial": {"base": start}}
    energy = energies(simulate(scenario | {"duration": 1}, "physics.rate=1000"))
    assert energy.max() < energy[0] + 1e-4 and energy[-1] < energy[0] - 0.3


@pytest.mark.parametrize("in_scenario", [False, True])
def test_a_caster_without_friction_lets_a_cart_roll(in_scenario):
    wheel = '<cylinder radius="0.1" length="0.04"/>'
    shape = f'<collision><origin rpy="{math.pi / 2} 0 0"/><geometry>{wheel}</geometry></collision>'
    parts = [
        link("base", 4, centre="-0.08 0 0"),
        link("caster", 0, (0, 0, 0), shape='<sphere radius="0.03"/>'),
        joint("mount", "base", "caster", "fixed", xyz="-0.2 0 -0.07"),
        "" if in_scenario else '<gazebo reference="caster"><mu1>0</mu1><mu2>0</mu2></gazebo>',
    ]
    for name, y in (("left", 0.15), ("right", -0.15)):
        parts += [
            link(name, 0.5, (0.002, 0.0025, 0.002), inside=shape),
            joint(f"{name}_axle", "base", name, axis="0 1 0", xyz=f"0 {y} 0"),
        ]
    links = {"cast*": {"friction": 0}} if in_scenario else {}
    robot = {"model": urdf(*parts), "base": "floating", "links": links}
    scenario = {"robot": robot, "world": {"ground": "plane"}, "controllers": constant(0.2)}
    acceleration = 2 * 0.2 / 0.1 / (5 + 2 * 0.0025 / 0.1**2)
    assert simulate(scenario | {"duration": 2}).q[-1, 0] == approx(2 * acceleration, rel=2e-3)


def test_a_tumbling_brick_keeps_its_energy():
    inertia = np.array([0.0436, 0.1636, 0.2]) / 12
    run = lone("", inertia, 10, {"gravity": [0, 0, 0]}, angular_velocity=[9, 30, 9])
    assert energies(run, 100) == approx(inertia @ [81, 900, 81] / 2, rel=1e-10)


def test_an_mjcfs_rk4_is_used_and_euler_at_its_step_shows_as_a_symptom():
    rod = '<joint axis="0 1 0"/><geom type="capsule" fromto="0 0 0 .6 0 0" size=".045"/>'
    model = write(
        "pendulum.xml",
        f'<mujoco><option timestep="0.01" integrator="RK4"/><worldbody><body>{rod}'
        f'<body pos=".6 0 0">{rod}</body></body></worldbody></mujoco>',
    )
    scenario = {"robot": {"model": model}, "duration": 10}
    run = simulate(scenario)
    assert (run.summary["energy_drift"], run.symptoms) == (approx(-0.03, abs=0.01), [])
    assert "energy from nowhere" in simulate(scenario, "physics.integrator=explicit_euler").symptoms


def test_a_bounce_that_is_shorter_than_a_step_rebounds_as_the_spring_would():
    ground = {"type": "plane", "time_constant": 0.005, "damping_ratio": 0.1}
    run = lone('<sphere radius="0.05"/>', [1e-3] * 3, 1.2, {"ground": ground}, clearance=1)
    restitution = math.exp(-0.2 / math.sqrt(0.99) * math.acos(0.1))
    assert run.q[600:, 2].max() - 0.05 == approx(restitution**2, rel=0.01)


@pytest.mark.parametrize("height", [0.2, 0.4, 0.8])
def test_a_wheel_that_its_own_friction_would_lift_still_grips(height):
    payload = {"link": "base_link", "mass": 10, "position": [-0.1, 0.07, height]}
    run = simulate(
        {
            "robot": {"model": "rover", "base": "floating", "payload": payload},
            "world": {"ground": "plane"},
            "controllers": {"drive": {"type": "drive", "rate": 50, "velocity": [0.1, 0, 0]}},
            "duration": 1,
        }
    )
    assert run.v[-1, [0, 5]] == pytest.approx([0.1, 0], abs=0.002)
