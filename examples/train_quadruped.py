"""Train the policy of the scenario `quadruped_policy` with PPO, and export it to ONNX.

pip install stable-baselines3 onnx
python examples/train_quadruped.py --steps 4000000 --out quadruped.onnx
"""

import argparse

import gymnasium
import numpy as np
from scipy.spatial.transform import Rotation

import torquelab.gym

RATE, PERIOD = 50, 0.4  # Hz of the policy; s of a gait cycle
ACTION_SCALE = 0.25  # rad
COMMAND_RANGE = np.array([0.8, 0.3, 0.8])  # forward, left and turn
DIAGONALS = np.array([1, -1, -1, 1])
SCENARIO = {
    "robot": {
        "model": "quadruped",
        "self_collision": False,
        "joints": {"*": {"servo_kp": 40, "servo_kd": 1}},
    },
    "world": {"ground": "plane"},
    "physics": {"rate": 250},
    "duration": 8,
}
DRAWS = {
    "mass": (0.8, 1.25),
    "friction": (0.5, 1.1),
    "gains": (0.9, 1.1),
    "delay": (0, 0.012),
    "q": 0.05,
    "pushes": {"force": 60, "interval": 4},
}


class Trot:
    """Follow a commanded velocity, lifting the diagonal pairs of feet in turn."""

    def __init__(self, count):
        self.commands, self.actions = np.zeros((count, 3)), np.zeros((count, 12))
        self.random = np.random.default_rng(0)
        self.envs = torquelab.gym.make_vec(
            SCENARIO,
            count,
            self.reward,
            terminated=lambda seen: (seen.base.position[:, 2] < 0.2) | (body(seen)[:, 8] > -0.7),
            observe=self.observe,
            action="position",
            rate=RATE,
            randomize=DRAWS,
            autoreset_mode="SameStep",
        )

    def observe(self, seen):
        is_new = seen.time == 0
        draws = self.random.random((2, is_new.sum(), 3))
        self.commands[is_new] = COMMAND_RANGE * (2 * draws[0] - 1) * (draws[1] < 0.8)
        self.actions[is_new], angle = 0, 2 * np.pi * seen.time / PERIOD
        scaled = body(seen) * [2, 2, 2, 0.25, 0.25, 0.25, 1, 1, 1], 2 * self.commands
        joints = seen.q, 0.05 * seen.v, self.actions
        return np.column_stack((*scaled, *joints, np.sin(angle), np.cos(angle)))

    def reward(self, seen, positions):
        change, self.actions = positions / ACTION_SCALE - self.actions, positions / ACTION_SCALE
        own, legs = body(seen), seen.q.reshape(-1, 4, 3)
        lift = np.maximum(DIAGONALS * np.sin(2 * np.pi * seen.time / PERIOD)[:, None], 0)
        miss = own[:, [0, 1, 5]] - self.commands
        reward = (
            1.5 * np.exp(-squares(miss[:, :2]) / 0.15)
            + 0.7 * np.exp(-(miss[:, 2] ** 2) / 0.2)
            + np.exp(-squares(legs[..., 2] + 0.1 + 0.4 * lift) / 0.12)  # a knee lifts its foot
            - 4 * squares(own[:, 6:8])
            - 0.5 * own[:, 2] ** 2
            - 0.03 * squares(own[:, 3:5])
            - 30 * (seen.base.position[:, 2] - 0.33) ** 2
            - squares(legs[..., 0])
            - 0.02 * squares(change)
        )
        return reward.clip(0) / 10


def body(seen):
    """Return the base's velocities and the way down, in its own axes."""
    base, turn = seen.base, Rotation.from_quat(seen.base.quaternion).inv()
    return np.hstack(
        (turn.apply(base.linear_velocity), base.angular_velocity, turn.apply([0, 0, -1]))
    )


def squares(rows):
    return np.square(rows).sum(axis=1)


def for_stable_baselines(envs, scale):
    """Wrap a vector environment that resets in the same step. The agent's actions are scaled."""
    from stable_baselines3.common.vec_env import VecEnv

    class Adapter(VecEnv):
        def reset(self):
            return envs.reset(seed=self._seeds[0])[0].astype(np.float32)

        def step_async(self, actions):
            self.actions = scale * actions

        def step_wait(self):
            observations, rewards, terminated, truncated, info = envs.step(self.actions)
            infos = [{} for _ in rewards]
            for world in np.flatnonzero(terminated | truncated):
                infos[world]["terminal_observation"] = info["final_obs"][world]
                infos[world]["TimeLimit.truncated"] = not terminated[world]
            return observations.astype(np.float32), rewards, terminated | truncated, infos

        def get_attr(self, name, indices=None):
            return [getattr(envs, name)] * self.num_envs

        def env_is_wrapped(self, wrapper, indices=None):
            return [False] * self.num_envs

        def close(self):
            envs.close()

        set_attr = env_method = None  # there are no single environments to call

    actions = gymnasium.spaces.Box(-3, 3, envs.single_action_space.shape)
    return Adapter(envs.num_envs, envs.single_observation_space, actions)


def train(steps, file):
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecMonitor

    torch.set_num_threads(1)
    network = {"net_arch": [128, 64], "activation_fn": torch.nn.ELU, "log_std_init": -0.7}
    agent = PPO(
        "MlpPolicy",
        VecMonitor(for_stable_baselines(Trot(128).envs, ACTION_SCALE)),
        n_steps=32,
        batch_size=512,
        n_epochs=5,
        gamma=0.97,
        learning_rate=lambda left: 1e-4 + 9e-4 * left,
        policy_kwargs=network,
        seed=0,
        verbose=1,
    ).learn(steps, log_interval=20)
    actor = torch.nn.Sequential(agent.policy.mlp_extractor.policy_net, agent.policy.action_net)
    names = {"input_names": ["observation"], "output_names": ["action"]}
    torch.onnx.export(actor, (torch.zeros(1, 50),), file, dynamo=False, **names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a trotting policy for the quadruped.")
    parser.add_argument("--steps", type=int, default=4_000_000)
    parser.add_argument("--out", default="quadruped.onnx")
    options = parser.parse_args()
    train(options.steps, options.out)
