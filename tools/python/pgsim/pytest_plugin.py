"""Collects scenario files as tests, shows whole reports, and moves a suite onto the simulator."""

import json
import os
import sys
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from . import _core, _launch
from ._results import Result
from ._sources import sources

_SUFFIXES = {".json", ".jsonl", ".yaml", ".yml"}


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


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in _SUFFIXES:
        return None
    patterns: list[str] = parent.config.getini("pgsim_files")
    is_scenario = (
        any(file_path.match(pattern) for pattern in patterns)
        if patterns
        else _core.holds_scenario(os.fsencode(file_path))
    )
    return ScenarioFile.from_parent(parent, path=file_path) if is_scenario else None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        # Expanding names the same scenarios as checking does, in the same order, with no search.
        for index, case in enumerate(self._answer(_core.Question.EXPAND)):
            yield ScenarioItem.from_parent(self, name=case.name or f"scenario{index}", index=index)

    @cached_property
    def checked(self) -> list[_core.Result]:
        return self._answer(_core.Question.CHECK)

    def _answer(self, question: _core.Question) -> list[_core.Result]:
        return _core.answer(question, sources("scenario", self.path), _core.Options())


class ScenarioItem(pytest.Item):
    parent: ScenarioFile

    def __init__(self, *, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._index = index
        self.add_marker("pgsim")

    def runtest(self) -> None:
        case = self.parent.checked[self._index]
        self.add_report_section("call", "notes", "\n".join(case.notes))
        if case.status != _core.Status.PASSED:
            pytest.fail(case.error or case.text, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """pytest cuts the message of `assert result.always, result` short, so this adds all of it."""
    outcome = yield
    if call.excinfo is None or not call.excinfo.errisinstance(AssertionError):
        return
    for name, value in call.excinfo.traceback[-1].locals.items():
        if issubclass(type(value), Result) and name.isidentifier():
            outcome.get_result().sections.append((f"pgsim report: {name}", str(value)))
