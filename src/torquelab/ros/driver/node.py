"""The driver node: it carries the messages of the state machine that drives a real robot."""

import threading
from functools import partial
from time import monotonic
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from torquelab.analysis.findings import Checkup
from torquelab.analysis.summary import Scorer, not_judged, summary_text
from torquelab.errors import TorquelabError
from torquelab.hardware.driver import Driver, Phase
from torquelab.ros.conversion import message_class
from torquelab.ros.driver.motors import TopicMotors
from torquelab.ros.options import DriverOptions
from torquelab.ros.parameters import Parameters, declared_options, declared_scenario
from torquelab.ros.simulator.recorder import Recorder, recording
from torquelab.ros.simulator.roster import Roster
from torquelab.ros.spinning import Spinner
from torquelab.ros.terminal import drop_dead_output

# Best effort matches any publisher. Several may share joint_states, so more than one is kept.
_STATES = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)
_UPKEEP_INTERVAL = 0.25  # s
_MOST_ERRORS = 100


class DriverNode:
    _recorder: Recorder | None

    def __init__(self, node: Node) -> None:
        self._node, self._parameters = node, (parameters := Parameters(node))
        self._options = options = declared_options(parameters, DriverOptions, live=("controller",))
        scenario = declared_scenario(parameters, plant_only=True, active=options.controller)
        self._motors = TopicMotors(node, options.command_topic) if options.command_topic else None
        self._driver = driver = Driver(scenario, options, self._motors, node.get_logger())
        self._spinner = Spinner(node)
        driver.laws = self._roster = Roster(node, self._spinner, driver.exchange)
        self._scorer = Scorer(driver.simulation, Checkup([], {}, {}))
        measurements = driver.monitor.measurements
        measurements.names = {
            topic: self._subscribe(topic, kind) for topic, kind in measurements.types.items()
        }
        self._next_upkeep, self._has_lost_recording = 0.0, False
        parameters.on_change = lambda values: driver.switch(values["controller"])

    def run(self, stopping: threading.Event) -> int:
        options, driver, simulation = self._options, self._driver, self._driver.simulation
        with recording(self._node, simulation, options.record, options.record_topics) as recorder:
            self._recorder = recorder
            with self._spinner:
                self._run_to_end(stopping)
            if self._motors and driver.has_left_an_effort and not self._motors.is_confirmed():
                self._node.get_logger().warning(
                    "it was repeated, but its arrival was NOT confirmed"
                )
            if simulation.step:
                simulation.flush()
                summary = self._scorer.summary(driver.ending, driver.pacer.seconds)
                summary |= not_judged()
                drop_dead_output()
                print(summary_text([summary]), flush=True)
                if recorder:
                    recorder.summary = summary
        return int(driver.ending.status == "failed")

    def _run_to_end(self, stopping: threading.Event) -> None:
        """Whatever is raised, the robot is stopped first."""
        errors: list[Exception] = []
        while self._driver.phase is not Phase.ENDED and len(errors) < _MOST_ERRORS:
            try:
                self._turn_until_ended(stopping)
            except Exception as error:
                if not self._driver.has_sent:
                    raise
                errors.append(error)
                self._driver.fail(str(error))
        if errors and not isinstance(errors[0], TorquelabError):
            raise errors[0]

    def _turn_until_ended(self, stopping: threading.Event) -> None:
        driver, spinner = self._driver, self._spinner
        while driver.phase is not Phase.ENDED:
            spinner.wait(driver.idle_time)
            if not driver.monitor.is_prompt(monotonic()):
                for _ in range(_STATES.depth):  # it may be this process that has stalled
                    spinner.wait(0)
            if stopping.is_set():
                driver.interrupt()
            driver.tick()
            if driver.phase is not Phase.WAITING and self._roster.publish_status():
                self._parameters.show("controller", driver.simulation.active)
            spinner.serve()
            if monotonic() >= self._next_upkeep:
                self._do_upkeep()

    def _do_upkeep(self) -> None:
        self._next_upkeep = monotonic() + _UPKEEP_INTERVAL
        measurements, recorder = self._driver.monitor.measurements, self._recorder
        for topic, name in measurements.names.items():
            if topic.startswith("contacts/") and self._node.count_publishers(name):
                measurements.expect(topic)
        if recorder:
            recorder.look_for_topics()
        if recorder and recorder.has_failed and not self._has_lost_recording:
            self._has_lost_recording = True  # to drop the robot would be worse
            self._node.get_logger().error("the recording has failed, and the robot is driven on")

    def _subscribe(self, topic: str, kind_name: str) -> str:
        kind, name = message_class(kind_name), self._options.topics.get(topic, topic)
        take = partial(self._take, topic, kind)
        return str(self._spinner.subscribe(kind, name, take, _STATES).topic_name)

    def _take(self, topic: str, kind: type, raw: bytes, info: dict[str, Any]) -> None:
        message, published = deserialize_message(raw, kind), info["source_timestamp"] / 1e9
        self._driver.monitor.take(topic, message, monotonic(), published)
