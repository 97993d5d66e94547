"""The plant and one controller, linearised where they rest."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from types import FunctionType, MethodType, ModuleType

import numpy as np

from torquelab.analysis.settling import exact_sensors
from torquelab.clock import Ticks
from torquelab.control.motion.spline import Spline
from torquelab.errors import ControllerError, TorquelabError
from torquelab.physics.linearization import NUDGE, Linearization, slope
from torquelab.robot.description import Joint
from torquelab.robot.robot import Robot
from torquelab.scenario.entries import Entry
from torquelab.scenario.instance import RobotInstance
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.host import Host
from torquelab.simulation.notes import Activation
from torquelab.simulation.shares import Share, merged

_NEAR = 0.1  # rad or m
# Slower growth is within the error of the finite differences, and takes minutes to show.
SLOWEST_GROWTH = 0.01  # 1/s
_SLOWEST_IN_CONTACT = 2.0  # 1/s; what sticks stays anywhere, so such modes are neutral
_LONGEST_PATTERN = 32  # ticks; an odder rate is rounded to one that repeats by then
_LONGEST_SHARED_PATTERN = 5000  # steps, of several laws together
_SAME, _SMOOTH = 1e-7, 1e-3  # of the gains
# In rad or m, and likewise per s, with how many times higher a smooth law's gains may be there.
_AFAR = (0.01, 1.5), (0.1, 10.0)
_MOST_KEPT_ROWS, _MOST_HELPERS = 64, 200
TOO_LARGE = "too many to analyse"


class NoVerdictError(TorquelabError):
    """Linear analysis doesn't apply; the message says why."""


class ElsewhereError(NoVerdictError):
    """The reference's pose says too little of where the robot rests, and what it touches."""


@dataclass(frozen=True)
class Mode:
    """The loop's least stable motion."""

    growth_rate: float  # 1/s
    joint: str  # that moves the most in it
    oscillates: bool
    is_settled: bool = False  # it is of where the laws bring the robot to rest


class LinearPlant:
    """next x = A x + B u, where u is the demand.

    x is as in a Linearization.

    Attributes:
        target: the reference's pose.
        is_settled: whether it is where the laws have brought it, and not at that pose.
    """

    def __init__(
        self,
        instance: RobotInstance,
        linear: Linearization,
        target: Array,
        time: float,
        is_settled: bool,
    ) -> None:
        self.instance, self.target, self.time, self.is_settled = instance, target, time, is_settled
        self._linear, self._plant, self._rows = linear, linear.plant, dict[bytes, bytes]()
        self.robot = robot = linear.plant.robot
        self._sensors = exact_sensors(instance, self._plant)
        self.delay = delay_around(instance, self._sensors)  # in steps, besides the controller's
        self.inertias = robot.at(target).mass_matrix.diagonal()
        self.holding, self.rest, self.size = linear.effort, linear.point, linear.tangent.size
        self.a, self.b = linear.matrices()

    def _place(self, x: Array) -> None:
        """Every law is tried on the same few states, and none steps from them."""
        if (row := self._rows.get(key := x.tobytes())) is None:
            self._linear.place(x)
            if len(self._rows) < _MOST_KEPT_ROWS:
                self._rows[key] = self._plant.row
        else:
            self._plant.show(row)

    def observe(self, x: Array, time: float) -> Observation:
        self._place(x)
        self._sensors.remember(self._plant.row)
        return self._sensors.observe(0, time)

    def demand(self, command: Command) -> Array:
        """A servo's setpoints count here as an effort; its feedback is part of A."""
        if command.position is None and command.velocity is None:
            return command.effort
        self._place(self.rest)
        return self._plant.demand(command)

    def under(self, laws: Sequence["LinearLaw"]) -> tuple[Array, Array]:
        """Return A and B with the drives' servo, as far as some laws' commands engage it."""
        command = merged(
            ((Share.of(self.robot, law.owned), law.command) for law in laws), len(self.target)
        )
        if command.position is None:
            return self.a, self.b
        # With this much more effort, the demand at rest is the one that holds the robot.
        offset = command.effort - self.demand(command)
        return self._linear.matrices(replace(command, effort=offset + self.holding))


def delay_around(instance: RobotInstance, sensors: Sensors | None = None) -> int | None:
    """Return the steps that the sensors and the drives add, or None if that is no one number."""
    robot, clock = instance.robot, instance.clock
    delays = robot.by_joint(lambda joint: joint.delay)[robot.effort_limits > 0]
    of_drives = {clock.steps(delay) for delay in delays.tolist()} or {0}
    encoders, *others = (sensors or instance.create_sensors(instance.create_plant())).all
    is_uneven = any(each.delay not in (0, encoders.delay) for each in others)
    if len(of_drives) > 1 or is_uneven or (encoders.rate or clock.rate) < clock.rate:
        return None
    return of_drives.pop() + clock.steps(encoders.delay)


