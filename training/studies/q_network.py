"""The project's Q-network and trainer, set up as a plain DQN: no memory, one-step targets."""

from collections.abc import Mapping
from typing import Any

from ...arena.world import World
from ..learning.network_trainer import NetworkTrainer
from ..learning.trainer import Job
from ..processes.team import Team
from ..recipes.recipe import Recipe


def dqn(
    world: World, seed: int, width: int, learning: Mapping[str, Any], phase: Mapping[str, Any]
) -> NetworkTrainer:
    """`learning` and `phase` are those of a recipe. Each `advance` moves once in every game."""
    settings = {
        "env": f"tutelage.arena:{world.spec.name}",
        "teacher": "none",
        "seed": seed,
        "student": {"kind": "qnet", "encoder": [width], "memory": 0},
        "learning": {"games": world.size, "window": 1, "trace": 0, **learning},
        "phases": [{"objective": "reinforce", "store": phase["steps"], **phase}],
    }
    recipe = Recipe.parse(settings, "The study's DQN")
    return NetworkTrainer(Job(recipe, recipe.env, recipe.teacher), world, Team())
