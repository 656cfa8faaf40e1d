"""Threads that take turns, and the clock that jumps when none can go on.

Each simulated thread is a real one, but only one runs at a time. The turn passes only at a call
that blocks, and the pacer says to whom.
"""

from __future__ import annotations

import _thread
import heapq
import itertools
import os
import sys
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from ... import _core
from . import process as processes
from .process import Host, Process
from .sites import Author, nearest_author, site_of

real_lock, real_start, real_ident = (
    _thread.allocate_lock,
    _thread.start_new_thread,
    _thread.get_ident,
)
real_sleep, real_clock, real_exit = time.sleep, time.monotonic, os._exit

# Calls cost simulated time, so that a loop that polls moves the clock. A thread pays in lumps.
_LUMP = 0.02
_STACK_BYTES = 16 << 20


class _Dismissed(BaseException):
    """Ends an idle thread of a process that is gone."""


class Fiber:
    _ids = itertools.count()

    def __init__(self, process: Process) -> None:
        self.id = next(self._ids)
        self.process = process
        self.ident = real_ident()
        self.gate = real_lock()
        self.gate.acquire()
        self.is_blocked = False
        self.is_new = True
        self.is_over = False
        self.is_daemon = False
        self.waits_for: str | None = None  # None while it only idles.
        self.frame: FrameType | None = None
        self.epoch = 0  # Outdates its timers.
        self.timed_out = False
        self.interruption: BaseException | None = None
        self.handlers: list[Callable[[], object]] = []  # Of signals, to run when it next wakes.
        self.debt = 0.0
        self.imports = 0  # That are under way.
        self.imports_shared = False  # The innermost is of a module that all processes share.
        self.joiners: list[Fiber] = []


def fibers_of(process: Process) -> list[Fiber]:
    fibers: list[Fiber] = process.locals.setdefault(Fiber, [])
    return fibers


class Timers:
    def __init__(self) -> None:
        self._heap: list[tuple[float, int, int, Fiber]] = []
        self._order = itertools.count()

    def add(self, deadline: float, fiber: Fiber) -> None:
        heapq.heappush(self._heap, (deadline, next(self._order), fiber.epoch, fiber))

    def first(self) -> tuple[float, Fiber] | None:
        while self._heap:
            deadline, _, epoch, fiber = self._heap[0]
            if epoch == fiber.epoch and fiber.process.alive:
                return deadline, fiber
            heapq.heappop(self._heap)
        return None

    def has_any(self, fiber: Fiber) -> bool:
        return any(other is fiber and epoch == fiber.epoch for _, _, epoch, other in self._heap)

    def has_only(self, fiber: Fiber) -> bool:
        return all(
            other is fiber or epoch != other.epoch or not other.process.alive
            for _, _, epoch, other in self._heap
        )


