"""The rules for a node that sends commands from a timer on simulated time.

Lockstep waits for a command, and such a node waits for /clock. Taking a step without its command
would end that deadlock, but a node that is merely slow would then no longer repeat. So the clock
moves on alone, which changes nothing for a node that answers states, until it is plain which of
the two kinds this one is. `now` is the wall clock, in s.
"""

from collections import deque
from enum import Enum, auto

from torquelab.simulation.simulation import Simulation

_QUIET = 0.05  # s for which the clock stands still before it moves
_LONG_QUIET = 1.0  # s
_SHORTEST_DWELL = 0.01  # s between two steps of the clock
_FAR = 1000  # steps; a node that is silent for so long is more likely frozen than on a timer
_REACH = 50  # steps within which a timer is expected to fire again for one state
_ANSWERS_THAT_PROVE = 3  # two can be from firings that were already under way
_GAPS_KEPT = 200
_TIMER_PATIENCE = 0.1  # s that a timer which is due is waited for, at each step
_LIKELY, _UNLIKELY = 0.1, 5.0  # s of holding before a probe, by how likely a timer is


class Following(Enum):
    """Who runs on /clock."""

    NOBODY = auto()
    OTHERS = auto()  # one of which may be what drives the sender
    SENDER = auto()


class Probe:
    """Keeps the clock still, moves it step by step until a command comes, and does that again.

    A node that answers states does so while the clock is still. A timer fires only after the clock
    has moved, and by the same distance each time, however long it stood still before.
    """

    def __init__(self, now: float, is_known_timer: bool) -> None:
        """Of a known timer, only the period is in question."""
        self._is_known_timer = is_known_timer
        self.distances: list[int] = []  # the steps that the clock moved for each command in a row
        self.is_retesting = False  # it has a command for this state, and looks for another
        self._refires = True
        self._answers = 0
        self._quiet = self._shortest_quiet = _QUIET
        self.restart(now)

    @property
    def has_found_timer(self) -> bool:
        # The first distance is only what was left of a period. A node may also have two timers.
        if self._is_known_timer:
            return len(self.distances) >= 2
        last = self.distances[1:][-4:]
        is_regular = len(last) == 4 and max(last) - min(last) <= 1 + min(last) // 10
        return is_regular or len(self.distances) >= 12

    @property
    def has_found_answers(self) -> bool:
        return self._answers >= _ANSWERS_THAT_PROVE

    def restart(self, now: float) -> None:
        """Keep the clock still from now on, because there is something new to answer."""
        self._since = self._moved_at = now
        self._distance = 0

    def nudge(self, now: float) -> bool:
        """Return whether the clock is to move a step now."""
        if now - self._moved_at < self._dwell():
            return False
        if self.is_retesting and self._distance >= _REACH:
            self.is_retesting = self._refires = False
            self.distances.clear()
            return False
        self._moved_at = now
        self._distance += 1
        return True

    def note_command(self, now: float, is_answer: bool) -> None:
        """`is_answer` is whether it is one that a node could have been waited for to send."""
        took = now - self._since
        if self._distance:
            self.distances.append(self._distance)
            self._answers, self.is_retesting = 0, self._refires
            # Every third time, wait for far longer than it took, which a slow node would not need.
            is_long = len(self.distances) % 3 == 2
            self._quiet = max(_LONG_QUIET, 4 * took) if is_long else _QUIET
        elif is_answer:
            self.distances.clear()
            self._answers, self.is_retesting = self._answers + 1, False
            self._shortest_quiet = max(self._shortest_quiet, 2 * took)
        self.restart(now)

    def _dwell(self) -> float:
        if not self._distance:
            return max(self._quiet, self._shortest_quiet)
        # Slowly at first, so that the node's latency is small beside a short period too.
        return _QUIET if self._distance > _FAR else max(_QUIET / self._distance, _SHORTEST_DWELL)


class Cadence:
    """Holds physics where a timer is due, so that the clock never passes two of its firings."""

    def __init__(self, period: int, stamp: int) -> None:
        """`period` is in steps. The last command came at `stamp`."""
        # A period that is no whole number of steps shows as gaps of two lengths.
        self._gaps = deque([max(period - 1, 1), period], _GAPS_KEPT)
        self._shortest, self._longest = self._gaps
        self._last = stamp
        self._due = -1, 0.0  # the last stamp that was waited at, and since when
        self._latency = _SHORTEST_DWELL

    def note_command(self, stamp: int, now: float) -> None:
        if stamp == self._due[0]:
            latency = min(now - self._due[1], 2 * _TIMER_PATIENCE)  # a pause is none
            self._latency += (latency - self._latency) / 8
        if stamp > self._last:
            self._gaps.append(stamp - self._last)
            self._shortest, self._longest = min(self._gaps), max(self._gaps)
            self._last = stamp

    def is_due(self, stamp: int, now: float) -> bool:
        gap = stamp - self._last
        if gap < self._shortest:
            return False
        if stamp != self._due[0]:
            self._due = stamp, now
        return now - self._due[1] < 2 * self._latency + _TIMER_PATIENCE * (gap >= self._longest)

    def has_stopped(self, stamp: int) -> bool:
        """Whether it is later than rounding to steps can explain."""
        return stamp - self._last > self._longest + 1


