"""A run that is steered from outside runs again from its folder."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import ROOT, scenario_of, simulate
from torquelab import Command, InputError, Simulation
from torquelab.analysis.findings import Checkup
from torquelab.analysis.summary import Scorer
from torquelab.control.motion.goals import TrajectoryOptions
from torquelab.recording.folder import RunFiles, claim_folder
from torquelab.remote.exchange import Exchange
from torquelab.ros.stores import installed_store
from torquelab.settings import fill
from torquelab.simulation.host import Host
from torquelab.simulation.runner import Ending, Runner

ARM = ["shoulder_*", "elbow_*", "wrist_*"]
CELL = {
    "robot": {"model": "ur5e_gripper"},
    "world": {"objects": {"cube": {"box": [0.1] * 3, "position": [1, 1, 1]}}},
    "initial": {"q": [0, -1.5, 1.5, -1.5, -1.5, 0, 0.02]},
    "sensors": {"std": {"position": 1e-5}},
    "controllers": {
        "arm": {"type": "computed_torque", "joints": ARM, "rate": 300, "delay": 0.002},
        "hand": {"type": "pd", "joints": "finger_joint", "kp": 200, "kd": 5, "rate": 200},
        "follow": {"type": f"{ROOT}/examples/follow.py:Follow", "joints": ARM, "rate": 500},
        "whole": {"type": "computed_torque"},
    },
    "events": [
        {"at": 0.05, "set": {"controllers.arm.kp": 150}},
        {"at": 0.11, "push": {"link": "tool0", "force": [0, 9, 0], "duration": 0.0333}},
    ],
}


class Recorded:
    def __init__(self, scenario):
        self.simulation = simulation = Simulation(scenario)
        self.scorer = Scorer(simulation, Checkup([], {}, {}))
        self.files = RunFiles(
            scenario, claim_folder(Path("out")), Path("out/bag"), installed_store()
        )
        simulation.log.listeners.append(self.files.add)
        simulation.log.is_recorded = True

    def assert_repeats(self):
        self.simulation.flush()
        summary = self.scorer.summary(Ending("interrupted"), 1)
        self.files.close(summary)
        again = simulate("out/scenario.yaml").summary
        assert (again["status"], again["reason"]) == ("finished", "")
        for key in ("state_hash", "switches", "final_error"):
            assert again[key] == summary[key]
        return summary


def steer(simulation, hosts, chance):
    """Do one thing that a person might."""
    arm, follow, value = hosts["arm"], hosts["follow"], chance.uniform(0.1, 1)
    point = {"time": 1 + value, "positions": [value / 3]}
    goal = fill(TrajectoryOptions, {"joints": ["wrist_3_joint"], "points": [point]})
    push = {"link": "forearm_link", "force": [9 * value, 0, 0], "duration": value / 20}
    chance.choice(
        [
            lambda: simulation.switch(chance.choice(["arm+hand", "follow", "whole", "hand"])),
            lambda: simulation.switch("arm"),
            lambda: simulation.steer(push=push | {"replaces": True}),
            lambda: simulation.steer(state={"objects": {"cube": {"rpy": [value, 0, 0]}}}),
            lambda: simulation.steer(reset=chance.choice(["all", "time", "state"])),
            lambda: arm.change({"kp": 300 * value}),
            lambda: arm.change({"rate": 200 + 500 * value, "delay": value / 300}),
            lambda: hosts["hand"].change({"kp.finger_joint": 300 * value}),
            lambda: follow.set_input("cmd_vel", {"linear": [0, value / 9, 0]}),
            lambda: arm.seen and arm.follow(goal),
        ]
    )()


@pytest.mark.parametrize("seed", range(8))
def test_every_kind_of_steering_at_random_steps(seed):
    recorded, chance = Recorded(scenario_of(CELL)), random.Random(seed)
    runner = Runner(recorded.simulation, CELL["controllers"])
    for _ in range(80):
        steer(recorded.simulation, runner.hosts, chance)
        assert runner.run(steps=chance.choice([0, 0, 1, 7, 40])) is None
    runner.run(steps=3)
    recorded.assert_repeats()


@pytest.mark.parametrize("seed", range(4))
def test_free_mode_with_answers_that_are_late_or_never_asked_for(seed):
    scenario = scenario_of(CELL, "command_timeout=0.02")
    recorded, chance = Recorded(scenario), random.Random(seed)
    simulation, events = recorded.simulation, scenario.timeline.events
    exchange = Exchange(simulation, False, False, now=lambda: simulation.stamp / 1000)
    hosts = {name: Host(entry, events) for name, entry in scenario.controllers.items()}
    for name in hosts:
        exchange.announce(name, "node", is_as_known=True)
    under_way, has_braked = [], False
    for count in range(900):
        for line in exchange.open_ticks():
            name, activation = line.slot.name, line.slot.activation
            if chance.random() < 0.9:
                command = hosts[name].answer(
                    activation, simulation.observe(), simulation.events.done
                )
                stamp = simulation.clock.nanoseconds(simulation.stamp)
                under_way.append(
                    (name, "node", activation.number, stamp, command, hosts[name].notes)
                )
        while under_way and chance.random() < 0.6 and count % 300 < 260:
            exchange.receive_answer(*under_way.pop(0))
        if chance.random() < 0.02 and count < 850:
            steer(simulation, hosts, chance)
            exchange.open_ticks()
        exchange.advance()
        has_braked |= simulation.schedule.is_braking
    recorded.assert_repeats()
    assert has_braked


def test_an_external_nodes_commands_are_kept():
    entries = "controllers={mine: {type: external, rate: 250, delay: 0.003}}"
    recorded = Recorded(scenario_of("pendulum_swing", "duration=null", entries))
    simulation, chance = recorded.simulation, np.random.default_rng(0)
    exchange = Exchange(simulation, lockstep=True, wait_for_first=False)
    for step in range(400):
        if exchange.open_ticks():
            parts = chance.random((5, 1))[: 5 if step % 8 else 1]
            exchange.receive("mine", step * 10**6, Command(*parts))
        exchange.advance()
    recorded.assert_repeats()


def test_a_long_session_goes_in_a_file_and_steers_another_law_too():
    scenario = scenario_of(str(ROOT / "examples/follow.yaml"), "events=[]", "duration=null")
    recorded = Recorded(scenario.with_value("expect", {}))
    runner = Runner(recorded.simulation)
    runner.run(steps=2)
    for count in range(3000):
        runner.hosts["follow"].set_input(
            "cmd_vel", {"linear": [0, np.sin(count / 300) / 10, 1e-9 / 3]}
        )
        runner.run(steps=2)
    first = recorded.assert_repeats()
    assert (
        Path("out/events.jsonl").stat().st_size
        > 256 * 2**10
        > Path("out/scenario.yaml").stat().st_size
    )
    other = simulate("out/scenario.yaml", "controllers.follow.gain=20").summary
    assert other["signals"]["follow/velocity"] == first["signals"]["follow/velocity"]
    assert other["signals"]["follow/error"]["mean"] > 1.5 * first["signals"]["follow/error"]["mean"]


def test_a_trajectory_is_scored_against_itself_and_a_law_with_no_reference_not_at_all():
    point = {"time": 1, "positions": [1.0]}
    data = {"robot": {"model": "pendulum"}, "controllers": {"c": {"type": "computed_torque"}}}
    run = simulate(
        data | {"events": [{"at": 0.5, "trajectory": {"points": [point]}}], "duration": 2}
    )
    assert run.q[[499, 1000, -1], 0] == approx([0, 0.5, 1], abs=5e-3)
    assert run.summary["final_error"] < 1e-4 and run.summary["settling_time"] == 0
    for source in ("pendulum_swing", "ur5e_impedance", str(ROOT / "examples/follow.yaml")):
        summary = simulate(source, "duration=0.1", "events=[]").summary
        assert [summary[key] for key in ("final_error", "rms_error", "settling_time")] == [None] * 3


def test_a_floating_robot_has_a_distance_and_a_speed():
    base = {"rpy": [0, 0, np.pi / 2], "linear_velocity": [3, 4, 0]}
    summary = simulate(
        {"robot": {"model": "humanoid"}, "initial": {"base": base}, "duration": 0.5}
    ).summary
    assert (summary["distance"], summary["mean_speed"]) == approx((2.5, 5))
    assert summary["mean_velocity"] == approx([4, -3, 0], abs=1e-6)


def test_events_below_a_reset_count_from_it():
    laws = {"c": {"type": "constant", "effort": 1}}
    events = [
        {"at": 0.2, "set": {"controllers.c.effort": 2}},
        {"at": 0.5, "reset": True},
        {"at": 0.05, "set": {"controllers.c.effort": 3}},
    ]
    data = {"robot": {"model": "pendulum"}, "controllers": laws, "duration": 0.1}
    run = simulate(data | {"events": events})
    assert run.effort[:, 0].tolist() == [0, *[1] * 200, *[2] * 300, 0, *[1] * 50, *[3] * 50]
    Path("events.jsonl").write_text("\r\n".join(map(json.dumps, events)) + '\n{"at": 0.0')
    assert (
        simulate(data | {"events": "events.jsonl"}).summary["state_hash"]
        == run.summary["state_hash"]
    )
    with pytest.raises(InputError, match="comes before an event that stands above it"):
        scenario_of(data | {"events": [events[0], {"at": 0.1, "reset": True}]})
