"""A setpoint is followed, or refused."""

import numpy as np
import pytest
from pytest import approx

from support import rotor, scenario_of, simulate
from torquelab import Command, InputError, Simulation


def simulation_with(**gains):
    return Simulation(scenario_of({"robot": {"model": rotor(), "joints": {"j": gains}}}))


@pytest.mark.parametrize("gains", [{"servo_kd": 10}, {"servo_kd": 10, "servo_kp": 50}])
def test_a_velocity_alone_is_followed(gains):
    simulation, command = simulation_with(**gains), Command(np.zeros(1), velocity=np.array([5.0]))
    assert simulation.forward(command).effort == approx([50])
    simulation.submit(command)
    for _ in range(500):
        simulation.advance()
    assert simulation.observe().v == approx([5])


@pytest.mark.parametrize(
    ("gains", "setpoint", "words"),
    [
        ({}, "position", "servo_kp"),
        ({"servo_kd": 1}, "position", "servo_kp"),
        ({"servo_kp": 1}, "velocity", "servo_kd"),
    ],
)
def test_a_setpoint_with_no_gain_is_refused(gains, setpoint, words):
    with pytest.raises(InputError, match=f"{setpoint} setpoint.*{words}"):
        simulation_with(**gains).submit(Command(np.zeros(1), **{setpoint: np.ones(1)}))


def test_servo_refuses_to_leave_out_a_joint_that_the_reference_moves():
    scenario = {
        "robot": {"model": "leg2", "joints": {"hip_joint": {"servo_kp": 100}}},
        "controllers": {"c": {"type": "servo"}},
        "duration": 0.01,
    }
    assert simulate(scenario, "reference={type: step, target: [1, 0]}").effort[1, 0] == 100
    with pytest.raises(InputError, match="moves knee_joint"):
        scenario_of(scenario, "reference={type: step, target: 1}")