class TimerWatch:
    """What is known of an active external controller's timer, and what /clock shows."""

    def __init__(self, simulation: Simulation) -> None:
        self.following = Following.NOBODY
        self._simulation = simulation
        self._name, self._clock = "", 0
        self._probe: Probe | None = None
        self._cadence: Cadence | None = None
        self._is_stamped = self._is_suspected = False
        self._has_timer: dict[str, bool] = {}  # by controller name, once a probe has told

    @property
    def clock(self) -> int:
        """The stamp for /clock, in steps. It never goes back."""
        if not self._probe:
            self._clock = max(self._clock, self._simulation.stamp)
        return self._clock

    @property
    def is_busy(self) -> bool:
        """Whether what it says depends on the wall clock."""
        return bool(self._probe or self._cadence)

    @property
    def is_probing(self) -> bool:
        return self._probe is not None

    @property
    def patience(self) -> float:
        """The seconds for which a tick stays open before the clock moves, if it ever does."""
        if self.following is Following.NOBODY:
            return 0.0
        return _LIKELY if self._is_timer_likely() or self._is_suspected else _UNLIKELY

    def is_holding(self, now: float) -> bool:
        if self._cadence:
            return self._cadence.is_due(self._simulation.stamp, now)
        return self._probe is not None and self._probe.is_retesting

    def watch(self, controller: str) -> None:
        self._name = controller
        self.restart()

    def restart(self) -> None:
        self._probe = self._cadence = None

    def forget(self) -> None:
        """Another node has the name now, and may be of the other kind."""
        self._has_timer.pop(self._name, None)

    def note_stale_stamp(self) -> None:
        """It may be of the node's clock, which moving that clock will show."""
        self._is_suspected = self.following is Following.SENDER

    def note_question(self, now: float) -> None:
        self._is_suspected = False
        if self._probe:
            self._probe.restart(now)

    def note_stamped(self, now: float, is_answer: bool, is_streaming: bool) -> bool:
        """Return whether the command is from a timer."""
        self._is_stamped = True
        # A timer may happen to answer every tick, and would then lose the firings in between.
        if not (self.is_busy or is_streaming) and self._is_timer_likely():
            self._start_probe(now)
        self._note_command(now, is_answer)
        return self._cadence is not None

    def note_unstamped(self, now: float, is_first: bool) -> None:
        self._is_stamped = False
        if is_first and not self._probe and self.following is Following.SENDER:
            self._start_probe(now)
        self._note_command(now, is_answer=True)
        if self._probe and (self._probe.distances or self.following is Following.SENDER):
            self._probe.is_retesting = True
        elif not self._cadence:
            self.end_probe()

    def nudge(self, now: float, waited: float, is_streaming: bool) -> bool:
        """Return whether the clock has moved. `waited` is how long a tick has been open."""
        if self.following is Following.NOBODY and not is_streaming:
            self._probe = None
        elif not self.is_busy and waited > self.patience:
            self._start_probe(now)
        if not self._probe:
            return False
        has_moved = self._probe.nudge(now)
        self._clock += has_moved
        if is_streaming and not self._probe.is_retesting:
            self.end_probe()
        return has_moved

    def end_probe(self) -> None:
        """Let the stamps catch up with the clock, which would otherwise stand still meanwhile."""
        self._probe = None
        if self._clock > self._simulation.stamp:
            self._simulation.skip_to(self._clock)

    def has_lost_timer(self, now: float) -> bool:
        """Call after each step. Return whether states must be answered again."""
        if not (self._cadence and self._cadence.has_stopped(self._simulation.stamp)):
            return False
        self._cadence = None
        self._start_probe(now).is_retesting = not self._is_stamped
        return self._is_stamped

    def _is_timer_likely(self) -> bool:
        return self._has_timer.get(self._name, self.following is Following.SENDER)

    def _start_probe(self, now: float) -> Probe:
        self._clock = self.clock
        self._probe = Probe(now, self._has_timer.get(self._name, False))
        return self._probe

    def _note_command(self, now: float, is_answer: bool) -> None:
        simulation, probe = self._simulation, self._probe
        if self._cadence:
            self._cadence.note_command(simulation.stamp, now)
        if not probe:
            return
        probe.note_command(now, is_answer)
        if probe.has_found_timer:
            self._has_timer[self._name] = True
            self.end_probe()
            self._cadence = Cadence(probe.distances[-1], simulation.stamp)
        elif probe.has_found_answers:
            self._has_timer[self._name], self._probe = False, None
