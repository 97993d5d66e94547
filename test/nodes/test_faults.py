"""Processes that die, freeze, repeat or lag."""

import csv
import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from support import simulate, write
from torquelab.logs.bag_reading import opened_bag

BALANCE = ("pendulum_balance", "controllers.pd.rate=100")


def recorded_steps(folder="bag"):
    with opened_bag(Path(folder)) as bag:
        steps = [stamp // 10**6 for _, stamp, _ in bag.messages("/joint_states")]
    assert steps == list(range(len(steps)))
    return len(steps) - 1


def recorded(column):
    with open("bag/states.csv") as file:
        return np.array([float(row[column]) for row in csv.DictReader(file)])


def test_lockstep_holds_while_its_controller_is_frozen_or_dead_and_loses_nothing(lab):
    run = (*BALANCE, "duration=3")
    lab.plan(*run, real_time_factor=0.05, record="bag")
    simulator, controller = lab.start("simulator"), lab.start("pd")
    lab.until_time(0.02)
    controller.signal(signal.SIGSTOP)
    lab.until_said("holding at .* waiting for controller 'pd'")
    controller.signal(signal.SIGCONT)
    lab.until_said("running")
    controller.signal(signal.SIGKILL)
    lab.until_said("holding at")
    assert lab.set("simulator", "real_time_factor", 0).successful
    lab.start("pd")
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]
    assert recorded_steps() == 3000


@pytest.mark.lengthy
def test_free_mode_brakes_while_its_controller_is_frozen_or_dead(lab):
    swaying = "reference={type: sine, offset: 0, amplitude: 0.5, frequency: 0.5}"
    lab.plan(
        *BALANCE,
        swaying,
        "duration=null",
        "controllers.pd.kd=5",
        mode="free",
        real_time_factor=0.1,
        record="bag",
    )
    simulator, controller = lab.start("simulator"), lab.start("pd")
    lab.until_time(0.05)
    braked_at = []
    for stop in (signal.SIGSTOP, signal.SIGKILL):
        controller.signal(stop)
        lab.until_said("braking: no command from controller 'pd' for 0.1 s")
        braked_at.append(round(1000 * float(lab.diagnostics["time"])))
        lab.until_time(braked_at[-1] / 1000 + 0.05)
        controller.signal(signal.SIGCONT) if stop == signal.SIGSTOP else lab.start("pd")
        lab.until_said("running")
    simulator.signal(signal.SIGINT)
    assert lab.exit_status(simulator) == 0
    speed, summary = (
        abs(recorded("hinge_joint/velocity")),
        json.loads(Path("bag/summary.json").read_text()),
    )
    assert all(speed[step + 5 : step + 50].max() < 1e-6 for step in braked_at)
    assert summary["missed_ticks"] > 20
    assert recorded_steps() == summary["steps"]


def test_an_exception_holds_time_and_names_its_line_until_another_is_chosen(lab):
    law = write(
        "bad.py",
        "from torquelab import Controller\nclass Bad(Controller):\n  def update(self, seen):\n    "
        "return [1 / (seen.time < 0.05)]",
    )
    lab.plan(*BALANCE, "duration=0.5", f"controllers.bad.type={law}:Bad", controller="bad")
    simulator = lab.start("simulator")
    lab.start("bad"), lab.start("pd")
    lab.until_said(r"holding at 0.05 s.*bad\.py:4: ZeroDivisionError")
    assert lab.set("simulator", "controller", "pd").successful
    assert lab.exit_status(simulator) == 0


def test_a_users_law_stays_out_of_the_simulator_and_its_fault_fails_the_run(lab):
    law = write(
        "bad.py",
        "import os\nfrom torquelab import Controller\nopen(f'in_{os.getpid()}', 'w').close()\n"
        "class Bad(Controller):\n  def update(self, seen):\n    return [1 / (seen.time < 0.05)]",
    )
    lab.plan(*BALANCE, f"controllers.bad.type={law}:Bad", controller="bad", record="bag")
    simulator, controller = lab.start("simulator"), lab.start("bad")
    lab.until_said("ZeroDivisionError")
    simulator.signal(signal.SIGINT)
    assert lab.exit_status(simulator) == 1
    assert json.loads(Path("bag/summary.json").read_text())["status"] == "failed"
    assert Path(f"in_{controller.process.pid}").exists()
    assert not Path(f"in_{simulator.process.pid}").exists()


