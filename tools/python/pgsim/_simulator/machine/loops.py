"""An event loop that waits in simulated time."""

from __future__ import annotations

import asyncio
import heapq
import selectors
import sys
from typing import Any

from . import guard
from .kernel import Fiber, kernel
from .process import keep_apart
from .sites import Author, nearest_author

_COST_OF_A_PASS = 1e-4
_LONGEST_REAL_WAIT = 0.02


class _Selector(selectors.SelectSelector):
    def __init__(self) -> None:
        super().__init__()
        self.sleeper: Fiber | None = None
        self.user_timers: list[asyncio.TimerHandle] = []

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self.get_map() and guard.reaches_outside():
            timeout = _LONGEST_REAL_WAIT if timeout is None else min(timeout, _LONGEST_REAL_WAIT)
            if ready := super().select(timeout):
                return ready
        if timeout == 0:
            kernel.spend(_COST_OF_A_PASS)
            return []
        self.sleeper = kernel.current
        try:
            kernel.block("its event loop", timeout, self._user_timeout())
        finally:
            self.sleeper = None
        return []

    def _user_timeout(self) -> float | None:
        timers = self.user_timers
        while timers and (timers[0].cancelled() or not timers[0]._scheduled):  # type: ignore[attr-defined]
            heapq.heappop(timers)
        now = kernel.current.process.host.uptime + kernel.now
        return max(0.0, timers[0].when() - now) if timers else None


class Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._simulated = _Selector()
        super().__init__(self._simulated)
        # Coarser than the rounding of a clock that has run for a year.
        self._clock_resolution = 1e-7

    def call_at(  # type: ignore[override]
        self, when: float, callback: Any, *arguments: Any, context: Any = None
    ) -> asyncio.TimerHandle:
        handle = super().call_at(when, callback, *arguments, context=context)
        if nearest_author(sys._getframe(1)) in (Author.USER, Author.PLUMBING):
            heapq.heappush(self._simulated.user_timers, handle)
        return handle

    def _write_to_self(self) -> None:
        if self._simulated.sleeper is not None:
            kernel.wake(self._simulated.sleeper)

    def _make_self_pipe(self, *_: object) -> Any:
        pass

    _close_self_pipe = add_signal_handler = remove_signal_handler = _make_self_pipe  # type: ignore[assignment]


def install() -> None:
    asyncio.DefaultEventLoopPolicy._loop_factory = Loop  # type: ignore[attr-defined]
    vars(asyncio).update(SelectorEventLoop=Loop)
    keep_apart(vars(asyncio.events), "_event_loop_policy", lambda _: None)
    # Its loop waits for real, and those who use it do without it where it is missing.
    sys.modules["uvloop"] = None  # type: ignore[assignment]
