"""The plant and one controller, linearised at a target by finite differences."""

import copy
import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from torquelab.clock import Ticks
from torquelab.control.spline import Spline
from torquelab.errors import ControllerError, TorquelabError
from torquelab.physics.linearization import NUDGE, Linearization, jacobian
from torquelab.physics.model import Model
from torquelab.robot.description import Joint
from torquelab.scenario.entries import Entry
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.options import Biases
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.host import Host
from torquelab.simulation.notes import Activation

_NEAR = 0.1  # rad or m
# Slower growth is within the error of the finite differences, and takes minutes to show.
SLOWEST_GROWTH = 0.01  # 1/s
_LONGEST_PATTERN = 32  # ticks; an odder rate is rounded to one that repeats by then


class NoVerdictError(TorquelabError):
    """Linear analysis doesn't apply; the message says why."""


@dataclass(frozen=True)
class Mode:
    """The loop's least stable motion."""

    growth_rate: float  # 1/s
    joint: str  # that moves the most in it
    oscillates: bool


class LinearPlant:
    """next x = A x + B u, where u is the demand.

    x is the joints' motion away from the target, their velocities and their efforts.
    """

    def __init__(self, scenario: Scenario, model: Model, target: Array, time: float) -> None:
        """`model` is from `unconstrained`."""
        self.scenario, self.target, self._time = scenario, target, time
        self.robot = robot = model.world.robot
        self._linear = linear = Linearization(model, robot.at(target))
        self._plant, self._place = linear.plant, linear.place
        given = scenario.options.sensors
        exact = replace(given, noise=False, bias=Biases(), resolution=None)
        self._sensors = Sensors(self._plant, exact, 0, scenario.clock)
        self.delay = _delay_around(scenario, self._sensors)  # in steps, besides the controller's
        self.holding, self.rest = linear.effort, linear.point
        self.a, self.b = linear.matrices()

    def observe(self, x: Array) -> Observation:
        self._place(x)
        self._sensors.remember(self._plant.row)
        return self._sensors.observe(0, self._time)

    def demand(self, command: Command) -> Array:
        """A servo's setpoints count here as an effort; its feedback is part of A."""
        if command.position is None and command.velocity is None:
            return command.effort
        self._place(self.rest)
        return self._plant.demand(command)

    def under(self, command: Command) -> tuple[Array, Array]:
        """Return A and B with the drives' servo, as far as such a command engages it."""
        if command.position is None and command.velocity is None:
            return self.a, self.b
        # With this much more effort, the demand at rest is the one that holds the robot.
        offset = command.effort - self.demand(command)
        return self._linear.matrices(lambda demand: replace(command, effort=offset + demand))


def _delay_around(scenario: Scenario, sensors: Sensors) -> int | None:
    """Return the steps that the sensors and the drives add, or None if that is no one number."""
    robot, clock = scenario.robot, scenario.clock
    delays = robot.by_joint(lambda joint: joint.delay)[robot.effort_limits > 0]
    of_drives = {clock.steps(delay) for delay in delays.tolist()} or {0}
    encoders, *others = sensors.all
    is_uneven = any(each.delay not in (0, encoders.delay) for each in others)
    if len(of_drives) > 1 or is_uneven or (encoders.rate or clock.rate) < clock.rate:
        return None
    return of_drives.pop() + clock.steps(encoders.delay)


