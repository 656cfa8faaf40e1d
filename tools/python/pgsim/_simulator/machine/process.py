"""A simulated process: state that is swapped in whenever one of its threads gets the turn."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol

from .sites import Site

ABSENT: Any = object()
# Beyond any pid of Linux, so that none can reach a real process.
FIRST_PID = 5_000_000

_pids = itertools.count(FIRST_PID)
real_chdir = os.chdir


@dataclass(frozen=True)
class Host:
    address: str = "127.0.0.1"
    name: str = "localhost"
    uptime: float = 1000.0


class Process:
    def __init__(self, host: Host, environment: dict[str, str], folder: str) -> None:
        self.pid = next(_pids)
        self.alive = True
        self.host = host
        self.environment = {
            os.fsencode(key): os.fsencode(value) for key, value in environment.items()
        }
        self.folder = folder
        self.label = "the driver"
        self.key = 0  # Of the call that it runs, for the pacer.
        self.site = Site()  # The line that made it, or that it now works for.
        self.is_driver = False
        self.parent: Process | None = None
        self.modules: dict[str, ModuleType | None] = {}  # Those that it does not share.
        self.exit_hooks: list[Callable[[], object]] = []
        self.on_death: Callable[[int], None] = lambda status: None
        self.saved: list[Any] = []
        self.locals: dict[object, Any] = {}  # For the other modules here.
        everyone[self.pid] = self

    def variable(self, name: str) -> str | None:
        value = self.environment.get(os.fsencode(name))
        return None if value is None else os.fsdecode(value)


everyone: dict[int, Process] = {}


class Namespace(Protocol):
    def get(self, key: str, default: Any, /) -> Any: ...
    def pop(self, key: str, default: Any, /) -> Any: ...
    def __setitem__(self, key: str, value: Any, /) -> None: ...


class Attributes:
    """An object as a namespace, for attributes that its dictionary does not let one set."""

    def __init__(self, owner: object) -> None:
        self._owner = owner

    def get(self, key: str, default: Any) -> Any:
        return vars(self._owner) if key == "__dict__" else vars(self._owner).get(key, default)

    def pop(self, key: str, default: Any) -> None:
        if key in vars(self._owner):
            delattr(self._owner, key)

    def __setitem__(self, key: str, value: Any) -> None:
        setattr(self._owner, key, value)


_places: list[tuple[Namespace, str]] = []
_makers: list[Callable[[Process], Any]] = []
# For state that no name holds. Each gets the process that leaves, and the one that comes.
swap_hooks: list[Callable[[Process, Process], None]] = []


def keep_apart(
    namespace: Namespace, key: str, make: Callable[[Process], Any] | None = None
) -> None:
    """Gives each process its own value, which starts as the present one or as `make` says."""
    if make is None:
        first = namespace.get(key, ABSENT)
        is_container = type(first) in (dict, list, set)
        first = first.copy() if is_container else first

        def make(_: Process) -> Any:
            return first.copy() if is_container else first

    _places.append((namespace, key))
    _makers.append(make)


def swap(old: Process, new: Process) -> None:
    old.saved = [namespace.get(key, ABSENT) for namespace, key in _places]
    new.saved += [make(new) for make in _makers[len(new.saved) :]]
    for (namespace, key), before, value in zip(_places, old.saved, new.saved, strict=True):
        if value is before:
            continue
        if value is ABSENT:
            namespace.pop(key, None)
        else:
            namespace[key] = value
    new.saved = []
    for name in old.modules:
        old.modules[name] = sys.modules.pop(name, None)
    for name, module in new.modules.items():
        if module is not None:
            sys.modules[name] = module
    if new.folder != old.folder and os.path.isdir(new.folder):
        real_chdir(new.folder)
    for hook in swap_hooks:
        hook(old, new)
