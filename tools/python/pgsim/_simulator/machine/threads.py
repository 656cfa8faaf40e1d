"""`threading.Thread`, on the kernel's threads."""

from __future__ import annotations

import concurrent.futures.thread
import multiprocessing
import queue
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from .kernel import Fiber, fibers_of, kernel
from .process import Process, keep_apart

_active: dict[int, threading.Thread] = vars(threading)["_active"]


def _start(thread: Any, process: Process | None = None) -> Fiber:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")

    def body() -> None:
        try:
            thread.run()
        except SystemExit:
            pass
        except Exception:
            threading.excepthook(threading.ExceptHookArgs([*sys.exc_info(), thread]))
        finally:
            _active.pop(fiber.ident, None)

    fiber = thread._fiber = kernel.spawn(body, process)
    fiber.is_daemon = thread.daemon
    thread._ident = thread._native_id = fiber.ident
    _active[fiber.ident] = thread
    thread._started.set()
    return fiber


def _start_here(thread: threading.Thread) -> None:
    _start(thread)


def start_in(
    process: Process, body: Callable[[], object], name: str, is_daemon: bool = False
) -> Fiber:
    """For pgsim's own code, whose errors must not pass for the program's.

    The first thread of a process is its main one.
    """

    def own_body() -> None:
        try:
            body()
        except Exception as error:
            kernel.on_fault(error)

    thread = threading.Thread(target=own_body, name=name, daemon=is_daemon)
    if not is_daemon:
        process.locals.setdefault(threading.Thread, thread)
    return _start(thread, process)


def give_up_being_main() -> None:
    """Ray runs a concurrent actor's calls beside its main thread. That saves starting one."""
    idle: Any = threading.Thread(name="MainThread")
    idle._started.set()
    threading.current_thread().name = "ray call"
    vars(threading).update(_main_thread=idle)


def _join(thread: Any, timeout: float | None = None) -> None:
    if not thread._started.is_set():
        raise RuntimeError("cannot join thread before it is started")
    if thread is threading.current_thread():
        raise RuntimeError("cannot join current thread")
    kernel.join(getattr(thread, "_fiber", kernel.main), timeout)


def _is_alive(thread: Any) -> bool:
    return bool(thread._started.is_set()) and not getattr(thread, "_fiber", kernel.main).is_over


def _enumerate() -> list[threading.Thread]:
    process = kernel.current.process
    return [
        thread
        for thread in _active.values()
        if getattr(thread, "_fiber", kernel.main).process is process
    ]


def join_at_exit() -> None:
    """As Python does before a process ends."""
    for hook in reversed(vars(threading)["_threading_atexits"]):
        hook()
    while others := [
        fiber
        for fiber in fibers_of(kernel.current.process)
        if not fiber.is_daemon and fiber is not kernel.current
    ]:
        kernel.join(others[0])


class _LocalQueue(queue.Queue[Any]):
    """Libraries use `multiprocessing.Queue` between threads, where its pipe would block for
    real.
    """

    def close(self) -> None:
        pass

    join_thread = cancel_join_thread = close


def install() -> None:
    for name, method in ("start", _start_here), ("join", _join), ("is_alive", _is_alive):
        setattr(threading.Thread, name, method)
    first = threading.main_thread()
    keep_apart(
        vars(threading), "_main_thread", lambda process: process.locals.get(threading.Thread, first)
    )
    vars(threading).update(enumerate=_enumerate, active_count=lambda: len(_enumerate()))
    keep_apart(
        vars(concurrent.futures.thread), "_threads_queues", lambda _: weakref.WeakKeyDictionary()
    )
    keep_apart(vars(concurrent.futures.thread), "_shutdown")
    vars(multiprocessing).update(Queue=_LocalQueue)
