"""One joint, one effect, one closed form."""

import math

import numpy as np
import pytest
from pytest import approx

from support import G, constant, joint, link, rotor, scenario_of, simulate, urdf, write
from torquelab import Simulation

INTEGRATORS = ("semi_implicit_euler", "explicit_euler", "rk4")
by_integrator = pytest.mark.parametrize("integrator", INTEGRATORS)


def spin(model, *overrides, joint_options=None, **scenario):
    robot = {"model": model, "joints": {"j": joint_options or {}}}
    return simulate({"robot": robot, "duration": 1, **scenario}, *overrides)


@by_integrator
def test_stiff_damping_decays_monotonically(integrator):
    run = spin(
        rotor(1e-6),
        f"physics.integrator={integrator}",
        joint_options={"damping": 1},
        initial={"v": [1]},
        duration=0.03,
    )
    assert (np.diff(run.v[:, 0]) <= 0).all()
    assert 0 <= run.v[-1, 0] < 1e-9


def test_rk4_keeps_its_order_under_mild_damping():
    run = spin(
        rotor(), "physics.integrator=rk4", joint_options={"damping": 0.3}, initial={"v": [1]}
    )
    assert run.v[-1, 0] == approx(math.exp(-3), rel=1e-10)


def test_armature_and_geared_rotor_add_inertia_and_the_gear_scales_the_limit():
    options = {"armature": 0.1, "gear": 100, "rotor_inertia": 2e-5, "motor_limit": 0.02}
    run = spin(rotor(), joint_options=options, controllers=constant(5))
    assert run.v[-1, 0] == approx(2 / (0.1 + 0.1 + 0.2))
    assert run.summary["saturated_fraction"] == 1


def test_lag_is_first_order():
    run = spin(rotor(), joint_options={"lag": 0.05}, controllers=constant(2))
    assert run.effort[:, 0] == approx(2 * (1 - np.exp(-run.time / 0.05)))


def test_servo_runs_at_the_physics_rate_under_a_slow_controller():
    step = {"type": "step", "target": [1]}
    gains = {"servo_kp": 400, "servo_kd": 12}
    servo = spin(
        rotor(),
        joint_options=gains,
        reference=step,
        controllers={"c": {"type": "servo", "rate": 10}},
    )
    fast = spin(rotor(), reference=step, controllers={"c": {"type": "pd", "kp": 400, "kd": 12}})
    slow = spin(
        rotor(), reference=step, controllers={"c": {"type": "pd", "kp": 400, "kd": 12, "rate": 10}}
    )
    assert servo.q == approx(fast.q, abs=1e-12)
    assert slow.summary["status"] == "diverged"


@by_integrator
@pytest.mark.parametrize("effort", [0.49, -0.3])
def test_a_joint_below_its_dry_friction_does_not_move(integrator, effort):
    run = spin(
        rotor(),
        f"physics.integrator={integrator}",
        joint_options={"friction": 0.5},
        controllers=constant(effort),
    )
    assert abs(run.q).max() < 1e-8  # the solver's tolerance of 1e-6 rad/s, for a step or two


def test_dry_friction_subtracts_from_the_effort_and_stops_a_coasting_joint():
    assert spin(rotor(), joint_options={"friction": 0.5}, controllers=constant(0.8)).v[
        -1, 0
    ] == approx(3, rel=1e-6)
    coasting = spin(rotor(), joint_options={"friction": 0.5}, initial={"v": [2]})
    assert coasting.time[np.argmax(coasting.v[:, 0] < 1e-5)] == approx(0.4, abs=1.5e-3)
    assert abs(coasting.v[-1, 0]) < 1e-9


@by_integrator
@pytest.mark.parametrize("side", [1, -1])
def test_a_stop_holds(integrator, side):
    model = rotor(kind="revolute", inside='<limit lower="-0.5" upper="0.5"/>')
    run = spin(model, f"physics.integrator={integrator}", controllers=constant(side * 2))
    assert side * run.q[-1, 0] == approx(0.5, abs=1e-4)
    assert (
        abs(run.q).max() < 0.5 + 4.5 * 2e-3
    )  # it arrives at 4.5 rad/s, and the time constant is 2 ms
    assert abs(run.v[-1, 0]) < 1e-9
    assert abs(spin(model, "robot.joint_limits=false", controllers=constant(side * 2)).q[-1, 0]) > 9


def test_a_continuous_joint_turns_ten_times_with_no_jump():
    reference = {"type": "ramp", "target": [20 * math.pi], "duration": 2}
    run = spin(
        rotor(),
        reference=reference,
        controllers={"c": {"type": "pd", "kp": 90, "kd": 6}},
        duration=3,
    )
    assert abs(np.diff(run.q[:, 0])).max() < 0.05
    assert run.summary["final_q"]["j"] == approx(20 * math.pi, abs=1e-6)


