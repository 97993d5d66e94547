"""The state machine between the controllers and a real robot. It needs no ROS.

    WAITING <-> STARTING -> DRIVING -> STOPPING <-> HANDING_BACK
                  ^  v                    v              v
                 PROBING               LEAVING   ->    ENDED

Nothing is sent before every law has answered. Once anything has been, each way out is by STOPPING.
"""

import math
import re
from collections.abc import Callable
from enum import Enum, auto
from time import monotonic

import numpy as np

from torquelab.errors import NO_READING, InputError, TorquelabError, listed, within
from torquelab.hardware.backend import MeasuredBackend
from torquelab.hardware.envelope import Envelope
from torquelab.hardware.estimator import Estimator
from torquelab.hardware.gravity import Gravity
from torquelab.hardware.joint_model import JointModel, Posed
from torquelab.hardware.latency_probe import LatencyProbe
from torquelab.hardware.measurements import Measurements
from torquelab.hardware.monitor import StateMonitor
from torquelab.hardware.options import HardwareOptions
from torquelab.hardware.outlet import Outlet
from torquelab.hardware.ports import Laws, Logger, Motors
from torquelab.hardware.stop import Stop
from torquelab.remote.exchange import Exchange
from torquelab.remote.pacing import Pacer
from torquelab.scenario.events import names_of
from torquelab.scenario.scenario import Scenario
from torquelab.settings import per_joint
from torquelab.signals import Array
from torquelab.simulation.notes import Activation
from torquelab.simulation.runner import CTRL_C, Ending, refuse_external
from torquelab.simulation.simulation import Simulation

_SHORTEST_FADE = 0.2  # s
_IDLE = 0.02  # s between two ticks while it sends nothing
_FIRST_ANSWER = 1.0  # s; after that, the state that a law would answer is too old
_MOST_LAG = 0.05  # s that it makes up for by stepping faster
_SLOWEST_STATES = 0.45  # of a law's rate: every other tick, less a little for the clocks
_SWITCHING, _REPEATING = 2.0, 0.3  # s


class Phase(Enum):
    WAITING = auto()  # for believable states, the laws, and a robot that follows
    STARTING = auto()  # the laws are asked about the first state
    PROBING = auto()  # a pulse shows whether the states are young
    DRIVING = auto()
    STOPPING = auto()  # it brakes and holds
    HANDING_BACK = auto()  # to a controller of the manager's
    LEAVING = auto()  # the last command is repeated
    ENDED = auto()


_BEFORE_STOP = (Phase.WAITING, Phase.STARTING, Phase.PROBING, Phase.DRIVING)


class _UnsafeError(TorquelabError):
    """The laws may no longer drive."""


