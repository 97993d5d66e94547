"""The simulator's loop: ask, wait, step, publish."""

from collections.abc import Callable
from time import monotonic

from rclpy.node import Node

from torquelab.remote.exchange import Exchange
from torquelab.remote.pacing import Pacer
from torquelab.ros.simulator.outputs import Outputs
from torquelab.ros.simulator.roster import Roster
from torquelab.ros.spinning import Spinner
from torquelab.signals import Observation

_FIRST_RETRY, _SLOWEST_RETRY = 0.02, 0.25  # s
_IDLE_WAIT, _PROBE_WAIT, _TIMER_WAIT = 0.02, 0.005, 0.001  # s
_GRAPH_INTERVAL = 0.05  # s
_WELCOMES = 2  # a new subscriber may not have found the publisher when the first is sent
_SLACK = 0.001  # s before a step is due, in which nothing but commands is served
_STEP_PATIENCE = 5.0  # s that a requested step waits for the controller


class StepLoop:
    _measured: tuple[int, dict[str, Observation]]

    def __init__(self, node: Node, exchange: Exchange, pacer: Pacer, clock_rate: float) -> None:
        self.exchange, self.pacer = exchange, pacer
        self.simulation = exchange.simulation
        self.spinner = Spinner(node)
        self.roster = Roster(node, self.spinner, exchange)
        self.outputs = Outputs(node, exchange, clock_rate)
        self.outputs.state_copies = {
            link.states: link.robot for link in self.roster.links.values() if link.states
        }
        self.is_paused = False
        self.on_activation: list[Callable[[], None]] = []
        self._welcomes = 0
        self._measured_stamp = -1
        self._retry_at = self._retry_interval = self._look_at = 0.0
        self._must_count_subscribers = False

    def turn(self) -> None:
        """Take a step if one is due, or else wait a little."""
        self._ask()
        if (awaited := self.exchange.awaited) and self.pacer.is_unpaced and not self.is_paused:
            self.spinner.poll(self.roster.links[awaited.slot.name].subscriptions)
            awaited = self.exchange.awaited
        if self.is_paused or awaited:
            self.spinner.spin(self._while_still(is_waiting=not self.is_paused))
            return
        remaining = self.pacer.remaining()
        if remaining > _SLACK:
            self.spinner.spin(min(remaining - _SLACK, _IDLE_WAIT))
        elif remaining > 0:
            self.spinner.wait(remaining)
            return
        else:
            if not self.exchange.lockstep or self.exchange.is_streaming:
                self.spinner.wait(0)
            self.pacer.note_step(-remaining)
            self._step()
        self.spinner.serve()

    def do_upkeep(self) -> None:
        """Call a few times a second."""
        self.spinner.wait(0)  # an unpaced run may never wait otherwise
        self._must_count_subscribers = True
        self._look_at_graph()
        for name, line in self.exchange.lines.items():
            if line.is_streaming and not self.roster.links[name].publisher_count():
                self.exchange.complain(name, "its publisher is gone")

    def pause(self) -> None:
        self.is_paused = True
        self.pacer.pause()

    def step_paused(self, count: int, is_stopping: Callable[[], bool]) -> str:
        """Take `count` steps from inside a service call. Return why it fell short, if it did."""
        for _ in range(count):
            self._ask()
            deadline = monotonic() + _STEP_PATIENCE
            while self.exchange.is_holding and monotonic() < deadline and not is_stopping():
                self.spinner.wait(self._while_still(is_waiting=True))
            if self.simulation.is_over or is_stopping():
                return "the run has ended"
            if line := self.exchange.awaited:
                return f"waiting for controller '{line.slot.name}': {self.roster.why_silent(line)}"
            self._step()
        self.outputs.publish_clock()
        return ""

    def publish_state(self) -> None:
        """Publish the current state, unless that is done."""
        if self.outputs.last_stamp == self.simulation.stamp:
            return
        if self._must_count_subscribers:  # those who are here by now need no repeat
            self._must_count_subscribers = False
            self.outputs.has_new_subscriber()
        self._welcomes = 0
        self.outputs.publish_state(*self._measure())

    def _measure(self) -> tuple[int, dict[str, Observation]]:
        """Return the stamp in ns and each robot's observation, which is read once for a state."""
        simulation = self.simulation
        if (stamp := simulation.stamp) != self._measured_stamp:
            self._measured_stamp = stamp
            seen = {name: simulation.observe(name) for name in simulation.backend.rigs}
            self._measured = simulation.clock.nanoseconds(stamp), seen
        return self._measured

    def _step(self) -> None:
        self.publish_state()
        self.exchange.advance()
        # The request goes first, so that the controller works while the state is published.
        self._ask()
        self.publish_state()
        self.outputs.publish_moment_if_due()

    def _ask(self) -> None:
        lines = [] if self.simulation.is_over else self.exchange.open_ticks()
        if self.roster.publish_status():
            self.outputs.is_for_external = self.exchange.timed is not None
            self._look_at = 0.0
            for callback in self.on_activation:
                callback()
        if lines:
            self.roster.ask(lines, *self._measure())
            is_watched = len(lines) == 1 and lines[0] is self.exchange.timed
            self._retry_interval = _SLOWEST_RETRY if is_watched else _FIRST_RETRY
            self._retry_at = monotonic() + self._retry_interval

    def _look_at_graph(self) -> None:
        if (line := self.exchange.timed) and (now := monotonic()) >= self._look_at:
            self._look_at = now + _GRAPH_INTERVAL
            self.roster.links[line.slot.name].look_at_graph()

    def _while_still(self, is_waiting: bool) -> float:
        """Do what must go on while time stands. Return the seconds until there may be more."""
        exchange = self.exchange
        if is_waiting and exchange.timed:
            self._look_at_graph()
            if exchange.nudge_clock():
                self.outputs.publish_clock()
            self.publish_state()
        if (now := monotonic()) >= self._retry_at:
            self._retry_interval = min(2 * self._retry_interval, _SLOWEST_RETRY)
            self._retry_at = now + self._retry_interval
            self._repeat()
        if not (is_waiting and exchange.timers.is_busy):
            return _IDLE_WAIT
        return _PROBE_WAIT if exchange.timers.is_probing else _TIMER_WAIT

    def _repeat(self) -> None:
        """Ask again, and show the state to whoever has just subscribed."""
        outputs, is_external = self.outputs, self.exchange.timed is not None
        is_open = any(line.open for line in self.exchange.lines.values())
        if is_asking := is_open and self.exchange.is_holding:
            self.roster.ask_again()
        if outputs.has_new_subscriber():
            self._welcomes = _WELCOMES
        if outputs.last_stamp != self.simulation.stamp:
            if self._welcomes or is_external or self.simulation.stamp:  # the first can wait
                self.publish_state()
        elif self._welcomes or (is_asking and is_external):
            self._welcomes = max(self._welcomes - 1, 0)
            outputs.repeat_state()
        outputs.publish_clock()
        outputs.publish_moment_if_due()
