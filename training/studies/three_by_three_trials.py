"""The 3 × 3 grid's controllers, and the receipt of one trial."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arena.small.three_by_three import GOAL, HAZARD, ThreeByThree
from ...arena.world import Player, PlayerMaker, Start
from ...teachers.solvers import PolicyPlayer, breadth_first
from ..episodes import play_episodes

UP, RIGHT, DOWN, LEFT = range(4)
# By cell. Those for 0, 3, 6 and 7 were published; the rest are the safe moves toward the goal.
AUTHORED = np.array([DOWN, DOWN, LEFT, DOWN, DOWN, UP, RIGHT, RIGHT, UP])
SEARCH_LIMIT = 9  # expansions: one a cell

Trial = dict[str, Any]
Controller = Callable[[ThreeByThree, int], Trial]  # plays one trial from a cell

_NO_WORK = {"model_calls": 0, "expansions": 0, "queries": 0}


def _play(world: ThreeByThree, player: Player, start: int) -> Trial:
    (outcome,) = play_episodes(world, player, [Start(0, state=start)], keep_moves=True).outcomes
    assert outcome.positions is not None and outcome.actions is not None
    moves = []
    for cell, command in zip(outcome.positions.tolist(), outcome.actions[:, 0], strict=True):
        after = int(world.rules.successor[cell, command, 0])
        moves.append(
            {
                "cell": cell,
                "command": world.spec.actions.names[command],
                "next_cell": after,
                "reward": float(world.rules.reward[cell, command, 0]),
                "event": {cell: "bump", GOAL: "goal", HAZARD: "hazard"}.get(after, "continue"),
            }
        )
    ending = moves[-1]["event"] if outcome.terminated else "move limit"
    return {"ending": ending, "return": outcome.total_reward, "moves": moves, **_NO_WORK}


def authored(world: ThreeByThree, start: int) -> Trial:
    return _play(world, PolicyPlayer(world, AUTHORED), start)


def search(world: ThreeByThree, start: int, limit: int = SEARCH_LIMIT) -> Trial:
    """It knows the current rules. A cutoff does not show that there is no route."""
    route = breadth_first(world.rules, start, GOAL, limit)
    work = _NO_WORK | {"expansions": route.expansions, "queries": route.queries}
    if route.actions is None:
        return {"ending": "planning cutoff", "return": 0.0, "moves": [], **work}
    policy, cell = np.zeros(world.spec.states, np.int64), start
    for command in route.actions:
        policy[cell] = command
        cell = world.rules.successor[cell, command, 0]
    return _play(world, PolicyPlayer(world, policy), start) | work


def learned(make_player: PlayerMaker) -> Controller:
    def control(world: ThreeByThree, start: int) -> Trial:
        trial = _play(world, make_player(world), start)
        return trial | {"model_calls": len(trial["moves"])}

    return control


def path(trial: Trial) -> str:
    """The cells in order, with a run of bumps counted."""
    moves = trial["moves"]
    cells = [move["cell"] for move in moves[:1]]
    cells += [move["next_cell"] for move in moves if move["event"] != "bump"]
    bumps = sum(move["event"] == "bump" for move in moves)
    return "-".join(map(str, cells)) + f", {bumps} bumps" * bool(bumps)