class LinearLaw:
    """(u, next memory) = gains (x, memory). Its memory is the numbers that `update` changes."""

    def __init__(self, plant: LinearPlant, entry: Entry, rate: float) -> None:
        if entry.law.type.not_differentiable:
            raise NoVerdictError(entry.law.type.not_differentiable)
        if not entry.owns_all:
            raise NoVerdictError("it drives only some of the joints")
        hold = Spline(plant.target, [0.0], [], plant.target)
        surroundings = replace(entry.surroundings, reference=hold)
        self._plant, self.rate = plant, rate
        self._host = Host(
            replace(entry, settings={**entry.settings, "rate": rate}, surroundings=surroundings)
        )
        try:
            command = self._host.answer(Activation(), plant.observe(plant.rest))
            (self.a, self.b), self.effort = plant.under(command), plant.demand(command)
            self._find_memory()
            point = np.concatenate((plant.rest, self._memory()))
            self.gains = jacobian(self._update, point)
            again = jacobian(self._update, point, 4 * NUDGE)
        except ControllerError as error:
            raise NoVerdictError(f"it fails at the target: {error}") from error
        if not np.allclose(self.gains, again, rtol=1e-3, atol=1e-6 * (abs(self.gains).max() + 1)):
            raise NoVerdictError("its effort is not a smooth, repeatable function of the state")
        has_feedback = self.gains[:, : len(plant.rest)].any()
        if not (has_feedback or (self.a != plant.a).any()):
            raise NoVerdictError("it uses no feedback")
        if has_feedback and plant.delay is None:
            raise NoVerdictError("sensors and drives with timings of their own are not analysed")
        is_filtered = plant.scenario.robot.by_joint(_has_filter).any()
        if has_feedback and is_filtered and (self.a != plant.a).any():
            raise NoVerdictError("feedback through a filtered setpoint is not analysed")
        if (self.a != plant.a).any() and plant.robot.by_joint(_has_integral).any():
            raise NoVerdictError("a drive's own integral is not analysed")

    def distance_from_rest(self, motion: Array) -> float:
        """Return about how far along `motion`, in rad or m, the law's own push would be balanced.

        A law with no effort at zero error only sags, and is taken to rest at its target.
        """
        plant, count = self._plant, len(motion)
        if not self.effort.any():
            return 0.0
        into_velocity = self.b[count : 2 * count]
        stiffness = self.a[count : 2 * count, :count] + into_velocity @ self.gains[:count, :count]
        push = np.linalg.norm(into_velocity @ (self.effort - plant.holding))
        return float(push * np.linalg.norm(motion) / (np.linalg.norm(stiffness @ motion) + 1e-300))

    def _find_memory(self) -> None:
        attributes = vars(self._host.controller)
        self._names = [name for name, value in attributes.items() if _is_numeric(value)]
        containers = {
            n: repr(v)
            for n, v in attributes.items()
            if n not in self._names and hasattr(v, "__len__")
        }
        self._start = {name: copy.deepcopy(attributes[name]) for name in self._names}
        for sign in (1, -2):
            self._host.answer(Activation(), self._plant.observe(self._plant.rest + sign * NUDGE))
        for name, before in containers.items():
            if repr(attributes[name]) != before:
                raise NoVerdictError(
                    f"it keeps state in '{name}', which is not a number or an array"
                )
        self._names = [
            name for name in self._names if not np.array_equal(attributes[name], self._start[name])
        ]
        attributes.update(copy.deepcopy(self._start))

    def _memory(self) -> Array:
        attributes = vars(self._host.controller)
        return np.concatenate([np.empty(0), *(np.ravel(attributes[name]) for name in self._names)])

    def _update(self, x_and_memory: Array) -> Array:
        x, memory = np.split(x_and_memory.copy(), [len(self._plant.rest)])
        for name in self._names:
            start = self._start[name]
            value, memory = np.split(memory, [np.size(start)])
            setattr(
                self._host.controller,
                name,
                value.reshape(np.shape(start)) if np.ndim(start) else value[0],
            )
        command = self._host.answer(Activation(), self._plant.observe(x))
        return np.concatenate((self._plant.demand(command), self._memory()))


def _has_filter(joint: Joint) -> bool:
    return any(actuator.setpoint_lag for actuator in joint.drive)


def _has_integral(joint: Joint) -> bool:
    return any(actuator.ki or actuator.integrates for actuator in joint.drive)


def _is_numeric(value: object) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


def least_stable_mode(plant: LinearPlant, law: LinearLaw, delay: int, most_states: int) -> Mode:
    """Carry every unit state through one full pattern of ticks, with `delay` in steps.

    The state is the plant's, the law's memory, and each past command that has yet to stop acting.
    """
    clock, joints = plant.scenario.clock, plant.robot.joints
    exact, delay = clock.ticks(law.rate), delay + (plant.delay or 0)
    ticks = Ticks(Fraction(exact.steps, exact.count).limit_denominator(_LONGEST_PATTERN))
    past = 1 + delay * ticks.count // ticks.steps + 1
    size = law.gains.shape[1] + past * len(joints)
    if size > most_states:
        raise NoVerdictError(
            f"with this delay and rate, the loop has {size} states, too many to analyse"
        )
    x, memory, earlier = np.split(np.eye(size), [len(plant.rest), law.gains.shape[1]])
    commands = np.split(earlier, past)  # oldest first
    tick_steps = [-(-index * ticks.steps // ticks.count) for index in range(-past, ticks.count)]
    a, acting, log_scale = law.a, 0, 0.0
    for step in range(ticks.steps):
        if step in tick_steps:
            command, memory = np.split(law.gains @ np.vstack((x, memory)), [len(joints)])
            commands.append(command)
        while acting + 1 < len(commands) and tick_steps[acting + 1] + delay <= step:
            acting += 1
        x = a @ x + law.b @ commands[acting]
        if (largest := abs(x).max()) > 1e100:  # a long, unstable pattern would overflow
            x, memory, commands = x / largest, memory / largest, [c / largest for c in commands]
            log_scale += math.log(largest)
    values, vectors = np.linalg.eig(np.vstack((x, memory, *commands[-past:])))
    worst = abs(values).argmax()
    growth = (math.log(max(abs(values[worst]), 1e-300)) + log_scale) / (
        ticks.steps * clock.step_size
    )
    motion, velocity = vectors[: 2 * len(joints), worst].reshape(2, -1)
    oscillates = bool(values[worst].imag or values[worst].real < 0)
    if growth > SLOWEST_GROWTH and not oscillates and law.distance_from_rest(motion.real) > _NEAR:
        raise NoVerdictError(
            "it pushes the robot on from the reference's pose, as a force controller does, so it "
            "is never at rest there"
        )
    return Mode(growth, joints[abs(velocity).argmax()], oscillates)
