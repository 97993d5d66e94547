"""The controllers drive a robot that is only topics, and every way of ending is safe."""

import json
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import joint, link, torquelab, urdf, write
from timer_runs import USERS

LIMIT, RATE = 2.0, 25  # N·m and Hz
COMMAND = r"^\[[\d.]+, .*\]$"  # as the robot prints it
LAWS = """
import numpy as np
from torquelab import Controller, Twist, topic

class Fickle(Controller):
    mood: str = "calm"
    push: float = topic("~/push", 0.0)
    velocity: Twist = topic("cmd_vel")
    def update(self, observation):
        self.log("q", observation.q)
        if self.mood == "curious":
            return observation.wrenches["wrist"][:2]
        if self.mood == "upright":
            return observation.imu.quaternion[:2]
        if self.mood == "steered":
            return self.velocity.linear[:2]
        if self.mood == "angry":
            raise RuntimeError("no more")
        return np.full(2, np.nan if self.mood == "lost" else self.push) + [0.5, 50]
"""


class Cell:
    """The stand-in robot, the driver, and the nodes of some of the controllers."""

    def __init__(self, lab, *names, fault="", joints=("b", "a"), robot=None, **options):
        limit = f'<limit effort="{LIMIT}" velocity="5"/>'
        model = urdf(
            '<link name="base"/>',
            *(link(f"disc_{name}") for name in "ab"),
            *(joint(name, "base", f"disc_{name}", inside=limit) for name in "ab"),
        )
        scenario = {
            "robot": {"model": model},
            "physics": {"rate": RATE},
            "sensors": {"force_torque": {"wrist": {"frame": "disc_a"}}, "imu": "disc_a"},
            "reference": {"type": "hold", "target": [-0.4, 0.2]},
            "controllers": {
                "pd": {"type": "pd", "kp": 2, "kd": 0.2},
                "model": {"type": "computed_torque", "kp": 20, "kd": 2, "rate": RATE / 2},
                "fickle": {"type": f"{write('laws.py', LAWS)}:Fickle"},
            },
            "handover": 1.0,
            "command_timeout": 3.0,  # both allow for an emulated and loaded machine
        }
        options = {"command_topic": "motors/commands", "state_timeout": 3.0} | options
        options = {"max_error": 1000.0} | options  # the fickle law follows no reference
        lab.plan_robot(write("s.yaml", json.dumps(scenario)), controller=names[0], **options)
        self.lab = lab
        self.robot = lab.start_script(
            USERS / "robot.py",
            **{"joints": list(joints), "fault": fault, "interface_name": "effort"} | (robot or {}),
        )
        self.driver = lab.start("torquelab_driver")
        self.nodes = {name: lab.start(name) for name in names}

    @property
    def commands(self):
        """A row for each: the time, both efforts, and both positions."""
        rows = re.findall(COMMAND, self.robot.output, re.M)
        return np.reshape([*map(json.loads, rows)], (-1, 5))

    def until_said(self, words):
        self.lab.until(lambda: words in self.driver.output, repr(words))

    def until_last(self, columns, values):
        def is_there():
            rows = re.findall(COMMAND, self.robot.output[-500:], re.M)
            return rows and json.loads(rows[-1])[columns] == approx(values, abs=0.01)

        self.lab.until(is_there, f"{values}")

    def set_robot(self, name, value):
        assert self.lab.set(self.robot.name, name, value).successful

    def assert_safe_end(self, status, reason, effort=None):
        """The effort that holds depends on how quickly a loaded machine brings it to rest."""
        assert self.lab.exit_status(self.driver) == status
        assert reason in self.driver.output and "sent the safe command" in self.driver.output
        if effort:
            self.until_last(slice(1, 3), list(effort))


def test_it_is_led_to_the_reference_swapped_recorded_and_replayed(lab):
    from std_msgs.msg import Float64, String

    pytest.importorskip("rosbags")
    cell = Cell(lab, "pd", "model", "fickle", fault="no a", record="bag", record_topics="note")
    cell.until_said("no new state of a has come yet")
    lab.spin_for(1)
    assert not len(cell.commands)
    lab.publisher(String, "note").publish(String(data="mine"))
    cell.set_robot("fault", "")
    cell.until_last(slice(3, 5), [-0.4, 0.2])
    first = cell.commands
    assert first[0, 1:3] == approx([0, 0], abs=1e-9)  # and not its brakes', which the model lacks
    assert abs(first[:, 1:3]).max() < 1  # a jump to the reference would ask for 2 N·m at once

    lab.until(lambda: lab.set("torquelab_driver", "controller", "model").successful)
    assert lab.set("model", "kp", 30.0).successful
    sent = len(cell.commands)
    lab.until(lambda: len(cell.commands) > sent + 1.5 * RATE, "1.5 s of the new law's commands")
    cell.until_last(slice(3, 5), [-0.4, 0.2])
    push = lab.publisher(Float64, "fickle/push")
    lab.until(lambda: lab.set("torquelab_driver", "controller", "fickle").successful)
    cell.until_last(slice(1, 3), [0.5, LIMIT])
    push.publish(Float64(data=0.25))
    cell.until_last(slice(1, 3), [0.75, LIMIT])
    assert abs(cell.commands[:, 1:3]).max() == LIMIT
    cell.driver.signal(signal.SIGINT)
    cell.assert_safe_end(0, "an effort that holds")

    summary = json.loads(Path("bag/summary.json").read_text())
    assert [switch["controller"] for switch in summary["switches"]] == ["model", "fickle"]
    assert "fickle/q" in summary["signals"] and '"controllers.model.kp": 30' in (
        Path("bag/events.jsonl").read_text()
    )
    table = np.genfromtxt("bag/states.csv", delimiter=",", names=True, deletechars="")
    assert table["a/reference"][0] == approx(0.6)
    approach = table["a/reference"][table["time"] < summary["switches"][0]["time"]]
    speeds = abs(np.diff(approach)) * RATE
    assert speeds.max() == approx(0.5, rel=1e-3)
    assert "/note" in Path("bag/metadata.yaml").read_text()
    replayed = torquelab("replay", "bag", "s.yaml", "--controller", "fickle", "--json").json
    assert replayed["efforts"]["b"]["command_rms"] == approx(LIMIT)


