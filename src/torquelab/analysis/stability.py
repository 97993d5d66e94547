"""Whether a controller's loop is stable along the reference, and how much slack it has.

The loop is linearised at rest at a few stations, which between them are near every pose of the
reference. Growth at a pose that is only passed through counts by how long it lasts.

A robot that has loops, presses on something or is led away by its law does not rest at such a pose.
A thorough check then finds where it comes to rest, and judges the loop there.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from torquelab.analysis.linear_loop import (
    SLOWEST_GROWTH,
    TOO_LARGE,
    ElsewhereError,
    LinearLaw,
    LinearPlant,
    Mode,
    NoVerdictError,
    delay_around,
    least_stable_mode,
)
from torquelab.analysis.settling import settled
from torquelab.errors import DivergenceError
from torquelab.physics.linearization import Linearization, smoothed
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.scenario.entries import Entry
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array

_LONGEST_SEARCHED = 1.0  # s, of a delay or a period
_SHORTEST_HORIZON = 10.0  # s within which an error must double for the loop to be called unstable
_HARMFUL_GAIN = 20.0  # by which an error grows on the way
_LONGEST_FOLLOWED = 10.0  # s of a scenario, on the way to where it rests
_STATION_SPACING = 0.15  # rad or m


class Thoroughness(NamedTuple):
    most_states: int
    most_stations: int
    calls_own_laws: bool  # of the user's


QUICK, THOROUGH = Thoroughness(250, 8, False), Thoroughness(700, 32, True)


@dataclass(frozen=True)
class Verdict:
    stable: bool | None
    mode: Mode | None = None
    why_none: str = ""
    time: float | None = None  # s; when it is unstable, if that is not where the reference ends

    @property
    def shakes(self) -> bool:
        """Whether it is unstable by oscillating, which is what too much gain or delay does."""
        return self.stable is False and self.mode is not None and self.mode.oscillates


@dataclass(frozen=True)
class Margins:
    """Each holds with the other setting as it is. None: no value is stable."""

    lowest_rate: float | None  # Hz, among those with a whole number of steps per tick
    longest_delay: float | None  # s
    delay_search_was_cut: bool  # it may bear more
    # s, with the drives' and the sensors' own. It is given only where those are too long already.
    longest_loop_delay: float | None = None


class Stability:
    """It calls each law on made-up states."""

    def __init__(self, instance: RobotInstance, thoroughness: Thoroughness = QUICK) -> None:
        self._instance, self._clock = instance, instance.clock
        self._most_states, most_stations, self._calls_own_laws = thoroughness
        self._thoroughness = thoroughness
        self._times = instance.reference.outline(instance.options.duration or math.inf)
        self._poses = instance.reference.positions(self._times)
        self._stations = _stations(self._poses, most_stations)  # one for each time
        # It counts as resting if it has come to rest by the end, or never leaves its station.
        last = instance.reference.at(self._times[-1])
        rests = len(set(self._stations)) == 1 or not (last.v.any() or last.a.any())
        self._target = self._stations[-1] if rests else None
        self._gains: dict[tuple[str, LinearPlant | None], Array] = {}  # the last there, or anywhere
        self._plant, self._law = cache(self._linear_plant), cache(self._linear_law)
        self._timing = cache(self._own_timing)
        self._mode, self._settled = cache(self._mode_at), cache(self._settled_plant)

    def verdict(self, name: str, timing: tuple[float, int] | None = None) -> Verdict:
        """`timing` is a rate in Hz and a delay in steps to try, in place of the controller's."""
        modes, reasons = self._modes(name, timing or self._timing(name))
        growing = {s: mode for s, mode in modes.items() if mode.growth_rate >= SLOWEST_GROWTH}
        horizon = max(self._instance.options.duration or 0, _SHORTEST_HORIZON)
        if self._target in growing and growing[self._target].growth_rate * horizon > math.log(2):
            return Verdict(False, growing[self._target])
        if (worst := self._worst_on_the_way(modes)) is not None:
            return Verdict(False, modes[self._stations[worst]], time=float(self._times[worst]))
        if self._target in growing:
            doubling = math.log(2) / growing[self._target].growth_rate
            return Verdict(
                None, why_none=f"it is marginal: an error takes {doubling:.0f} s to double"
            )
        if self._target in reasons or not modes:
            return Verdict(None, why_none=reasons[self._stations[-1]])
        steady = [mode for station, mode in modes.items() if station not in growing]
        if not steady:
            return Verdict(None, why_none="it is marginal: errors grow, but little within the run")
        return Verdict(True, max(steady, key=lambda mode: mode.growth_rate))

    def margins(self, name: str) -> Margins:
        """For a controller that has a verdict. Each has been tried, and found stable."""
        (rate, delay), clock = self._timing(name), self._clock
        own_period = int(clock.rate / rate + 1e-9)
        period, _ = self._margin(name, lambda steps: (clock.rate / steps, delay), 1, own_period)
        longest, was_cut = self._margin(name, lambda steps: (rate, steps), 0, delay)
        in_all = None
        if longest is None and (others := delay_around(self._instance)):
            in_all, _ = self._margin(name, lambda steps: (rate, steps - others), 0, 0)
        own, whole = (None if steps is None else steps / clock.rate for steps in (longest, in_all))
        return Margins(period and clock.rate / period, own, was_cut, whole)

    def is_unstable_at_any_timing(self, name: str) -> bool:
        """Whether it is so at the physics rate, and with no delay. Either may have no verdict."""
        rate, delay = self._timing(name)
        timings = (self._clock.rate, delay), (rate, 0)
        return all(self.verdict(name, timing).stable is False for timing in timings)

    def is_cured_by_implicit_servos(self, name: str) -> bool:
        instance = self._instance
        if instance.physics.implicit_servos or not instance.robot.has_servo_kd:
            return False
        changed = copy(instance)
        changed.physics = replace(instance.physics, implicit_servos=True)
        return bool(Stability(changed, self._thoroughness).verdict(name).stable)

    def _margin(
        self, name: str, timing_at: Callable[[int], tuple[float, int]], first: int, own: int
    ) -> tuple[int | None, bool]:
        """Return the most steps that are stable, and whether the search ended early.

        `own` is the controller's setting, in the same steps.
        """
        modes, was_stable = self._modes(name, self._timing(name))[0], self.verdict(name).stable

        def is_stable(steps: int) -> bool:
            verdict = self.verdict(name, timing_at(steps))
            if verdict.why_none.endswith(TOO_LARGE):
                raise NoVerdictError(verdict.why_none)
            return bool(verdict.stable)

        def holds_at(station: int, steps: int) -> bool:
            return self._mode(station, name, *timing_at(steps)).growth_rate < SLOWEST_GROWTH

        # Each station can only lower it, so the search is at one, and again at those that fail.
        most = self._clock.steps(_LONGEST_SEARCHED)
        steps: int | None = most
        was_cut, is_searched = True, False
        for station in sorted(modes, key=lambda each: -modes[each].growth_rate):
            if steps is not None and (
                not was_stable or modes[station].growth_rate < SLOWEST_GROWTH
            ):
                holds = partial(holds_at, station)
                if not is_searched or _fails(holds, steps):
                    (steps, was_cut), is_searched = _last_stable(holds, first, steps), True
        # Growth on the way may or may not do harm.
        if was_stable and (steps is None or steps < own) and not _fails(is_stable, own):
            return _last_stable(is_stable, own, max(most, own))
        if steps is None or not is_searched or _fails(is_stable, steps):
            return _last_stable(is_stable, first, most if steps is None else steps)
        return steps, was_cut

    def _modes(
        self, name: str, timing: tuple[float, int]
    ) -> tuple[dict[int, Mode], dict[int, str]]:
        """Return each station's least stable mode, or else why it has none."""
        modes, reasons = {}, {}
        for station in sorted(set(self._stations)):
            try:
                modes[station] = self._mode(station, name, *timing)
            except NoVerdictError as error:
                reasons[station] = str(error)
        return modes, reasons

    def _worst_on_the_way(self, modes: dict[int, Mode]) -> int | None:
        """Return the sample of quickest growth, in the first stretch where it adds up to harm."""
        rates = [modes[s].growth_rate if s in modes else -math.inf for s in self._stations]
        exponent, first = 0.0, 0
        for index, span in enumerate(np.diff(self._times)):
            if exponent <= 0:
                exponent, first = 0.0, index
            exponent += rates[index] * span
            if exponent > math.log(_HARMFUL_GAIN):
                last = next((i for i in range(index, len(rates)) if rates[i] <= 0), len(rates))
                return first + int(np.argmax(rates[first : last + 1]))
        return None

    def _linear_plant(self, station: int) -> LinearPlant:
        instance, robot, pose = self._instance, self._instance.robot, self._poses[station]
        if robot.floating:
            raise NoVerdictError("a floating base, which contact holds up, is not analysed")
        if robot.description.linkages or robot.description.actuators:
            raise ElsewhereError("only `torquelab check` analyses closed loops and tendons")
        if 5 * len(robot.joints) > self._most_states:
            raise NoVerdictError(f"{len(robot.joints)} joints are too many to analyse")
        self._probe.place(robot.at(pose).configuration, 0 * instance.initial_v)
        touching = (first.link for first, _, _ in self._probe.gaps() if first.owner is robot)
        if link := next(touching, None):
            raise ElsewhereError(
                f"at the target '{link}' is in contact, which only `torquelab check` analyses"
            )
        # Where it rests, a law whose gains fade in is judged on those that it ends with.
        end = instance.options.duration or _SHORTEST_HORIZON
        time = max(float(self._times[station]), end * (station == self._target))
        try:
            linear = Linearization.at(self._alone, robot.at(pose))
            return LinearPlant(instance, linear, pose, time, False)
        except DivergenceError as error:
            raise NoVerdictError(f"the model is singular at the target: {error}") from error

    @cached_property
    def _alone(self) -> Model:
        return smoothed(self._instance.robot, self._instance.physics, self._clock.step_size)

    @cached_property
    def _probe(self) -> Plant:
        return self._instance.create_plant()

    def _linear_law(self, plant: LinearPlant, name: str, rate: float) -> LinearLaw:
        keys = (name, plant), (name, None)
        guesses = [self._gains[key] for key in keys if key in self._gains]
        law = LinearLaw(plant, self._instance.controllers[name], rate, guesses)
        self._gains |= dict.fromkeys(keys, law.gains)
        return law

    def _own_timing(self, name: str) -> tuple[float, int]:
        controller = self._instance.controllers[name].filled()
        return controller.rate or self._clock.rate, self._clock.steps(controller.delay)

    def _mode_at(self, station: int, name: str, rate: float, delay: int) -> Mode:
        try:
            return self._least_stable_mode(self._plant(station), name, rate, delay)
        except ElsewhereError:
            if self._thoroughness is not THOROUGH or station != self._stations[-1]:
                raise
        if isinstance(plant := self._settled(name), str):
            raise NoVerdictError(plant)
        return self._least_stable_mode(plant, name, rate, delay)

    def _settled_plant(self, name: str) -> LinearPlant | str:
        """Or else why there is none."""
        instance, entries = self._instance, self._instance.controllers
        if why := entries[name].law.type.not_differentiable:
            return str(why)
        if (
            3 * (len(instance.initial_v) + len(instance.world.objects.initial_v))
            > self._most_states
        ):
            return f"its joints and objects are {TOO_LARGE}"
        physics = replace(instance.physics, integrator="semi_implicit_euler", tolerance=1e-10)
        model = smoothed(instance.robot, physics, self._clock.step_size, instance.model.pairs)
        until = min(instance.options.duration or float(self._times[-1]), _LONGEST_FOLLOWED)
        others = (entries[each] for each in self._company(name) if not entries[each].is_external)
        if not (plant := settled(instance, model, [entries[name], *others], until)):
            return "it rests neither at the reference's pose, nor anywhere else that was found"
        linear = Linearization(plant, plant.state.demand.copy())
        return LinearPlant(instance, linear, instance.reference.at(until).q, until, True)

    def _company(self, name: str) -> list[str]:
        """Return the active laws that drive other joints, and may be called."""
        entries, own = self._instance.controllers, set(self._instance.controllers[name].joints)
        others = (each for each in self._instance.active if each != name)
        return [
            each
            for each in others
            if own.isdisjoint(entries[each].joints) and self._may_call(entries[each])
        ]

    def _least_stable_mode(self, plant: LinearPlant, name: str, rate: float, delay: int) -> Mode:
        """The loop also has the laws that drive the other joints, if they can be linearised."""
        laws = [(self._law(plant, name, rate), delay)]
        for other in self._company(name):
            own_rate, own_delay = self._timing(other)
            with suppress(NoVerdictError):
                laws.append((self._law(plant, other, own_rate), own_delay))
        is_trial = (rate, delay) != self._timing(name)
        return least_stable_mode(plant, laws, self._most_states, is_trial)

    def _may_call(self, entry: Entry) -> bool:
        return entry.law.is_built_in or self._calls_own_laws


