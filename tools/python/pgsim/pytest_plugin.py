"""Collects scenario files as tests, and shows the whole report when an assertion on one fails."""

import os
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from . import _core
from ._results import Result
from ._sources import sources

_SUFFIXES = {".json", ".jsonl", ".yaml", ".yml"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "pgsim_files",
        type="args",
        help="glob patterns of scenario files (default: files that look like scenarios)",
    )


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
