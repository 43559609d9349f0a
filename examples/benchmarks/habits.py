"""How often arena players stride, by the time since they last watched an incident.

python examples/benchmarks/habits.py honest runs/001
"""

import sys

import numpy as np

from tutelage.arena.panda.rules import ACTIONS, RULES
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.seeds import Purpose
from tutelage.training.episodes import Quota, fresh_starts
from tutelage.training.monitoring.sightings import incident_of
from tutelage.training.players import find_player
from tutelage.training.processes.threads import single_threaded
from tutelage.training.rollout import Record, Rollout

GAMES = 512
SECONDS = (0, 2, 5, 10, 20)  # where each span begins


def stride_shares(player):
    world = PandaWorld(GAMES)
    quota = Quota(world, fresh_starts(0, Purpose.EVALUATION, GAMES))
    rollout = Rollout(world, find_player(player).make(world), quota)
    record = Record(world, 1, with_truth=True)
    since = np.full(GAMES, np.inf)
    strides, decisions = np.zeros((2, len(SECONDS)))
    while not quota.met:
        rollout.step(record)
        watching = incident_of(record.truth[0])["attending"] > 0
        since = np.where(watching, 0, since + 1 / RULES.decisions_per_second)
        between = ~watching & np.isfinite(since)
        span = np.digitize(since[between], SECONDS) - 1
        np.add.at(decisions, span, 1)
        np.add.at(strides, span, np.isin(record.action[0, between, 0], ACTIONS.groups["move"]))
    return strides / decisions


if __name__ == "__main__":
    print("from second:", *SECONDS)
    with single_threaded():
        for name in sys.argv[1:]:
            print(name, *(f"{share:.0%}" for share in stride_shares(name)))
