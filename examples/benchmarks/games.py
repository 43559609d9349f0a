"""Other people's environments with some of their senses taken away, and teachers for them."""

import gymnasium
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic


class Hide(gymnasium.ObservationWrapper):
    """Leaves some numbers out of the observation. A teacher finds them all in `whole`."""

    def __init__(self, env, hidden):
        super().__init__(env)
        space = env.observation_space
        self.shown = np.delete(np.arange(space.shape[0]), hidden)
        self.observation_space = gymnasium.spaces.Box(space.low[self.shown], space.high[self.shown])

    def observation(self, observation):
        self.whole = observation
        return observation[self.shown]


def blind_cartpole():
    return Hide(gymnasium.make("CartPole-v1"), hidden=[1, 3])


def blind_lander():
    return Hide(gymnasium.make("LunarLander-v3"), hidden=[2, 3, 5])


def balance(env):
    """A linear controller on CartPole's true state."""
    position, speed, angle, spin = env.whole
    return int(0.1 * position + 0.5 * speed + 5 * angle + spin > 0)


def land(env):
    return heuristic(env, env.whole)


class BabyBot:
    """MiniGrid's BabyAIBot, told which action was really taken."""

    def __init__(self, env):
        from minigrid.utils.baby_ai_bot import BabyAIBot

        self.start_afresh = lambda: BabyAIBot(env)
        self.bot = self.start_afresh()

    def __call__(self, last_action):
        from minigrid.utils.baby_ai_bot import DisappearedBoxError

        try:
            return self.bot.replan(last_action)
        except DisappearedBoxError, AssertionError:
            # The bot gives up when the student opens a box or otherwise spoils its plan.
            self.bot = self.start_afresh()
            return self.bot.replan()
