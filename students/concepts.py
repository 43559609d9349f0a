"""The concept agent, which learns what things are worth from counts and averages alone.

It follows loyality7/non-neural-agent. An agent is one record, so a copy of it is a saved agent.
A concept is a colour, or for an agent that clusters, a cluster of noisy colours.
"""

import math
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ..arena.dice import normal, uniform, whole
from ..arena.kernel import kernel
from ..arena.small.concepts import COLOURS, NOTHING, SIDE, Action, neighbour
from ..arena.world import Array

WINDOW = 40  # meals
MAX_CONCEPTS = 64
DISCOUNT = 0.9
SWEEPS = 50
HABIT_MEALS = 5
NOISE = 0.12
CLUSTER_RADIUS = 0.5
# By colour. Yellow's is ours: the published noisy layout has no key.
PALETTE = np.array([[0.9, 0.1, 0.2], [0.1, 0.1, 0.9], [0.1, 0.9, 0.1], [0.9, 0.9, 0.1]])


class Values(IntEnum):
    """What the agent attaches a value to."""

    NONE = 0  # it eats what it stands on, and otherwise wanders
    CELL = 1
    CONCEPT = 2
    CONCEPT_AND_KEY = 3
    PLANNED = 4  # concept and key, by value iteration


class Eyes(IntEnum):
    EXACT = 0
    ORACLE = 1  # noisy, matched to the nearest true colour
    CLUSTERING = 2


class Curiosity(IntEnum):
    """What it does when it sees nothing worth having. Each includes the one before."""

    NONE = 0
    CONCEPTS = 1  # approach the least tasted
    CELLS = 2  # with nothing in sight, enter the least visited
    LIVE_CELLS = 3  # and go on counting visits in tests


@dataclass(frozen=True)
class Traits:
    values: Values = Values.CONCEPT
    lifetime: bool = False  # average over all meals instead of a window
    habit: bool = False
    eyes: Eyes = Eyes.EXACT
    curiosity: Curiosity = Curiosity.NONE


# What is known of one concept, with or without the key.
_BELIEF = [
    ("meals", "i8"),
    ("total", "i8"),  # of all changes in energy
    ("changes", "i8", WINDOW),
    ("keys", "i8", WINDOW),  # whether the key was held afterwards
    ("value", "f8"),
    ("good_meals", "i8", SIDE * SIDE),  # by cell
    ("habit_cell", "i8"),
]
_PLACE = [("visits", "i8"), ("paid", "i8"), ("first_meal", "i8")]
_CLUSTER = [("centre", "f8", 3), ("sightings", "i8")]
AGENT = np.dtype(
    [
        *((name, "i8") for name in asdict(Traits())),
        ("dice", "u8"),
        ("meals", "i8"),
        ("concepts", "i8"),
        ("seen", "f8", 3),  # the latest noisy colour
        ("beliefs", _BELIEF, (MAX_CONCEPTS, 2)),
        ("places", _PLACE, SIDE * SIDE),
        ("clusters", _CLUSTER, MAX_CONCEPTS),
    ]
)


def new_agent(traits: Traits) -> Array:
    agent = np.zeros(1, AGENT)
    for name, trait in asdict(traits).items():
        agent[name] = trait
    agent["beliefs"]["habit_cell"] = NOTHING
    agent["concepts"] = 0 if traits.eyes is Eyes.CLUSTERING else COLOURS
    agent["clusters"]["centre"][0, :COLOURS] = PALETTE
    return agent


@kernel
def _recognise(agent: Any, colour: int) -> int:
    for channel in range(3):
        agent.seen[channel] = PALETTE[colour, channel] + NOISE * normal(agent)
    nearest, least = 0, math.inf
    for concept in range(agent.concepts):
        square = 0.0
        for channel in range(3):
            square += (agent.clusters[concept].centre[channel] - agent.seen[channel]) ** 2
        if square < least:
            nearest, least = concept, square
    if agent.eyes == Eyes.CLUSTERING:
        if least > CLUSTER_RADIUS**2 and agent.concepts < MAX_CONCEPTS:
            nearest = agent.concepts
            agent.concepts += 1
        cluster = agent.clusters[nearest]
        cluster.sightings += 1
        for channel in range(3):
            gap = agent.seen[channel] - cluster.centre[channel]
            cluster.centre[channel] += gap / cluster.sightings
    return nearest


@kernel
def perceive(agent: Any, sight: Any) -> None:
    """Replace the colours in `sight` with the agent's own concepts."""
    if agent.eyes != Eyes.EXACT:
        for thing in sight.things[: sight.count]:
            thing.colour = _recognise(agent, thing.colour)


@kernel
def underfoot(sight: Any) -> int:
    for thing in sight.things[: sight.count]:
        if thing.x == sight.x and thing.y == sight.y:
            return int(thing.colour)
    return NOTHING


@kernel
def _belief(agent: Any, concept: int, key: int) -> Any:
    return agent.beliefs[concept, key if agent.values >= Values.CONCEPT_AND_KEY else 0]