class Kernel:
    def __init__(self) -> None:
        first = Process(Host(), dict(os.environ), os.getcwd())
        first.is_driver = True
        self.main = self.current = Fiber(first)
        self.main.is_new = False
        self.fibers = {self.main.id: self.main}
        self.pacer = _core.Pacer("-s1")
        self.now = 0.0
        self.turns = 0
        self.user_wakes = 0  # How often the user's code in a worker has gone on after a wait.
        self.timers = Timers()
        self.user_timers = Timers()  # Those of them that the user's code set.
        self.is_between_turns = False
        self.is_frozen = False  # The run is over, and no thread may go on.
        self.on_news: Callable[[], None] = lambda: None
        self.on_rest: Callable[[], None] = self._fire_first_timer
        self.on_turn_over: Callable[[], None] = lambda: None
        self.on_end: list[Callable[[Process], None]] = []
        _thread.stack_size(_STACK_BYTES)

    def spawn(self, body: Callable[[], object], process: Process | None = None) -> Fiber:
        fiber = Fiber(process or self.current.process)
        self.fibers[fiber.id] = fiber
        fibers_of(fiber.process).append(fiber)
        fiber.ident = real_start(self._live, (fiber, body))
        self.pacer.make_ready(fiber.id, fiber.process.key, False)
        return fiber

    def _live(self, fiber: Fiber, body: Callable[[], object]) -> None:
        fiber.gate.acquire()
        fiber.is_new = False
        try:
            if fiber.process.alive:
                body()
        except _Dismissed:
            pass
        except BaseException:
            traceback.print_exc()
        fiber.is_over = True
        del self.fibers[fiber.id]
        if fiber.process.alive:
            fibers_of(fiber.process).remove(fiber)
        for joiner in fiber.joiners:
            self.wake(joiner)
        self._pass_turn(fiber)

    def wake(self, fiber: Fiber) -> None:
        if fiber.is_blocked:
            fiber.is_blocked = False
            fiber.epoch += 1
            self.pacer.make_ready(fiber.id, fiber.process.key, False)

    def interrupt(self, fiber: Fiber, error: BaseException) -> None:
        fiber.interruption = error
        self.wake(fiber)

    def block(
        self, what: str | None, timeout: float | None = None, user_timeout: float | None = None
    ) -> bool:
        """Returns False if the time ran out. Callers must expect to be woken for no reason."""
        me = self.current
        if real_ident() != me.ident:
            # A native library's own thread, which runs beside the one that has the turn.
            real_sleep(0.001)
            return True
        if self.is_between_turns:
            raise RuntimeError("a finalizer cannot wait in pgsim")
        me.is_blocked, me.timed_out, me.waits_for, me.frame = True, False, what, sys._getframe(1)
        me.debt = 0.0
        if timeout is not None:
            self.timers.add(self.now + timeout, me)
        if user_timeout is not None:
            self.user_timers.add(self.now + user_timeout, me)
        self._wait_for_turn(me)
        if not me.timed_out and not me.process.is_driver and what is not None:
            self.user_wakes += bool(site_of(sys._getframe(1)).file)
        is_in_time = not me.timed_out
        while me.handlers and what is not None:
            me.handlers.pop(0)()
        return is_in_time

    def block_for(self, what: str, timeout: float | None) -> bool:
        """As `block`, and tells from the stack whose timeout it is."""
        is_users = timeout is not None and self.runs_for_user(sys._getframe(1))
        return self.block(what, timeout, timeout if is_users else None)

    def runs_for_user(self, frame: FrameType | None) -> bool:
        author = nearest_author(frame)
        return author is Author.USER or (
            author is not Author.RAY_LIBRARY and not self.current.is_daemon
        )

    def yield_turn(self, goes_on: bool) -> None:
        me = self.current
        if not self.is_between_turns and real_ident() == me.ident:
            self.pacer.make_ready(me.id, me.process.key, goes_on)
            self._wait_for_turn(me)

    def sleep(self, seconds: float, what: str = "time.sleep") -> None:
        end = self.now + seconds
        while not self.is_between_turns and self.now < end and self.block_for(what, end - self.now):
            if real_ident() != self.current.ident:
                return

    def spend(self, seconds: float) -> None:
        me = self.current
        if me.imports_shared or self.is_between_turns or real_ident() != me.ident:
            return
        me.debt += seconds
        if me.debt >= _LUMP:
            self.sleep(me.debt, "a busy loop")

    def park(self, what: str) -> NoReturn:
        while True:
            self.block(what)

    def join(self, fiber: Fiber, timeout: float | None = None) -> None:
        end = None if timeout is None else self.now + timeout
        while not fiber.is_over and (end is None or self.now < end):
            fiber.joiners.append(self.current)
            self.block_for("Thread.join", None if end is None else end - self.now)

    def end(self, process: Process) -> None:
        """Its threads stay where they are, as after SIGKILL, so no `finally` runs."""
        process.alive = False
        processes.everyone.pop(process.pid, None)
        for hook in self.on_end:
            hook(process)
        for fiber in process.locals.pop(Fiber, ()):
            if fiber.is_blocked and fiber.waits_for is None:
                self.interrupt(fiber, _Dismissed())

    def take_turn_back(self, error: BaseException) -> None:
        """From outside, where a thread keeps its turn. The main one goes on, with the error."""
        abandoned, main = self.current, self.main
        if abandoned.process is not main.process:
            processes.swap(abandoned.process, main.process)
        self.current, main.interruption, main.is_blocked = main, error, False
        main.epoch += 1
        main.gate.release()

    def fire_timers(self, until: float) -> None:
        self.now = max(self.now, until)
        for timers in self.timers, self.user_timers:
            while (first := timers.first()) is not None and first[0] <= until:
                first[1].timed_out = True
                self.wake(first[1])

    def _fire_first_timer(self) -> None:
        first = self.timers.first()
        if first is None:
            raise RuntimeError("every thread waits, and no timer is set")
        self.fire_timers(first[0])

    def _wait_for_turn(self, me: Fiber) -> None:
        if self._pass_turn(me) is not me:
            me.gate.acquire()
        me.frame = None
        if me.interruption is not None:
            error, me.interruption = me.interruption, None
            raise error

    def _pass_turn(self, me: Fiber) -> Fiber | None:
        if self.is_frozen or me is not self.current:
            return None
        self.is_between_turns = True
        try:
            chosen = self._choose()
            if chosen.process is not me.process:
                processes.swap(me.process, chosen.process)
        except BaseException as error:
            self.on_fault(error)
        self.turns += 1
        self.current, self.is_between_turns = chosen, False
        if chosen is not me:
            chosen.gate.release()
        return chosen

    def _choose(self) -> Fiber:
        while True:
            self.on_turn_over()
            picked = self.pacer.next()
            if picked >= 0:
                fiber = self.fibers[picked]
                if (
                    fiber.process.alive
                    or fiber.is_new
                    or isinstance(fiber.interruption, _Dismissed)
                ):
                    return fiber
            elif picked == _core.Pacer.HAS_NEWS:
                self.on_news()
            else:
                self.on_rest()

    def on_fault(self, error: BaseException) -> Any:
        """pgsim's own code failed between two turns."""
        traceback.print_exception(error, file=sys.__stderr__)
        real_exit(4)


kernel = Kernel()


def current_process() -> Process:
    return kernel.current.process
