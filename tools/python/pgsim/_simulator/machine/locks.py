"""The locks on which conditions, events, queues and futures are all built.

Their state is each process's own, so that a lock in a shared module is not shared, and a killed
holder blocks no one.
"""

from __future__ import annotations

import _thread
import collections
import queue
import sys
import threading
from typing import Any, NoReturn

from .kernel import Fiber, kernel, real_ident, real_lock
from .process import Process


class Lock:
    __slots__ = ("__weakref__", "_waiters")

    def __init__(self) -> None:
        self._waiters: dict[Process, list[Fiber]] = {}  # An entry for each process that holds it.

    def acquire(self, blocking: bool = True, timeout: float | None = -1) -> bool:
        process = kernel.current.process
        if process in self._waiters and not (blocking and self._wait(process, timeout)):
            return False
        self._waiters[process] = []
        return True

    def _wait(self, process: Process, timeout: float | None) -> bool:
        end = None if timeout is None or timeout < 0 else kernel.now + timeout
        while process in self._waiters:
            if end is not None and kernel.now >= end:
                return False
            waiters, me = self._waiters[process], kernel.current
            waiters.append(me)
            try:
                kernel.block_for(
                    "a lock, queue or event", None if end is None else end - kernel.now
                )
            finally:
                waiters.remove(me)
        return True

    def release(self) -> None:
        waiters = self._waiters.pop(kernel.current.process, None)
        if waiters is None:
            raise RuntimeError("release unlocked lock")
        for fiber in waiters:
            kernel.wake(fiber)

    def locked(self) -> bool:
        return kernel.current.process in self._waiters

    def _at_fork_reinit(self) -> None:
        self._waiters = {}

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread.lock' object")


class RLock:
    __slots__ = ("__weakref__", "_holds", "_lock")

    def __init__(self) -> None:
        self._lock = Lock()
        self._holds: dict[int, int] = {}  # By thread.

    def acquire(self, blocking: bool = True, timeout: float | None = -1) -> bool:
        me = real_ident()
        if me not in self._holds and not self._lock.acquire(blocking, timeout):
            return False
        self._holds[me] = self._holds.get(me, 0) + 1
        return True

    def release(self) -> None:
        me = real_ident()
        if me not in self._holds:
            raise RuntimeError("cannot release un-acquired lock")
        self._holds[me] -= 1
        if not self._holds[me]:
            self._release_save()

    def locked(self) -> bool:
        return self._lock.locked()

    def _is_owned(self) -> bool:
        return real_ident() in self._holds

    def _recursion_count(self) -> int:
        return self._holds.get(real_ident(), 0)

    def _release_save(self) -> int:
        count = self._holds.pop(real_ident())
        self._lock.release()
        return count

    def _acquire_restore(self, count: int) -> None:
        self._lock.acquire()
        self._holds[real_ident()] = count

    def _at_fork_reinit(self) -> None:
        self._lock, self._holds = Lock(), {}

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_thread.RLock' object")


def _waiters_of(condition: threading.Condition) -> Any:
    return (
        vars(condition)
        .setdefault("_waiters_by_process", {})
        .setdefault(kernel.current.process, collections.deque())
    )


def install() -> None:
    stand_ins = {type(real_lock()): Lock, _thread.RLock: RLock}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in ("logging", "concurrent", "tempfile", "_strptime"):
            vars(module).update(
                {
                    key: stand_ins[type(value)]()
                    for key, value in vars(module).items()
                    if type(value) in stand_ins
                }
            )
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, RLock=RLock)
    threading.Condition._waiters = property(_waiters_of, lambda *_: None)  # type: ignore[attr-defined]
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"])
