"""One call of a function, a constructor or a method, from its arguments to its results."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray._common.signature import recover_args
from ray.exceptions import RayError

from ..machine.kernel import Fiber
from . import ids, values
from .members import Member
from .objects import Entry, Hold, Value
from .requests import Request
from .streams import Stream

DYNAMIC = -1
STREAMING = ray._raylet.STREAMING_GENERATOR_RETURN
# Ray's `max_direct_call_object_size`. A larger value stays on its node until it is fetched.
_LARGEST_INLINE = 100 * 1024

current_call: contextvars.ContextVar[Call | None] = contextvars.ContextVar("call", default=None)


@dataclass
class Options:
    name: str
    returns: int
    retries_on: bool | tuple[type[BaseException], ...] = False
    most_ahead: int = -1
    objects_per_yield: int = 1


class Call:
    def __init__(
        self, owner: Member, descriptor: Any, arguments: list[Any], options: Options
    ) -> None:
        store = owner.cluster.store
        self.owner, self.descriptor, self.options = owner, descriptor, options
        self.arguments: list[Hold | Value] = [
            Hold(store.find(one)) if isinstance(one, ray.ObjectRef) else values.pack(one, store)
            for one in arguments
        ]
        self.id = ids.new_id(24, owner.job.job_id.binary())
        self.site = owner.site()
        self.results: list[Entry] = []
        self.stream: Stream | None = None
        self.is_done = self.is_cancelled = False
        self.children: list[Call] = []
        self.thread: Fiber | None = None  # While it runs.
        self.coroutine: asyncio.Task[None] | None = None
        self.cancel: Callable[[bool], None] = lambda force: None
        parent = current_call.get()
        self.depth: int = 1 if parent is None else parent.depth + 1
        if parent is not None:
            parent.children.append(self)

    def promise(self, source: Request) -> list[ray.ObjectRef]:
        """The references that the caller gets."""
        count = self.options.returns
        self.owner.cluster.calls[self.id] = self
        self.results = [
            self.owner.new_object(ids.object_id(self.id, index), source)
            for index in range(1 if count < 0 else count)
        ]
        if count == STREAMING:
            self.stream = Stream(self.owner, self.id, source, self.options.most_ahead)
        return [ray.ObjectRef(entry.id) for entry in self.results]

    def _objects(self) -> list[Entry]:
        return [one.entry for one in self.arguments if isinstance(one, Hold)]

    @property
    def has_arguments(self) -> bool:
        return all(entry.value is not None for entry in self._objects())

    def when_it_has_arguments(self, then: Callable[[], None]) -> None:
        missing = [entry for entry in self._objects() if entry.value is None]
        left = len(missing)

        def arrived() -> None:
            nonlocal left
            left -= 1
            if left == 0:
                then()

        for entry in missing:
            entry.when_set(lambda: arrived())
        if not missing:
            then()

    def argument_sources(self) -> tuple[Request, ...]:
        return tuple(entry.source for entry in self._objects() if entry.source is not None)

    def argument_bytes(self) -> dict[int, int]:
        """How much each node has."""
        counts: dict[int, int] = {}
        for entry in (
            self._objects()
            if self.owner.cluster.config.get("locality_aware_leasing_enabled", True)
            else ()
        ):
            for node in entry.nodes:
                if entry.value is not None and self.owner.cluster.nodes.by_index[node].is_alive:
                    counts[node] = counts.get(node, 0) + entry.value.size
        return counts

    def unpack(self, member: Member) -> tuple[list[Any], dict[str, Any]]:
        unpacked = []
        for one in self.arguments:
            value = fetch(one.entry, member) if isinstance(one, Hold) else one
            unpacked.append(values.unpack(value))
            if isinstance(unpacked[-1], RayError) and (isinstance(one, Hold) or not value.is_error):
                raise unpacked[-1]
        return recover_args(unpacked)  # type: ignore[no-any-return]

    def finish(
        self, results: list[Value], member: Member | None = None, error: Value | None = None
    ) -> None:
        if self.is_done:
            return
        self.is_done, self.arguments, self.children = True, [], []
        self.owner.cluster.calls.pop(self.id, None)
        if self.stream is not None:
            self.stream.end(error)
        for entry, value in zip(self.results, results, strict=False):
            entry.nodes += [] if member is None else nodes_with(value, member)
            entry.set(value)
        self.results, self.cancel = [], lambda force: None

    def fail(self, error: Value) -> None:
        self.finish([error] * len(self.results), error=error)


def nodes_with(result: Value, maker: Member) -> list[int]:
    largest = maker.cluster.config.get("max_direct_call_object_size", _LARGEST_INLINE)
    return [maker.node.index] if result.size > largest else []


def fetch(entry: Entry, member: Member) -> Value:
    assert entry.value is not None
    if entry.nodes and member.node.index not in entry.nodes:
        entry.nodes.append(member.node.index)
    return entry.value
