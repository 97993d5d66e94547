"""The rules for commands that travel: which count, when physics waits, and when it brakes."""

from dataclasses import dataclass
from time import monotonic

from torquelab.signals import Command
from torquelab.simulation.senders import Senders
from torquelab.simulation.simulation import Simulation


@dataclass
class Traffic:
    answers: int = 0
    missed_ticks: int = 0  # not answered before the next tick
    ignored: int = 0  # commands that were late, repeated, or from a controller on standby
    total_latency: float = 0.0  # s
    worst_latency: float = 0.0


class Exchange:
    """A command counts only if it carries the stamp of a tick that is still open.

    An unstamped one starts a stream, which holds its last value and is never waited for.
    """

    def __init__(self, simulation: Simulation, lockstep: bool, wait_for_first: bool) -> None:
        self.simulation = simulation
        self.lockstep = lockstep
        self.traffic = Traffic()
        self.senders = Senders()
        self.is_streaming = False
        self.complaint = ""  # what was wrong with the active controller's last word
        self._must_wait = lockstep or wait_for_first
        self._timeout = simulation.scenario.options.command_timeout
        self._timeout_steps = simulation.clock.steps(self._timeout)
        self._open: dict[int, tuple[int, float]] = {}  # stamp in ns -> (in steps, when it opened)
        self._activation = self._last_tick = -1
        self._has_been_driven = False

    @property
    def is_holding(self) -> bool:
        """Whether physics must wait for an answer."""
        return self._must_wait and bool(self._open)

    @property
    def waited(self) -> float:
        """The seconds for which the oldest tick has been open."""
        return monotonic() - next(iter(self._open.values()))[1] if self._open else 0.0

    def open_tick(self) -> bool:
        """Return whether the active controller must now be asked about the current state."""
        simulation = self.simulation
        if simulation.activation != self._activation:
            self._activation, self._last_tick = simulation.activation, -1
            self._open.clear()
            self.is_streaming, self.complaint = False, ""
        stamp = simulation.stamp
        if not simulation.is_tick or stamp == self._last_tick or self.is_streaming:
            return False
        self.traffic.missed_ticks += bool(self._open)
        self._last_tick = stamp
        now = monotonic()
        self._open[simulation.clock.nanoseconds(stamp)] = stamp, now
        self.senders.note_question(now)
        return True

    def receive(self, name: str, nanoseconds: int, command: Command, sender: str = "") -> None:
        now, traffic, simulation = monotonic(), self.traffic, self.simulation
        is_heard = self._is_current(name) and self.senders.admits(name, sender, now)
        if not (is_heard and nanoseconds in self._open):
            traffic.ignored += 1
            if is_heard and nanoseconds > simulation.clock.nanoseconds(simulation.stamp):
                self.complaint = f"its command has the stamp {nanoseconds / 1e9:.3f} s, of no state"
            return
        stamp, opened = self._open[nanoseconds]
        self._open = {later: tick for later, tick in self._open.items() if later > nanoseconds}
        self.senders.note_answer(name, sender, now)
        traffic.answers += 1
        if self._has_been_driven:  # the first wait is for the node to start
            traffic.total_latency += now - opened
            traffic.worst_latency = max(traffic.worst_latency, now - opened)
        self._submit(command, stamp)

    def receive_unstamped(self, name: str, command: Command) -> None:
        if not self._is_current(name):
            self.traffic.ignored += 1
            return
        self.is_streaming = True
        self._open.clear()
        self._submit(command, None)

    def complain(self, name: str, complaint: str) -> None:
        """Note why a controller gave no usable command. From here, its silence counts."""
        if self._is_current(name):
            self.complaint, self.is_streaming = complaint, False

    def advance(self) -> None:
        """Take a step, braking first if a tick has been open for too long."""
        simulation = self.simulation
        if self._open:
            oldest = next(iter(self._open))
            # By both clocks, so that neither a pause nor a burst of catching up counts as silence.
            if (
                simulation.stamp - self._open[oldest][0] >= self._timeout_steps
                and self.waited >= self._timeout
            ):
                del self._open[oldest]
                if self._has_been_driven and not simulation.is_braking:
                    simulation.brake()
        simulation.advance()

    def _is_current(self, name: str) -> bool:
        return name == self.simulation.active and self._activation == self.simulation.activation

    def _submit(self, command: Command, stamp: int | None) -> None:
        self.simulation.take(command, stamp)
        self.complaint, self._has_been_driven, self._must_wait = "", True, self.lockstep
