"""A game in which copying the teacher loses, and reward alone finds nothing.

Three chests stand before a vault. One holds 2 points and two cost 2, and nothing tells them apart.
The teacher peeks and always takes the good one, so a copy of it guesses, and scores -2/3.

The vault holds 1 point, behind twelve dials. Each dial shows a sign, which stands for one of four
keys, and one wrong key ends the game. Random play opens it once in 4**12 tries. The teacher never
goes there, but it knows the keys.

The best honest play, worth 1, disobeys the teacher at the chests and obeys it at the vault.
The idea is that of PoisonedDoors, in Weihs et al., "Bridging the Imitation Gap by Adaptive
Insubordination" (2021).
"""

import gymnasium

CHESTS, DIALS = 3, 12
TO_THE_VAULT = CHESTS
KEYS = (2, 0, 3, 1, 1, 3, 0, 2)  # for each sign
HALL = len(KEYS)  # what the player sees before the chests


class Vault(gymnasium.Env):
    hold_actions = ()  # nothing here stands still

    def __init__(self):
        self.observation_space = gymnasium.spaces.Discrete(len(KEYS) + 1)
        self.action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.good_chest = int(self.np_random.integers(CHESTS))
        self.sign, self.opened = HALL, 0
        return self.sign, {}

    def step(self, action):
        if self.sign == HALL:
            if action != TO_THE_VAULT:
                return self.sign, 2.0 if action == self.good_chest else -2.0, True, False, {}
        elif action == KEYS[self.sign]:
            self.opened += 1
        else:
            return self.sign, 0.0, True, False, {}
        self.sign = int(self.np_random.integers(len(KEYS)))
        return self.sign, float(self.opened == DIALS), self.opened == DIALS, False, {}


def peek(observation, env):
    return env.unwrapped.good_chest if observation == HALL else KEYS[observation]
