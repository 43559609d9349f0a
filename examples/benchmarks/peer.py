"""Times sb3-contrib's RecurrentPPO to a score, with the RL Zoo's settings (rl_zoo3 2.9.2)."""

import time

import gymnasium
import torch
from games import blind_cartpole
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

CHECK_EVERY, EPISODES = 8192, 16
POLICY = {
    "ortho_init": False,
    "activation_fn": torch.nn.ReLU,
    "lstm_hidden_size": 64,
    "enable_critic_lstm": True,
    "net_arch": {"pi": [64], "vf": [64]},
}
# name: game, games at once, budget, settings. The Zoo's only recurrent lander is LunarLanderNoVel.
ZOO = {
    "cartpole": (
        blind_cartpole,
        8,
        100_000,
        {
            "n_steps": 32,
            "batch_size": 256,
            "gae_lambda": 0.8,
            "gamma": 0.98,
            "n_epochs": 20,
            "learning_rate": lambda left: 0.001 * left,
            "clip_range": lambda left: 0.2 * left,
        },
    ),
    "lander": (
        lambda: gymnasium.make("LunarLander-v3"),
        32,
        5_000_000,
        {
            "n_steps": 512,
            "batch_size": 128,
            "gae_lambda": 0.98,
            "gamma": 0.999,
            "n_epochs": 4,
            "ent_coef": 0.01,
        },
    ),
}


class Stopwatch(BaseCallback):
    """Stops at the first check that reaches the target. The checks themselves are not timed."""

    def __init__(self, test, target, patience):
        super().__init__()
        self.test, self.target, self.patience = test, target, patience
        self.began, self.seconds, self.best = time.process_time(), 0.0, -float("inf")

    def _on_step(self):
        if self.num_timesteps % CHECK_EVERY:
            return True
        self.seconds += time.process_time() - self.began
        self.test.obs_rms = self.model.get_env().obs_rms
        self.best = max(self.best, evaluate_policy(self.model, self.test, EPISODES)[0])
        self.began = time.process_time()
        return self.best < self.target and self.seconds < self.patience


def time_to_target(name, target, seed, patience):
    make, games, budget, settings = ZOO[name]
    env = VecNormalize(make_vec_env(make, games, seed), gamma=settings["gamma"])
    test = VecNormalize(
        make_vec_env(make, EPISODES, seed + 1000), training=False, norm_reward=False
    )
    model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=POLICY, seed=seed, **settings)
    watch = Stopwatch(test, target, patience)
    model.learn(budget, watch)
    return {
        "steps": model.num_timesteps,
        "cpu_seconds": round(watch.seconds, 1),
        "best_score": float(watch.best),
        "reached": bool(watch.best >= target),
    }
