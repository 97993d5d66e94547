"""This process plays a controller that is not torquelab's."""

import math
import struct

import numpy as np
import pytest

from support import rotor, scenario_of, simulate
from torquelab import load_robot

LAW = "{type: pd, kp: 30, kd: 2}"
LEG = ("leg_swing", "duration=0.15")


@pytest.fixture
def messages(ros):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    return JointState, Float64MultiArray


def test_named_and_stamped_commands_join_lockstep_and_bad_ones_hold_it(lab, messages):
    from lab import step_of

    joint_state, _ = messages
    lab.plan(*LEG, "controllers={mine: {type: external}, other: {type: external}}")
    simulator, states = lab.start("simulator"), lab.states()
    efforts, standby = (lab.publisher(joint_state, f"{name}/effort") for name in ("mine", "other"))
    names = ["knee_joint", "hip_joint"]  # not the simulator's order

    def command(state, name=names, effort=None):
        law = 30 * ([0.3, -0.4] - np.array(state.position)) + 2 * (0 - np.array(state.velocity))
        return joint_state(header=state.header, name=name, effort=effort or law[::-1].tolist())

    def state_at(step):
        return lab.until(lambda: next((state for state in states if step_of(state) == step), None))

    first = state_at(0)
    for bad, words in (
        (command(first, ["knee_joint", "hip"]), "unknown joints hip"),
        (command(first, ["knee_joint"], [1.0]), "lacks the joints hip_joint"),
        (command(first, effort=[1.0]), "1 efforts for 2 joints"),
        (command(first, effort=[math.nan, 0.0]), "'knee_joint' is not finite"),
    ):
        efforts.publish(bad)
        lab.until_said(f"holding at 0 s.*{words}")
    for step in range(150):
        state = state_at(step)
        standby.publish(command(state, effort=[99.0, 99.0]))
        if step:
            efforts.publish(command(state_at(step - 1), effort=[77.0, 77.0]))  # late
        efforts.publish(command(state))
        efforts.publish(command(state, effort=[55.0, 55.0]))  # repeated
    assert lab.exit_status(simulator) == 0
    assert (
        simulator.state_hash == simulate(*LEG, f"controllers.passive={LAW}").summary["state_hash"]
    )


def test_a_command_from_before_a_reset_is_ignored_and_a_stream_is_held(lab, messages):
    from lab import step_of

    joint_state, array = messages
    topics = (
        "{type: external, state_topic: robot_joint_states, command_topic: robot_joint_commands}"
    )
    lab.plan(
        "pendulum_swing",
        "duration=null",
        f"controllers={{mine: {topics}}}",
        "robot.joints.*.damping=5",
        mode="free",
        real_time_factor=0.2,
    )
    states = lab.listen(joint_state, "robot_joint_states", depth=1)
    lab.start("simulator")
    efforts, arrays, named = (
        lab.publisher(*topic)
        for topic in (
            (joint_state, "mine/effort"),
            (array, "mine/commands"),
            (joint_state, "robot_joint_commands"),
        )
    )
    before = lab.until(lambda: states)[-1]
    assert lab.trigger("reset").success
    efforts.publish(joint_state(header=before.header, name=["hinge_joint"], effort=[9.0]))
    lab.until(lambda: lab.diagnostics.get("ignored_commands") == "1")
    lab.until(lambda: step_of(states[-1]) == 1)
    assert states[-1].effort[0] == 0

    def holds(effort):
        start = step_of(lab.until(lambda: states[-1].effort[0] == effort and states[-1]))
        lab.until(lambda: step_of(states[-1]) > start + 300)  # three times the timeout
        return states[-1].effort[0] == effort and lab.diagnostics["message"] == "running"

    arrays.publish(array(data=[2.0]))
    assert holds(2)
    named.publish(joint_state(name=["hinge_joint"], position=[math.nan], effort=[3.0]))
    assert holds(3)
    for publisher in (efforts, arrays, named):
        lab.node.destroy_publisher(publisher)
    lab.until_said("braking.*nothing publishes")


def test_a_hold_names_a_stream_that_cannot_be_heard_and_outlasts_a_reset(lab, messages):
    from rclpy.qos import qos_profile_sensor_data

    lab.plan(*LEG, "controllers={mine: {type: external}}")
    simulator = lab.start("simulator")
    lab.node.create_publisher(messages[1], "mine/commands", qos_profile_sensor_data)
    lab.until_said("holding at 0 s.*mine/commands as best effort")
    assert lab.trigger("reset").success
    lab.spin_for(1)
    assert "is driving" not in simulator.output


@pytest.mark.parametrize("name_length", range(1, 9))  # each pads the message differently
def test_a_command_like_the_last_is_read_right_without_parsing(messages, name_length):
    from rclpy.serialization import deserialize_message, serialize_message

    from torquelab.ros.simulator.commands import CommandDecoder

    decoder = CommandDecoder(load_robot("leg2"))
    first = messages[0](name=["knee_joint", "hip_joint"], effort=[0.0, 0.0])
    first.header.frame_id = sender = "x" * name_length
    raw = serialize_message(first)
    assert decoder.named(raw)[1].effort.tolist() == [0, 0]
    start = 4 + len(decoder._usual.middle) + 8  # past CDR's header and the stamp
    later = raw[:4] + struct.pack("<iI", 1, 5) + raw[12:start] + struct.pack("<2d", 3, 4)
    later += raw[len(later) :]
    assert deserialize_message(later, messages[0]).effort.tolist() == [3, 4]
    nanoseconds, command, heard = decoder.named(later)
    assert (nanoseconds, command.effort.tolist(), heard) == (10**9 + 5, [4, 3], sender)


def test_a_velocity_setpoint_alone_reaches_the_drives(messages):
    from torquelab import Command
    from torquelab.messages.commands import CommandStream
    from torquelab.ros.conversion import serialize
    from torquelab.ros.simulator.commands import CommandDecoder

    robot = scenario_of({"robot": {"model": rotor(), "joints": {"j": {"servo_kd": 1}}}}).robot
    raw = CommandStream(robot.joints, serialize).encode(
        0, Command(np.ones(1), None, np.full(1, 2.0))
    )
    _, command, _ = CommandDecoder(robot).named(raw)
    assert (command.effort, command.position, command.velocity) == ([1], None, [2])


def test_both_forms_of_a_command_carry_gains(messages):
    from rclpy.serialization import serialize_message

    from torquelab.errors import ControllerError
    from torquelab.ros.simulator.commands import CommandDecoder

    joint_state, array = messages
    decoder, expected = CommandDecoder(load_robot("leg2")), np.arange(10.0).reshape(5, 2)
    named = joint_state(
        name=["knee_joint/gains", "knee_joint", "hip_joint", "hip_joint/gains"],
        position=[7.0, 3.0, 2.0, 6.0],
        velocity=[9.0, 5.0, 4.0, 8.0],
        effort=[0.0, 1.0, 0.0, 0.0],
    )
    in_order = serialize_message(array(data=expected.ravel().tolist()))
    for command in (decoder.named(serialize_message(named))[1], decoder.in_joint_order(in_order)):
        assert np.array_equal(command.parts, expected)
    named.name[0] = "knee/gains"
    with pytest.raises(ControllerError, match="unknown joints knee"):
        decoder.named(serialize_message(named))
