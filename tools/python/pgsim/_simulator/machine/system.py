"""What a process asks of the operating system about itself and others."""

from __future__ import annotations

import atexit
import builtins
import copy
import functools
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from . import process as processes
from .clocks import Builtin
from .errors import UnsupportedError
from .kernel import kernel
from .modules import after_import
from .process import FIRST_PID, Process, keep_apart

real_pid, real_kill, real_signal = os.getpid, os.kill, signal.signal
# These would take each change of process for a fork, and close what the other process holds.
_FORK_WATCHERS = ("filelock",)
real_children: set[int] = set()  # The subprocesses that the user has allowed.


def terminate(process: Process, status: int) -> None:
    if process.alive:
        kernel.end(process)
        process.on_death(status)
    if process is kernel.current.process and not kernel.is_between_turns:
        kernel.park("nothing")


def run_exit_hooks() -> None:
    hooks = kernel.current.process.exit_hooks
    while hooks:
        try:
            hooks.pop()()
        except Exception:
            traceback.print_exc()


def _exit(status: int) -> NoReturn:
    terminate(kernel.current.process, status)
    raise SystemExit(status)


def _getpid() -> int:
    caller = str(sys._getframe(2).f_globals.get("__name__"))
    return real_pid() if caller.startswith(_FORK_WATCHERS) else kernel.current.process.pid


def _chdir(path: Any) -> None:
    processes.real_chdir(path)
    kernel.current.process.folder = os.getcwd()


def _register(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Callable[..., Any]:
    if not kernel.current.imports_shared:
        kernel.current.process.exit_hooks.append(
            functools.partial(function, *arguments, **keywords)
        )
    return function


def _unregister(function: Callable[..., Any]) -> None:
    hooks: list[Any] = kernel.current.process.exit_hooks
    hooks[:] = [hook for hook in hooks if hook.func != function]


def _adapt_psutil(psutil: Any) -> None:
    """A simulated process is described as the real one that holds it."""
    describe, exists = psutil.Process.__init__, psutil.pid_exists

    def init(self: Any, pid: int | None = None) -> None:
        pid = os.getpid() if pid is None else pid
        if pid >= FIRST_PID and pid not in processes.everyone:
            raise psutil.NoSuchProcess(pid)
        describe(self, real_pid() if pid >= FIRST_PID else pid)
        self._simulated_pid = pid

    def is_running(self: Any) -> bool:
        return bool(psutil.pid_exists(getattr(self, "_simulated_pid", self.pid)))

    psutil.Process.__init__, psutil.Process.is_running = init, is_running
    psutil.Process._send_signal = lambda self, number: os.kill(
        getattr(self, "_simulated_pid", self.pid), number
    )
    psutil.pid_exists = lambda pid: pid in processes.everyone if pid >= FIRST_PID else exists(pid)


def _unsupported(name: str) -> Builtin:
    def refuse(*_: object) -> NoReturn:
        raise UnsupportedError(f"os.{name}")

    return Builtin("os", name, refuse)


def install() -> None:
    vars(os.environ)["_data"] = kernel.current.process.environment
    keep_apart(vars(os.environ), "_data", lambda process: process.environment)
    for name in "stdin", "stdout", "stderr", "argv", "excepthook":
        keep_apart(vars(sys), name)
    keep_apart(vars(sys), "path", lambda _: copy.copy(sys.path))
    keep_apart(vars(builtins), "print")
    keep_apart(vars(warnings), "filters", lambda _: copy.copy(warnings.filters))
    replaced: dict[str, Callable[..., Any]] = {
        "getpid": _getpid,
        "_exit": _exit,
        "chdir": _chdir,
        "abort": lambda: _exit(-signal.SIGABRT),
    }
    vars(os).update({name: Builtin("os", name, function) for name, function in replaced.items()})
    vars(os).update(killpg=_unsupported("killpg"))
    vars(atexit).update(register=_register, unregister=_unregister)
    after_import("psutil", _adapt_psutil)