class Driver:
    """Give states to `monitor` and answers to `exchange`, and call `tick` after each.

    Without `motors` it runs the laws, and sends nothing.
    """

    laws: Laws  # they need the exchange, so set them afterwards
    _estimator: Estimator
    _stop: Stop
    _probe: LatencyProbe

    def __init__(
        self,
        scenario: Scenario,
        options: HardwareOptions,
        motors: Motors | None,
        logger: Logger,
        now: Callable[[], float] = monotonic,
    ) -> None:
        if scenario.options.handover < _SHORTEST_FADE:
            scenario = scenario.with_value("handover", _SHORTEST_FADE)
        refuse_external(scenario)
        self._robot, self._options, self._logger, self._clock = scenario.robot, options, logger, now
        self._now = self._entered = self._asked = now()
        activation = Activation(
            approach_speed=options.approach_speed, input_timeout=options.input_timeout
        )
        self._backend = backend = MeasuredBackend(scenario, self._readings, activation)
        self._measured = Measurements(backend.sensors, options.state_timeout)
        self.simulation = Simulation(scenario, backend)
        self.exchange = Exchange(self.simulation, lockstep=False, wait_for_first=True, now=now)
        self.pacer = Pacer(scenario.clock.step_size, 1.0, _MOST_LAG, now)
        self._model = JointModel(backend.plant)
        self._gravity = gravity = Gravity(scenario, options, self._model)
        self.monitor = monitor = StateMonitor(scenario.robot, self._measured, options)
        monitor.doubts_zeros = gravity.loads_joints and bool(scenario.initial_positions.any())
        self.outlet = motors and Outlet(scenario.robot, options, motors, gravity, monitor)
        self._envelope = Envelope(scenario.robot, options)
        with within("safe_effort"):
            self._safe_effort = per_joint(options.safe_effort, scenario.robot.joints, 0.0)
        self.phase, self.ending = Phase.WAITING, Ending("interrupted", CTRL_C)
        self._first_effort = np.zeros(len(scenario.robot.joints))
        self._last = Posed(self._first_effort, self._q)
        self._is_interrupted = self._has_probed = False
        self.has_left_an_effort = False  # which the robot is to keep
        self._holders: list[str] = []
        self._robots: set[bytes] = set()  # the listeners that it started with
        self._said = ""
        self._handlers: dict[Phase, Callable[[], None]] = {
            Phase.WAITING: self._wait,
            Phase.STARTING: self._start,
            Phase.PROBING: self._probe_latency,
            Phase.DRIVING: self._drive,
            Phase.STOPPING: self._hold,
            Phase.HANDING_BACK: self._hand_back,
            Phase.LEAVING: self._leave,
            Phase.ENDED: lambda: None,
        }

    @property
    def idle_time(self) -> float:
        """The s after which it needs a tick, if no message comes before."""
        most = self.outlet.heartbeat if self.outlet and self.has_sent else _IDLE
        return min(max(self.pacer.remaining(), 0.0), most) if self.phase is Phase.DRIVING else most

    @property
    def has_sent(self) -> bool:
        return bool(self.outlet and self.outlet.last is not None)

    def tick(self) -> None:
        """Raises InputError for a robot that it must never drive, and only before it has sent."""
        self._now = self._clock()
        try:
            if self.outlet:
                self.outlet.look(is_urgent=self.phase in (Phase.WAITING, Phase.HANDING_BACK))
            self._handlers[self.phase]()
        except _UnsafeError as error:
            self.fail(str(error))

    def interrupt(self) -> None:
        """End as soon as the robot can be left."""
        self._is_interrupted = True
        self._begin_stop()

    def fail(self, reason: str) -> None:
        if self.phase in _BEFORE_STOP:
            self.ending = Ending("failed", reason)
            self._begin_stop()
            self._logger.fatal(f"stopped at {self.simulation.time:g} s: {reason}")

    def switch(self, names: str) -> None:
        """Let other laws drive. Raises InputError if they cannot."""
        for name in self.simulation.schedule.newcomers(names_of(names)):
            if not (self.phase is Phase.DRIVING and self.exchange.is_announced(name)):
                raise InputError(f"'{name}' cannot take over: its node is not up, or none drives")
            if slow := self._slowness([name]):
                raise InputError(slow)
        self.simulation.switch(names)

    # Before it drives

    def _wait(self) -> None:
        if lack := self._lack():
            self._say(f"waiting, and sending nothing: {lack}")
        else:
            self._ask_first()

    def _lack(self) -> str:
        audience = self.outlet and self.outlet.audience
        if audience and audience.misreader:
            raise InputError(audience.misreader)
        # A robot that moves on only at the first command needs time to send its next state.
        if lack := self._measured.lack(self._now + self._options.state_timeout / 2):
            return lack
        if self.monitor.fault:
            return self.monitor.fault
        if not self.monitor.knows_period:
            return "too few states have come to tell their rate"
        for name in self.simulation.scenario.drivers:
            if not self.exchange.is_announced(name):
                return f"controller '{name}' is not up"
        if slow := self._slowness(list(self.simulation.scenario.drivers)):
            return slow
        if audience and audience.survey.has_rival:
            return "another torquelab_driver publishes on the command topic"
        if audience and audience.strangers:
            return f"{listed(audience.strangers)} has not said what it listens for"
        if audience and not audience.lack:
            audience.refuse_unknown_holder()
        return audience.lack if audience else ""

    def _slowness(self, names: list[str], leniency: float = 1.0) -> str:
        simulation, period = self.simulation, self.monitor.period
        for name in names:
            rate = simulation.schedule.candidates[name].timing.rate or simulation.clock.rate
            if period * min(rate, simulation.clock.rate) * _SLOWEST_STATES > leniency:
                return (
                    f"the states come at {1 / period:.3g} Hz, too slowly for '{name}' at {rate:g} "
                    "Hz; take them from a quicker topic, or lower its rate and check it again"
                )
        return ""

    def _ask_first(self) -> None:
        q, _, measured = self._measured.joint_values
        self._backend.begin()  # it gives the model the base's attitude
        effort = self._gravity.standing_effort(q, measured)
        self._first_effort = effort = effort.clip(
            self._robot.effort_lower, self._robot.effort_upper
        )
        self._estimator = Estimator(self._model, self.monitor, effort, self._now)
        self._backend.begin(effort)
        self.simulation.begin_again()
        self._enter(Phase.STARTING)
        self._ask()

    def _start(self) -> None:
        self._refuse_faults()
        silent = [line for line in self.exchange.lines.values() if not line.has_answered]
        if self._has_probed:
            self._refuse_loss()
            self._send(Posed(self._first_effort, self._q))
        elif self._lack():
            self._enter(Phase.WAITING)
            return
        if silent and self._now > self._entered + _FIRST_ANSWER:
            why = f"waiting for '{silent[0].slot.name}': {self.laws.why_silent(silent[0])}"
            if self._has_probed:
                raise _UnsafeError(why)
            self._say(why)
            self._enter(Phase.WAITING)
        elif silent and self._now > self._asked + _IDLE:
            self._asked = self._now
            self.laws.ask_again()
        elif not silent:
            self._take_over()

    def _take_over(self) -> None:
        monitor, outlet, active = self.monitor, self.outlet, self.simulation.active
        monitor.is_settling = False
        self._robots = outlet.audience.robot if outlet else set()
        if outlet and monitor.is_in_doubt:
            self._say("the stamps are behind, so a small pulse tests the states' age")
            self._probe = LatencyProbe(self._model, monitor.driven, self._q, self._now)
            self._has_probed = True
            self._enter(Phase.PROBING)
            return
        monitor.has_proved_young = True  # from here, a delay shows in the stamps
        joints = ", ".join(self._robot.joints[index] for index in monitor.driven)
        self._say(
            f"'{active}' is driving {joints} on {outlet.motors.topic}"
            if outlet
            else f"'{active}' is running, but without command_topic nothing is sent"
        )
        self._enter(Phase.DRIVING)
        self._drive()

    def _probe_latency(self) -> None:
        self._refuse_loss()
        q, v, measured = self._measured.joint_values
        self._send(Posed(self._first_effort + self._probe.effort(v, measured, self._now), q))
        if self._now < self._probe.end:
            return
        if not self._probe.was_answered():
            raise _UnsafeError(
                "the states did not show a pulse in time, so they are as old as their stamps say; "
                "if those are of another clock, set clock_offset"
            )
        self.monitor.has_proved_young = True
        self._ask_first()

    # While it drives

    def _drive(self) -> None:
        """Each answer is sent as soon as it comes, and a step is taken when one is due."""
        simulation, monitor = self.simulation, self.monitor
        self._refuse_loss()
        self._refuse_faults()
        if (remaining := self.pacer.remaining()) <= 0:
            self.pacer.note_step(-remaining)
            self.exchange.advance()
            self._ask()
            self._watch()
        for name, line in self.exchange.lines.items() if simulation.schedule.is_braking else ():
            if line.slot.queue.is_braking:
                timeout, why = (
                    simulation.scenario.options.command_timeout,
                    self.laws.why_silent(line),
                )
                raise _UnsafeError(f"no command from '{name}' for {timeout:g} s: {why}")
        effort = self._laws_effort()
        if not np.isfinite(effort).all():
            raise _UnsafeError("the effort is not finite")
        q = self._q
        if not (monitor.is_prompt(self._now) or self._gravity.is_legged):
            # Feedback on an old state would push ever harder, so the robot coasts.
            q, v = self._estimator.motion
            effort = self._model.effort(q, v) + self._estimator.load
        self._send(Posed(effort, q))

    def _laws_effort(self) -> Array:
        simulation, plant, first = self.simulation, self.simulation.plant, self._first_effort
        demand = plant.demand(simulation.schedule.command(plant, simulation.step, 1)[0])
        lower, upper = self._robot.effort_lower, self._robot.effort_upper
        share = (
            simulation.time + simulation.clock.step_size
        ) / simulation.scenario.options.handover
        if share < 1:  # a law far past the limits would hurry through its fade
            lower, upper = first + share * (lower - first), first + share * (upper - first)
        return np.minimum(np.maximum(demand, lower), upper)

    def _watch(self) -> None:
        simulation, monitor, envelope = self.simulation, self.monitor, self._envelope
        q, v, _ = self._measured.joint_values
        self._estimator.advance(self._last.effort, self._now)
        if not self.outlet:
            return
        fault = envelope.overspeed(v, monitor.driven)
        if not fault and envelope.is_due(simulation.time):
            fault = envelope.runaway(
                simulation.schedule.drivers, simulation.time, q, monitor.driven
            )
            fault = fault or self._slowness(list(simulation.schedule.slots), leniency=2.0)
        if fault:
            raise _UnsafeError(fault)

    def _ask(self) -> None:
        simulation, self._asked = self.simulation, self._now
        if lines := self.exchange.open_ticks():
            self.laws.ask(
                lines, simulation.clock.nanoseconds(simulation.step), {"": simulation.observe()}
            )

    def _refuse_loss(self) -> None:
        """Of the states, or of the robot that it started with."""
        lack = self._measured.lack(self._now) or self.monitor.fault
        if not lack and self.outlet:
            audience = self.outlet.audience
            lack = audience.misreader or audience.lack
            if not lack and audience.robot != self._robots:
                lack = f"another controller has come to listen on {self.outlet.motors.topic}"
        if lack:
            raise _UnsafeError(lack)

    def _refuse_faults(self) -> None:
        """A law that lacks a reading just gives no answer: that reading may yet come."""
        if (found := self.laws.active_fault()) and not found[1].startswith(NO_READING):
            raise _UnsafeError("controller '{}' failed: {}".format(*found))

    # After it has driven

    def _begin_stop(self) -> None:
        if self.phase not in _BEFORE_STOP:
            return
        self._now = self._clock()
        self.pacer.pause()
        if not self.has_sent:
            self._enter(Phase.ENDED)
            return
        is_legged = self._gravity.is_legged
        self._stop = Stop(self._model, self.monitor, self._estimator, is_legged, self._now)
        self._enter(Phase.STOPPING)

    def _hold(self) -> None:
        assert self.outlet
        audience, stop, gravity = self.outlet.audience, self._stop, self._gravity
        self._send(stop.effort(self._last.effort, self._now))
        if stop.is_blind and self.ending.status != "failed":
            self.ending = Ending("failed", f"while it stopped, {self._measured.lack(self._now)}")
            self._logger.fatal(self.ending.reason)
        holders = [] if self._holders else audience.holders  # they are asked once
        has_successor = bool(holders) or audience.timeout < math.inf
        if audience.can_hear and not stop.is_done(has_successor, self._now):
            return
        would_fall = gravity.loads_joints and not gravity.is_legged and not has_successor
        must_leave = self._is_interrupted or stop.is_blind or self._options.safe_effort is not None
        if holders:
            self._holders = holders
            self.outlet.motors.switch(holders, audience.controllers)
            self._enter(Phase.HANDING_BACK)
        elif not audience.can_hear:
            self._end(f"nothing more can be sent: {audience.misreader or audience.lack}")
        elif would_fall and not must_leave:
            self._say("it holds the robot until Ctrl-C, as nothing else would")
        else:
            self._last = stop.holding_effort(self._now)
            self._enter(Phase.LEAVING)

    def _hand_back(self) -> None:
        assert self.outlet
        self._send(self._stop.effort(self._last.effort, self._now))
        if self.outlet.audience.are_active(self._holders):
            self._end(f"control is back with {listed(self._holders)}")
        elif self._now > self._entered + _SWITCHING:
            self._logger.warning(f"the controller manager has not let {listed(self._holders)} hold")
            self._enter(Phase.STOPPING)

    def _leave(self) -> None:
        assert self.outlet
        audience, topic = self.outlet.audience, self.outlet.motors.topic
        if self._options.safe_effort is None:
            self._send(self._last)
        else:
            self.outlet.send_as_it_is(self._safe_effort, self._now)
        if audience.timeout < math.inf:  # each command would put that off
            self._end(f"the controller on {topic} holds the robot from here")
        elif self._now > self._entered + _REPEATING:
            self.has_left_an_effort = True
            what = (
                "its best guess with no states" if self._stop.is_blind else "an effort that holds"
            )
            what = what if self._options.safe_effort is None else "safe_effort"
            self._end(f"sent the safe command, {what}, on {topic}; nothing corrects it from here")

    def _end(self, text: str) -> None:
        self._logger.warning(text)
        self._enter(Phase.ENDED)

    # In any phase

    @property
    def _q(self) -> Array:
        q: Array = self._measured.joint_values[0]
        return q

    def _readings(self) -> Array:
        return self._measured.readings(self._now)

    def _send(self, posed: Posed) -> None:
        self._last = posed
        if self.outlet:
            self.outlet.send(*posed, self._now)

    def _enter(self, phase: Phase) -> None:
        self.phase, self._entered = phase, self._now

    def _say(self, text: str) -> None:
        if (gist := re.sub(r"-?\b\d[\d.e+-]*", "", text)) != self._said:  # numbers are noisy
            self._said = gist
            self._logger.info(text)
