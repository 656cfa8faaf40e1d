"""Runs a call's code in the current worker, and packs what comes of it."""

from __future__ import annotations

import asyncio
import collections
import functools
import inspect
import itertools
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray._private.object_ref_generator import DynamicObjectRefGenerator
from ray.exceptions import AsyncioActorExit, RayTaskError, TaskCancelledError

from ..machine.errors import BadInput, Raised
from ..machine.kernel import kernel
from . import ids, values
from .calls import DYNAMIC, Call, current_call, nodes_with
from .members import Member
from .objects import Value, failure

# Where workers raised, the latest last. The driver often only passes such an error on.
raised: collections.deque[Raised] = collections.deque(maxlen=20)


@dataclass
class Ending:
    results: list[Value]
    error: Value | None = None  # Of Ray's own, which also ends a stream.
    may_retry: bool = False
    exit_status: int | None = None  # If the process is to end.

    def deliver(self, call: Call, member: Member) -> None:
        call.finish(self.results, member, self.error)


class _Attempt:
    def __init__(self, call: Call, member: Member) -> None:
        self.call, self.member = call, member
        self.yielded = 0
        self.items: list[Value] = []  # Of a generator that does not stream.
        current_call.set(call)
        if not call.site.library or not member.process.site.file:
            member.process.site = call.site

    def pack(self, value: object) -> Value:
        return values.pack(value, self.member.cluster.store)

    def emit(self, item: Any) -> Any:
        """Returns what Ray sends back into the generator."""
        for part in item if self.call.options.objects_per_yield > 1 else (item,):
            self.write(self.pack(part))
        statistics = getattr(ray._raylet, "StreamingGeneratorStats", None)
        return statistics and statistics(object_creation_dur_s=0.0)

    def write(self, value: Value) -> None:
        assert self.call.stream is not None
        self.call.stream.write(
            self.yielded, value, nodes_with(value, self.member), self.call.lineage
        )
        self.yielded += 1

    def drain(self, generator: Any) -> None:
        stream, reply = self.call.stream, None
        is_generator: bool = inspect.isgenerator(generator)
        if stream is None or not is_generator:
            raise ValueError('a function with num_returns="streaming" must return a generator')
        while True:
            try:
                item = generator.send(reply)
            except StopIteration:
                return
            reply = self.emit(item)
            del item
            kernel.yield_turn(False)
            while stream.is_too_far_ahead:
                stream.on_read.append(functools.partial(kernel.wake, kernel.current))
                kernel.block("the reader of its generator")

    async def drain_async(self, generator: Any) -> None:
        stream, reply = self.call.stream, None
        assert stream is not None
        while True:
            try:
                reply = self.emit(await generator.asend(reply))
            except StopAsyncIteration:
                return
            while stream.is_too_far_ahead:
                loop, has_room = asyncio.get_running_loop(), asyncio.Event()
                stream.on_read.append(functools.partial(loop.call_soon_threadsafe, has_room.set))
                await has_room.wait()

    def succeed(self, result: Any) -> Ending:
        count = self.call.options.returns
        if self.call.stream is not None:
            return Ending([self.pack(None)])
        if count == DYNAMIC:
            self.items.extend(map(self.pack, result))
            return Ending([self._listed(self.items)])
        if count == 1 and not inspect.isgenerator(result):
            return Ending([self.pack(result)])
        if inspect.isgenerator(result):
            self.items.extend(map(self.pack, itertools.islice(result, count)))
            if len(self.items) < count:
                raise ValueError(
                    f"Task returned {len(self.items)} objects, but num_returns={count}."
                )
            next(result, None)  # Its end runs too.
            return Ending(self.items)
        results = list(result) if count else []
        if len(results) != count:
            raise ValueError(f"Task returned {len(results)} objects, but num_returns={count}.")
        return Ending([self.pack(one) for one in results])

    def _listed(self, items: list[Value]) -> Value:
        references = []
        for item in items:
            entry = self.call.owner.new_object(ids.new_id(28))
            entry.set(item)
            references.append(ray.ObjectRef(entry.id))
        return self.pack(DynamicObjectRefGenerator(references))

    def fail(self, error: BaseException) -> Ending:
        call = self.call
        if isinstance(error, BadInput):
            kernel.on_fault(error)
        if isinstance(error, SystemExit | AsyncioActorExit):
            return Ending([], exit_status=exit_status(error))
        is_async = self.member.actor is not None and self.member.actor.settings.is_async
        if isinstance(error, asyncio.CancelledError if is_async else KeyboardInterrupt):
            if call.is_cancelled:
                cancelled = failure(lambda: TaskCancelledError(ray.TaskID(call.id)))
                return Ending([cancelled] * len(call.results), cancelled)
            error = TaskCancelledError(ray.TaskID(call.id)).with_traceback(error.__traceback__)
        allowed = call.options.retries_on
        may_retry = isinstance(error, Exception if allowed is True else allowed or ())
        value = self.pack(task_error(call, self.member, error))
        # What a generator has yielded before its error stands.
        if call.options.returns == DYNAMIC and self.items:
            return Ending([self._listed([*self.items, value])], may_retry=may_retry)
        if call.stream is None:
            results = self.items + [value] * len(call.results)
            return Ending(results[: len(call.results)], may_retry=may_retry)
        return _StreamError([self.pack(None)], may_retry=may_retry, attempt=self, item=value)