@pytest.mark.lengthy
def test_a_diverging_run_publishes_no_nan_and_keeps_its_bag(lab):
    lab.plan("pendulum_balance", control_rate=20, record="bag")
    states, simulator = lab.states(), lab.start("simulator")
    lab.until(lambda: states)  # or the whole run may be over before this process is discovered
    lab.start("pd")
    assert lab.exit_status(simulator) == 1
    assert (
        "joint 'hinge_joint' ran away. Likely cause: controller 'pd' is unstable"
        in simulator.output
    )
    assert recorded_steps() == 894
    lab.until(lambda: len(states) > 800)
    assert np.isfinite([state.velocity for state in states]).all()


def test_a_killed_simulator_leaves_a_bag_that_opens(lab):
    from sensor_msgs.msg import JointState

    from lab import step_of

    lab.plan(*BALANCE, "duration=null", real_time_factor=0.5, record="bag")
    states, simulator = lab.listen(JointState, "joint_states", depth=1), lab.start("simulator")
    lab.start("pd")
    lab.until_time(1)
    simulator.signal(signal.SIGKILL)
    lab.until(Path("bag/metadata.yaml").exists)
    lab.spin_for(1)  # for any later state, which there must not be
    assert step_of(states[-1]) - recorded_steps() < 500  # a second, at half of real time


def test_a_full_disk_ends_the_run_with_a_bag_that_opens(lab, small_disk):
    small_disk(9)
    lab.plan("ur5e_swap", "duration=null", control_rate=100, record="small/bag")
    simulator = lab.start("simulator")
    lab.start("pd")
    assert lab.exit_status(simulator) == 1
    assert "the disk is full" in simulator.output
    assert recorded_steps("small/bag") > 100


@pytest.mark.lengthy
def test_ctrl_c_is_a_normal_end_at_any_moment(lab):
    lab.plan(*BALANCE, "duration=null", real_time_factor=1.0)
    table = Path("bag2/states.csv")
    for index, seconds in enumerate((0, 0.6, None)):
        nodes = [lab.start("simulator", record=f"bag{index}"), lab.start("pd")]
        for node in nodes:  # until `env` has run, there is no process of ours to speak of
            lab.until(lambda node=node: node.status("SigBlk") or node.status("SigCgt"))
        lab.until(
            lambda: table.exists() and table.stat().st_size > 9999
        ) if seconds is None else time.sleep(seconds)
        for node in nodes * 2:
            node.signal(signal.SIGINT)
        assert [lab.exit_status(node) for node in nodes] == [0, 0]
        assert (
            recorded_steps(f"bag{index}")
            == json.loads(Path(f"bag{index}/summary.json").read_text())["steps"]
        )


@pytest.mark.lengthy
def test_a_second_node_of_one_name_changes_nothing(lab):
    run = (*BALANCE, "duration=5", "controllers.pd.ki=50")
    lab.plan(*run, real_time_factor=0.025)
    simulator = lab.start("simulator")
    lab.start("pd")
    lab.until_time(0.001)
    lab.start("pd", kp=1.0)
    twin = lab.start("simulator", overrides=["initial.q=[3]"])
    assert lab.exit_status(twin) == 2
    assert "another simulator is already running" in twin.output
    lab.until_said("several nodes send commands as 'pd'")
    assert lab.set("simulator", "real_time_factor", 0).successful
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]


