"""Whole robots on the ground."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from support import MODELS, G, link, needs_models, scenario_of, simulate, urdf
from torquelab.physics.state import Figure
from torquelab.robot.dynamics import Dynamics

PD = {"pd": {"type": "pd", "kp": 300, "kd": 5}}


def atom01(name):
    pytest.importorskip("mujoco")
    return {"robot": {"model": str(MODELS / "atom01" / "mjcf" / name)}, "controllers": PD}


def base_path_in_mujoco(path, steps):
    import mujoco

    model = mujoco.MjModel.from_xml_path(path)
    model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON  # the same motion as its PGS, sooner
    data, positions = mujoco.MjData(model), []
    for _ in range(steps):
        data.ctrl = -300 * data.qpos[7:] - 5 * data.qvel[6:]
        mujoco.mj_step(model, data)
        positions.append(data.qpos[:3].copy())
    return np.array(positions)


@needs_models
@pytest.mark.parametrize("name", ["atom01.xml", "atom01_terrain.xml"])
def test_atom01_stands_as_in_mujoco(name):
    run = simulate(atom01(name), "duration=4")
    theirs = base_path_in_mujoco(run.scenario.options.robot.model, 4000)
    assert np.linalg.norm(run.q[1:, :3] - theirs, axis=1).max() < 3e-3
    assert run.scenario.robot.mass == approx(33.7569, abs=5e-5)
    assert run.q[-1, 2] % 1 == approx(0.7547, abs=2e-4)


@pytest.mark.parametrize("name", ["humanoid_stand", pytest.param("atom01.xml", marks=needs_models)])
def test_standing_for_a_minute_neither_creeps_nor_sinks_nor_chatters(name):
    run = simulate(atom01(name) if name.endswith(".xml") else name, "duration=61")
    robot = run.scenario.robot
    feet = tuple(
        link
        for link, wrench in zip(run.scenario.world.contact_links, run.wrenches[-1], strict=True)
        if wrench.any()
    )
    first, last = (Dynamics(robot, run.q[k], run.v[k]).poses(feet) for k in (1000, -1))
    assert len(feet) == 2
    assert max(np.linalg.norm(last[foot].position - first[foot].position) for foot in feet) < 2e-5
    assert run.report[1000:, Figure.PENETRATION].max() < 1e-4
    assert run.wrenches[-1000:, :, 2].sum(axis=1) == approx(robot.mass * G, rel=1e-4)
    assert abs(np.diff(run.wrenches[1000:, :, 2], axis=0)).max() < 1e-3 * robot.mass * G
    assert run.symptoms == []


@pytest.mark.parametrize("seed", range(100))
def test_a_limp_drop_from_two_metres(seed):
    random = np.random.default_rng(seed)
    scenario = scenario_of(
        "humanoid_terrain" if seed % 10 == 0 else "humanoid_collapse",
        "controllers={}",
        "duration=1.5",
    )
    robot = scenario.robot
    plant = scenario.create_plant()
    while True:  # a pose that is not inside itself
        q = random.uniform(robot.lower, robot.upper)
        plant.live.q[:] = robot.at(q).configuration + 10 * np.eye(robot.model.nq)[2]
        if not plant.gaps():
            break
    start = {
        "q": q.tolist(),
        "base": {"clearance": 2, "rpy": random.uniform(-3.14, 3.14, 3).tolist()},
    }
    run = simulate(scenario.with_value("initial", start))
    energy = np.array(
        [Dynamics(robot, q, v).energy for q, v in zip(run.q[::5], run.v[::5], strict=True)]
    )
    assert run.summary["status"] == "finished"
    # Only a contact that gives back what it took in can raise the energy.
    assert energy.max() <= energy[0] + 1e-9
    assert (energy - np.minimum.accumulate(energy)).max() < 0.01 * energy[0]
    assert run.report[:, Figure.PENETRATION].max() < 0.02
    assert run.wrenches[-1].any() or run.wrenches[-100:].any()


def test_a_collapsed_robot_lies_on_the_floor():
    run = simulate("humanoid_collapse", "duration=8")
    assert run.summary["fell"]
    assert run.q[-1, 2] < 0.2
    assert run.wrenches[-500:, :, 2].sum(axis=1).mean() == approx(26 * G, rel=1e-3)
    assert run.report[-1, Figure.PENETRATION] < 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_a_ball_that_rolls_has_not_fallen_however_it_started(seed):
    ball = link("ball", 1, (0.004,) * 3, shape='<sphere radius="0.1"/>')
    start = np.random.default_rng(seed).uniform(-1.5, 1.5, 3)
    spin = Rotation.from_euler("xyz", start).inv().apply([0, 1, 0])  # 1 rad/s about world y
    base = {
        "rpy": start.tolist(),
        "linear_velocity": [0.1, 0, 0],
        "angular_velocity": spin.tolist(),
    }
    scenario = {
        "robot": {"model": urdf(ball), "base": "floating"},
        "world": {"ground": {"type": "plane"}},
        "initial": {"base": base},
    }
    assert not simulate(scenario | {"duration": 4}).summary["fell"]
