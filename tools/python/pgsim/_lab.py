"""`pack` and `compare`: placement policies side by side."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import InputError
from ._options import CompareOptions, PackOptions, check_names, core_options, set_option
from ._outputs import destination, log_notes, raise_errors
from ._sources import Inputs, Path, sources

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class PackingRow:
    """One policy on one trace. `data` is what `--format json` prints for it."""

    trace: str
    policy: str
    seed: int
    allocation: list[float] = field(repr=False)  # Percent of the GPUs, by percent of load to 130.
    data: dict[str, Any] = field(repr=False)


class Packing:
    """The answer of `pack`. It prints as the command's table, and iterates over its rows."""

    def __init__(self, results: list[_core.PackResult]) -> None:
        self._results = results

    @cached_property
    def rows(self) -> list[PackingRow]:
        return [
            PackingRow(one.trace, one.policy, one.seed, one.allocation, json.loads(one.json))
            for one in self._results
        ]

    @property
    def csv(self) -> str:
        return "".join(one.csv for one in self._results)

    @property
    def svg(self) -> str:
        """The plot of allocation against load."""
        return _core.pack_plot(self._results)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for one in self._results for note in one.notes))

    def __iter__(self) -> Iterator[PackingRow]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return "".join(one.text for one in self._results).rstrip("\n")


class Comparison:
    """The answer of `compare`. It prints as the command's tables."""

    def __init__(self, result: _core.CompareResult) -> None:
        self._result = result

    @cached_property
    def workloads(self) -> list[dict[str, Any]]:
        """What `--format json` prints for each scenario, or for the one trace."""
        return [json.loads(line) for line in self._result.json.split("\n") if line]

    @property
    def data(self) -> dict[str, Any]:
        """The one workload."""
        if len(self.workloads) != 1:
            raise ValueError(f"this holds {len(self.workloads)} workloads; read `workloads`")
        return self.workloads[0]

    @property
    def csv(self) -> str:
        return self._result.csv

    @property
    def svg(self) -> str:
        """The plot of allocation against load."""
        if not self._result.svg:
            raise ValueError("no plot was made; give compare plot=True, or the path to write")
        return self._result.svg

    @property
    def notes(self) -> list[str]:
        return self._result.notes

    def __repr__(self) -> str:
        return self._result.text.rstrip("\n")


def pack(nodes: Path, tasks: Path | Sequence[Path], **options: Unpack[PackOptions]) -> Packing:
    """When a trace fills a cluster, how many GPUs does each policy put to use?"""
    check_names(options, PackOptions.__optional_keys__)
    given = {name: value for name, value in options.items() if value is not None}
    plot = destination("plot", given.pop("plot", None))
    packing = _core.PackOptions()
    packing.nodes = _table("nodes", nodes)
    packing.tasks = sources("tasks", tasks)
    for name, value in given.items():
        set_option(packing, name, _policies(value) if name == "policies" else value)
    results = _core.pack(packing)
    answer = Packing(results)
    log_notes(answer.notes)
    raise_errors((one.error for one in results), (one.status for one in results))
    if plot:
        plot.write_text(answer.svg, encoding="utf-8")
    return answer


def compare(scenario: Inputs | None = None, **options: Unpack[CompareOptions]) -> Comparison:
    """With policies side by side on one workload, what does Ray's heuristic cost?"""
    check_names(options, CompareOptions.__optional_keys__)
    given = {name: value for name, value in options.items() if value is not None}
    comparing = _core.CompareOptions()
    comparing.plot = bool(given.get("plot"))
    plot = destination("plot", given.pop("plot", None))
    folder = destination("write_workload", given.pop("write_workload", None))
    if folder and "generate" not in given:
        raise InputError("write_workload needs generate")
    if _names_a_table(given.get("nodes")):
        comparing.nodes = _table("nodes", given.pop("nodes"))
    if "tasks" in given:
        comparing.tasks = _table("tasks", given.pop("tasks"))
    if "policies" in given:
        set_option(comparing, "policies", _policies(given.pop("policies")))
    for name in given.keys() & {"generate", "load", "seeds"}:
        set_option(comparing, name, given.pop(name))
    scenarios = [] if scenario is None else sources("scenario", scenario)
    result = _core.compare(scenarios, core_options(given), comparing)
    log_notes(result.notes)
    raise_errors(result.errors, [result.status])
    if plot:
        plot.write_text(result.svg, encoding="utf-8")
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for file in result.workload:
            (folder / file.name).write_text(file.content, encoding="utf-8")
    return Comparison(result)


def _table(name: str, given: object) -> _core.Source:
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a CSV table, not {type(given).__name__}")
    return sources(name, given)[0]


def _names_a_table(nodes: object) -> bool:
    if isinstance(nodes, str):
        return nodes.endswith((".csv", ".tsv")) or os.path.exists(nodes)
    return isinstance(nodes, os.PathLike)


def _policies(given: object) -> object:
    # The library takes an empty list for all of them.
    if isinstance(given, Sequence) and not given:
        raise InputError("policies: the list is empty")
    return given.split(",") if isinstance(given, str) else given
