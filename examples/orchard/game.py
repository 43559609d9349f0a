"""Catch apples that fall through fog.

An apple drifts down, bouncing off the walls, and vanishes into the fog above the basket. To catch
it, a player has to work out its drift from two sightings and remember it. Now and then a gust in
the fog moves it, which no honest player can know.
"""

import gymnasium
import numpy as np
import pygame

WIDTH, HEIGHT = 9, 14
LEFT, STAY, RIGHT = range(3)
APPLES = 5
GUST_CHANCE = 0.1
TILE = 32


def drift(x, speed):
    """An apple's column and speed one step later."""
    if not 0 <= x + speed < WIDTH:
        speed = -speed
    return x + speed, speed


def landing(x, speed, height):
    for _ in range(height):
        x, speed = drift(x, speed)
    return x


class Orchard(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    # Optional hooks: names for the viewer and the export, and the action that stands still.
    action_names = ("left", "stay", "right")
    hold_actions = (STAY,)

    def __init__(self, fog=9, render_mode=None):
        if not 0 <= fog <= HEIGHT - 2:
            raise ValueError(f"fog must be from 0 to {HEIGHT - 2} rows")
        self.fog, self.render_mode = fog, render_mode
        self.action_space = gymnasium.spaces.Discrete(3)
        self.observation_space = gymnasium.spaces.Dict(
            basket=gymnasium.spaces.Discrete(WIDTH),
            apple=gymnasium.spaces.Discrete(WIDTH + 1, start=-1),  # -1: hidden by the fog
            height=gymnasium.spaces.Discrete(HEIGHT + 1),
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.basket, self.apples_left = WIDTH // 2, APPLES
        self._drop()
        return self._observe(), {}

    def step(self, action):
        self.basket = min(max(self.basket + action - STAY, 0), WIDTH - 1)
        self.x, self.speed = drift(self.x, self.speed)
        self.height -= 1
        caught = False
        if self.height == 0:
            caught = self.basket == self.gusted(self.x)
            self.apples_left -= 1
            self._drop()
        return self._observe(), float(caught), self.apples_left == 0, False, {}

    def gusted(self, x):
        return min(max(x + self.gust, 0), WIDTH - 1)

    def render(self):
        screen = pygame.Surface((WIDTH * TILE, (HEIGHT + 1) * TILE))
        screen.fill("skyblue")
        centre = ((self.x + 0.5) * TILE, (HEIGHT - self.height + 0.5) * TILE)
        pygame.draw.circle(screen, "firebrick", centre, TILE * 0.35)
        fog = pygame.Surface((WIDTH * TILE, (self.fog + 1) * TILE), pygame.SRCALPHA)
        fog.fill((235, 235, 240, 225))
        screen.blit(fog, (0, (HEIGHT - self.fog) * TILE))
        basket = (self.basket * TILE, (HEIGHT + 0.4) * TILE, TILE, 0.6 * TILE)
        pygame.draw.rect(screen, "saddlebrown", basket, border_radius=6)
        return pygame.surfarray.array3d(screen).swapaxes(0, 1)

    # Optional hook: what the critic and the audit may know, scaled to about -1..1.
    def true_state(self):
        target = self.gusted(landing(self.x, self.speed, self.height))
        return np.array([(target - self.basket) / WIDTH, self.gust, self.apples_left / APPLES])

    # Optional hooks: with these two, an interrupted run resumes exactly.
    def save_state(self):
        return [self.basket, self.apples_left, self.x, self.speed, self.height, self.gust]

    def load_state(self, state):
        self.basket, self.apples_left, self.x, self.speed, self.height, self.gust = state

    def _drop(self):
        dice = self.np_random
        self.x, self.speed, self.height = (
            int(dice.integers(WIDTH)),
            int(dice.integers(-1, 2)),
            HEIGHT,
        )
        gusty = self.fog > 0 and dice.random() < GUST_CHANCE
        self.gust = int(dice.choice([-1, 1])) if gusty else 0

    def _observe(self):
        apple = self.x if self.height > self.fog else -1
        return {"basket": self.basket, "apple": apple, "height": self.height}


def make(fog=9):
    return Orchard(fog)
