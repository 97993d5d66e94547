"""Nodes as users write them, each in its own process."""

import re
from pathlib import Path

import pytest
from pytest import approx

from support import simulate, write, write_doc_files

USERS = Path(__file__).with_name("users")


def test_the_manuals_timer_node_drives_the_arm(lab):
    write_doc_files("docs/controllers.md")
    lab.plan("ur5e_external", "duration=0.8", controller="external")
    states, simulator = lab.states(), lab.start("simulator")
    lab.start_script("timer_node.py", use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    lab.until(lambda: states[-1].position[0] == approx(0.5, abs=0.01))


@pytest.mark.parametrize(
    ("how", "rate", "entry_rate"),
    [("effort", 200, 30), ("now", 1000, 1000), ("commands", 200, 1000)],
)
def test_a_timer_keeps_its_rate_unpaced_after_a_switch_and_a_reset(lab, how, rate, entry_rate):
    from rosgraph_msgs.msg import Clock

    from lab import step_of
    from torquelab.ros.conversion import nanoseconds_of

    lab.plan(
        "ur5e_external",
        "duration=null",
        f"controllers.external.rate={entry_rate}",
        "controllers.pd_gravity.rate=200",
        "events=[{at: 0.023, switch: external}]",
    )
    lab.start("simulator"), lab.start("pd_gravity")
    timer = lab.start_script(USERS / "timer.py", how, rate, use_sim_time=True)
    clock, states = lab.listen(Clock, "clock"), lab.states()

    def firings():
        return [int(line) for line in re.findall(r"^(\d+)\n", timer.output, re.M)]

    for is_reset in (False, True):
        if is_reset:
            assert lab.trigger("reset").success
        lab.until(lambda: lab.get("simulator", "controller") == "external")
        states.clear()
        # Only physics makes many states, so the clock is not moving alone by then.
        lab.until(lambda: len(set(map(step_of, states))) > 60)
        start = step_of(states[-1])
        end = start + 40 * 1000 // rate
        lab.until(lambda end=end: step_of(states[-1]) > end + 10)
        # A stall of the whole machine may cost a firing or two.
        assert sum(start < step <= end for step in firings()) == approx(40, abs=2)
    times = [nanoseconds_of(tick.clock) for tick in clock]
    assert times == sorted(times)


def test_a_timer_starts_a_free_run(lab):
    lab.plan(
        "ur5e_external", "duration=0.1", controller="external", mode="free", real_time_factor=0.05
    )
    simulator = lab.start("simulator")
    timer = lab.start_script(USERS / "timer.py", "now", 200, use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    assert len(timer.output.split()) >= 15


def test_a_late_slow_node_on_simulated_time_that_waits_for_every_topic_repeats(lab):
    scenario = "robot: {model: biped}\nworld: {ground: {type: plane}}\nduration: 0.06\n"
    run = write("run.yaml", scenario + "controllers: {mine: {type: external}}")
    lab.plan(run)
    simulator = lab.start("simulator")
    lab.until_said("holding at 0 s")
    lab.start_script(USERS / "matching.py", use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    law = "controllers.mine={type: pd, kp: 30, kd: 0.5}"
    assert simulator.state_hash == simulate(run, law).summary["state_hash"]


def test_a_command_topic_that_stays_silent_does_not_hold_the_start(lab):
    from sensor_msgs.msg import JointState

    lab.plan("ur5e_external", "duration=0.05", controller="ros2_control")
    lab.node.create_publisher(JointState, "robot_joint_commands", 1)
    assert lab.exit_status(lab.start("simulator")) == 0
