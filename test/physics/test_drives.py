"""Drives as real ones are, on one rotor, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from support import (
    G,
    constant,
    joint,
    link,
    observations,
    rotor,
    scenario_of,
    simulate,
    urdf,
    write,
)
from torquelab import Command, InputError, Simulation, check_scenario

LIMITS = '<limit effort="2" velocity="6"/>'


def driven(effort, duration, inertia=0.1, **drive):
    robot = {"model": rotor(inertia, inside=LIMITS), "joints": {"j": drive}}
    return {"robot": robot, "controllers": constant(effort), "duration": duration}


def test_a_joint_that_is_driven_past_its_velocity_limit_is_a_symptom_and_one_that_coasts_is_not():
    (message,) = [s["message"] for s in simulate(driven(1, 1)).summary["symptoms"]]
    assert message == "'j' was driven to 10 rad/s, past its velocity limit of 6 rad/s"
    assert simulate(driven(-0.1, 1), "initial.v=20").symptoms == []


@pytest.mark.parametrize("inertia", [0.1, 1e-6])  # on the second, an explicit step would blow up
@pytest.mark.parametrize("sign", [1, -1])
def test_a_motor_levels_off_at_its_no_load_speed(inertia, sign):
    run = simulate(driven(5 * sign, 5, inertia, no_load_speed=6))
    assert run.v[-1, 0] == approx(6 * sign, rel=1e-6) and "overspeed" not in run.symptoms
    closed_form = 6 * sign * (1 - np.exp(-run.time * 2 / (6 * inertia)))
    assert run.v[:, 0] == approx(closed_form, abs=0.02)


def test_the_effort_is_full_up_to_the_corner_and_brakes_past_the_no_load_speed():
    run = simulate(driven(5, 1, no_load_speed=6, stall_effort=8))
    assert run.effort[1:, 0] == approx(np.minimum(2, 8 * (1 - run.v[1:, 0] / 6)), abs=1e-9)
    overrun = simulate(driven(0, 1, no_load_speed=6, stall_effort=8), "initial.v=20")
    assert overrun.effort[1, 0] == -2 and overrun.v[-1, 0] == approx(6, abs=0.02)


@pytest.mark.parametrize(
    ("effort", "acceleration"), [(6, 0.8 * 6 - 4), (4.5, 0), (3.5, 0), (2, 2 / 0.8 - 4)]
)
def test_a_gear_loses_a_share_of_the_load_in_either_direction(effort, acceleration):
    lift = urdf('<link name="base"/>', link("cage", 1), joint("j", "base", "cage", "prismatic"))
    robot = {"model": lift, "joints": {"j": {"efficiency": 0.8}}}
    data = {"robot": robot, "world": {"gravity": [0, 0, -4]}, "controllers": constant(effort)}
    assert simulate(data, "duration=1").v[-1, 0] == approx(acceleration, abs=1e-5)


def test_with_backlash_the_rotor_crosses_the_play_alone_and_then_takes_the_link_along():
    run = simulate(driven(1, 0.3, armature=0.05, backlash=0.02))
    (rotor_q, link_q), (rotor_v, link_v) = run.q.T, run.v.T
    crossing = math.sqrt(2 * 0.01 * 0.05)
    assert run.scenario.robot.joints == ("j",) and run.scenario.robot.at().mass_matrix == approx(
        0.15
    )
    assert not link_q[run.time < crossing - 0.002].any() and link_v[run.time > crossing].all()
    assert 0.05 * rotor_v + 0.1 * link_v == approx(run.time, abs=1e-6)  # the momentum
    assert rotor_q[-1] - link_q[-1] == approx(0.01, abs=1e-6)


def test_a_drives_delay_shifts_the_motion_and_counts_in_the_check():
    late, prompt = (simulate(driven(1, 0.1, delay=delay)) for delay in (0.02, 0))
    assert np.array_equal(late.q[20:], prompt.q[:-20]) and not late.q[:21].any()
    for keys, is_stable in (
        (["robot.joints.*.delay=0.01"], True),
        (["robot.joints.*.delay=0.015"], False),
    ):
        scenario = scenario_of("pendulum_balance", "sensors.delay.encoders=0.015", *keys)
        assert check_scenario(scenario).verdicts["pd"].stable == is_stable


@pytest.mark.parametrize(
    ("drive", "words"),
    [
        ({"backlash": 0.1}, "backlash: needs .*'armature'"),
        ({"stall_effort": 3}, "needs 'no_load_speed'"),
    ],
)
def test_half_a_drive_is_refused(drive, words):
    with pytest.raises(InputError, match=words):
        scenario_of(driven(0, 1, **drive))


def test_a_command_with_gains_is_a_pd_at_the_physics_rate():
    scenario = scenario_of({"robot": {"model": "leg2"}})
    parts = np.array([0.3, -0.2]), np.array([0.5, -0.7]), np.array([0.1, 0.0])
    kp, kd = np.array([80.0, 40.0]), 2.0
    by_hand = Simulation(scenario)
    for _ in range(200):
        seen = by_hand.observe()
        by_hand.submit(Command(parts[0] + kp * (parts[1] - seen.q) + kd * (parts[2] - seen.v)))
        by_hand.advance()
    in_drives = observations(scenario, 200, Command(*parts, kp, kd))[-1]
    assert in_drives.q == approx(by_hand.observe().q, abs=1e-12)


def test_kd_alone_damps_and_a_kp_needs_a_position():
    scenario, zero = scenario_of({"robot": {"model": rotor()}, "initial": {"v": 1}}), np.zeros(1)
    assert observations(scenario, 100, Command(zero, kd=1.0))[-1].v == approx(0.99**100)
    for command, words in (
        (Command(zero, kp=1.0), "no position"),
        (Command(zero, zero, kp=-1.0), "negative"),
    ):
        with pytest.raises(InputError, match=words):
            Simulation(scenario).submit(command)


def rod(actuator, integrator="Euler"):
    pytest.importorskip("mujoco")
    return write(
        "rod.xml",
        f"""<mujoco><option integrator="{integrator}"/>
        <worldbody><body><joint name="j" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.02" mass="1"/></body></worldbody>
        <actuator>{actuator}</actuator></mujoco>""",
    )


def in_mujoco(path, control, steps):
    import mujoco

    model = mujoco.MjModel.from_xml_path(path)
    data = mujoco.MjData(model)
    data.ctrl = control
    mujoco.mj_step(model, data, steps)
    return data.qpos[0], data.qvel[0]


def servoed(path, target, duration):
    step = {"type": "step", "target": target}
    law = {"s": {"type": "servo"}}
    return {"robot": {"model": path}, "reference": step, "controllers": law, "duration": duration}


def test_a_files_servo_needs_no_retyping():
    run = simulate(servoed(rod('<position joint="j" kp="100" kv="5"/>'), 0, 3))
    assert 100 * run.q[-1, 0] == approx(G * 0.25 * math.cos(run.q[-1, 0]))


@pytest.mark.parametrize(
    ("actuator", "integrator", "control"),
    [
        ('<position joint="j" kp="10" kv="1" gear="2"/>', "Euler", 1.0),
        ('<position joint="j" kp="4000" kv="400"/>', "implicitfast", 0.5),
        ('<position joint="j" kp="40" kv="3" timeconst="0.05"/>', "Euler", 0.5),
        ('<position joint="j" kp="40" kv="3" delay="0.02" nsample="12"/>', "Euler", 0.5),
    ],
)
def test_a_files_servo_moves_as_in_mujoco(actuator, integrator, control):
    path = rod(actuator, integrator)
    run = simulate(servoed(path, 0.5, 0.1))
    # MuJoCo's filter starts to act a step later, and its delayed servo holds zero meanwhile.
    tolerance = 0.01 if "timeconst" in actuator or "delay" in actuator else 1e-9
    assert run.q[-1, 0] == approx(in_mujoco(path, control, 50)[0], abs=tolerance)


def test_a_stiff_servo_at_its_limit_neither_passes_it_nor_buzzes():
    path = rod('<position joint="j" kp="4000" kv="400" forcerange="-5 5"/>', "implicitfast")
    run = simulate(servoed(path, -0.5, 3))
    q, v, effort = run.q[:-1, 0], run.v[1:, 0], run.effort[1:, 0]
    assert effort == approx((4000 * (-0.5 - q) - 400 * v).clip(-5, 5), abs=1e-6)
    assert abs(v[-100:]).max() < 1e-6 and check_scenario(run.scenario).verdicts["s"].stable


@pytest.mark.parametrize("more", ["", 'inductance="0 0.02"', 'saturation="3"'])
def test_a_dcmotor_at_full_voltage_moves_as_in_mujoco(more):
    path = rod(
        f'<dcmotor joint="j" resistance="2" motorconst="0.4" gear="3" ctrlrange="-12 12" {more}/>'
    )
    run = simulate({"robot": {"model": path}, "controllers": constant(1e3), "duration": 0.5})
    # MuJoCo's Euler takes the back EMF at the start of a step, and ours at its end.
    assert (run.q[-1, 0], run.v[-1, 0]) == approx(in_mujoco(path, 12, 250), rel=0.01)
