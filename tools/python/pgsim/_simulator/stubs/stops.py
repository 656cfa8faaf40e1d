"""Where threads have stopped because what comes next needs a GPU or a real package."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import NoReturn

from ..machine.kernel import kernel
from ..machine.process import Process
from ..machine.sites import Site, site_of


@dataclass(frozen=True)
class Stop:
    process: Process
    call: str
    site: Site


parked: list[Stop] = []
# For each process, the first call that a stand-in answered with another.
faked: dict[Process, Stop] = {}


def _here(call: str) -> Stop:
    process = kernel.current.process
    return Stop(process, call, site_of(sys._getframe(2), process.site))


def park(call: str) -> NoReturn:
    """To raise would set off the framework's handling of failures.

    This keeps the worker's place.
    """
    parked.append(_here(call))
    kernel.park(call)


def note_faked(call: str) -> None:
    if kernel.current.process not in faked:
        faked[kernel.current.process] = _here(call)