@dataclass
class _StreamError(Ending):
    """A generator's error is its last item."""

    attempt: _Attempt | None = None
    item: Value | None = None

    def deliver(self, call: Call, member: Member) -> None:
        assert self.attempt is not None
        assert self.item is not None
        for _ in range(call.options.objects_per_yield):
            self.attempt.write(self.item)
        super().deliver(call, member)


def exit_status(error: BaseException) -> int:
    code = getattr(error, "code", None) or 0
    return code if isinstance(code, int) else 1


def _shown(actor_id: Any) -> str | None:
    try:
        return repr(ray._private.worker.global_worker.actors[actor_id])
    except Exception:  # Its constructor may not have got far.
        return None


def task_error(call: Call, member: Member, error: BaseException) -> Any:
    frames = error.__traceback__
    while (
        frames is not None
        and frames.tb_next is not None
        and frames.tb_frame.f_code.co_filename == __file__
    ):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    cause = error.cause if isinstance(error, RayTaskError) else error
    if not isinstance(error, RayTaskError):
        raised.append(Raised.of(error, member.process.site))
    # Or its frames would keep actors alive.
    traceback.clear_frames(frames)
    actor = member.actor
    return RayTaskError(
        call.options.name,
        text,
        cause,
        proctitle=f"ray::{call.options.name}",
        actor_repr=actor and _shown(actor.ray_id),
        actor_id=actor and actor.ray_id.hex(),
    )


def run(call: Call, member: Member, find: Callable[[], Callable[..., Any]]) -> Ending:
    attempt = _Attempt(call, member)
    # A thread that a test's timeout has abandoned is no longer the current one when it ends.
    call.thread = fiber = kernel.current
    try:
        arguments, keywords = call.unpack(member)
        result = find()(*arguments, **keywords)
        if call.stream is not None:
            attempt.drain(result)
        return attempt.succeed(result)
    except BaseException as error:
        return attempt.fail(error)
    finally:
        call.thread = fiber.interruption = None
        current_call.set(None)


async def run_async(call: Call, member: Member, find: Callable[[], Callable[..., Any]]) -> Ending:
    attempt = _Attempt(call, member)
    try:
        arguments, keywords = call.unpack(member)
        result = find()(*arguments, **keywords)
        if inspect.isasyncgen(result):
            await attempt.drain_async(result)
        elif inspect.iscoroutine(result):
            result = await result
        if call.stream is not None and not inspect.isasyncgen(result):
            attempt.drain(result)
        return attempt.succeed(result)
    except GeneratorExit:
        raise
    except BaseException as error:
        return attempt.fail(error)
