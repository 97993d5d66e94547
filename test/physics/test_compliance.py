"""Loads, impacts and heaps: what depends on how contacts give way."""

import math

import numpy as np
import pytest
from models import MENAGERIE
from pytest import approx

from support import G, scenario_of, simulate, write
from torquelab import Command, Simulation
from torquelab.physics.state import Figure
from worlds import with_objects

mujoco = pytest.importorskip("mujoco")
needs_menagerie = pytest.mark.skipif(
    not MENAGERIE.is_dir(), reason="TORQUELAB_MENAGERIE names no copy of Menagerie"
)

FLOOR = '<geom type="plane" size="0 0 1"/>'


def scene(bodies, rest=""):
    option = '<option timestep="0.001"/>'
    return write("scene.xml", f"<mujoco>{option}{rest}<worldbody>{bodies}</worldbody></mujoco>")


def in_mujoco(path, steps, control=()):
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    data.ctrl = control
    mujoco.mj_step(model, data, steps)
    return data


@pytest.mark.parametrize("gap", [0, 5e-4])
def test_a_cradle_passes_on_what_each_impact_keeps(gap):
    ball = {"sphere": 0.02, "mass": 0.1, "damping_ratio": 0.01, "friction": 0}
    balls = {f"b{n}": ball | {"position": [(0.04 + gap) * n, 0, 0]} for n in range(5)}
    balls["b0"] |= {"position": [-0.05, 0, 0], "linear_velocity": [1, 0, 0]}
    speeds = with_objects(balls, 0.08, "world.gravity=[0,0,0]", ground="none").object_v[-1, ::6]
    restitution = math.exp(-0.02 * math.acos(0.01))
    assert speeds[-1] == approx(((1 + restitution) / 2) ** 4, abs=1e-3)
    assert abs(speeds[:-1]).max() < 0.02


def test_a_cart_whose_casters_hang_lower_drives_as_in_mujoco():
    """Its drive wheels reach the ground only as the casters sink in."""
    wheel = """<body pos="0 {1} 0"><joint name="{0}" axis="0 1 0"/>
        <geom type="cylinder" size=".1 .02" zaxis="0 1 0" mass="1"/></body>"""
    casters = "".join(
        f'<geom size=".03" pos="{x} {y} -.0701" condim="1" priority="1"/>'
        for x in (-0.2, 0.2)
        for y in (-0.1, 0.1)
    )
    cart = f"""<body pos="0 0 .1"><freejoint/><geom type="box" size=".2 .1 .02" mass="20"/>
        {casters}{wheel.format("left", 0.2)}{wheel.format("right", -0.2)}</body>"""
    motors = '<actuator><motor joint="left"/><motor joint="right"/></actuator>'
    path = scene(FLOOR + cart, motors)
    law = {"c": {"type": "constant", "effort": 0.1}}
    run = simulate({"robot": {"model": path}, "controllers": law, "duration": 2})
    theirs = in_mujoco(path, 2000, [0.1, 0.1]).qpos[0]
    assert run.q[-1, 0] == approx(theirs, rel=0.1) and theirs > 0.1


@pytest.mark.parametrize("heading", [0, 0.6])
def test_a_straight_chain_that_is_pinned_at_both_ends_hangs_still(heading):
    rod = """<joint axis="0 1 0" damping=".01"/>
        <geom type="capsule" size=".005" fromto="0 0 0 .5 0 0"/>"""
    chain = f'<body euler="0 {heading} 0">{rod}<body name="end" pos=".5 0 0">{rod}</body></body>'
    rest = '<compiler angle="radian"/><equality><connect body1="end" anchor=".5 0 0"/></equality>'
    run = simulate({"robot": {"model": scene(chain, rest)}, "duration": 2})
    assert abs(run.q).max() < 0.02 and abs(run.v[500:]).max() < 0.01 and not run.symptoms


def test_a_stop_that_a_joint_strikes_lightly_does_not_then_lift_a_heavy_load():
    stop = 'range="0 1" solreflimit="0.05 1" solimplimit="0.9999 0.9999"'
    path = scene(f'<body><joint name="j" type="slide" {stop}/><geom size=".1" mass="1"/></body>')
    start = {"initial": {"q": [0.001], "v": [-1]}, "world": {"gravity": [0, 0, 0]}}
    plant = scenario_of({"robot": {"model": path}} | start).create_plant()
    plant.step(Command(np.zeros(1)), 52)  # to where it turns round
    sunk = plant.state.q[0]
    plant.step(Command(np.array([-1000.0])), 500)
    assert sunk < -0.01
    assert 1000 * (plant.state.q[0] - sunk) < 0.5  # J, which is all that it came with


def test_a_state_that_is_set_afresh_takes_the_same_step():
    scenario = scenario_of("quadruped_walk", "controllers={}", "events=[]", "expect={}")
    warm, cold = Simulation(scenario), scenario.create_plant()
    home = warm.observe().q
    for _ in range(1500):
        seen = warm.observe()
        warm.submit(effort := 60 * (home - seen.q) - 3 * seen.v)
        warm.advance()
    cold.place(warm.state.q, warm.state.v)
    afresh = cold.forward(Command(effort)).acceleration
    assert afresh == approx(warm.forward(effort).acceleration, abs=0.01)


def test_a_plunger_sinks_into_a_pit_of_balls_which_carries_it():
    from objects import pit

    run = simulate({"robot": {"model": write("pit.xml", pit(3))}, "duration": 1.5})
    assert "solver at its cap" not in run.symptoms
    assert (run.report[:, Figure.RESIDUAL] > 1e-6).mean() < 0.005
    assert run.wrenches[-300:, 0, 2].mean() == approx(G, rel=0.02)
    assert abs(run.object_v[-1].reshape(-1, 6)[:, :3]).max() < 0.05


@needs_menagerie
def test_the_panda_lifts_cubes_squarely():
    from makers import lift

    for height, turned in map(lift, range(3)):
        assert height > 0.2 and turned < 0.1


@needs_menagerie
def test_tiago_drives_and_turns_as_in_mujoco():
    from makers import travels

    for ours, theirs in travels("pal_tiago"):
        assert ours == approx(theirs, rel=0.1)


def test_a_margin_is_no_overlap():
    ball = '<body pos="0 0 .06"><freejoint/><geom size=".05" margin=".01"/></body>'
    arm = '<body pos="1 0 1"><joint/><geom size=".05"/></body>'
    run = simulate({"robot": {"model": scene(FLOOR + arm + ball)}, "duration": 0.5})
    assert run.report[:, Figure.PENETRATION].max() == 0
