"""The rules for commands that travel: which count, when physics waits, and when it brakes."""

from dataclasses import dataclass
from time import monotonic

from torquelab.signals import Command
from torquelab.simulation.senders import Senders
from torquelab.simulation.simulation import Simulation, Timing
from torquelab.simulation.timers import Following, TimerWatch

_SILENCE = 2.0  # s


@dataclass
class Traffic:
    answers: int = 0
    missed_ticks: int = 0  # not answered before the next tick
    ignored: int = 0  # commands that were late, repeated, or from a controller on standby
    total_latency: float = 0.0  # s
    worst_latency: float = 0.0


class Exchange:
    """A command counts only if it carries the stamp of a tick that is still open.

    An unstamped one starts a stream, which holds its last value and needs no tick. So does any
    from a node that proves to run on a timer.
    """

    def __init__(self, simulation: Simulation, lockstep: bool, wait_for_first: bool) -> None:
        self.simulation = simulation
        self.lockstep = lockstep
        self.traffic = Traffic()
        self.senders = Senders()
        self.timers = TimerWatch(simulation)
        self.is_streaming = False
        self.complaint = ""  # what was wrong with the active controller's last word
        self._must_wait = lockstep or wait_for_first
        self._timeout = simulation.scenario.options.command_timeout
        self._timeout_steps = simulation.clock.steps(self._timeout)
        self._open: dict[int, tuple[int, float]] = {}  # stamp in ns -> (in steps, when it opened)
        self._activation = self._last_tick = -1
        self._has_been_driven = False
        self._announced: dict[str, dict[str, Timing]] = {}  # by controller name and sender
        self._is_external = False
        self._first_stamp = self._last_heard = 0  # ns: of this activation, and on its last command

    @property
    def is_holding(self) -> bool:
        """Whether physics must wait for an answer."""
        return self._must_wait and (
            bool(self._open) or (self._is_external and self.timers.is_holding(monotonic()))
        )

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
            entry = simulation.scenario.controllers.get(simulation.active)
            self._is_external = entry is not None and entry.is_external
            self._first_stamp = simulation.clock.nanoseconds(simulation.stamp)
            self.timers.restart()
        stamp = simulation.stamp
        if not simulation.is_tick or stamp == self._last_tick or self.is_streaming:
            return False
        self.traffic.missed_ticks += bool(self._open)
        self._last_tick = stamp
        now = monotonic()
        self._open[simulation.clock.nanoseconds(stamp)] = stamp, now
        self.senders.note_question(now)
        if self._is_external:
            self.timers.note_question(now)
        return True

    def announce(self, name: str, sender: str, timing: Timing) -> None:
        """Note a node's own rate and delay. Its answers count only from now on, and under them."""
        self._announced.setdefault(name, {})[sender] = timing
        if self.senders.is_incumbent(name, sender):
            self.simulation.set_timing(name, timing)

    def is_announced(self, name: str) -> bool:
        return name in self._announced

    def receive(self, name: str, nanoseconds: int, command: Command, sender: str = "") -> None:
        now, traffic, simulation = monotonic(), self.traffic, self.simulation
        timing = self._announced.get(name, {}).get(sender)
        is_heard = (
            self._is_current(name)
            and (timing or self._is_external or not sender)
            and self.senders.admits(name, sender, now)
        )
        if is_heard and self._is_external and self._first_stamp <= nanoseconds <= self._latest():
            if not self.lockstep:
                self._receive_freely(nanoseconds, command, now)
                return
            if self.timers.note_stamped(now, nanoseconds in self._open, self.is_streaming):
                self._stream(command)
                return
        if not (is_heard and nanoseconds in self._open):
            traffic.ignored += 1
            if is_heard and nanoseconds > self._latest():
                self.complaint = f"its command has the stamp {nanoseconds / 1e9:.3f} s, of no state"
            return
        if timing and timing is not simulation.timings[name]:
            simulation.set_timing(name, timing)
        self.senders.note_answer(name, sender, now)
        self._answer(nanoseconds, command, now)

    def receive_unstamped(self, name: str, command: Command) -> None:
        if not self._is_current(name):
            self.traffic.ignored += 1
            return
        if self.lockstep:
            self.timers.note_unstamped(monotonic(), is_first=not self.is_streaming)
        self._stream(command)

    def note_silence(self, seconds: float) -> None:
        """For a node that sends nothing while its command equals the effort that it measures."""
        if min(seconds, self.waited) > _SILENCE + self.timers.patience:
            self.timers.end_probe()
            self._stream(None)

    def complain(self, name: str, complaint: str) -> None:
        """Note why a controller gave no usable command. From here, its silence counts."""
        if self._is_current(name):
            if self.is_streaming:
                self.timers.restart()
                self._end_stream()
            self.complaint = complaint

    def nudge_clock(self) -> bool:
        """Call while it holds. Return whether /clock has moved, for a node that may wait for it."""
        return self._is_external and self.timers.nudge(monotonic(), self.waited, self.is_streaming)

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
        if self.is_streaming and self.timers.has_lost_timer(monotonic()):
            self._end_stream()

    def _is_current(self, name: str) -> bool:
        return name == self.simulation.active and self._activation == self.simulation.activation

    def _latest(self) -> int:
        """Return the last stamp that a node can know of, in ns."""
        return self.simulation.clock.nanoseconds(max(self.simulation.stamp, self.timers.clock))

    def _receive_freely(self, nanoseconds: int, command: Command, now: float) -> None:
        """A timer has its own phase, so its command answers the last tick before its stamp."""
        skips_states = nanoseconds - self._last_heard > 1.5e9 * self.simulation.clock.step_size
        self._last_heard = nanoseconds
        if ticks := [tick for tick in self._open if tick <= nanoseconds]:
            self._answer(ticks[-1], command, now)
        elif skips_states and self.timers.following is Following.SENDER:  # faster than its entry
            self._submit(command, None)
        else:
            self.traffic.ignored += 1

    def _answer(self, nanoseconds: int, command: Command, now: float) -> None:
        traffic, (stamp, opened) = self.traffic, self._open[nanoseconds]
        self._open = {later: tick for later, tick in self._open.items() if later > nanoseconds}
        traffic.answers += 1
        if self._has_been_driven:  # the first wait is for the node to start
            traffic.total_latency += now - opened
            traffic.worst_latency = max(traffic.worst_latency, now - opened)
        self._submit(command, stamp)

    def _stream(self, command: Command | None) -> None:
        self.is_streaming = True
        self.traffic.answers += bool(self._open)
        self._open.clear()
        self._submit(command, None)

    def _end_stream(self) -> None:
        self.is_streaming, self._last_tick = False, -1

    def _submit(self, command: Command | None, stamp: int | None) -> None:
        if command:
            self.simulation.take(command, stamp)
        if self._must_wait and not self.lockstep:
            self.timers.end_probe()
        self.complaint, self._has_been_driven, self._must_wait = "", True, self.lockstep
