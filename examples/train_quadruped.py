"""Train the policy of the scenario `quadruped_policy` with PPO, and export it to ONNX.

pip install stable-baselines3 onnx
python examples/train_quadruped.py --steps 2000000 --out quadruped.onnx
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
DRAWS = {"mass": (0.85, 1.2), "friction": (0.5, 1.1), "delay": (0, 0.012), "q": 0.05, "variants": 8}


class Trot(gymnasium.Env):
    """Follow a commanded velocity, lifting the diagonal pairs of feet in turn."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (50,))
    action_space = gymnasium.spaces.Box(-3, 3, (12,))

    def __init__(self):
        self.robot = torquelab.gym.make(
            SCENARIO, action="position", rate=RATE, randomize=DRAWS, observe=self.sense
        )

    def sense(self, seen):
        self.seen, base = seen, seen.base
        self.rotation = Rotation.from_quat(base.quaternion).as_matrix()
        return [*base.linear_velocity @ self.rotation, *base.angular_velocity, *-self.rotation[2]]

    def observed(self, body):
        angle = 2 * np.pi * self.seen.time / PERIOD
        scaled = body * [2, 2, 2, 0.25, 0.25, 0.25, 1, 1, 1], 2 * self.command
        joints = self.seen.q, 0.05 * self.seen.v, self.action
        return np.concatenate((*scaled, *joints, [np.sin(angle), np.cos(angle)]), dtype=np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.command = COMMAND_RANGE * self.np_random.uniform(-1, 1, 3)
        self.command *= self.np_random.random(3) < 0.8
        self.action = np.zeros(12)
        return self.observed(self.robot.reset(seed=seed)[0]), {}

    def step(self, action):
        if self.np_random.random() < 0.005:
            force = [*self.np_random.uniform(-60, 60, 2), 0]
            self.robot.simulation.steer(push={"link": "trunk", "force": force, "duration": 0.1})
        body, _, diverged, is_over, _ = self.robot.step(ACTION_SCALE * action)
        change, self.action, legs = action - self.action, action, self.seen.q.reshape(4, 3)
        height = self.seen.base.position[2]
        lift = np.maximum(DIAGONALS * np.sin(2 * np.pi * self.seen.time / PERIOD), 0)
        miss = body[[0, 1, 5]] - self.command
        reward = (
            1.5 * np.exp(-miss[:2] @ miss[:2] / 0.15)
            + 0.7 * np.exp(-(miss[2] ** 2) / 0.2)
            + np.exp(
                -np.square(legs[:, 2] + 0.1 + 0.4 * lift).sum() / 0.12
            )  # a knee lifts its foot
            - 4 * body[6:8] @ body[6:8]
            - 0.5 * body[2] ** 2
            - 0.03 * body[3:5] @ body[3:5]
            - 30 * (height - 0.33) ** 2
            - legs[:, 0] @ legs[:, 0]
            - 0.02 * change @ change
        )
        has_fallen = bool(diverged or height < 0.2 or body[8] > -0.7)
        return self.observed(body), max(float(reward), 0.0) / 10, has_fallen, is_over, {}


def train(steps, file):
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    torch.set_num_threads(1)
    network = {"net_arch": [128, 64], "activation_fn": torch.nn.ELU, "log_std_init": -0.7}
    agent = PPO(
        "MlpPolicy",
        make_vec_env(Trot, n_envs=32, seed=0),
        n_steps=96,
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
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--out", default="quadruped.onnx")
    options = parser.parse_args()
    train(options.steps, options.out)
