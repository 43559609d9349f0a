import os

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Tests never add to the user's own list of trusted code."""
    os.environ["TUTELAGE_HOME"] = str(tmp_path_factory.mktemp("home"))
