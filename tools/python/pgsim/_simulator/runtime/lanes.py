"""Where an actor's calls run: a pool of threads, or an event loop.

One for each concurrency group.
"""

from __future__ import annotations

import asyncio
import collections
from collections.abc import Callable
from typing import Any

from ..machine import threads
from ..machine.kernel import Fiber, kernel
from . import execution
from .calls import Call
from .workers import Worker


class Lane:
    def __init__(
        self,
        worker: Worker,
        limit: int,
        find: Callable[[Call], Callable[..., Any]],
        done: Callable[[Call, execution.Ending], None],
    ) -> None:
        self.worker, self.limit, self._find, self._done = worker, limit, find, done
        self.queue: collections.deque[Call] = collections.deque()
        self.active: dict[Call, None] = {}

    def add(self, call: Call) -> None:
        self.queue.append(call)
        self._fill()

    def _fill(self) -> None:
        while self.queue and len(self.active) < self.limit and not self.worker.is_gone:
            call = self.queue.popleft()
            if not call.is_done:
                self.active[call] = None
                self._start(call)

    def _start(self, call: Call) -> None:
        raise NotImplementedError

    def _end(self, call: Call, ending: execution.Ending) -> None:
        self._done(call, ending)
        self.active.pop(call, None)
        self._fill()

    def serve(self) -> None:
        """Lends the current thread to the lane, for as long as the actor lives."""
        raise NotImplementedError


class Threads(Lane):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._handed: collections.deque[Call] = collections.deque()
        self._idle: list[Fiber] = []
        self.count = 0

    def _start(self, call: Call) -> None:
        self._handed.append(call)
        if self._idle:
            kernel.wake(self._idle.pop())
        elif self.count < len(self.active):
            self.count += 1
            threads.start_in(self.worker.process, self.serve, f"ray call {self.count}")

    def serve(self) -> None:
        while not self.worker.is_gone:
            if self._handed:
                self._run(self._handed.popleft())
                # Others act between two calls, even if neither waits.
                if self._handed:
                    kernel.yield_turn(False)
            else:
                self._idle.append(kernel.current)
                kernel.block(None)

    def _run(self, call: Call) -> None:
        ending = (
            execution.Ending([])
            if call.is_done
            else execution.run(call, self.worker, lambda: self._find(call))
        )
        self._end(call, ending)


class EventLoop(Lane):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.loop = asyncio.new_event_loop()
        self.has_thread = False

    def _start(self, call: Call) -> None:
        if not self.has_thread:
            self.has_thread = True
            threads.start_in(self.worker.process, self.serve, "AsyncIO Thread")
        self.loop.call_soon_threadsafe(
            lambda: setattr(call, "coroutine", self.loop.create_task(self._run(call)))
        )

    def serve(self) -> None:
        asyncio.set_event_loop(self.loop)
        self.loop.run_forever()

    async def _run(self, call: Call) -> None:
        ending = (
            execution.Ending([])
            if call.is_done
            else await execution.run_async(call, self.worker, lambda: self._find(call))
        )
        call.coroutine = None
        self._end(call, ending)
