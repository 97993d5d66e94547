"""A run that is steered over ROS runs again in-process from its recording."""

import contextlib
import json
import random
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, simulate, write

ARM = ["shoulder_*", "elbow_*", "wrist_*"]
KINDS = {"switch", "set", "input", "trajectory", "push"}
CELL = {
    "robot": {"model": "ur5e_gripper"},
    "world": {
        "objects": {"cube": {"box": [0.1] * 3, "position": [1, 1, 0]}},
        "gravity": [0, 0, -1],
    },
    "initial": {"q": [0, -1.5, 1.5, -1.5, -1.5, 0, 0.02]},
    "controllers": {
        "arm": {"type": "computed_torque", "joints": ARM, "rate": 250},
        "hand": {"type": "pd", "joints": "finger_joint", "kp": 200, "kd": 5, "rate": 100},
        "follow": {"type": f"{ROOT}/examples/follow.py:Follow", "joints": ARM, "rate": 200},
        "spring": {"type": "impedance", "joints": ARM, "frame": "tool0", "rate": 250},
    },
    "events": [{"at": 0.05, "set": {"controllers.arm.kp": 150}}],
}


def actions(lab, chance):
    """Return one of each thing that a person can do."""
    from torquelab import messages
    from torquelab.ros.conversion import message, message_class

    def sending(kind, topic, fields):
        publisher = lab.publisher(message_class(kind), topic)
        return lambda: publisher.publish(message(kind, fields(chance.random())))

    def switching(name, action):
        def act():
            assert lab.set("simulator", "controller", name).successful
            lab.spin_for(0.15)
            action()

        return act

    tool = lab.scenario.robot.at(lab.scenario.initial_positions).pose("tool0")
    twist = sending("geometry_msgs/Twist", "cmd_vel", lambda x: {"linear": {"y": x / 20}})
    target = sending(
        "geometry_msgs/PoseStamped",
        "spring/target_pose",
        lambda x: {"pose": messages.pose(tool.position + x / 30, tool.quaternion)},
    )
    trajectory = sending(
        "trajectory_msgs/JointTrajectory",
        "arm/joint_trajectory",
        lambda x: {
            "joint_names": ["wrist_3_joint"],
            "points": [{"positions": [x / 3], "time_from_start": {"sec": 1}}],
        },
    )
    found = [
        switching("follow", twist),
        switching("spring", target),
        switching("arm", trajectory),
        sending(messages.WRENCH, "push", lambda x: messages.wrench("tool0", np.full(6, x))),
        lambda: lab.set("arm", "kp", chance.uniform(50, 200)),
        lambda: lab.set("hand", "rate", chance.uniform(100, 300)),
    ]
    with contextlib.suppress(ModuleNotFoundError):
        from simulation_interfaces.srv import SetEntityState

        flags = {"set_pose": True} if hasattr(SetEntityState.Request, "set_pose") else {}
        found.append(
            lambda: lab.call(SetEntityState, "simulator/set_entity_state", entity="cube", **flags)
        )
    return found


def kinds_since_the_reset():
    text = Path("bag/events.jsonl").read_text().partition('"reset"')[2]
    return set(re.findall(r'"(\w+)":', text))


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds")))


@pytest.mark.parametrize("mode", ["lockstep", pytest.param("free", marks=pytest.mark.lengthy)])
def test_by_every_kind_of_input_at_random_times_on_a_loaded_machine(lab, mode, seed):
    from std_msgs.msg import Float64, Float64MultiArray

    chance = random.Random(seed)
    pace = 1.0 if mode == "lockstep" else 0.2
    lab.plan(write("s.yaml", json.dumps(CELL)), record="bag", mode=mode, real_time_factor=pace)
    logged = lab.listen(Float64, "follow/signals/error")
    errors = lab.listen(Float64MultiArray, "hand/signals/error", depth=1)
    simulator = lab.start("simulator")
    for name in CELL["controllers"]:
        lab.start(name)
    every = actions(lab, chance)
    lab.until_time(0.01)
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        for count in range(20):
            for act in chance.sample(every, len(every)):
                act()
                lab.spin_for(chance.uniform(0, 0.1))
            if count == 0:
                assert lab.trigger("reset").success
            elif logged and errors and kinds_since_the_reset() >= KINDS:
                break
        simulator.signal(signal.SIGINT)
        assert lab.exit_status(simulator) == 0 and count < 19
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    again, recorded = (
        simulate("bag/scenario.yaml").summary,
        json.loads(Path("bag/summary.json").read_text()),
    )
    assert (again["status"], again["state_hash"]) == ("finished", recorded["state_hash"])
    assert again["signals"].keys() == recorded["signals"].keys() and len(errors[0].data) == 1