def _fails(holds: Callable[[int], bool], steps: int) -> bool:
    try:
        return not holds(steps)
    except NoVerdictError:
        return False


def _last_stable(holds: Callable[[int], bool], first: int, most: int) -> tuple[int | None, bool]:
    """Return the steps before it first turns unstable, and whether the search ended early."""
    stable, unstable, steps = None, None, first
    try:
        while stable != most:
            if holds(steps):
                stable = steps
            else:
                unstable = steps
            if stable is None or unstable == stable + 1:
                return stable, False
            steps = min(stable * 3 // 2 + 1, most) if unstable is None else (stable + unstable) // 2
    except NoVerdictError:
        pass  # the loop has grown too large
    return stable, True


def _stations(poses: Array, most: int) -> list[int]:
    """Return, for each pose, the number of the nearest of a few that spread over all of them."""
    nearest, distances = np.zeros(len(poses), dtype=int), np.full(len(poses), math.inf)
    station = len(poses) - 1
    for _ in range(most):
        from_station = abs(poses - poses[station]).max(axis=1, initial=0)
        nearest[from_station < distances] = station
        distances = np.minimum(distances, from_station)
        station = int(distances.argmax())
        if distances[station] < _STATION_SPACING:
            break
    stations: list[int] = nearest.tolist()
    return stations
