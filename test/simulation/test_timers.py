"""The user's own node against the exchange, on a made-up wall clock that ticks each millisecond."""

import random
from fractions import Fraction

import numpy as np
import pytest

from support import scenario_of
from torquelab.remote.exchange import Exchange
from torquelab.remote.timers import Following
from torquelab.signals import Command
from torquelab.simulation.notes import Notes, Timing
from torquelab.simulation.simulation import Simulation

MS = 10**6


class Wire:
    """Does what the simulator's loop does, as fast as the exchange lets it."""

    def __init__(self, rate=1000, lockstep=True, kind="external"):
        entries = f"controllers={{mine: {{type: {kind}, rate: {rate}}}}}"
        self.simulation = Simulation(scenario_of("pendulum_swing", "duration=null", entries))
        self.exchange = Exchange(
            self.simulation, lockstep, wait_for_first=True, now=lambda: self.now
        )
        self.exchange.timers.following = Following.SENDER
        self.now, self.clocks, self.efforts = 0.0, [0], []

    def run(self, node, steps):
        exchange, simulation, deadline = self.exchange, self.simulation, self.now + 600
        end = len(self.efforts) + steps
        while len(self.efforts) < end:
            assert self.now < deadline, "a deadlock"
            exchange.open_ticks()
            if exchange.is_holding or not exchange.lockstep:
                self.now += 0.001
                exchange.nudge_clock()
                node(self)
            if not exchange.is_holding:
                exchange.open_ticks()
                exchange.advance()
                self.efforts.append(simulation.state.effort[0])
            assert exchange.timers.clock >= self.clocks[-1]
            self.clocks.append(exchange.timers.clock)

    def send(self, effort, stamp=None, sender=""):
        command = Command(np.array([float(effort)]))
        if stamp is None:
            self.exchange.receive_unstamped("mine", command)
        else:
            self.exchange.receive("mine", stamp * MS, command, sender)


