"""A scenario as a Gymnasium environment."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from torquelab.arguments import checks_arguments, numbers
from torquelab.errors import DivergenceError, InputError, require, within
from torquelab.robot.actuator import UNLIMITED
from torquelab.robot.description import Joint
from torquelab.scenario.scenario import Scenario, load_scenario
from torquelab.sensors.sensors import Readings
from torquelab.settings import JointValues, fill, per_joint, setting
from torquelab.signals import Array, Command, Observation
from torquelab.simulation.notes import Timing
from torquelab.simulation.simulation import Simulation

gymnasium: Any = require("gymnasium", "torquelab.gym")

Range = tuple[float, float]

_SPARE, _BRISK = 2.0, 20.0  # times gravity's effort; rad/s² or m/s²


@dataclass(frozen=True)
class Randomization:
    """What each reset draws, uniformly and under its seed."""

    mass: Range | None = setting(None, "Scales every link's mass and inertia", above=0)
    friction: Range | None = setting(None, "Of every link of the robot", minimum=0)
    delay: Range | None = setting(
        None, "From an observation to its action acting, s", minimum=0, maximum=10
    )
    q: JointValues = setting(0.0, "How far each joint may start from the scenario's", minimum=0)
    v: JointValues = setting(0.0, "Likewise", minimum=0)
    variants: int = setting(16, "Pairs of mass and friction, which are built once", minimum=1)

    def __post_init__(self) -> None:
        for key in ("mass", "friction", "delay"):
            if (ends := getattr(self, key)) and ends[0] > ends[1]:
                raise InputError(f"must have its lowest value first, not {list(ends)}", (key,))


class Environment(gymnasium.Env):
    """See `make`. `simulation` is that of the current episode."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}

    def __init__(
        self,
        scenario: Scenario,
        reward: Callable[[Observation, Array], float] | None,
        terminated: Callable[[Observation], bool] | None,
        observe: Callable[[Observation], Any] | None,
        action: str,
        rate: float | None,
        randomize: Mapping[str, Any],
    ) -> None:
        self.scenario, robot = scenario, scenario.robot
        self._reward, self._terminated, self._observe = reward, terminated, observe or self._sensed
        with within("randomize"):
            self._draws = draws = fill(Randomization, dict(randomize))
            self._spreads = [per_joint(each, robot.joints, 0.0) for each in (draws.q, draws.v)]
        self._simulations = [Simulation(each) for each in _variants(scenario, draws)]
        self.simulation = self._simulations[0]
        own = Timing(*scenario.controllers[scenario.active[0]].timing)
        self._timing = own._replace(rate=own.rate if rate is None else rate)
        if rate is not None and not 0 < rate <= scenario.clock.rate:
            raise InputError(f"the rate must be above 0, and at most {scenario.clock.rate:g} Hz")
        self._is_effort, self._motors = action == "effort", np.flatnonzero(robot.effort_limits)
        if not (self._is_effort or robot.servo_kp.any()):
            raise InputError("a position as the action needs servo_kp under robot.joints")
        ends = _action_range(scenario, self._is_effort)
        lower, upper = (np.float32(end[self._motors]) for end in ends)
        self.action_space = gymnasium.spaces.Box(lower, upper)
        _refuse_arity(
            {"reward": (reward, 2), "terminated": (terminated, 1), "observe": (observe, 1)}
        )
        seen = self._observe(self.simulation.observe())
        if np.asarray(seen).dtype.kind not in "fiub":
            raise InputError(f"observe must return numbers, not {seen!r:.60}")
        shape = np.shape(seen)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)

    @checks_arguments
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` changes the start: `q`, `v`, `base` and `objects`, or all under `state`."""
        given = dict(options or {})
        if seed is not None and seed < 0:
            raise InputError(f"seed must be at least 0, not {seed}")
        if not isinstance(nested := given.pop("state", {}), Mapping):
            raise InputError("the option 'state' must be a dict")
        super().reset(seed=None if seed is None else int(seed))
        random, draws, scenario = self.np_random, self._draws, self.scenario
        self.simulation = simulation = self._simulations[random.integers(len(self._simulations))]
        robot, state = scenario.robot, {}
        q_spread, v_spread = self._spreads
        if q_spread.any():
            q = scenario.initial_positions + random.uniform(-q_spread, q_spread)
            state["q"] = q.clip(robot.lower, robot.upper)
        if v_spread.any():
            v = robot.coordinates.velocities(scenario.initial_v)
            state["v"] = v + random.uniform(-v_spread, v_spread)
        simulation.reset(int(random.integers(2**31)), {**state, **given, **nested} or None)
        delay = random.uniform(*draws.delay) if draws.delay else self._timing.delay
        for slot in simulation.schedule.slots.values():
            simulation.schedule.retime(slot, self._timing._replace(delay=delay), 0)
        return np.array(self._observe(simulation.observe()), dtype=float), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        simulation, info = self.simulation, {}
        values = np.zeros(len(self.scenario.robot.joints))
        if (given := numbers("action", action)).shape not in ((), self._motors.shape):
            raise InputError(f"action must have {len(self._motors)} values, not {given.shape}")
        values[self._motors] = given
        simulation.submit(values if self._is_effort else Command(0 * values, values))
        try:
            simulation.advance(max(simulation.last_step - simulation.step, 1))
            while not (simulation.is_tick or simulation.is_over):
                simulation.advance(simulation.last_step - simulation.step)
        except DivergenceError as error:
            info["diverged"] = str(error)
        seen = simulation.observe()
        reward = _one("reward", self._reward(seen, action)) if self._reward else 0.0
        verdict = True if info else self._terminated and self._terminated(seen)
        is_terminated = verdict is not None and bool(_one("terminated", verdict))
        return np.array(self._observe(seen), float), reward, is_terminated, simulation.is_over, info

    def _sensed(self, seen: Observation) -> Array:
        assert isinstance(seen, Readings)
        others = (
            seen.of(each)
            for each in self.simulation.sensors.all[1:]
            if not (each.is_sparse or each.is_cast)
        )
        rays = (
            a.ravel() for kind in (seen.scans, seen.images, seen.heights) for a in kind.values()
        )
        # A range sensor that sees nothing reads infinity, which no network can take.
        return np.array(
            np.nan_to_num(np.concatenate((seen.q, seen.v, *others, *rays)), posinf=-1.0, neginf=0.0)
        )


def _refuse_arity(functions: Mapping[str, tuple[Callable[..., Any] | None, int]]) -> None:
    for name, (function, count) in functions.items():
        try:
            with suppress(ValueError):  # one that is written in C may have no signature
                _ = function and inspect.signature(function).bind(*range(count))
        except TypeError as error:
            raise InputError(f"{name} is called with {count} arguments: {error}") from error


def _one(name: str, value: Any) -> float:
    try:
        return value if type(value) is float else float(np.reshape(value, ()))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must return one value, not {value!r:.60}") from error


def _action_range(scenario: Scenario, is_effort: bool) -> tuple[Array, Array]:
    """A learner needs bounds, so a joint that has none gets some that suit it. Nothing clips."""
    robot, start = scenario.robot, scenario.initial_positions
    if is_effort:
        joints = slice(robot.coordinates.base_dofs, None)
        inertias = robot.at(start).mass_matrix.diagonal()[joints]
        # Gravity's greatest torque on a mass m with the inertia I about the joint is g √(m I).
        weight = np.linalg.norm(robot.description.gravity) * np.sqrt(robot.mass * inertias)
        size = np.maximum(np.maximum(_SPARE * weight, _BRISK * inertias), inertias == 0)
        limits, bounds = (robot.effort_lower, robot.effort_upper), (-size, size)
    else:
        size = np.where(np.equal(robot.units, "rad"), np.pi, 1.0)
        limits = (
            np.maximum(robot.lower, robot.by_joint(lambda joint: _setpoints(joint)[0])),
            np.minimum(robot.upper, robot.by_joint(lambda joint: _setpoints(joint)[1])),
        )
        bounds = np.minimum(start, robot.upper) - size, np.maximum(start, robot.lower) + size
    lower, upper = np.where(np.isfinite(limits), limits, bounds)
    return lower, upper


def _setpoints(joint: Joint) -> Range:
    ranges = [each.position_range for each in joint.drive if each.kp] or [UNLIMITED]
    return min(lower for lower, _ in ranges), max(upper for _, upper in ranges)


def _variants(scenario: Scenario, draws: Randomization) -> list[Scenario]:
    """They are spread evenly over both ranges, in a Latin hypercube that never changes."""
    if not (draws.mass or draws.friction):
        return [scenario]
    shares = (np.arange(draws.variants) + 0.5) / draws.variants
    variants = []
    for of_mass, of_friction in zip(
        shares, np.random.default_rng(0).permutation(shares), strict=True
    ):
        document = scenario.document
        if draws.mass:
            scale = scenario.options.robot.mass_scale * np.interp(of_mass, (0, 1), draws.mass)
            document = document.with_value("robot.mass_scale", scale)
        if draws.friction:
            friction = np.interp(of_friction, (0, 1), draws.friction)
            document = document.with_value("robot.links.*.friction", friction)
            if scenario.world.ground:  # two surfaces meet with the lower of theirs
                document = document.with_value("world.ground.friction", friction)
        variants.append(Scenario(document, scenario.sources))
    return variants


@checks_arguments
def make(
    scenario: Scenario | str | Path | Mapping[str, Any],
    reward: Callable[[Observation, Array], float] | None = None,
    *,
    terminated: Callable[[Observation], bool] | None = None,
    observe: Callable[[Observation], Any] | None = None,
    action: Literal["effort", "position"] = "effort",
    rate: float | None = None,
    randomize: Mapping[str, Any] | None = None,
    render_mode: None = None,
) -> Environment:
    """Return a gymnasium.Env in which your agent takes the place of the scenario's controller.

    An episode is truncated at the scenario's duration, and terminated if the physics diverges.

    Args:
        scenario: loaded, or as `load_scenario` takes it.
        reward: from the Observation that a step ends at, and its action.
        terminated: from that Observation.
        observe: makes the agent's array from an Observation. By default that is q, v, and then
            the base, the IMU, the objects and each named sensor, as far as there are any.
        action: for each joint that has a motor, its effort, or a position for its drive's servo.
        rate: Hz; by default that of the scenario's controller.
        randomize: `mass`, `friction` and `delay` as (lowest, highest); `q` and `v` as ± values.
        render_mode: it renders nothing; see a policy with `torquelab view`.
    """
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    create = partial(
        Environment, loaded, reward, terminated, observe, action, rate, randomize or {}
    )
    environment = create()
    environment.spec = gymnasium.envs.registration.EnvSpec(
        "torquelab/Scenario-v0", lambda **_: create(), order_enforce=False, disable_env_checker=True
    )
    return environment