def test_an_mjcf_spring_oscillates_about_its_rest():
    model = write(
        "spring.xml",
        """<mujoco><option timestep="0.001"/><worldbody><body>
        <joint name="j" type="slide" axis="1 0 0" stiffness="8" springref="0.25"/>
        <geom size="0.1" mass="2"/></body></worldbody></mujoco>""",
    )
    pytest.importorskip("mujoco")
    run = spin(model, "physics.integrator=rk4")
    assert run.q[:, 0] == approx(0.25 * (1 - np.cos(2 * run.time)), abs=1e-12)
    assert abs(run.summary["energy_drift"]) < 1e-12


def geared_pair(leader_inside=""):
    return urdf(
        '<link name="base"/>',
        link("a", inertia=[0.1] * 3),
        link("b", inertia=[0.3] * 3),
        joint(
            "follower",
            "base",
            "b",
            inside='<mimic joint="j" multiplier="-2" offset="0.1"/><dynamics friction="0.25"/>',
        ),
        joint(
            "j",
            "base",
            "a",
            "revolute" if leader_inside else "continuous",
            xyz="1 0 0",
            inside=leader_inside,
        ),
    )


def test_a_mimic_joint_follows_and_adds_its_inertia_and_friction():
    run = spin(geared_pair(), controllers=constant(2))
    assert run.scenario.robot.joints == ("j",)
    assert run.v[-1, 1] == approx((2 - 2 * 0.25) / (0.1 + 4 * 0.3), rel=1e-6)
    assert run.q[:, 0] == approx(-2 * run.q[:, 1] + 0.1, abs=1e-12)


def test_a_stop_holds_a_joint_and_its_follower():
    run = spin(geared_pair('<limit lower="-1" upper="0.2"/>'), controllers=constant(2))
    assert run.q[-1] == approx([-0.3, 0.2], abs=1e-3)


def test_a_push_acts_at_the_centre_of_mass_in_world_axes_for_its_duration():
    model = urdf('<link name="base"/>', link("arm", 2, centre="0.5 0 0"), joint("j", "base", "arm"))
    push = {"link": "arm", "force": [0, 1e-3, 7], "duration": 0.1}
    run = spin(model, events=[{"at": 0.2, "push": push}])
    assert not run.v[:201].any()
    assert run.v[300:, 0] == approx(1e-3 * 0.5 * 0.1 / (0.1 + 2 * 0.25), rel=1e-6)


def test_gravity_can_point_anywhere():
    model = rotor(kind="prismatic")
    assert spin(model).v[-1, 0] == approx(-G)
    assert spin(model, "world.gravity=[5, 0, 1.5]").v[-1, 0] == approx(1.5)


@pytest.mark.parametrize("gap", [3e-4, 0.002, 0.02])
def test_a_joint_that_friction_holds_does_not_pass_into_a_wall_at_a_sudden_effort(gap):
    slider = urdf(
        '<link name="base"/>',
        link("tip", 0.01, shape='<box size="0.02 0.02 0.02"/>'),
        joint("j", "base", "tip", "prismatic", "1 0 0", inside='<limit lower="-1" upper="1"/>'),
    )
    wall = {"box": [0.02, 1, 1], "position": [0.02 + gap, 0, 0], "fixed": True}
    robot = {"model": slider, "joints": {"j": {"friction": 0.1, "effort_limit": 1000}}}
    simulation = Simulation(scenario_of({"robot": robot, "world": {"objects": {"wall": wall}}}))
    simulation.advance(10)
    simulation.submit([0.01 * 2 * gap / 0.001**2])  # in one step, it would go twice as far
    simulation.advance()
    assert simulation.state.q[0] == approx(gap, abs=1e-5)


def test_a_follower_with_friction_keeps_its_ratio_through_a_long_run():
    friction = '<dynamics friction="0.01"/>'
    model = urdf(
        '<link name="base"/>',
        *(link(name, centre="0.1 0 0") for name in "ab"),
        joint("j", "base", "a", axis="0 1 0", inside=friction),
        joint("k", "base", "b", axis="0 1 0", inside='<mimic joint="j" multiplier="0.7"/>'),
    )
    run = simulate({"robot": {"model": model}, "controllers": constant(1e-3), "duration": 100})
    assert abs(run.q[:, 1] - 0.7 * run.q[:, 0]).max() < 1e-10


@pytest.mark.parametrize("axis", ["0 0 1", "0 0 -1", "0 0.6 0.8"])
def test_an_armature_has_its_energy_about_any_axis(axis):
    hinge = joint("j", "base", "disc", axis=axis, inside='<dynamics armature="0.3"/>')
    robot = scenario_of(
        {"robot": {"model": urdf('<link name="base"/>', link("disc"), hinge)}}
    ).robot
    assert robot.at(v=2).kinetic_energy == approx((0.1 + 0.3) * 2**2 / 2)
