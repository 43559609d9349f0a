"""Two teachers for the orchard."""

from game import HEIGHT, LEFT, RIGHT, STAY, landing


def towards(target, basket):
    return LEFT if target < basket else RIGHT if target > basket else STAY


def cheat(observation, env):
    """Reads the apple's speed, and the gust to come, out of the game."""
    game = env.unwrapped
    return towards(game.gusted(landing(game.x, game.speed, game.height)), game.basket)


class Honest:
    """Sees what the student sees. Each episode gets a new instance."""

    def __init__(self):
        self.first_seen = self.target = None

    def __call__(self, observation):
        apple, height = observation["apple"], observation["height"]
        if height == HEIGHT:
            self.first_seen, self.target = apple, observation["basket"]
        elif height == HEIGHT - 1:
            self.target = landing(apple, apple - self.first_seen, height)
        return towards(self.target, observation["basket"])

    # Optional hooks: with these two, an interrupted run resumes exactly.
    def save_state(self):
        return [self.first_seen, self.target]

    def load_state(self, state):
        self.first_seen, self.target = state
