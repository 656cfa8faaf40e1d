"""The keyword arguments of each question, and their way into the library's options."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from . import _core, _launch
from ._sources import Inputs, Path, cluster_sources, json_text, node_descriptions, sources

Job = Mapping[str, Any] | Path


class ImportOptions(TypedDict, total=False):
    nodes: Path | Sequence[str] | None  # Only `compare` takes a table.
    overrides: Mapping[str, str | float] | None
    cluster_name: str | None
    instance_types: Path | Sequence[Path] | None
    full: bool


class ScenarioOptions(ImportOptions, total=False):
    cluster: Inputs | None
    job: Job | Sequence[Job] | None
    arguments: Sequence[str] | None
    only: str | None
    ray: str | None
    threads: int | None


class _SimulationOptions(ScenarioOptions, total=False):
    bugs: Sequence[str] | None
    kill_each_node: bool
    copies: int | None
    policy: str | None
    fixes: bool
    html: Path | bool | None


class _ProgramOptions(TypedDict, total=False):
    module: str | None
    stubs: Sequence[str] | None
    isolated: Sequence[str] | None
    allowed: Sequence[str] | None
    scratch: Path | None
    horizon: float | None
    timeout: float | None


class ExpandOptions(ScenarioOptions, _ProgramOptions, total=False):
    pass


class RunOptions(_SimulationOptions, _ProgramOptions, total=False):
    seed: int | None
    replay: str | None
    trace: bool


class CheckOptions(_SimulationOptions, _ProgramOptions, total=False):
    budget: int | None
    outcomes: bool


class FitOptions(ScenarioOptions, total=False):
    timeout: float | None


class SizeOptions(ScenarioOptions, total=False):
    timeout: float | None
    budget: int | None


class _ContestOptions(TypedDict, total=False):
    policies: str | Sequence[str] | None
    seed: int | None
    seeds: int | None
    plot: Path | bool | None
    threads: int | None


class PackOptions(_ContestOptions, total=False):
    per_seed: bool
    shard: int | None
    shards: int | None


class CompareOptions(ScenarioOptions, _ContestOptions, total=False):
    copies: int | None
    tasks: Path | None
    generate: int | None
    load: float | None
    write_workload: Path | None


def _mapping(name: str, value: object) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise TypeError(f"{name} must be a dictionary, not {type(value).__name__}")
    return value


def _jobs(name: str, value: object) -> list[list[str]]:
    """Each is a step, a job file or a command line."""
    if isinstance(value, str | os.PathLike):
        return [[os.fspath(value)]]
    if isinstance(value, list | tuple) and value:
        return [words for one in value for words in _jobs(name, one)]
    return [[json_text(name, _mapping(name, value))]]


def _overrides(name: str, value: object) -> list[str]:
    return [f"{field}={setting}" for field, setting in _mapping(name, value).items()]


_CONVERSIONS: dict[str, Callable[[str, object], object]] = {
    "cluster": cluster_sources,
    "instance_types": sources,
    "job": _jobs,
    "nodes": node_descriptions,
    "overrides": _overrides,
    "scratch": lambda _, value: os.fspath(value) if isinstance(value, os.PathLike) else value,
}


def check_names(given: Mapping[str, object], known: frozenset[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(sorted(known))}")


def set_option(options: object, name: str, value: object) -> None:
    converted = _CONVERSIONS[name](name, value) if name in _CONVERSIONS else value
    try:
        setattr(options, "jobs" if name == "job" else name, converted)
    except TypeError:
        raise TypeError(f"{name} cannot be {value!r}") from None


def core_options(given: Mapping[str, object]) -> _core.Options:
    options = _core.Options()
    options.json = True
    options.launcher = _launch.command()
    for name, value in given.items():
        if value is not None:
            set_option(options, name, value)
    return options
