"""Signals and alarms, among the simulated processes."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import process as processes
from . import system, threads
from .clocks import Builtin
from .errors import UnsupportedError
from .kernel import Fiber, kernel
from .process import FIRST_PID, Process
from .sites import Author, author_of

_real_setitimer = signal.setitimer
_HARMLESS = {0, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH}
_TEST_RUNNERS = {"pytest_timeout", "_pytest"}


def _main_thread_of(process: Process) -> Fiber:
    fiber: Fiber = getattr(process.locals.get(threading.Thread), "_fiber", kernel.main)
    return fiber


def _handler_of(process: Process, number: int) -> Any:
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    return process.locals.get((signal, number), default)


def _deliver(process: Process, number: int) -> None:
    handler, main = _handler_of(process, number), _main_thread_of(process)
    if not callable(handler):
        if number not in _HARMLESS and handler != signal.SIG_IGN:
            system.terminate(process, -number)
    elif main is kernel.current:
        handler(number, sys._getframe(2))
    elif main.waits_for is not None or not main.is_blocked:
        main.handlers.append(lambda: handler(number, main.frame))
        kernel.wake(main)
    else:
        threads.start_in(process, lambda: _handle_while_idle(handler, number), "signal", True)


def _handle_while_idle(handler: Callable[..., object], number: int) -> None:
    """No call is running that the handler's error could end."""
    try:
        handler(number, None)
    except KeyboardInterrupt:
        pass
    except (Exception, SystemExit):
        system.terminate(kernel.current.process, 1)


def _kill(pid: int, number: int) -> None:
    if pid < FIRST_PID:
        if pid not in system.real_children:
            raise UnsupportedError(f"a signal to the real process {pid}")
        return system.real_kill(pid, number)
    process = processes.everyone.get(pid)
    if process is None:
        raise ProcessLookupError(3, "No such process")
    _deliver(process, number)
    return kernel.yield_turn(True)


def _is_for_test_runner() -> bool:
    """Its timeouts are in real time."""
    author, package = author_of(sys._getframe(2).f_code.co_filename)
    return author is Author.PACKAGE and package in _TEST_RUNNERS


def _set_handler(number: int, handler: Any) -> Any:
    if _is_for_test_runner():
        return system.real_signal(number, handler)
    fiber = kernel.current
    if threading.current_thread() is not threading.main_thread() and not fiber.imports_shared:
        raise ValueError("signal only works in main thread of the main interpreter")
    before = _handler_of(fiber.process, number)
    fiber.process.locals[signal, number] = handler
    return before


@dataclass
class _Alarm:
    due: float
    interval: float
    fiber: Fiber | None = None

    def ring(self) -> None:
        process = kernel.current.process
        while process.locals.get(_Alarm) is self:
            if (left := self.due - kernel.now) > 0:
                kernel.block("its alarm", left, left)
                continue
            self.due += self.interval
            if not self.interval:
                del process.locals[_Alarm]
            _deliver(process, signal.SIGALRM)


def _set_alarm(seconds: float, interval: float) -> tuple[float, float]:
    """Returns what was left of the one before, and its interval."""
    process = kernel.current.process
    before = process.locals.pop(_Alarm, None)
    if seconds:
        alarm = process.locals[_Alarm] = _Alarm(kernel.now + seconds, interval)
        alarm.fiber = threads.start_in(process, alarm.ring, "alarm", is_daemon=True)
    if before is None:
        return 0.0, 0.0
    kernel.wake(before.fiber)
    return before.due - kernel.now, before.interval


def _setitimer(which: int, seconds: float, interval: float = 0.0) -> tuple[float, float]:
    if _is_for_test_runner():
        return _real_setitimer(which, seconds, interval)
    if which != signal.ITIMER_REAL:
        raise UnsupportedError("timers of CPU time")
    return _set_alarm(seconds, interval)


def install() -> None:
    vars(os).update(kill=Builtin("os", "kill", _kill))
    vars(signal).update(
        signal=_set_handler,
        getsignal=lambda number: _handler_of(kernel.current.process, number),
        raise_signal=lambda number: _kill(os.getpid(), number),
        alarm=lambda seconds: round(_set_alarm(seconds, 0.0)[0]),
        setitimer=_setitimer,
    )