class Timer:
    """Like rcl's, it skips the firings that the clock has passed. It runs only when waited for."""

    def __init__(self, rate, stamps):
        self.period, self.stamps = Fraction(1000, rate), stamps
        self.due, self.fired, self.seen = self.period, 0, None

    def __call__(self, wire):
        clock, state = wire.exchange.timers.clock, wire.simulation.stamp
        if clock < self.due:
            return
        self.due += (1 + (clock - self.due) // self.period) * self.period
        self.fired += 1
        if self.stamps != "new state" or state != self.seen:
            wire.send(self.fired % 7, {"none": None, "now": clock}.get(self.stamps, state))
        self.seen = state


class Answerer:
    """Works through the states in turn, and through those that were repeated meanwhile."""

    def __init__(self, latencies):
        self.latencies, self.queue, self.done_at = latencies, [], None
        self.last, self.repeat_at = -1, 0.0

    def __call__(self, wire):
        stamp = wire.simulation.stamp
        if stamp != self.last or (wire.exchange.timed.waited and wire.now >= self.repeat_at):
            self.queue = [*self.queue, stamp][-10:]
            self.last, self.repeat_at = stamp, wire.now + 0.25
        if self.done_at is None and self.queue:
            self.stamp, self.done_at = self.queue.pop(0), wire.now + self.latencies()
        if self.done_at is not None and wire.now >= self.done_at:
            wire.send(self.stamp, self.stamp)
            self.done_at = None


@pytest.mark.parametrize("lockstep", [True, False])
@pytest.mark.parametrize("stamps", ["none", "state", "new state", "now"])
@pytest.mark.parametrize(
    ("timer_rate", "entry_rate"), [(200, 1000), (200, 30), (1000, 1000), (300, 100), (25, 1000)]
)
def test_a_timer_fires_at_its_own_rate_also_after_a_reset(timer_rate, entry_rate, stamps, lockstep):
    wire, timer = Wire(entry_rate, lockstep), Timer(timer_rate, stamps)
    for _ in range(2):
        wire.run(timer, 300)
        before = timer.fired
        wire.run(timer, 1000)
        assert abs(timer.fired - before - timer_rate) <= 1
        assert wire.clocks[-1] == wire.simulation.stamp and not wire.simulation.schedule.is_braking
        if lockstep or timer_rate < 1000:
            assert abs(np.count_nonzero(np.diff(wire.efforts[-1001:])) - timer_rate) <= 1
        wire.simulation.reset()


def test_a_timer_slower_than_the_probe_reaches_still_drives():
    wire, timer = Wire(), Timer(2, "state")
    wire.run(timer, 10)
    before = timer.fired
    wire.run(timer, 5000)
    assert timer.fired - before == 10


def test_lockstep_holds_for_a_frozen_timer_and_goes_on_when_it_wakes():
    wire, timer = Wire(), Timer(200, "state")
    wire.run(timer, 100)
    woken, steps = wire.now + 20, []
    wire.run(lambda wire: timer(wire) if wire.now > woken else steps.append(len(wire.efforts)), 500)
    assert steps[-1] <= 100 + 7


def test_an_unstamped_command_that_is_sent_once_holds():
    wire = Wire()
    wire.run(lambda wire: wire.exchange.is_streaming or wire.send(2), 500)
    assert set(wire.efforts) == {2} and wire.clocks[-1] == wire.simulation.stamp


@pytest.mark.parametrize("slowest", [0.001, 0.2, 0.5, 2, 7])
def test_a_node_that_answers_states_is_waited_for_however_slow_or_late(slowest):
    for seed in range(10):
        draw, wire = random.Random(seed), Wire()
        late = [seed % 3 * 4.0]
        spread = slowest * (seed % 2)
        node = Answerer(
            lambda: late.pop() if late else slowest - spread * draw.random()  # noqa: B023
        )
        wire.run(node, 12)
        assert wire.efforts == list(range(12)) and wire.simulation.stamp == 12


@pytest.mark.parametrize("entry_rate", [1000, 100])
@pytest.mark.parametrize("clock", ["late", "wall"])
def test_a_node_that_stamps_with_its_clock_runs_and_is_said_not_to_repeat(clock, entry_rate):
    """A late clock has the last step's time when a state arrives, and the new one soon after."""
    wire, answerer, seen = Wire(entry_rate), Answerer(lambda: 0), [0]
    send = wire.send

    def node(wire):
        stamp, seen[0] = seen[0] if clock == "late" else 18 * 10**11, wire.exchange.timers.clock
        wire.send = lambda effort, _: send(effort, stamp)
        answerer(wire)

    wire.run(node, 1000)
    period = 1000 // entry_rate
    assert wire.efforts == [step - step % period for step in range(1000)] and wire.now < 3
    assert "stamps with its clock" in wire.exchange.unrepeatable


def test_a_stream_has_a_latency_and_is_said_not_to_repeat():
    wire = Wire()
    wire.run(Answerer(lambda: 0), 10)
    assert not wire.exchange.unrepeatable
    for _ in range(3):
        wire.send(1)
        for _ in range(5):
            wire.exchange.advance(), wire.exchange.open_ticks()
            wire.now += 0.001
    traffic = wire.exchange.traffic
    assert (traffic.worst_latency, traffic.missed_ticks) == (pytest.approx(0.005), 12)
    assert "no stamp" in wire.exchange.unrepeatable


def test_the_clock_stays_with_the_state_if_nobody_runs_on_it():
    wire = Wire()
    wire.exchange.timers.following = Following.NOBODY
    wire.run(Answerer(lambda: 6), 2)
    assert max(wire.clocks) == wire.simulation.stamp == 2


def test_hardware_that_has_nothing_to_say_starts_the_run():
    wire = Wire()
    wire.exchange.timers.following = Following.NOBODY
    wire.run(lambda wire: wire.exchange.note_silence("mine", wire.now), 100)
    assert set(wire.efforts) == {0} and wire.now == pytest.approx(2, abs=0.01)


def test_an_answer_counts_only_from_an_announced_node_and_under_its_own_timing():
    wire = Wire(kind="passive")
    exchange = wire.exchange
    (line,) = exchange.open_ticks()

    def answer(sender, timing):
        stamp = wire.simulation.stamp
        command, notes = Command(np.array([stamp + 1.0])), Notes(timing=timing)
        exchange.receive_answer(
            "mine", sender, line.slot.activation.number, stamp * MS, command, notes
        )

    answer("first", Timing(1000, 0))
    assert exchange.is_holding and not exchange.is_announced("mine")
    exchange.announce("mine", "first", True)
    exchange.announce("mine", "twin", True)
    wire.run(lambda _: (answer("first", Timing(250, 0.002)), answer("twin", Timing(500, 0))), 8)
    assert wire.efforts == [0, 0, 1, 1, 1, 1, 5, 5]