def test_without_a_command_topic_nothing_is_sent(lab):
    from sensor_msgs.msg import JointState

    cell = Cell(lab, "pd", command_topic="")
    efforts = lab.listen(JointState, "pd/effort")
    lab.until(lambda: len(efforts) > 20)
    assert "nothing is sent" in cell.driver.output and not len(cell.commands)
    assert not lab.node.count_publishers(f"{lab.namespace}/motors/commands")


@pytest.mark.parametrize("fault", ["no b", "frozen"])
def test_stale_states_end_in_the_safe_command(lab, fault):
    cell = Cell(lab, "fickle", safe_effort={"a": -0.1})
    cell.until_last(slice(1, 3), [0.5, LIMIT])
    # In N·m/s, though the law asks for 25 times the limit.
    assert np.diff(cell.commands[:, 2]).max() * RATE < 10
    cell.set_robot("fault", fault)
    cell.assert_safe_end(1, "has come for 3 s", effort=(-0.1, 0))


@pytest.mark.parametrize(
    ("mood", "reason"),
    [
        ("lost", "is not finite"),
        ("angry", "no more"),
        ("curious", "wrist/wrench"),
        ("", "no command"),
    ],
)
def test_a_fault_of_the_law_ends_in_the_safe_command(lab, mood, reason):
    cell = Cell(lab, "fickle", safe_effort=0.0)
    cell.until_last(slice(1, 3), [0.5, LIMIT])
    if mood:
        assert lab.set("fickle", "mood", mood).successful
    else:
        cell.nodes["fickle"].signal(signal.SIGSTOP)
    cell.assert_safe_end(1, reason, effort=(0, 0))


def test_it_waits_for_a_sensor_that_the_law_reads(lab):
    from geometry_msgs.msg import WrenchStamped

    overrides, topics = "controllers.fickle.mood=curious", {"wrist/wrench": "ft"}
    cell, message = Cell(lab, "fickle", overrides=overrides, topics=topics), WrenchStamped()
    cell.until_said("has not come lately: wrist/wrench")
    assert not len(cell.commands)
    message.wrench.force.x, publisher = 0.3, lab.publisher(WrenchStamped, "ft")
    lab.node.create_timer(0.05, lambda: publisher.publish(message))
    cell.until_last(slice(1, 3), [0.3, 0])


def test_an_imu_with_no_orientation_is_not_read_as_upright(lab):
    from sensor_msgs.msg import Imu

    cell, message = Cell(lab, "fickle", overrides="controllers.fickle.mood=upright"), Imu()
    message.orientation_covariance[0], publisher = -1, lab.publisher(Imu, "imu/data")
    lab.node.create_timer(0.05, lambda: publisher.publish(message))
    cell.until_said("has not come lately: the orientation of imu/data")
    assert not len(cell.commands)


def test_a_stamped_velocity_times_out_and_a_best_effort_robot_gets_the_last_command_often(lab):
    from geometry_msgs.msg import TwistStamped

    options = {"overrides": "controllers.fickle.mood=steered", "safe_effort": 0.125}
    cell = Cell(lab, "fickle", robot={"best_effort": True}, input_timeout=2.0, **options)
    cell.until_said("is driving")
    message = TwistStamped()
    message.twist.linear.x, publisher = 0.3, lab.publisher(TwistStamped, "cmd_vel")
    sending = lab.node.create_timer(0.05, lambda: publisher.publish(message))
    cell.until_last(slice(1, 3), [0.3, 0])
    sending.cancel()
    cell.until_last(slice(1, 3), [0, 0])
    cell.driver.signal(signal.SIGINT)
    cell.assert_safe_end(0, "NOT confirmed", effort=(0.125, 0.125))
    lab.until(lambda: (cell.commands[:, 1] == 0.125).sum() > 1)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"robot": {"interface_name": "position"}}, "as a position, and not as efforts"),
        ({"command_joints": ["a", "b"]}, "takes its efforts for b, a, and not for a, b"),
    ],
)
def test_a_listener_that_would_misread_the_efforts_gets_none(lab, changes, reason):
    cell = Cell(lab, "pd", **changes)
    assert lab.exit_status(cell.driver) == 2
    assert reason in cell.driver.output and not len(cell.commands)
