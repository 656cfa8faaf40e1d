import shutil
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture
def scenarios() -> Path:
    return Path(__file__).parents[2] / "scenarios"


@pytest.fixture
def beside_raycluster(scenarios: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copy(scenarios / "clusters/raycluster.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
