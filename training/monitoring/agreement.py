"""How well a student's choices match a teacher's, by action group, so that holds drown nothing.

Probabilities are [rows, options] and labels [rows, parts]. Each part of an action counts as a row.
"""

import numpy as np

from ...arena.world import ActionSpec, Array, Flags, Ints

_MOST_UNGROUPED_OPTIONS = 16


def action_groups(actions: ActionSpec) -> dict[str, Flags]:
    """Which options each group has. In a game with no groups, a few actions are each their own."""
    options = np.arange(sum(actions.choices))
    groups = dict(actions.groups)
    if not groups and 0 < len(options) <= _MOST_UNGROUPED_OPTIONS:
        names = actions.names or options.astype(str).tolist()
        groups = {f"action {name}": (option,) for option, name in enumerate(names)}
    return {name: np.isin(options, members) for name, members in groups.items()}


def options_of(action: Ints, actions: ActionSpec) -> Ints:
    """Each part's choice as a number among all options."""
    return np.asarray(action + actions.firsts)


def by_part(member: Flags, actions: ActionSpec) -> Array:
    """The matrix [options, parts] that turns probabilities into a group's mass in each part."""
    part = np.repeat(np.arange(actions.parts), actions.choices)
    return np.asarray(member[:, None] & (part[:, None] == np.arange(actions.parts)), np.float32)


def ratio(amount: Array, whole: Array) -> float:
    """The ratio of two sums, or NaN if the second is 0."""
    total = float(whole.sum())
    return float(amount.sum()) / total if total else np.nan


def agreement(probabilities: Array, labels: Ints, actions: ActionSpec) -> dict[str, float]:
    """Recall is the mass on a group where the teacher chose from it.

    Direction is the share of that mass on the very move that the teacher chose.
    """
    taught = options_of(labels, actions)
    exact = np.take_along_axis(probabilities, taught, 1)
    figures = {"agreement/exact": float(exact.mean())}
    for name, member in action_groups(actions).items():
        chosen = member[taught]
        mass = probabilities @ by_part(member, actions) * chosen
        figures[f"recall/{name}"] = ratio(mass, chosen)
        if name == "hold":
            figures["agreement/always_hold"] = float(chosen.mean())
        if name == "move":
            figures["agreement/direction_given_move"] = ratio(exact * chosen, mass)
    return figures
