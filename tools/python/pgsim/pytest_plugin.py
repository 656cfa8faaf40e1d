"""Collects scenario files as tests, shows whole reports, and moves a suite onto the simulator.

pytest loads this into every run where pgsim is installed, so it imports the rest of pgsim only for
a run that uses it.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from . import _core

_SUFFIXES = {".json", ".jsonl", ".yaml", ".yml"}
_HAS_PATHLIB = hasattr(pytest, "version_tuple")  # Both came with pytest 7.


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "pgsim_files",
        type="args",
        help="glob patterns of scenario files (default: files that look like scenarios)",
    )
    _add_suite_options(parser.getgroup("pgsim"))


def _add_suite_options(group: pytest.OptionGroup) -> None:
    group.addoption("--pgsim", action="store_true", help="run the tests on a simulated Ray cluster")
    group.addoption("--pgsim-cluster", metavar="FILE", help="the cluster that ray.init() finds")
    group.addoption(
        "--pgsim-nodes", metavar="NODES", action="append", default=[], help="as pgsim's --nodes"
    )
    group.addoption(
        "--pgsim-seed", metavar="N", type=int, default=1, help="picks among what Ray allows"
    )
    group.addoption(
        "--pgsim-timeout", metavar="SECONDS", type=float, help="real time for each test"
    )
    group.addoption(
        "--pgsim-stub", metavar="PACKAGE", action="append", default=[], help="as pgsim's --stub"
    )
    group.addoption(
        "--pgsim-allow", metavar="WHAT", action="append", default=[], help="as pgsim's --allow"
    )


def _is_simulated() -> bool:
    return "pgsim._simulator.testing" in sys.modules


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    """Starts pytest again on the simulated machine, before a conftest.py can import Ray."""
    given = early_config.known_args_namespace
    if given.pgsim and not _is_simulated():
        from . import _launch

        request = {
            "cluster": [{"name": given.pgsim_cluster, "text": None}] if given.pgsim_cluster else [],
            "nodes": given.pgsim_nodes,
            "seed": given.pgsim_seed,
            "timeout": given.pgsim_timeout,
            "stubs": [name for names in given.pgsim_stub for name in names.split(",")],
            "allowed": [name for names in given.pgsim_allow for name in names.split(",")],
        }
        words = [
            *_launch.command(),
            "pytest",
            json.dumps(request),
            *map(str, early_config.invocation_params.args),
        ]
        os.execv(words[0], words)
    yield


@pytest.fixture
def pgsim_cluster() -> Iterator[Any]:
    """A simulated cluster: start it from a file, lose its nodes, and read its placements."""
    if not _is_simulated():
        pytest.fail("the fixture pgsim_cluster needs pytest --pgsim", pytrace=False)
    from ._simulator.fixture import SimulatedCluster

    cluster = SimulatedCluster()
    yield cluster
    cluster.shutdown()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pgsim: a scenario that pgsim checks")
    config.pluginmanager.register(_Search() if _HAS_PATHLIB else _SearchInPytest6(), "pgsim-search")


class _Search:
    def __init__(self) -> None:
        self._has_scenarios = False
        self._doubtful: set[Path] = set()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
        is_taken = self._takes(file_path, parent.config, parent.session.isinitpath(file_path))
        return ScenarioFile.from_parent(parent, path=file_path) if is_taken else None

    def _takes(self, path: Path, config: pytest.Config, is_named: bool) -> bool:
        if path.suffix not in _SUFFIXES:
            return False
        if patterns := config.getini("pgsim_files"):
            return any(path.match(pattern) for pattern in patterns)
        from ._recognition import Likeness, likeness_to_scenario

        likeness = likeness_to_scenario(path)
        if likeness is Likeness.SOME and not is_named:
            self._doubtful.add(path)
            return False
        self._has_scenarios |= likeness is not Likeness.NONE
        return likeness is not Likeness.NONE

    def pytest_report_collectionfinish(self) -> list[str]:
        if not self._has_scenarios:
            return []
        return [
            f"pgsim: left out {path}, which only resembles a scenario; `pgsim check` on it says why"
            for path in sorted(self._doubtful)
        ]


class _SearchInPytest6(_Search):
    def pytest_collect_file(self, path: Any, parent: pytest.Collector) -> ScenarioFile | None:
        is_taken = self._takes(Path(path), parent.config, parent.session.isinitpath(path))
        return ScenarioFile.from_parent(parent, fspath=path) if is_taken else None


class ScenarioFile(pytest.File):
    @property
    def file(self) -> Path:
        return self.path if _HAS_PATHLIB else Path(self.fspath)

    def collect(self) -> Iterator[pytest.Item]:
        # Expanding names the same scenarios as checking does, in the same order, with no search.
        for index, case in enumerate(self._answer("EXPAND")):
            yield ScenarioItem.from_parent(self, name=case.name or f"scenario{index}", index=index)

    @cached_property
    def checked(self) -> list[_core.Result]:
        return self._answer("CHECK")

    def _answer(self, question: str) -> list[_core.Result]:
        try:
            from . import _core
        except ImportError as error:
            raise self.CollectError(f"pgsim's native module cannot be loaded: {error}") from None
        source = _core.Source(os.fsencode(self.file), None)
        return _core.answer(getattr(_core.Question, question), [source], _core.Options())


class ScenarioItem(pytest.Item):
    parent: ScenarioFile

    def __init__(self, *, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._index = index
        self.add_marker("pgsim")

    def runtest(self) -> None:
        from . import _core

        case = self.parent.checked[self._index]
        self.add_report_section("call", "notes", "\n".join(case.notes))
        if case.status != _core.Status.PASSED:
            pytest.fail(case.error or case.text, pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return str(self.parent.file), 0, self.name


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """pytest cuts the message of `assert result.always, result` short, so this adds all of it."""
    outcome = yield
    results = sys.modules.get("pgsim._results")
    if results is None or call.excinfo is None or not call.excinfo.errisinstance(AssertionError):
        return
    for name, value in call.excinfo.traceback[-1].locals.items():
        if issubclass(type(value), results.Result) and name.isidentifier():
            outcome.get_result().sections.append((f"pgsim report: {name}", str(value)))
