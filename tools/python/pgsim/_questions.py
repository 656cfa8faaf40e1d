"""The commands that answer a question about scenarios."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from . import _core
from ._options import (
    CheckOptions,
    ExpandOptions,
    FitOptions,
    ImportOptions,
    RunOptions,
    SizeOptions,
    check_names,
    core_options,
)
from ._outputs import destination, log_notes, raise_errors
from ._results import CheckResult, Result
from ._sources import Inputs, cluster_sources, sources

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__: str = _core.version()
RAY_VERSION: str = _core.modelled_ray_version()

_ResultT = TypeVar("_ResultT", bound=Result)


def run(scenario: Inputs | None = None, **options: Unpack[RunOptions]) -> Result:
    """Where does everything land in one run?"""
    return _ask(_core.Question.RUN, scenario, options, RunOptions, Result)


def check(scenario: Inputs | None = None, **options: Unpack[CheckOptions]) -> CheckResult:
    """Over every run that Ray allows, does the scenario pass always, sometimes or never?"""
    return _ask(_core.Question.CHECK, scenario, options, CheckOptions, CheckResult)


def fit(scenario: Inputs | None = None, **options: Unpack[FitOptions]) -> Result:
    """Could any scheduler place all the groups at once?"""
    return _ask(_core.Question.FIT, scenario, options, FitOptions, Result)


def size(scenario: Inputs | None = None, **options: Unpack[SizeOptions]) -> Result:
    """Which is the cheapest cluster on which the scenario always passes?"""
    return _ask(_core.Question.SIZE, scenario, options, SizeOptions, Result)


def expand(scenario: Inputs | None = None, **options: Unpack[ExpandOptions]) -> Result:
    """Which groups and actors does the job submit?"""
    return _ask(_core.Question.EXPAND, scenario, options, ExpandOptions, Result)


def import_cluster(cluster: Inputs | None = None, **options: Unpack[ImportOptions]) -> Result:
    """Which nodes does this cluster file, dump or snapshot describe?"""
    return _ask(_core.Question.IMPORT, cluster, options, ImportOptions, Result)


def snapshot(address: str, *, timeout: float = 60) -> dict[str, Any]:
    """What does the cluster at this address hold, and what waits? Give the result to `check`."""
    # It would bring `ssl` and `socket` into every simulated program before they are replaced.
    from ._snapshot import taking

    if not isinstance(address, str):
        raise TypeError(f"address must be a text, not {type(address).__name__}")
    taken = taking.take(address, timeout)
    for gap in taken["incomplete"]:
        logging.getLogger("pgsim").warning("%s", gap)
    return taken


def _ask(
    question: _core.Question,
    given: Inputs | None,
    keywords: Mapping[str, object],
    known: Any,
    result_type: type[_ResultT],
) -> _ResultT:
    check_names(keywords, known.__optional_keys__)
    page = destination("html", keywords.get("html"))
    options = core_options({name: value for name, value in keywords.items() if name != "html"})
    options.page = bool(keywords.get("html"))
    if given is None:
        inputs = []
    elif question == _core.Question.IMPORT:
        inputs = cluster_sources("cluster", given)
    else:
        inputs = sources("scenario", given)
    cases = _core.answer(question, inputs, options)
    result = result_type(cases, options)
    log_notes(result.notes)
    # Even for bad input, so that an earlier page does not pass for this one.
    if page:
        page.write_text(result.html, encoding="utf-8")
    raise_errors((case.error for case in cases), (case.status for case in cases))
    return result
