"""Ends, in real time, a run in which one thread keeps its turn."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from ..machine import guard
from ..machine.kernel import kernel, real_clock, real_sleep, real_start
from ..machine.sites import site_of
from . import endings
from .outcome import Outcome

DEFAULT_SECONDS = 60.0
_TICK = 0.05
# Without a turn passed, and with next to no work done.
_SECONDS_UNTIL_BLOCKED = 5.0
_IDLE_SHARE = 0.02


class Watchdog:
    def __init__(self, conclude: Callable[[Outcome], None]) -> None:
        self.conclude = conclude
        self._seconds = 0.0
        self._deadline: float | None = None
        real_start(self._watch, ())

    def arm(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, real_clock() + seconds

    def disarm(self) -> None:
        self._deadline = None

    def _watch(self) -> None:
        turns, since, worked = -1, 0.0, 0.0
        while True:
            real_sleep(_TICK)
            now = real_clock()
            if (
                self._deadline is None
                or turns != kernel.turns
                or time.process_time() - worked > _IDLE_SHARE * _SECONDS_UNTIL_BLOCKED
            ):
                turns, since, worked = kernel.turns, now, time.process_time()
            if self._deadline is None or kernel.is_between_turns:
                continue
            # A real subprocess or connection may rightly take long.
            is_blocked = now - since > _SECONDS_UNTIL_BLOCKED and not guard.reaches_outside()
            if is_blocked or now > self._deadline:
                self.disarm()
                self.conclude(self._blocked() if is_blocked else self._out_of_time())

    def _blocked(self) -> Outcome:
        frame = sys._current_frames()[kernel.current.ident]
        where = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}, line {frame.f_lineno}"
        return Outcome(
            "fail",
            f"{kernel.current.process.label} blocks in native code",
            "unsupported",
            site_of(frame, kernel.current.process.site),
            is_limit=True,
            advice=f"the call is in {where}; pgsim cannot give another thread its turn meanwhile",
        )

    def _out_of_time(self) -> Outcome:
        site = site_of(sys._current_frames().get(kernel.current.ident))
        return endings.at_horizon(
            f"it still ran after {self._seconds:g} real seconds",
            site if site.file else endings.main_site(),
            "--timeout SECONDS gives it longer",
        )
