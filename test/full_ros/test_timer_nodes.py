"""The cases of test/nodes/test_own_nodes.py that would take too long under emulation."""

import pytest

from timer_runs import USERS, check_rate_after_a_switch_and_a_reset


@pytest.mark.parametrize("rate", [200, 1000])
@pytest.mark.parametrize("how", ["commands", "effort", "now"])
def test_a_timer_keeps_its_rate(lab, how, rate):
    check_rate_after_a_switch_and_a_reset(lab, how, rate, 1000)


def test_a_timer_starts_a_free_run(lab):
    lab.plan(
        "ur5e_external", "duration=0.1", controller="external", mode="free", real_time_factor=0.05
    )
    simulator = lab.start("simulator")
    timer = lab.start_script(USERS / "timer.py", "now", 200, use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    assert len(timer.output.split()) >= 15


def test_a_command_topic_that_stays_silent_does_not_hold_the_start(lab):
    from sensor_msgs.msg import JointState

    lab.plan("ur5e_external", "duration=0.05", controller="ros2_control")
    lab.node.create_publisher(JointState, "robot_joint_commands", 1)
    assert lab.exit_status(lab.start("simulator")) == 0
