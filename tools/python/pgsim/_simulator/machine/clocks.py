"""Every clock that Python code can read, in simulated time."""

from __future__ import annotations

import ctypes
import datetime
import gc
import queue
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from .kernel import kernel

# When every run begins: 15 January 2027.
EPOCH = 1_800_000_000.0
_COST_OF_READING = 1e-5
_SHORTEST_SLEEP = 1e-4


def _elapsed() -> float:
    if not kernel.current.imports_shared:
        kernel.spend(_COST_OF_READING)
        # Callers divide by the difference of two readings.
        kernel.now += 1e-6
    return kernel.now


def _wall() -> float:
    return EPOCH + _elapsed()


def _monotonic() -> float:
    return kernel.current.process.host.uptime + _elapsed()


def _sleep(seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    kernel.sleep(max(seconds, _SHORTEST_SLEEP))


def _replacements() -> dict[str, Callable[..., Any]]:
    def from_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(_wall() if seconds is None else seconds)

    def in_nanoseconds(read: Callable[..., float]) -> Callable[..., int]:
        return lambda *clock: int(read(*clock) * 1e9)

    strftime = time.strftime
    clocks: dict[str, Callable[..., Any]] = {
        "time": lambda: _wall(),
        "monotonic": lambda: _monotonic(),
        "perf_counter": lambda: _monotonic(),
        "clock_gettime": lambda clock: _wall() if clock == time.CLOCK_REALTIME else _monotonic(),
    }
    return {
        **clocks,
        **{f"{name}_ns": in_nanoseconds(read) for name, read in clocks.items()},
        **{name: from_now(getattr(time, name)) for name in ("gmtime", "localtime", "ctime")},
        "strftime": lambda form, moment=None: strftime(form, moment or time.localtime()),
        "sleep": _sleep,
    }


class Builtin:
    """Like the function that it replaces, it is not bound as a method, and is pickled by name."""

    def __init__(self, module: str, name: str, function: Callable[..., Any]) -> None:
        self.__module__, self.__name__, self.__qualname__ = module, name, name
        self._function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def __reduce__(self) -> str:
        return self.__name__


def install() -> None:
    vars(time).update(
        {name: Builtin("time", name, function) for name, function in _replacements().items()}
    )
    vars(threading).update(_time=time.monotonic)
    vars(queue).update(time=time.monotonic)
    if "sched" in sys.modules:
        vars(sys.modules["sched"]).update(_time=time.monotonic)
    # A subclass would not do: pandas and Arrow rely on the type itself.
    gc.get_referents(vars(datetime.datetime))[0].update(
        now=classmethod(lambda cls, tz=None: cls.fromtimestamp(_wall(), tz)),
        utcnow=classmethod(
            lambda cls: cls.fromtimestamp(_wall(), datetime.timezone.utc).replace(tzinfo=None)
        ),
    )
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))
