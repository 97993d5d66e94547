from typing import Any

import numpy as np

from torquelab.arguments import checks_arguments
from torquelab.errors import InputError
from torquelab.gym.episodes import Episodes, Task, checked_seed
from torquelab.gym.spaces import gymnasium
from torquelab.signals import Array, Mask

Mode: Any = gymnasium.vector.AutoresetMode


class VectorEnvironment(gymnasium.vector.VectorEnv):
    """Many worlds. See `make_vec`."""

    def __init__(self, task: Task, count: int, threads: int, mode: Any) -> None:
        self.scenario, self._episodes = task.scenario, Episodes(task, count, threads)
        self.num_envs, self.metadata = count, {"autoreset_mode": mode, "render_modes": []}
        self._worlds, self._mode = self._episodes.worlds, mode
        shape = self._episodes.observed(self._worlds.observe()).shape
        if shape[:1] != (count,):
            raise InputError(f"observe must return a row for each of {count} worlds, not {shape}")
        self.single_observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape[1:], np.float64)
        self.single_action_space = self._episodes.action_space
        self.observation_space, self.action_space = (
            gymnasium.vector.utils.batch_space(space, count)
            for space in (self.single_observation_space, self.single_action_space)
        )
        self._has_ended = np.zeros(count, dtype=bool)

    @checks_arguments
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` is as for one world, and may have a `reset_mask` of the worlds to reset."""
        given = dict(options or {})
        mask = np.asarray(given.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans")
        super().reset(seed=checked_seed(seed))
        if seed is not None or mask.all():
            self._worlds.reseed(int(self.np_random.integers(2**31)))
        self._restart(mask, given)
        return self._episodes.observed(self._worlds.observe()), {}

    def step(self, actions: Array) -> tuple[Array, Array, Mask, Mask, dict[str, Any]]:
        """Act until the next tick. Return observations, rewards, terminated, truncated and info."""
        episodes, worlds, shape = self._episodes, self._worlds, (self.num_envs,)
        is_new = self._has_ended & (self._mode is Mode.NEXT_STEP)
        diverged = episodes.advance(self.np_random, actions, shape, is_new)
        self._restart(is_new)
        rewards, terminated = episodes.judged(seen := worlds.observe(), actions, shape)
        rewards[is_new], terminated = 0, (terminated | diverged) & ~is_new
        truncated, observed = (worlds.steps >= worlds.last_steps) & ~is_new, episodes.observed(seen)
        info: dict[str, Any] = (
            {"diverged": diverged, "_diverged": diverged} if diverged.any() else {}
        )
        self._has_ended = ended = terminated | truncated
        if self._mode is Mode.SAME_STEP and ended.any():
            finals = np.full(shape, None)
            for world in np.flatnonzero(ended):
                finals[world] = observed[world].copy()
            info |= {
                "final_obs": finals,
                "_final_obs": ended,
                "final_info": {},
                "_final_info": ended,
            }
            self._restart(ended)
            observed[ended] = episodes.observed(worlds.observe())[ended]
        return observed, rewards, terminated, truncated, info

    def close_extras(self, **_: Any) -> None:
        self._worlds.close()

    def _restart(self, mask: Mask, options: dict[str, Any] | None = None) -> None:
        if mask.any():
            self._episodes.restart(self.np_random, np.flatnonzero(mask), options)
            self._has_ended = self._has_ended & ~mask
