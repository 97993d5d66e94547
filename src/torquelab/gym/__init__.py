"""A scenario as a Gymnasium environment, of one world or of many."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from torquelab.arguments import checks_arguments
from torquelab.errors import unknown
from torquelab.gym.episodes import Task
from torquelab.gym.single import Environment
from torquelab.gym.spaces import gymnasium
from torquelab.gym.vector import Mode, VectorEnvironment
from torquelab.scenario.scenario import Scenario, load_scenario
from torquelab.signals import Array, Observation

__all__ = ["Environment", "VectorEnvironment", "make", "make_vec"]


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
        randomize: what each reset draws: `mass`, `friction`, `gains` and `delay` as (lowest,
            highest); `q`, `v`, `base` and `objects` as ± values; `pushes`; other `parameters`.
        render_mode: it renders nothing; see a policy with `torquelab view`.
    """
    task = Task(_loaded(scenario), reward, terminated, observe, action, rate, randomize or {})
    environment = Environment(task)
    environment.spec = gymnasium.envs.registration.EnvSpec(
        "torquelab/Scenario-v0",
        lambda **_: Environment(task),
        order_enforce=False,
        disable_env_checker=True,
    )
    return environment


@checks_arguments
def make_vec(
    scenario: Scenario | str | Path | Mapping[str, Any],
    num_envs: int = 1,
    reward: Callable[[Observation, Array], Any] | None = None,
    *,
    terminated: Callable[[Observation], Any] | None = None,
    observe: Callable[[Observation], Any] | None = None,
    action: Literal["effort", "position"] = "effort",
    rate: float | None = None,
    randomize: Mapping[str, Any] | None = None,
    render_mode: None = None,
    threads: int | None = None,
    autoreset_mode: Any = "NextStep",
) -> VectorEnvironment:
    """Return a gymnasium VectorEnv of `num_envs` worlds, which are stepped natively.

    Args:
        scenario, action, rate, randomize, render_mode: as for `make`.
        num_envs: the worlds, of which there may be 65,536.
        reward, terminated, observe: as for `make`, but they get arrays with the worlds along the
            first axis, and return a value or a row for each world.
        threads: by default, one for each core. The results don't depend on them.
        autoreset_mode: a gymnasium AutoresetMode, or its value: NextStep, SameStep or Disabled.
    """
    modes = {mode.value: mode for mode in Mode}
    if (
        not isinstance(mode := getattr(autoreset_mode, "value", autoreset_mode), str)
        or mode not in modes
    ):
        raise unknown("autoreset_mode", autoreset_mode, modes)
    task = Task(_loaded(scenario), reward, terminated, observe, action, rate, randomize or {})
    count = len(os.sched_getaffinity(0)) if threads is None else threads
    return VectorEnvironment(task, num_envs, count, modes[mode])


def _loaded(scenario: Scenario | str | Path | Mapping[str, Any]) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
