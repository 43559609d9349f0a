import os

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
# Threads gain nothing at these sizes, and crawl on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Tests never add to the user's own list of trusted code."""
    os.environ["TUTELAGE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def tiny():
    """Makes a recipe that trains in a moment and owes nothing to the presets."""
    from tutelage.training.recipes.resolve import merged

    base = {
        "format": 1,
        "teacher": "expert",
        "student": {"encoder": [16], "memory": 8},
        "learning": {"games": 8, "window": 16, "reward_scale": 0.02},
        "watching": {"evaluations": 1, "episodes": 2, "probes": False, "guard": False},
        "machine": {"workers": 1, "precision": "float32"},
        "phases": [{"objective": "imitate", "steps": 1024, "minibatch": 4}],
    }
    return lambda **changes: merged(base, changes)