@kernel
def _approach(agent: Any, sight: Any, cell: int) -> int:
    """A random one of the moves that shorten the way to another cell."""
    y, x = divmod(cell, SIDE)
    if y == sight.y or (x != sight.x and uniform(agent) < 0.5):
        return Action.RIGHT.value if x > sight.x else Action.LEFT.value
    return Action.DOWN.value if y > sight.y else Action.UP.value


@kernel
def _best_paid_cell(agent: Any) -> int:
    best, paid, first = NOTHING, 1, 0
    for cell, place in enumerate(agent.places):
        if place.paid > paid or (place.paid == paid and place.first_meal < first):
            best, paid, first = cell, place.paid, place.first_meal
    return best


@kernel
def _habit_cell(agent: Any, key: int) -> int:
    cell, best = NOTHING, -math.inf
    for concept in range(agent.concepts):
        belief = _belief(agent, concept, key)
        if belief.meals and belief.value > best:
            cell, best = belief.habit_cell, belief.value
    return cell


@kernel
def _best_in_sight(agent: Any, sight: Any) -> int:
    cell, best = NOTHING, 0.05 if agent.values == Values.PLANNED else 1.0
    for thing in sight.things[: sight.count]:
        value = _belief(agent, thing.colour, sight.key).value
        if value > best:
            cell, best = thing.y * SIDE + thing.x, value
    return cell


@kernel
def _least_tasted_in_sight(agent: Any, sight: Any) -> int:
    cell, fewest = NOTHING, WINDOW + 1
    for thing in sight.things[: sight.count]:
        stored = min(_belief(agent, thing.colour, sight.key).meals, WINDOW)
        if stored < fewest:
            cell, fewest = thing.y * SIDE + thing.x, stored
    return cell


@kernel
def _least_visited_move(agent: Any, sight: Any) -> int:
    chosen, fewest, ties = 0, math.inf, 0
    for move in range(4):
        x, y = neighbour(sight.x, sight.y, move)
        visits = agent.places[y * SIDE + x].visits
        if visits < fewest:
            fewest, ties = visits, 0
        if visits == fewest:
            ties += 1
            chosen = move if whole(agent, 1, ties) == 1 else chosen
    return chosen


@kernel
def _target(agent: Any, sight: Any) -> int:
    if agent.values == Values.NONE:
        return NOTHING
    if agent.values == Values.CELL:
        return _best_paid_cell(agent)
    cell = _habit_cell(agent, sight.key) if agent.habit else NOTHING
    if cell == NOTHING or cell == sight.y * SIDE + sight.x:
        cell = _best_in_sight(agent, sight)
    if cell == NOTHING and agent.curiosity >= Curiosity.CONCEPTS:
        cell = _least_tasted_in_sight(agent, sight)
    return cell


@kernel
def decide(agent: Any, sight: Any, learning: bool) -> int:
    here = sight.y * SIDE + sight.x
    if learning or agent.curiosity == Curiosity.LIVE_CELLS:
        agent.places[here].visits += 1
    if underfoot(sight) != NOTHING:
        return Action.EAT.value
    cell = _target(agent, sight)
    if cell != NOTHING and cell != here:
        return _approach(agent, sight, cell)
    if agent.curiosity >= Curiosity.CELLS:
        return _least_visited_move(agent, sight)
    return whole(agent, 0, 3)


@kernel
def _recent_mean(belief: Any, window: Array) -> float:
    return float(window.sum() / min(belief.meals, WINDOW))


@kernel
def digest(agent: Any, sight: Any, change: int, key_after: int) -> None:
    """Learn from eating what was underfoot in `sight`."""
    belief = _belief(agent, underfoot(sight), sight.key)
    belief.changes[belief.meals % WINDOW] = change
    belief.keys[belief.meals % WINDOW] = key_after
    belief.meals += 1
    belief.total += change
    if agent.lifetime:
        belief.value = belief.total / belief.meals
    elif agent.values != Values.PLANNED:
        belief.value = _recent_mean(belief, belief.changes)
    here = sight.y * SIDE + sight.x
    belief.good_meals[here] += belief.value > 0
    if belief.good_meals[here] >= HABIT_MEALS:
        belief.habit_cell = here
    agent.meals += 1
    place = agent.places[here]
    place.paid = change
    place.first_meal = place.first_meal or agent.meals


@kernel
def _back_up(agent: Any, key: int, keyless: float, keyed: float) -> float:
    """Value each tried concept from the two states' values, and return the best, at least 0."""
    best = 0.0
    for concept in range(agent.concepts):
        belief = agent.beliefs[concept, key]
        if belief.meals:
            chance = _recent_mean(belief, belief.keys)
            ahead = chance * keyed + (1 - chance) * keyless
            belief.value = _recent_mean(belief, belief.changes) + DISCOUNT * ahead
            best = max(best, belief.value)
    return best


@kernel
def plan(agent: Any) -> None:
    """Value iteration over two states, without the key and with it."""
    if agent.values == Values.PLANNED:
        keyless, keyed = 0.0, 0.0
        for _ in range(SWEEPS + 1):  # the last turns the states' values into the concepts'
            keyless, keyed = _back_up(agent, 0, keyless, keyed), _back_up(agent, 1, keyless, keyed)
