"""The driver node: it asks the controllers about a real robot's states, and sends their efforts."""

import threading
from functools import partial
from time import monotonic
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from torquelab.analysis.findings import Checkup
from torquelab.analysis.summary import Scorer, Summary, summary_text
from torquelab.errors import NO_READING, InputError, TorquelabError, within
from torquelab.hardware.measurements import JOINT_STATES, Measurements
from torquelab.hardware.run import MeasuredRun
from torquelab.ros.conversion import message_class
from torquelab.ros.driver.motors import Motors
from torquelab.ros.options import DriverOptions
from torquelab.ros.parameters import Parameters, declared_options, declared_scenario
from torquelab.ros.simulator.recorder import recording
from torquelab.ros.simulator.roster import Roster
from torquelab.ros.spinning import Spinner
from torquelab.ros.terminal import drop_dead_output
from torquelab.scenario.events import names_of
from torquelab.settings import per_joint
from torquelab.simulation.exchange import Exchange
from torquelab.simulation.pacing import Pacer
from torquelab.simulation.runner import CTRL_C, Ending, refuse_external

# Best effort matches any publisher. Several may share joint_states, so more than one is kept.
_STATES = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)
_CHORE_INTERVAL, _IDLE_WAIT = 0.25, 0.02  # s
_FIRST_ANSWER = 1.0  # s; after that, the state that it would answer is too old
_MOST_LAG = 0.05  # s that it makes up for by stepping faster
_SHORTEST_FADE = 0.2  # s


class _UnsafeError(TorquelabError):
    """The controllers may no longer drive."""


