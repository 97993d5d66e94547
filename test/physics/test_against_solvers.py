"""The constraint solve beside MuJoCo's and Pinocchio's."""

import numpy as np
import pinocchio as pin
import pytest
from pytest import approx
from scipy.optimize import lsq_linear

from support import G, link, scenario_of, simulate, urdf, write
from torquelab import Simulation, load_robot


def test_a_toppling_box_lands_where_mujocos_does():
    mujoco = pytest.importorskip("mujoco")
    path = write(
        "box.xml",
        """<mujoco><option timestep="0.0005" cone="elliptic" noslip_iterations="20"/>
        <default><geom solref="0.002 1" solimp="0.99 0.99"/></default>
        <worldbody><geom type="plane" size="1 1 1"/>
        <body pos="0 0 0.2063" euler="0 20 0"><freejoint/>
        <geom type="box" size="0.05 0.1 0.2"/></body></worldbody></mujoco>""",
    )
    run = simulate({"robot": {"model": path}, "duration": 0.45})
    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 900)
    assert run.q[-1, 2] < 0.17
    assert run.q[-1, :3] == approx(data.qpos[:3], abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_one_step_agrees_with_pinocchios_coulomb_solver(seed):
    random = np.random.default_rng(seed)
    # On three feet, statics alone says how the load is shared.
    corners, inertia, friction = (
        np.array([[0.15, 0, -0.05], [-0.1, 0.1, -0.05], [-0.1, -0.12, -0.05]]),
        (0.01, 0.015, 0.02),
        random.uniform(0.1, 0.6),
    )
    linear, spin = (
        [*random.normal(size=2) * 10.0 ** random.integers(-3, 1), 0],
        [0, 0, random.normal()],
    )
    feet = "".join(
        f'<collision><origin xyz="{x} {y} -0.04"/><geometry><sphere radius="0.01"/></geometry>'
        "</collision>"
        for x, y, _ in corners
    )
    scenario = scenario_of(
        {
            "robot": {
                "model": urdf(link("body", 2, inertia, inside=feet)),
                "base": "floating",
            },
            "world": {"ground": {"type": "plane", "friction": friction}},
            "physics": {"tolerance": 1e-10},
            "initial": {
                "base": {"linear_velocity": np.array(linear).tolist(), "angular_velocity": spin}
            },
        }
    )
    ours = Simulation(scenario).forward([]).acceleration * 1e-3

    model = pin.Model()
    model.appendBodyToJoint(
        model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "base"),
        pin.Inertia(2, np.zeros(3), np.diag(inertia)),
        pin.SE3.Identity(),
    )
    models, datas = pin.StdVec_ConstraintModel(), pin.StdVec_ConstraintData()
    for corner in corners:
        at = pin.SE3(np.eye(3), corner)
        contact = pin.PointContactConstraintModel(model, 0, at, 1, at)
        contact.setFriction(friction)
        models.append(pin.ConstraintModel(contact))
        datas.append(models[-1].createData())
    jacobian = np.vstack([np.hstack((np.eye(3), -pin.skew(corner))) for corner in corners])
    mobility = np.diag(1 / np.array([2, 2, 2, *inertia]))
    before = np.array([*linear, *spin])
    free = before - [0, 0, G * 1e-3, 0, 0, 0]
    settings, result = pin.PGSSolverSettings(), pin.PGSSolverResult()
    settings.max_iterations = 100_000
    settings.absolute_feasibility_tol = settings.absolute_complementarity_tol = 1e-14
    settings.relative_feasibility_tol = settings.relative_complementarity_tol = 0
    delassus = pin.DelassusOperatorDense(jacobian @ mobility @ jacobian.T)
    pin.PGSConstraintSolver().solve(delassus, jacobian @ free, models, datas, settings, result)
    theirs = free + mobility @ jacobian.T @ result.retrieveConstraintImpulses() - before
    assert ours == approx(theirs, abs=1e-6)


@pytest.mark.parametrize("height", [1, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_an_impulse_acts_through_pinocchios_mass_matrix(seed, height):
    random = np.random.default_rng(seed)
    robot = load_robot("humanoid")
    q = robot.lower + random.uniform(0.2, 0.8, 23) * (robot.upper - robot.lower)
    v = random.choice([-2.0, 2.0], 23)
    base = {"position": [0, 0, height], "rpy": random.uniform(-1, 1, 3).tolist()}
    joints = {joint: {"friction": 0.2, "damping": 0, "armature": 0.02} for joint in robot.joints}
    simulation = Simulation(
        scenario_of(
            {
                "robot": {"model": "humanoid", "base": "floating", "joints": joints},
                "initial": {"q": q.tolist(), "v": v.tolist(), "base": base},
            }
        )
    )
    state = simulation.scenario.robot.at(q, v, simulation.observe().base)
    expected = state.acceleration(-0.2 * np.sign(v))  # every joint slides
    # In world axes, ABA rounds by the whole mass times height squared over the least inertia.
    rounding = 1e-10 + np.finfo(float).eps * robot.mass * height**2 / 0.02
    assert simulation.forward(np.zeros(23)).acceleration == approx(expected, abs=rounding)


def test_dry_friction_in_every_joint_agrees_with_bounded_least_squares():
    friction, random = 2.0, np.random.default_rng(0)
    scenario = scenario_of(
        {"robot": {"model": "ur5e", "joints": {"*": {"friction": friction, "damping": 0}}}},
        "initial.q=[0, -1.5, 1.5, -1.5, -1.5, 0]",
    )
    simulation, step, patterns = Simulation(scenario), scenario.clock.step_size, set()
    for _ in range(200):
        seen = simulation.observe()
        state = scenario.robot.at(seen.q, seen.v)
        bias, mass = state.inverse_dynamics(np.zeros(6)), state.mass_matrix
        net = random.normal(0, friction, 6)
        # Friction leaves the least kinetic energy that its bounds allow.
        root = np.linalg.inv(np.linalg.cholesky(mass))
        momentum, most = mass @ seen.v + step * net, step * friction
        impulse = lsq_linear(root, -root @ momentum, (-most, most), "bvls", tol=1e-14).x
        simulation.submit(bias + net)
        simulation.advance()
        assert simulation.state.v == approx(np.linalg.solve(mass, momentum + impulse), abs=2e-6)
        patterns.add(tuple(abs(simulation.state.v) > 1e-5))
    assert len(patterns) > 10  # of joints that stick and joints that slide
