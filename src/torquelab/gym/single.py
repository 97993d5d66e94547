from typing import Any, ClassVar

import numpy as np

from torquelab.arguments import checks_arguments
from torquelab.gym.episodes import Episodes, Task, checked_seed
from torquelab.gym.spaces import gymnasium
from torquelab.signals import Array
from torquelab.simulation.simulation import Simulation

_ONLY = np.zeros(1, dtype=int)


class Environment(gymnasium.Env):
    """One world. See `make`."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}

    def __init__(self, task: Task) -> None:
        self.scenario, self._episodes = task.scenario, Episodes(task, 1, 1)
        self._worlds, self.action_space = self._episodes.worlds, self._episodes.action_space
        shape = self._episodes.observed(self._worlds.observe_first()).shape
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape, np.float64)

    @property
    def simulation(self) -> Simulation:
        """The current episode, to look at or to steer between two steps."""
        return self._worlds.lend(0)

    @checks_arguments
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` changes the start: `q`, `v`, `base` and `objects`, or all under `state`."""
        super().reset(seed=checked_seed(seed))
        self._worlds.reseed(int(self.np_random.integers(2**31)))
        self._episodes.restart(self.np_random, _ONLY, options)
        return self._episodes.observed(self._worlds.observe_first()), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Act until the next tick. Return observation, reward, terminated, truncated and info."""
        episodes, worlds = self._episodes, self._worlds
        has_diverged, seen = episodes.advance(self.np_random, action, ())[0], worlds.observe_first()
        reward, is_terminated = episodes.judged(seen, action, ())
        info = {"diverged": f"diverged at {seen.time:g} s"} if has_diverged else {}
        is_over = bool(worlds.steps[0] >= worlds.last_steps[0])
        return episodes.observed(seen), float(reward), bool(is_terminated or info), is_over, info