@pytest.mark.lengthy
def test_a_second_simulator_leaves_the_controller_of_a_paused_one_as_it_was(lab):
    from rclpy.qos import qos_profile_sensor_data
    from std_msgs.msg import Float64MultiArray

    run = (*BALANCE, "duration=2", "controllers.pd.ki=50")
    lab.plan(*run, real_time_factor=0.025)
    simulator = lab.start("simulator")
    lab.start("pd")
    lab.until_time(0.01)
    assert lab.trigger("pause").success
    lab.until_said("paused")
    requests = lab.listen(Float64MultiArray, "pd/observation", qos_profile_sensor_data)
    simulator.signal(signal.SIGSTOP)  # so that the second one asks before it hears of the first
    twin = lab.start("simulator", overrides=["initial.q=[3]"])
    lab.until(lambda: requests, "the second simulator's request")
    lab.spin_for(1)
    simulator.signal(signal.SIGCONT)
    assert lab.exit_status(twin) == 2
    assert lab.set("simulator", "real_time_factor", 0).successful
    assert lab.trigger("resume").success
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.lengthy
def test_a_controller_outlives_its_simulator_and_serves_the_next_afresh(lab, end):
    run = (*BALANCE, "duration=1", "controllers.pd.ki=50")
    lab.plan(*run)
    first = lab.start("simulator", real_time_factor=0.025)
    lab.start("pd")
    lab.until_time(0.01)
    first.signal(end)
    lab.exit_status(first)
    second = lab.start("simulator")
    assert lab.exit_status(second) == 0
    assert second.state_hash == simulate(*run).summary["state_hash"]


@pytest.mark.lengthy
def test_two_namespaces_run_apart_and_a_stuck_subscriber_stalls_neither(lab):
    from rclpy.qos import HistoryPolicy, QoSProfile
    from sensor_msgs.msg import JointState

    from lab import Lab

    with Lab() as other:
        # It is reliable and keeps all, and its node is never spun while the run lasts.
        other.node.create_subscription(
            JointState, "joint_states", print, QoSProfile(history=HistoryPolicy.KEEP_ALL)
        )
        runs = {lab: (*BALANCE, "duration=3"), other: (*BALANCE, "duration=3", "initial.q=[-1]")}
        simulators = {}
        for each, run in runs.items():
            each.plan(*run)
            simulators[run] = each.start("simulator")
            each.start("pd")
        for run, simulator in simulators.items():
            assert lab.exit_status(simulator) == 0
            assert simulator.state_hash == simulate(*run).summary["state_hash"]


@pytest.mark.lengthy
def test_a_thousand_switches_and_a_hundred_resets(lab):
    run = (*BALANCE, "duration=2", "controllers.other={type: computed_torque, rate: 250}")
    lab.plan(*run, real_time_factor=0.05, record="bag")
    simulator = lab.start("simulator")
    lab.start("pd"), lab.start("other")
    lab.until_time(0.01)
    for count in range(1, 1001):
        assert lab.set("simulator", "controller", "other" if count % 2 else "pd").successful
        assert count % 10 or lab.trigger("reset").success
    assert lab.set("simulator", "real_time_factor", 0).successful
    assert lab.exit_status(simulator) == 0
    assert simulator.state_hash == simulate(*run).summary["state_hash"]
    assert recorded_steps() >= 2100


@pytest.mark.lengthy
def test_ten_simulated_minutes_in_flat_memory(lab):
    lab.plan(
        "pendulum_balance",
        "physics.rate=50",
        "controllers.pd={type: pd, rate: 25, kp: 50, kd: 5}",
        "duration=null",
        record="bag",
    )
    nodes = [lab.start("simulator"), lab.start("pd")]
    sizes = []
    for seconds in (100, 600):
        lab.until_time(seconds)
        sizes.append(np.array([node.status("VmRSS") for node in nodes]))
    assert (sizes[1] - sizes[0]).max() < 4000  # kB; keeping every state would take 15,000


def test_closing_the_terminal_is_a_normal_end(lab):
    from lab import Running

    lab.plan(*BALANCE, "duration=null", real_time_factor=1.0, record="bag")
    screen, terminal = os.openpty()
    nodes = [Running(lab.planned[name], output=terminal) for name in ("simulator", "pd")]
    lab.running += nodes
    lab.until_time(0.05)
    os.close(terminal), os.close(screen)
    for node in nodes:
        node.signal(signal.SIGHUP)
    assert [lab.exit_status(node) for node in nodes] == [0, 0]
    assert recorded_steps() == json.loads(Path("bag/summary.json").read_text())["steps"]