class LinearLaw:
    """(u, next memory) = gains (x, memory). Its memory is the numbers that `update` changes."""

    def __init__(
        self, plant: LinearPlant, entry: Entry, rate: float, guesses: Sequence[Array] = ()
    ) -> None:
        """`guesses` are gains that it may well have, such as those at another rate."""
        if entry.law.type.not_differentiable:
            raise NoVerdictError(entry.law.type.not_differentiable)
        if not len(entry.owned):
            raise NoVerdictError("it has no joints")
        hold = Spline(plant.target, [0.0], [], plant.target)
        surroundings = replace(entry.surroundings, reference=hold)
        surroundings = entry.surroundings if plant.is_settled else surroundings
        self._plant, self.rate, self.owned = plant, rate, entry.owned
        self._host = Host(
            replace(entry, settings={**entry.settings, "rate": rate}, surroundings=surroundings)
        )
        try:
            # It starts as in a run, and its last tick is a period ago, in case it reads the clock.
            self._time = max(plant.time, 1 / rate)
            for time in sorted({0.0, self._time - 1 / rate}):
                self.command = self._host.answer(
                    Activation(), seen := plant.observe(plant.rest, time)
                )
            if plant.is_settled and seen.has_read("contacts"):
                raise NoVerdictError("it reads `contacts`, which is not analysed")
            (self.a, self.b), self.effort = plant.under([self]), plant.demand(self.command)
            self._find_memory()
            point = np.concatenate((plant.rest, self._memory()))
            way = np.cos(np.arange(1.0, len(point) + 1) ** 2)  # one along which nothing cancels
            along = slope(self._update, point, way, 4 * NUDGE)
            fitting = (each for each in guesses if _predicts(each, way, along, _SAME))
            if (gains := next(fitting, None)) is None:
                gains = self._differentiated(point, way)
            self.gains: Array = gains
            is_stiffer_afar = not entry.law.is_built_in and self._stiffens(point, way)
        except ControllerError as error:
            missing = error.__cause__.args if isinstance(error.__cause__, KeyError) else ()
            if missing and missing[0] in plant.instance.robot.description.sensors:
                raise ElsewhereError(f"it reads '{missing[0]}', which is not analysed") from error
            raise NoVerdictError(f"it fails at the target: {error}") from error
        if is_stiffer_afar or not _predicts(self.gains, way, along, _SMOOTH):
            raise NoVerdictError("its effort is not a smooth, repeatable function of the state")
        has_feedback = self.gains[:, : len(plant.rest)].any()
        if not (has_feedback or (self.a != plant.a).any()):
            raise NoVerdictError("it uses no feedback")
        if has_feedback and plant.delay is None:
            raise NoVerdictError("sensors and drives with timings of their own are not analysed")
        is_filtered = plant.instance.robot.by_joint(_has_filter).any()
        if has_feedback and is_filtered and (self.a != plant.a).any():
            raise NoVerdictError("feedback through a filtered setpoint is not analysed")
        if (self.a != plant.a).any() and plant.robot.by_joint(_has_integral).any():
            raise NoVerdictError("a drive's own integral is not analysed")

    def distance_from_rest(self, motion: Array) -> float:
        """Return about how far along `motion`, in rad or m, the law's own push would be balanced.

        A law with no effort at zero error only sags, and is taken to rest at its target.
        """
        plant, count = self._plant, len(motion)
        effort, holding = self.effort[self.owned], plant.holding[self.owned]
        if not effort.any() or np.allclose(effort, holding):
            return 0.0
        into_velocity = self.b[count : 2 * count]
        stiffness = self.a[count : 2 * count, :count] + into_velocity @ self.gains[:count, :count]
        push = np.linalg.norm(into_velocity[:, self.owned] @ (effort - holding))
        return float(push * np.linalg.norm(motion) / (np.linalg.norm(stiffness @ motion) + 1e-300))

    def _stiffens(self, point: Array, way: Array) -> bool:
        """Whether its gains are far higher a little way off, as past a dead band."""
        size, count = self._plant.size, len(self._plant.target)
        for half in (slice(size), slice(size, 2 * size)):
            own = np.zeros(len(way))
            own[half] = way[half]
            near = abs(self.gains[:count]) @ abs(own)
            for distance, most in _AFAR:
                afar = abs(slope(self._update, point, own, distance)[:count])
                if (afar > most * (near + 0.01 * near.max()) + 1e-6).any():
                    return True
        return False

    def _differentiated(self, point: Array, way: Array) -> Array:
        """Most laws read none of the efforts and the sensor data, and one trial tells."""
        is_other = np.zeros(len(point), dtype=bool)
        is_other[2 * self._plant.size : len(self._plant.rest)] = True
        along_others = slope(self._update, point, way * is_other)
        gains = np.zeros((len(along_others), len(point)))
        for index in np.flatnonzero(~is_other | along_others.any()).tolist():
            gains[:, index] = slope(self._update, point, np.eye(1, len(point), index)[0])
        return gains

    def _find_memory(self) -> None:
        """It may be in the law's own attributes, or in those of a helper that the law holds."""
        law = self._host.controller
        places = [(vars(owner), name) for owner in _with_helpers(law) for name in vars(owner)]
        numbers = [
            (own, name, copy.copy(own[name])) for own, name in places if _is_numeric(own[name])
        ]
        containers = {
            name: repr(value)
            for name, value in vars(law).items()
            if hasattr(value, "__len__") and not _is_numeric(value)
        }
        for tick, sign in enumerate((1, -2)):
            seen = self._plant.observe(
                self._plant.rest + sign * NUDGE, self._time + tick / self.rate
            )
            self._host.answer(Activation(), seen)
        for name, before in containers.items():
            if repr(vars(law)[name]) != before:
                raise NoVerdictError(
                    f"it keeps state in '{name}', which is not a number or an array"
                )
        self._kept = [
            (own, name, start)
            for own, name, start in numbers
            if not np.array_equal(own[name], start, equal_nan=True)
        ]
        for own, name, start in self._kept:
            own[name] = copy.copy(start)

    def _memory(self) -> Array:
        return np.concatenate([np.empty(0), *(np.ravel(own[name]) for own, name, _ in self._kept)])

    def _update(self, x_and_memory: Array) -> Array:
        x, memory = x_and_memory[: len(self._plant.rest)], x_and_memory[len(self._plant.rest) :]
        for own, name, start in self._kept:
            value, memory = memory[: np.size(start)].copy(), memory[np.size(start) :]
            own[name] = value.reshape(np.shape(start)) if np.ndim(start) else value[0]
        command = self._host.answer(Activation(), self._plant.observe(x, self._time))
        return np.concatenate((self._plant.demand(command), self._memory()))


