"""Says how the simulation is doing, on /diagnostics and in the log."""

from time import monotonic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from torquelab import messages
from torquelab.analysis.summary import Scorer
from torquelab.physics.state import Figure
from torquelab.ros.conversion import message
from torquelab.ros.simulator.loop import StepLoop

_INTERVAL = 1.0  # s
_WORTH_SAYING = 0.5  # s of holding
_WORTH_SAYING_AT_START = 3.0  # s; nodes take a while to start


class Diagnostics:
    def __init__(self, node: Node, loop: StepLoop, scorer: Scorer) -> None:
        self._node, self._loop, self._scorer = node, loop, scorer
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._trouble = ""
        self._answers_at_hold, self._has_warned = -1, False
        self._last = monotonic(), loop.simulation.stamp

    def update(self) -> None:
        trouble, now = self._find_trouble(), monotonic()
        if trouble and trouble != self._trouble:
            self._node.get_logger().warning(trouble)
        if self._trouble and not trouble:
            self._node.get_logger().info(f"controller '{self._loop.simulation.active}' is driving")
        if (why := self._loop.exchange.unrepeatable) and not self._has_warned:
            self._has_warned = True
            self._node.get_logger().warning(f"this run repeats only from its recording: {why}")
        if trouble != self._trouble or now - self._last[0] >= _INTERVAL:
            self._trouble = trouble
            self._publish(now)

    def timing(self) -> dict[str, float | str]:
        """Return what the wall clock saw since the node started."""
        traffic, pacer = self._loop.exchange.traffic, self._loop.pacer
        return {
            "mean_latency": traffic.total_latency / max(traffic.answers - 1, 1),
            "max_latency": traffic.worst_latency,
            "missed_ticks": traffic.missed_ticks,
            "ignored_commands": traffic.ignored,
            "late_steps": pacer.late_steps,
            "unrepeatable": self._loop.exchange.unrepeatable,
        }

    def _find_trouble(self) -> str:
        loop = self._loop
        exchange, simulation, awaited = loop.exchange, loop.simulation, loop.exchange.awaited
        if awaited:
            is_under_way = simulation.stamp or awaited.complaint
            patience = _WORTH_SAYING if is_under_way else _WORTH_SAYING_AT_START
            # A reset or a switch starts the wait afresh, but only a command ends the trouble.
            if awaited.waited > patience or exchange.traffic.answers == self._answers_at_hold:
                self._answers_at_hold = exchange.traffic.answers
                return (
                    f"holding at {simulation.time:g} s, waiting for controller "
                    f"'{awaited.slot.name}': {loop.roster.why_silent(awaited)}"
                )
        for name, line in exchange.lines.items():
            if line.slot.queue.is_braking:
                timeout = simulation.scenario.options.command_timeout
                return (
                    f"braking: no command from controller '{name}' for {timeout:g} s: "
                    f"{loop.roster.why_silent(line)}"
                )
            several = f"several nodes send commands as '{name}'"
            if exchange.senders[name].has_rival:
                return f"{several}; only the one that came first is heard"
            topic = loop.roster.links[name].subscriptions[0].topic_name
            if line.is_external and self._node.count_publishers(topic) > 1:
                return f"{several}; the first answer to each state counts"
        return ""

    def _publish(self, now: float) -> None:
        simulation, metrics = (
            self._loop.simulation,
            [s.metrics for s in self._scorer.robots.values()],
        )
        (then, stamp), self._last = self._last, (now, simulation.stamp)
        values = {
            "controller": simulation.active,
            "mode": "lockstep" if self._loop.exchange.lockstep else "free",
            "time": simulation.time,
            "real_time_factor": (simulation.stamp - stamp)
            * simulation.clock.step_size
            / (now - then),
            **self.timing(),
            "saturated_fraction": max(m.saturated_steps / max(m.steps, 1) for m in metrics),
            "solver_iterations": int(simulation.state.report[Figure.ITERATIONS]),
            "solver_residual": simulation.state.report[Figure.RESIDUAL],
        }
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if self._trouble else DiagnosticStatus.OK,
            name=self._node.get_fully_qualified_name(),
            hardware_id=", ".join(
                n or r.description.name for n, r in simulation.plant.world.robots.items()
            ),
            message=self._trouble or ("paused" if self._loop.is_paused else "running"),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        header = message(
            "std_msgs/Header", messages.header("", simulation.clock.nanoseconds(simulation.stamp))
        )
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))
