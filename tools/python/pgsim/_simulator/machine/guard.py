"""The guards of a dry run, which the preloaded library in tools/guard enforces for native code
too.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterable, Iterator

from .errors import RefusedError
from .kernel import kernel
from .sites import Site, site_of

_BITS = {"writes": 1, "network": 2, "subprocess": 4}

_library = ctypes.CDLL(None)
_guarded = 0
_allowed: set[str] = set()
_scratch = ""
preload = ""  # What LD_PRELOAD must be for a subprocess to keep the guards.
# What the program was refused, in order, whether or not it minded.
refusals: dict[tuple[str, Site], None] = {}


def begin(scratch: str, allowed: Iterable[str]) -> None:
    global _scratch
    _scratch = scratch
    _allowed.update(allowed)
    _set(sum(bit for what, bit in _BITS.items() if what not in _allowed))


def end() -> None:
    _set(0)


def _set(guarded: int) -> None:
    global _guarded
    _guarded = guarded
    _library.pgsim_guard_set(guarded, os.fsencode(_scratch))


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    before = _guarded
    _set(0)
    try:
        yield
    finally:
        _set(before)


def guards(what: str) -> bool:
    return bool(_guarded & _BITS[what])


def allows(what: str) -> bool:
    return what in _allowed


def reaches_outside() -> bool:
    return "network" in _allowed or "subprocess" in _allowed


def for_subprocesses() -> dict[str, str]:
    return {"LD_PRELOAD": preload, "PGSIM_GUARDS": str(_guarded), "PGSIM_SCRATCH": _scratch}


def refuse(what: str, deed: str) -> RefusedError:
    """The error to raise, for a deed such as "connect to example.org"."""
    message = f"a dry run does not {deed}; --allow {what} lifts that"
    site = site_of(sys._getframe(1), kernel.current.process.site)
    if not kernel.current.imports_shared and not site.library.startswith("ray."):
        refusals[message, site] = None
    return RefusedError(f"pgsim: {message}")


def take_native_refusal() -> str | None:
    take = _library.pgsim_guard_take_refusal
    take.restype = ctypes.c_char_p
    call: bytes | None = take()
    return call.decode() if call else None
