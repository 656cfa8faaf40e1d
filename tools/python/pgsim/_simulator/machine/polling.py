"""Waits that the kernel is not told the end of, and that would keep every other thread from its
turn: for descriptors, for locks on files, and loops that spin on a flag.
"""

from __future__ import annotations

import concurrent.futures
import contextlib
import fcntl
import functools
import math
import os
import queue
import select
import selectors
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import guard
from .clocks import Builtin
from .kernel import kernel, real_ident
from .process import Process
from .sites import Author, author_of

_SHORTEST_PAUSE, _PAUSE_SHARE = 1e-3, 0.1  # Of the time waited so far.
_COST_OF_A_LOOK = 1e-4
_LOOKS = ("is_set", "locked", "is_alive", "done", "empty", "full", "qsize", "get_nowait")


def _poll(is_ready: Callable[[], object], what: str, timeout: float | None) -> None:
    began = kernel.now
    end = math.inf if timeout is None else began + timeout
    is_users = timeout is not None and kernel.runs_for_user(sys._getframe())
    kernel.spend(_COST_OF_A_LOOK)
    while not is_ready() and (left := end - kernel.now) > 0:
        pause = max(_SHORTEST_PAUSE, _PAUSE_SHARE * (kernel.now - began))
        kernel.block(what, min(pause, left), left if is_users else None)


def _is_real() -> bool:
    """Whether the wait may end by something outside the simulation."""
    is_sealed = guard.guards("network") and guard.guards("subprocess")
    return not is_sealed or real_ident() != kernel.current.ident


def _selecting(real: Callable[..., Any]) -> Builtin:
    def simulated(reads: Any, writes: Any, errors: Any, timeout: float | None = None) -> Any:
        if _is_real():
            return real(reads, writes, errors, timeout)
        _poll(lambda: any(real(reads, writes, errors, 0)), "select", timeout)
        return real(reads, writes, errors, 0)

    return Builtin("select", "select", simulated)


def _selecting_with(real: Callable[..., Any]) -> Callable[..., Any]:
    def simulated(self: selectors.BaseSelector, timeout: float | None = None) -> Any:
        if _is_real():
            return real(self, timeout)
        _poll(lambda: real(self, 0), "select", timeout)
        return real(self, 0)

    return simulated


_real_flock = fcntl.flock


def _flock(file: Any, operation: int) -> None:
    descriptor = file if isinstance(file, int) else file.fileno()

    def takes_it() -> bool:
        with contextlib.suppress(BlockingIOError):
            _real_flock(descriptor, operation | fcntl.LOCK_NB)
            return True
        return False

    if operation & (fcntl.LOCK_NB | fcntl.LOCK_UN):
        _real_flock(descriptor, operation)
    else:
        _poll(takes_it, "a lock on a file", None)
    _holders[descriptor] = (kernel.current.process, os.fstat(descriptor).st_ino)


# By descriptor, with the file's inode, since the number is used again once it is closed.
_holders: dict[int, tuple[Process, int]] = {}


def _unlock_files_of(process: Process) -> None:
    for descriptor, (holder, inode) in list(_holders.items()):
        if holder is process:
            del _holders[descriptor]
            with contextlib.suppress(OSError):
                if os.fstat(descriptor).st_ino == inode:
                    _real_flock(descriptor, fcntl.LOCK_UN)


def _costing_time(look: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(look)
    def costly(self: Any) -> Any:
        if author_of(sys._getframe(1).f_code.co_filename)[0] is Author.USER:
            kernel.spend(_COST_OF_A_LOOK)
        return look(self)

    return costly


def install() -> None:
    vars(select).update(select=_selecting(select.select))
    for kind in selectors.PollSelector, selectors.EpollSelector:
        kind.select = _selecting_with(kind.select)  # type: ignore[method-assign]
    vars(fcntl).update(flock=Builtin("fcntl", "flock", _flock))
    kernel.on_end.append(_unlock_files_of)
    for owner in (
        threading.Event,
        threading.Lock,
        threading.Thread,
        concurrent.futures.Future,
        queue.Queue,
    ):
        for name in _LOOKS:
            if hasattr(owner, name):
                setattr(owner, name, _costing_time(getattr(owner, name)))
