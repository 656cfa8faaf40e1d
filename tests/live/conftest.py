import importlib.util
import os
from pathlib import Path

import pytest

from live.pgsim import DEFAULT_PROGRAM


def pytest_runtest_setup(item):
    if item.get_closest_marker("ray") and importlib.util.find_spec("ray") is None:
        pytest.skip("Ray is not installed")


@pytest.fixture
def pgsim_program():
    program = Path(os.environ.get("PGSIM", DEFAULT_PROGRAM))
    if not program.exists():
        pytest.skip(f"{program} is not built")
    return str(program)
