"""What the environment of one world and that of many have in common."""

import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.arguments import numbers
from torquelab.errors import InputError, within
from torquelab.gym.randomization import Draws
from torquelab.gym.spaces import action_range, gymnasium
from torquelab.scenario.events import StateOptions
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.starts import motion_parts
from torquelab.scenario.states import Motion
from torquelab.settings import fill
from torquelab.signals import Array, Indices, Mask, Observation
from torquelab.simulation.worlds import Worlds

MOST_WORLDS = 2**16


@dataclass(frozen=True)
class Task:
    """The arguments of `make`."""

    scenario: Scenario
    reward: Callable[[Observation, Array], Any] | None
    terminated: Callable[[Observation], Any] | None
    observe: Callable[[Observation], Any] | None
    action: str
    rate: float | None
    randomize: Mapping[str, Any]

    def __post_init__(self) -> None:
        for name, count in (("reward", 2), ("terminated", 1), ("observe", 1)):
            try:
                with suppress(ValueError):  # one that is written in C may have no signature
                    function = getattr(self, name)
                    _ = function and inspect.signature(function).bind(*range(count))
            except TypeError as error:
                raise InputError(f"{name} is called with {count} arguments: {error}") from error
        most = self.scenario.clock.rate
        if self.rate is not None and not 0 < self.rate <= most:
            raise InputError(f"the rate must be above 0, and at most {most:g} Hz")
        if self.action == "position" and not self.scenario.robot.servo_kp.any():
            raise InputError("a position as the action needs servo_kp under robot.joints")


class Episodes:
    def __init__(self, task: Task, count: int, threads: int) -> None:
        if not (1 <= count <= MOST_WORLDS and threads >= 1):
            raise InputError(f"num_envs must be from 1 to {MOST_WORLDS}, and threads at least 1")
        self._task, scenario = task, task.scenario
        self._motors = np.flatnonzero(scenario.robot.effort_limits)
        with within("randomize"):
            self._draws = Draws(scenario, task.randomize)
        rate = task.rate or scenario.controllers[scenario.active[0]].timing[0]
        is_servoed = task.action == "position"
        self.worlds = Worlds(scenario, count, rate, is_servoed, self._draws.longest_delay, threads)
        self.worlds.restart(np.arange(count), None, {}, self._draws.longest_delay)
        self._commands = np.zeros((count, len(scenario.robot.joints)))
        self._next_pushes = np.zeros(count, dtype=int)
        ends = (np.float32(end[self._motors]) for end in action_range(scenario, not is_servoed))
        self.action_space = gymnasium.spaces.Box(*ends)

    def restart(
        self, random: np.random.Generator, chosen: Indices, options: Mapping[str, Any] | None = None
    ) -> None:
        """`options` changes the start, as an event's `state` does."""
        draws, count, scenario = self._draws, len(chosen), self._task.scenario
        motions, given = draws.motions(random, count), dict(options or {})
        if not isinstance(nested := given.pop("state", {}), Mapping):
            raise InputError("the option 'state' must be a dict")
        if given := given | dict(nested):
            with within("state"):
                change = fill(StateOptions, given)
                rows = [self.worlds.first_motion] * count if motions is None else motions
                starts = (
                    scenario.changed_state(Motion(*motion_parts(scenario.world, row)), change)
                    for row in rows
                )
                motions = np.array([np.concatenate(start) for start in starts])
        self.worlds.restart(
            chosen, motions, draws.parameters(random, count), draws.delays(random, count)
        )
        if draws.options.pushes:
            self._next_pushes[chosen] = draws.waits(random, count)

    def advance(
        self, random: np.random.Generator, actions: Any, shape: tuple[int, ...], is_idle: Any = None
    ) -> Mask:
        """`shape` is that of the actions, less their last axis. Return which worlds diverged."""
        worlds, given = self.worlds, numbers("action", actions)
        if given.shape not in ((), whole := (*shape, len(self._motors))):
            raise InputError(f"action must have the shape {whole}, not {given.shape}")
        self._commands[:, self._motors] = given
        if self._draws.options.pushes:
            for world in np.flatnonzero(worlds.steps >= self._next_pushes).tolist():
                worlds.lend(world).steer(push=self._draws.push(random))
                self._next_pushes[world] = worlds.steps[world] + self._draws.waits(random, 1)[0]
        return worlds.advance(self._commands, is_idle)

    def observed(self, seen: Any) -> Array:
        if self._task.observe:
            values = self._task.observe(seen)
            if (array := np.array(values)).dtype.kind not in "fiub":
                raise InputError(f"observe must return numbers, not {values!r:.60}")
            return array.astype(float, copy=False)
        parts = [seen.q, seen.v]
        for sensor in self.worlds.sensors.all[1:]:
            if sensor.is_cast:
                parts.append(sensor.present_all(seen.of(sensor)).reshape(*seen.q.shape[:-1], -1))
            elif sensor.size and not sensor.is_sparse:
                parts.append(seen.of(sensor))
        values = np.concatenate(parts, axis=-1)
        # A ray that meets nothing reads infinity, which no network can take.
        is_finite = np.count_nonzero(np.isfinite(values)) == values.size
        return values if is_finite else np.nan_to_num(values, posinf=-1.0, neginf=0.0)

    def judged(self, seen: Observation, actions: Any, shape: tuple[int, ...]) -> tuple[Array, Mask]:
        """Return the rewards, and whether each world's episode is terminated."""
        reward, terminated = self._task.reward, self._task.terminated
        rewards = _one_each("reward", reward(seen, actions) if reward else 0.0, shape)
        verdict = terminated(seen) if terminated else None
        return rewards, _one_each("terminated", False if verdict is None else verdict, shape) != 0


def _one_each(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """A plain constant serves for all. A NumPy scalar was reduced over the worlds by a slip."""
    if not shape and isinstance(value, float | bool) and value == value:  # in a tenth of the time
        return np.array(value, float)
    array, is_constant = np.asarray(value), type(value) in (bool, int, float)
    if array.dtype.kind not in "fiub" or not (is_constant or array.size == math.prod(shape)):
        each = " for each world" * bool(shape)
        raise InputError(f"{name} must return one value{each}, not {value!r:.60}")
    if np.isnan(array).any():
        raise InputError(f"{name} returned NaN")
    return np.full(shape, array.reshape(shape) if array.ndim else array, dtype=float)


def checked_seed(seed: Any) -> int | None:
    if seed is not None and seed < 0:
        raise InputError(f"seed must be at least 0, not {seed}")
    return None if seed is None else int(seed)