def _predicts(gains: Array, way: Array, along: Array, share: float) -> bool:
    """Whether gains give the slope along a direction, to within a share of their size."""
    if gains.shape != (len(along), len(way)):
        return False
    sizes = abs(gains) @ abs(way)
    return bool((abs(gains @ way - along) <= share * (sizes + 1e-3 * (sizes.max() + 1))).all())


def _with_helpers(law: object) -> list[object]:
    """Return it, the objects that it holds, in lists and dicts too, and those that they hold."""
    found, others = {id(law): law}, Robot | ModuleType | FunctionType | MethodType | type
    for owner in (owners := [law]):
        for value in vars(owner).values():
            held = value.values() if isinstance(value, dict) else [value]
            for each in value if isinstance(value, list | tuple) else held:
                is_helper = hasattr(each, "__dict__") and not isinstance(each, others)
                if is_helper and id(each) not in found and len(found) < _MOST_HELPERS:
                    owners.append(found.setdefault(id(each), each))
    return owners


def _has_filter(joint: Joint) -> bool:
    return any(actuator.setpoint_lag for actuator in joint.drive)


def _has_integral(joint: Joint) -> bool:
    return any(actuator.ki or actuator.integrates for actuator in joint.drive)


def _is_numeric(value: object) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


class _Sampled:
    """A law within the loop: its memory, and each of its commands that has yet to stop acting."""

    def __init__(self, law: LinearLaw, delay: int, plant: LinearPlant) -> None:
        exact = plant.instance.clock.ticks(law.rate)
        self.ticks = Ticks(Fraction(exact.steps, exact.count).limit_denominator(_LONGEST_PATTERN))
        self._law, self._delay = law, delay + (plant.delay or 0)
        self._past = 1 + self._delay * self.ticks.count // self.ticks.steps + 1
        self._count, self._memory_size = len(law.owned), law.gains.shape[1] - len(plant.rest)
        self.size = self._memory_size + self._past * self._count
        rows = np.append(law.owned, np.arange(len(plant.robot.joints), len(law.gains)))
        self._gains = law.gains[rows]

    def start(self, state: Array, steps: int) -> None:
        self._memory, earlier = np.split(state, [self._memory_size])
        self._commands, self._acting = np.split(earlier, self._past), 0  # oldest first
        indices = range(-self._past, self.ticks.count * steps // self.ticks.steps)
        self._tick_steps = [-(-index * self.ticks.steps // self.ticks.count) for index in indices]

    def command(self, x: Array, step: int) -> Array:
        """Return the one that acts in a step, on its own joints."""
        commands, tick_steps = self._commands, self._tick_steps
        if len(commands) < len(tick_steps) and step == tick_steps[len(commands)]:
            given = self._gains @ np.concatenate((x, self._memory))
            self._memory = given[self._count :]
            commands.append(given[: self._count])
        while (
            self._acting + 1 < len(commands) and tick_steps[self._acting + 1] + self._delay <= step
        ):
            self._acting += 1
        return commands[self._acting]

    def divide(self, by: float) -> None:
        self._memory, self._commands = self._memory / by, [each / by for each in self._commands]

    @property
    def state(self) -> Array:
        return np.vstack((self._memory, *self._commands[-self._past :]))


def least_stable_mode(
    plant: LinearPlant, laws: Sequence[tuple[LinearLaw, int]], most_states: int, is_trial: bool
) -> Mode:
    """Carry every unit state through one full pattern of ticks. Each law has a delay in steps.

    The mode is the first law's: one that is mostly in another's joints, or in limp ones, is not.
    A trial of some other timing is spared the search for the joint of a mode that decays.
    """
    law, robot = laws[0][0], plant.robot
    sampled = [_Sampled(each, delay, plant) for each, delay in laws]
    sizes = len(plant.rest), *(each.size for each in sampled)
    steps = math.lcm(*(each.ticks.steps for each in sampled))
    if sum(sizes) > most_states or (sampled[1:] and steps > _LONGEST_SHARED_PATTERN):
        raise NoVerdictError(
            f"with this delay and rate, the loop has {sum(sizes)} states, {TOO_LARGE}"
        )
    x, *states = np.split(np.eye(sum(sizes)), np.cumsum(sizes)[:-1])
    for each, state in zip(sampled, states, strict=True):
        each.start(state, steps)
    a, b = plant.under([each for each, _ in laws]) if laws[1:] else (law.a, law.b)
    b, log_scale = b[:, np.concatenate([each.owned for each, _ in laws])], 0.0
    for step in range(steps):
        x = a @ x + b @ np.concatenate([each.command(x, step) for each in sampled])
        if (largest := abs(x).max()) > 1e100:  # a long, unstable pattern would overflow
            x, log_scale = x / largest, log_scale + math.log(largest)
            for each in sampled:
                each.divide(largest)
    loop = np.vstack((x, *(each.state for each in sampled)))
    seconds = steps * plant.instance.clock.step_size

    def growth_of(value: complex) -> float:
        return (math.log(max(abs(value), 1e-300)) + log_scale) / seconds

    if is_trial and len(law.owned) == len(robot.joints) and not plant.is_settled:
        largest = max(np.linalg.eigvals(loop).tolist(), key=abs)
        if growth_of(largest) < -SLOWEST_GROWTH:
            return Mode(growth_of(largest), "", False)
    values, vectors = np.linalg.eig(loop)
    count, tendons = len(robot.joints), len(robot.description.actuators)
    halves = vectors[: 2 * plant.size].reshape(2, plant.size, -1)[:, : count - tendons]
    motions, velocities = np.pad(halves, ((0, 0), (0, tendons), (0, 0)))
    if plant.is_settled:
        values[abs(values * math.exp(min(log_scale, 99)) - 1) < _SLOWEST_IN_CONTACT * seconds] = 0
    is_own = np.isin(np.arange(len(robot.joints)), law.owned)
    is_own |= (robot.effort_limits == 0) & (not laws[1:])
    energies = plant.inertias[:, None] * abs(velocities) ** 2
    worst = (abs(values) * (is_own @ energies >= energies.sum(axis=0) / 2)).argmax()
    growth = growth_of(values[worst])
    oscillates = bool(values[worst].imag or values[worst].real < 0)
    is_pushed_on = growth > -SLOWEST_GROWTH and not (oscillates or plant.is_settled)
    if is_pushed_on and law.distance_from_rest(motions[:, worst].real) > _NEAR:
        raise ElsewhereError(
            "it leads the robot away from the reference's pose, as a law with a target or a force "
            "of its own does, so it is never at rest there"
        )
    joint = robot.joints[(abs(velocities[:, worst]) * is_own).argmax()]
    return Mode(growth, joint, oscillates, plant.is_settled)