class DriverNode:
    def __init__(self, node: Node) -> None:
        self._node, self._parameters = node, (parameters := Parameters(node))
        self._options = options = declared_options(parameters, DriverOptions, live=("controller",))
        scenario = declared_scenario(parameters, plant_only=True, active=options.controller)
        if scenario.options.handover < _SHORTEST_FADE:
            scenario = scenario.with_value("handover", _SHORTEST_FADE)
        refuse_external(scenario)
        robot = scenario.robot
        with within("safe_effort"):
            safe = per_joint(options.safe_effort, robot.joints, 0.0)
        self._safe_effort = safe.clip(robot.effort_lower, robot.effort_upper)
        self._now = monotonic()
        self._run = run = MeasuredRun(
            scenario, lambda: self._measurements.readings(self._now), options.approach_speed
        )
        self._measurements: Measurements = Measurements(run.sensors, options.state_timeout)
        self._exchange = Exchange(run, lockstep=False, wait_for_first=True)
        self._spinner = Spinner(node)
        self._roster = Roster(node, self._spinner, self._exchange)
        self._pacer = Pacer(run.clock.step_size, 1.0, _MOST_LAG)
        self._scorer = Scorer(run, Checkup([], {}, {}))
        self._topics = {topic: self._subscribe(topic) for topic in self._measurements.types}
        self._motors = (
            Motors(node, robot, options.command_topic, options.command_joints)
            if options.command_topic
            else None
        )
        self._sent: tuple[int, bytes] = 0, b""  # the answers so far, and the effort
        self._said, self._next_chores = "", 0.0
        parameters.on_change = self._switch

    def run(self, stopping: threading.Event) -> int:
        options, run = self._options, self._run
        with recording(self._node, run, options.record, options.record_topics) as recorder:
            self._recorder = recorder
            try:
                with self._spinner:
                    ending = self._drive_until_it_ends(stopping)
            finally:
                self._pacer.pause()
                self._send_safe_command()
            if run.step:
                run.flush()
                summary = self._summary(ending)
                drop_dead_output()
                print(summary_text([summary]), flush=True)
                if recorder:
                    recorder.summary = summary
        return int(ending.status == "failed")

    def _drive_until_it_ends(self, stopping: threading.Event) -> Ending:
        try:
            while not (stopping.is_set() or self._has_started(stopping)):
                pass
            while not stopping.is_set():
                self._drive()
        except _UnsafeError as error:
            self._send_safe_command()
            self._node.get_logger().fatal(f"stopped at {self._run.time:g} s: {error}")
            return Ending("failed", str(error))
        self._send_safe_command()
        return Ending("interrupted", CTRL_C)

    def _has_started(self, stopping: threading.Event) -> bool:
        """Ask about a whole, fresh state. Return whether all have answered it in time."""
        self._spinner.spin(_IDLE_WAIT)
        self._now = monotonic()
        if lack := self._lack():
            self._say(f"waiting, and sending nothing: {lack}")
            return False
        self._run.begin()
        self._ask()
        while line := self._exchange.awaited:
            self._spinner.spin(_IDLE_WAIT)
            self._refuse_faults()
            if stopping.is_set() or line.waited > _FIRST_ANSWER:
                self._say(f"waiting for '{line.slot.name}': {self._roster.why_silent(line)}")
                return False
            self._roster.ask_again()
        if self._lack_of_young_state():
            return False
        motors = self._motors
        self._say(
            f"'{self._run.active}' is driving {', '.join(motors.joints or ())} on {motors.topic}"
            if motors
            else f"'{self._run.active}' is running, but without command_topic nothing is sent"
        )
        return True

    def _lack(self) -> str:
        self._look_for_topics()
        if lack := self._lack_of_young_state():
            return f"{lack} on {self._topics[JOINT_STATES]}"
        for name in self._run.scenario.drivers:
            if not self._exchange.is_announced(name):
                return f"controller '{name}' is not up"
        return self._motors.lack() if self._motors else ""

    def _lack_of_young_state(self) -> str:
        """A robot that moves on only at the first command needs time to send its next state."""
        return self._measurements.lack(monotonic() + self._options.state_timeout / 2)

    def _drive(self) -> None:
        """Send each answer as soon as it comes, and take a step when one is due."""
        remaining, run = self._pacer.remaining(), self._run
        self._spinner.wait(max(remaining, 0))
        if self._measurements.lack(monotonic()):  # it may be this process that has stalled
            for _ in range(_STATES.depth):
                self._spinner.wait(0)
        self._now = monotonic()
        if lack := self._measurements.lack(self._now):
            raise _UnsafeError(f"{lack} on {self._topics[JOINT_STATES]}")
        self._refuse_faults()
        if remaining <= 0:
            self._pacer.note_step(-remaining)
            self._exchange.advance()
            self._ask()
        for name, line in self._exchange.lines.items() if run.is_braking else ():
            if line.slot.queue.is_braking:
                timeout, why = run.scenario.options.command_timeout, self._roster.why_silent(line)
                raise _UnsafeError(f"no command from '{name}' for {timeout:g} s: {why}")
        self._send()
        self._spinner.serve()
        if self._now >= self._next_chores:
            self._do_chores()

    def _ask(self) -> None:
        if lines := self._exchange.open_ticks():
            self._roster.ask(
                lines, self._run.clock.nanoseconds(self._run.step), self._run.observe()
            )
        if self._roster.publish_status():
            self._parameters.show("controller", self._run.active)

    def _send(self) -> None:
        effort = self._run.effort()
        if not np.isfinite(effort).all():
            raise _UnsafeError("the effort is not finite")
        news = self._exchange.traffic.answers, effort.tobytes()
        if self._motors and news != self._sent:
            self._sent = news
            self._motors.send(effort)

    def _send_safe_command(self) -> None:
        if self._motors and self._motors.has_sent:
            motors, self._motors = self._motors, None
            is_confirmed = motors.send_last(self._safe_effort)
            effort = "safe_effort" if self._safe_effort.any() else "zero effort"
            self._node.get_logger().warning(
                f"sent the safe command, {effort}, on {motors.topic}"
                + "; its arrival was NOT confirmed" * (not is_confirmed)
            )

    def _refuse_faults(self) -> None:
        """A law that lacks a reading just gives no answer: that reading may yet come."""
        if (found := self._roster.active_fault()) and not found[1].startswith(NO_READING):
            raise _UnsafeError("controller '{}' failed: {}".format(*found))

    def _do_chores(self) -> None:
        self._next_chores = self._now + _CHORE_INTERVAL
        self._look_for_topics()
        if self._motors and self._motors.lack():
            self._say(f"the efforts may go unheard: {self._motors.lack()}")
        if self._recorder and self._recorder.has_failed:  # to drop the robot would be worse
            self._say("the recording has failed, and the robot is driven on")

    def _look_for_topics(self) -> None:
        if self._recorder:
            self._recorder.look_for_topics()
        for topic, name in self._topics.items():
            if topic.startswith("contacts/") and self._node.count_publishers(name):
                self._measurements.expect(topic)

    def _subscribe(self, topic: str) -> str:
        kind = message_class(self._measurements.types[topic])
        name = self._options.topics.get(topic, topic)
        take = partial(self._take, topic, kind)
        return str(self._spinner.subscribe(kind, name, take, _STATES).topic_name)

    def _take(self, topic: str, kind: type, raw: bytes) -> None:
        self._measurements.take(topic, deserialize_message(raw, kind), monotonic())

    def _switch(self, values: dict[str, Any]) -> None:
        for name in self._run.lineup.newcomers(names_of(values["controller"])):
            if not (self._run.step and self._exchange.is_announced(name)):
                raise InputError(f"'{name}' cannot take over: its node is not up, or none drives")
        self._run.switch(values["controller"])

    def _say(self, text: str) -> None:
        if text != self._said:
            self._said = text
            self._node.get_logger().info(text)

    def _summary(self, ending: Ending) -> Summary:
        return self._scorer.summary(ending, self._pacer.seconds) | {"unmet": []}
