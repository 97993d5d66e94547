"""Nodes as users write them, each in its own process."""

import pytest

from support import simulate, write, write_doc_files
from timer_runs import USERS, check_rate_after_a_switch_and_a_reset


def test_the_manuals_timer_node_drives_the_arm(lab):
    write_doc_files("docs/own_node.md")
    lab.plan("ur5e_external", "duration=0.25", controller="external")
    states, simulator = lab.states(), lab.start("simulator")
    lab.start_script("timer_node.py", use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    assert "repeats only from its recording" in simulator.output
    assert "latency 0 µs" not in simulator.output
    lab.until(lambda: states and 0.3 < states[-1].position[0] < 0.7)


@pytest.mark.parametrize("use_sim_time", [True, pytest.param(False, marks=pytest.mark.lengthy)])
def test_a_node_that_stamps_with_its_clock_drives_the_arm(lab, use_sim_time):
    lab.plan("ur5e_external", "duration=0.2", controller="external")
    simulator = lab.start("simulator")
    lab.start_script(USERS / "now.py", use_sim_time=use_sim_time)
    assert lab.exit_status(simulator) == 0 and "200 steps" in simulator.output


@pytest.mark.lengthy
def test_a_late_slow_node_on_simulated_time_that_waits_for_every_topic_repeats(lab):
    scenario = "robot: {model: biped}\nworld: {ground: {type: plane}}\nduration: 0.02\n"
    run = write("run.yaml", scenario + "controllers: {mine: {type: external}}")
    lab.plan(run)
    simulator = lab.start("simulator")
    lab.until_said("holding at 0 s")
    lab.start_script(USERS / "matching.py", use_sim_time=True)
    assert lab.exit_status(simulator) == 0
    law = "controllers.mine={type: pd, kp: 30, kd: 0.5}"
    assert simulator.state_hash == simulate(run, law).summary["state_hash"]


@pytest.mark.lengthy
def test_a_timer_that_is_faster_than_its_entry_keeps_its_rate(lab):
    check_rate_after_a_switch_and_a_reset(lab, "effort", 500, 30)
