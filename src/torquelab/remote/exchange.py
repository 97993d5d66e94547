"""The rules for commands that travel: which count, when physics waits, and when it brakes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic

from torquelab.remote.senders import Senders
from torquelab.remote.timers import Following, TimerWatch
from torquelab.signals import Command
from torquelab.simulation import playback
from torquelab.simulation.notes import Notes
from torquelab.simulation.schedule import Slot
from torquelab.simulation.simulation import Simulation

_SILENCE = 2.0  # s
_WALL_CLOCK = 10**18  # ns; a later stamp is of the calendar, and of no simulation


@dataclass
class Traffic:
    answers: int = 0
    missed_ticks: int = 0  # not answered before the next tick
    ignored: int = 0  # commands that were late, repeated, or from a controller on standby
    total_latency: float = 0.0  # s
    worst_latency: float = 0.0

    def note_answer(self, latency: float) -> None:
        self.answers += 1
        self.total_latency += latency
        self.worst_latency = max(self.worst_latency, latency)


@dataclass(eq=False)
class Line:
    """What is under way between the simulator and one active controller."""

    slot: Slot
    is_external: bool
    first_stamp: int  # ns
    now: Callable[[], float]
    open: dict[int, tuple[int, float]] = field(default_factory=dict)  # by ns: step, wall clock
    last_tick: int = -1  # the stamp, in steps
    last_heard: int = -1  # ns
    is_streaming: bool = False
    passed_at: float | None = None  # the wall clock at a stream's first tick since its last command
    has_answered: bool = False
    is_played_back: bool = False  # whether a recording has to keep when its answers come
    complaint: str = ""  # what was wrong with its last word

    @property
    def waited(self) -> float:
        """The seconds for which its oldest tick has been open."""
        return self.now() - next(iter(self.open.values()))[1] if self.open else 0.0

    def end_stream(self) -> None:
        self.is_streaming, self.last_tick, self.passed_at = False, -1, None


class Exchange:
    """A command counts only if it carries the stamp of a tick that is still open.

    An unstamped one starts a stream, which holds its last value and needs no tick. So does any
    from a node that proves to run on a timer. Only the first external controller is watched for
    one. If a node proves to stamp with its clock, each of its commands answers the open tick.

    Attributes:
        unrepeatable: why the wall clock has had a say in the run, or "".
    """

    def __init__(
        self,
        simulation: Simulation,
        lockstep: bool,
        wait_for_first: bool,
        now: Callable[[], float] = monotonic,
    ) -> None:
        """`now` is the wall clock, in s."""
        self.simulation, self._now = simulation, now
        self.lockstep = lockstep
        self.traffic = Traffic()
        self.senders: dict[str, Senders] = defaultdict(Senders)
        self.timers = TimerWatch(simulation)
        self.lines: dict[str, Line] = {}
        self.timed: Line | None = None
        self.unrepeatable = "" if lockstep else "in free mode, physics waits for no command"
        self._stamped_by_clock: set[str] = set()
        self._must_wait = lockstep or wait_for_first
        self._timeout = simulation.scenario.options.command_timeout
        self._timeout_steps = simulation.clock.steps(self._timeout)
        self._activation = -1
        self._has_been_driven = False
        self._announced: dict[str, dict[str, bool]] = {}  # by name and sender: is it as we know it
        self._first_senders: dict[str, str] = {}

    @property
    def awaited(self) -> Line | None:
        """The first that physics must wait for."""
        if self._must_wait:
            for line in self.lines.values():
                if line.open and (self.lockstep or not line.has_answered):
                    return line
            if self.timed and self.timers.is_holding(self._now()):
                return self.timed
        return None

    @property
    def is_holding(self) -> bool:
        return self.awaited is not None

    @property
    def is_streaming(self) -> bool:
        return self.timed is not None and any(line.is_streaming for line in self.lines.values())

    def open_ticks(self) -> list[Line]:
        """Return the controllers that must now be asked about the current state."""
        simulation, asked = self.simulation, []
        if simulation.schedule.activation != self._activation:
            self._renew_lines()
        if simulation.is_tick:
            step, stamp = simulation.step, simulation.stamp
            for line in self.lines.values():
                if line.slot.next_tick > step or line.last_tick == stamp:
                    continue
                self.traffic.missed_ticks += bool(line.open) or line.passed_at is not None
                line.last_tick, now = stamp, self._now()
                if line.is_streaming:
                    line.passed_at = now if line.passed_at is None else line.passed_at
                    continue
                line.open[simulation.clock.nanoseconds(stamp)] = step, now
                self.senders[line.slot.name].note_question(now)
                if line is self.timed:
                    self.timers.note_question(now)
                asked.append(line)
        return asked

    def announce(self, name: str, sender: str, is_as_known: bool) -> None:
        """Note a node, and whether it runs this scenario's entry. From then on it is heard."""
        self._announced.setdefault(name, {})[sender] = is_as_known

    def is_announced(self, name: str) -> bool:
        return name in self._announced

    def receive_answer(
        self,
        name: str,
        sender: str,
        activation: int,
        nanoseconds: int,
        command: Command,
        notes: Notes | None,
    ) -> None:
        """From one of our own nodes. Its law has run even if its command is too late to count."""
        now, line, simulation = self._now(), self._line(name), self.simulation
        is_as_known = self._announced.get(name, {}).get(sender)
        if not (
            line
            and is_as_known is not None
            and line.slot.activation.number == activation
            and self.senders[name].admits(name, sender, now)
            and nanoseconds > line.last_heard
        ):
            self.traffic.ignored += 1
            return
        line.last_heard = nanoseconds
        self.senders[name].note_answer(name, sender, now)
        # A node that was restarted has lost what its law and its settings had come to.
        repeats = is_as_known and self._first_senders.setdefault(name, sender) == sender
        step = round(nanoseconds * simulation.clock.rate / 1e9) - simulation.log.stamp_offset
        if notes:
            notes.events = notes.events if repeats else []
            simulation.take_notes(line.slot, notes, step)
        if not (repeats or line.is_played_back):
            self._start_playback(line)
            self._note_unrepeatable(name, "was started again, or from another scenario")
        counts = nanoseconds in line.open
        if repeats and line.is_played_back:
            playback.note(simulation, line.slot, "answer" if counts else "ignored", step)
        if counts:
            self._answer(line, nanoseconds, command, now, is_kept=not repeats)
        else:
            self.traffic.ignored += 1

    def receive(self, name: str, nanoseconds: int, command: Command, sender: str = "") -> None:
        """From an external controller."""
        now, line = self._now(), self._line(name)
        if not (line and self.senders[name].admits(name, sender, now)):
            self.traffic.ignored += 1
            return
        nanoseconds = self._stamp_meant(line, nanoseconds)
        if line.first_stamp <= nanoseconds <= self._latest():
            if not self.lockstep:
                self._receive_freely(line, nanoseconds, command, now)
                return
            is_answer = nanoseconds in line.open
            if line is self.timed and self.timers.note_stamped(now, is_answer, line.is_streaming):
                self._note_unrepeatable(name, "runs on a timer")
                self._stream(line, command)
                return
        if nanoseconds not in line.open:
            self.traffic.ignored += 1
            if line is self.timed:
                self.timers.note_stale_stamp()
            if nanoseconds > self._latest():
                line.complaint = f"its command has the stamp {nanoseconds / 1e9:.3f} s, of no state"
            return
        self.senders[name].note_answer(name, sender, now)
        if name in self._stamped_by_clock and not self.timers.is_probing:
            self._note_unrepeatable(name, "stamps with its clock, and not as the state was stamped")
        self._answer(line, nanoseconds, command, now)

    def forget_sender(self, name: str) -> None:
        """Another node has the name now, and may be of another kind."""
        self._stamped_by_clock.discard(name)
        self.timers.forget()

    def receive_unstamped(self, name: str, command: Command) -> None:
        if not (line := self._line(name)):
            self.traffic.ignored += 1
            return
        if self.lockstep and line is self.timed:
            self.timers.note_unstamped(self._now(), is_first=not line.is_streaming)
        self._note_unrepeatable(name, "sends commands that have no stamp")
        self._stream(line, command)

    def note_silence(self, name: str, seconds: float) -> None:
        """For a node that sends nothing while its command equals the effort that it measures."""
        line = self._line(name)
        if line and min(seconds, line.waited) > _SILENCE + self.timers.patience:
            self.timers.end_probe()
            self._stream(line, None)

    def complain(self, name: str, complaint: str) -> None:
        """Note why a controller gave no usable command. From here, its silence counts."""
        if line := self._line(name):
            if line.is_streaming and line is self.timed:
                self.timers.restart()
            if line.is_streaming:
                line.end_stream()
            line.complaint = complaint

    def nudge_clock(self) -> bool:
        """Call while it holds. Return whether /clock has moved, for a node that may wait for it."""
        line = self.timed
        return line is not None and self.timers.nudge(self._now(), line.waited, line.is_streaming)

    def advance(self) -> None:
        """Take a step, braking first if a tick has been open for too long."""
        for each in () if self.lockstep else self.lines.values():
            if each.open:
                self._time_out(each)
        self.simulation.advance()
        if (line := self.timed) and line.is_streaming and self.timers.has_lost_timer(self._now()):
            line.end_stream()

    def _time_out(self, line: Line) -> None:
        simulation, oldest = self.simulation, next(iter(line.open))
        # By both clocks, so that neither a pause nor a burst of catching up counts as silence.
        is_old = simulation.step - line.open[oldest][0] >= self._timeout_steps
        if is_old and line.waited >= self._timeout:
            del line.open[oldest]
            if self._has_been_driven and not line.slot.queue.is_braking:
                simulation.schedule.brake(line.slot, simulation.plant)
                playback.note(simulation, line.slot, "brake")

    def _renew_lines(self) -> None:
        simulation, kept = self.simulation, {line.slot: line for line in self.lines.values()}
        self._activation, self.lines = simulation.schedule.activation, {}
        for name, slot in simulation.schedule.slots.items():
            entry = simulation.scenario.controllers.get(name)
            is_external = entry is not None and entry.is_external
            stamp = simulation.clock.nanoseconds(simulation.stamp)
            self.lines[name] = line = kept.get(slot) or Line(slot, is_external, stamp, self._now)
            if (is_external or not (entry and self.lockstep)) and not line.is_played_back:
                self._start_playback(line)
        entries = simulation.scenario.controllers  # a controller manager is asked, as our nodes are
        watched = (n for n, line in self.lines.items() if line.is_external)
        timed = next((self.lines[n] for n in watched if not entries[n].is_ros2_control), None)
        if timed is not self.timed:
            self.timed = timed
            self.timers.watch(timed.slot.name if timed else "")

    def _start_playback(self, line: Line) -> None:
        line.is_played_back = True
        playback.note(self.simulation, line.slot, "start")

    def _line(self, name: str) -> Line | None:
        line = self.lines.get(name)
        return line if line and self.simulation.schedule.slots.get(name) is line.slot else None

    def _stamp_meant(self, line: Line, nanoseconds: int) -> int:
        """Only a clock gives a stamp that no state has had. It may also lag behind the state."""
        simulation, name = self.simulation, line.slot.name
        latest_state = simulation.clock.nanoseconds(simulation.stamp)
        if latest_state < nanoseconds <= self._latest() or nanoseconds > _WALL_CLOCK:
            self._stamped_by_clock.add(name)
        if name in self._stamped_by_clock and (self.lockstep or nanoseconds > _WALL_CLOCK):
            return max(line.open, default=latest_state)
        return nanoseconds

    def _note_unrepeatable(self, name: str, why: str) -> None:
        self.unrepeatable = self.unrepeatable or f"controller '{name}' {why}"

    def _latest(self) -> int:
        """Return the last stamp that a node can know of, in ns."""
        return self.simulation.clock.nanoseconds(max(self.simulation.stamp, self.timers.clock))

    def _receive_freely(self, line: Line, nanoseconds: int, command: Command, now: float) -> None:
        """A timer has its own phase, so its command answers the last tick before its stamp."""
        skips_states = nanoseconds - line.last_heard > 1.5e9 * self.simulation.clock.step_size
        line.last_heard = nanoseconds
        if ticks := [tick for tick in line.open if tick <= nanoseconds]:
            self._answer(line, ticks[-1], command, now)
        elif skips_states and self.timers.following is Following.SENDER:  # faster than its entry
            self._submit(line, command, self.simulation.step)
        else:
            self.traffic.ignored += 1

    def _answer(
        self, line: Line, nanoseconds: int, command: Command, now: float, is_kept: bool = True
    ) -> None:
        step, opened = line.open[nanoseconds]
        line.open = {later: tick for later, tick in line.open.items() if later > nanoseconds}
        # The first wait is for the node to start.
        self.traffic.note_answer((now - opened) * self._has_been_driven)
        self._submit(line, command, step, is_kept)

    def _stream(self, line: Line, command: Command | None) -> None:
        """Which tick it answers is not known, so its latency counts from the first that is new."""
        if line.open or line.passed_at is not None:
            waited = line.waited if line.passed_at is None else self._now() - line.passed_at
            self.traffic.note_answer(waited * self._has_been_driven)
        line.is_streaming, line.passed_at = True, None
        line.open.clear()
        self._submit(line, command, self.simulation.step)

    def _submit(self, line: Line, command: Command | None, step: int, is_kept: bool = True) -> None:
        if command:
            self.simulation.take(line.slot, command, step)
            if is_kept:
                playback.note_command(self.simulation, line.slot, command, step)
        line.complaint, line.has_answered = "", True
        if not self._has_been_driven and all(each.has_answered for each in self.lines.values()):
            self._has_been_driven, self._must_wait = True, self.lockstep
            if not self.lockstep:
                self.timers.end_probe()
