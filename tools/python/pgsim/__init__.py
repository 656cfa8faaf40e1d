"""A simulator of Ray's placement-group scheduler.

    result = pgsim.check(cluster="raycluster.yaml", job={"op": "vllm", "tensor_parallel_size": 4})
    assert result.always, result

A scenario is a path, a dictionary, or a list of those. `run`, `check` and `expand` also take the
path of a Ray program. Keyword arguments are the options of the command of the same name.
Bad input raises `InputError`.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from . import _core
from ._errors import Error, InputError, InternalError
from ._options import (
    CheckOptions,
    ExpandOptions,
    FitOptions,
    ImportOptions,
    RunOptions,
    SizeOptions,
    core_options,
)
from ._results import CheckResult, Result
from ._sources import Inputs, cluster_sources, sources

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "RAY_VERSION",
    "CheckResult",
    "Error",
    "InputError",
    "InternalError",
    "Result",
    "__version__",
    "check",
    "expand",
    "fit",
    "import_cluster",
    "run",
    "size",
    "snapshot",
]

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
        logging.getLogger(__name__).warning("%s", gap)
    return taken


def _ask(
    question: _core.Question,
    given: Inputs | None,
    keywords: Mapping[str, object],
    known: Any,
    result_type: type[_ResultT],
) -> _ResultT:
    options = core_options(keywords, known.__optional_keys__)
    if given is None:
        inputs = []
    elif question == _core.Question.IMPORT:
        inputs = cluster_sources("cluster", given)
    else:
        inputs = sources("scenario", given)
    cases = _core.answer(question, inputs, options)
    result = result_type(cases, options)
    for note in result.notes:
        logging.getLogger(__name__).warning("note: %s", note)
    if errors := "\n".join(case.error for case in cases if case.error):
        is_internal = any(case.status == _core.Status.INTERNAL_ERROR for case in cases)
        raise InternalError(errors) if is_internal else InputError(errors)
    return result
