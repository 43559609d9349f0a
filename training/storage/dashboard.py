"""The ready-made layout of TensorBoard's Custom Scalars tab. What shows a collapse comes first."""

import re
from collections.abc import Collection

# Each chart draws the scalars whose names match its pattern.
_CHARTS = {
    "Is it moving?": {
        "Move mass, and the teacher's": "probe/(move_mass|teacher_moves)",
        "Score": "development/score",
        "Move mass by incident": "move_mass/.*",
        "Advantage by action group": "advantage/.*",
        "Size of the dials": "probe/dial_size",
    },
    "Does it move well?": {
        "Aim": "(probe|development)/aim",
        "Recall by action group": "recall/.*",
        "Agreement, and always holding": "agreement/.*",
        "Latching": "probe/latching|latching/.*",
        "Distance from the teacher's dials": "probe/dial_error",
        "Ledger, per minute": "development/(pay|forfeits|.*_costs)",
    },
    "Is learning sound?": {
        "Entropy": "probe/entropy",
        "KL": "learning/kl.*|hand_off/kl_to_clone",
        "Explained variance": "learning/explained_variance",
        "Dead units": "probe/dead_units",
        "Size of the weights": "probe/weight_size",
        "Losses": "loss/.*",
        "Pull toward the teacher": "hand_off/pull",
    },
    "Ladder": {"Mix of rungs": "mix/.*", "Gate margin": "ladder/gate_margin"},
}


def layout(scalars: Collection[str]) -> dict[str, dict[str, list[object]]]:
    """For `Board.add_custom_scalars`, with only the charts that these scalars fill."""
    sections: dict[str, dict[str, list[object]]] = {}
    for section, charts in _CHARTS.items():
        for title, pattern in charts.items():
            if any(re.fullmatch(pattern, name) for name in scalars):
                sections.setdefault(section, {})[title] = ["Multiline", [f"^({pattern})$"]]
    return sections
