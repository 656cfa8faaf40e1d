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
from .lineage import Lineage
from .members import Member
from .objects import Entry, Hold, Value
from .requests import Request
from .streams import Stream
from .waits import wait_for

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
        self.lineage: Lineage | None = Lineage(self)  # Until it is done.
        self.is_done = self.is_cancelled = self.awaits_arguments = self.has_failed = False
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
        self.owner.cluster.calls[self.id] = self
        self.results = [self.owner.new_object(id, source) for id in self._result_ids()]
        if self.options.returns == STREAMING:
            self.stream = Stream(self.owner, self.id, source, self.options.most_ahead)
        return [ray.ObjectRef(entry.id) for entry in self.results]

    def _result_ids(self) -> list[bytes]:
        count = self.options.returns
        return [ids.object_id(self.id, index) for index in range(1 if count < 0 else count)]

    def reopen(self, lineage: Lineage, arguments: list[Hold | Value]) -> None:
        """To make a lost result again."""
        cluster = self.owner.cluster
        self.is_done, self.lineage, self.arguments = False, lineage, arguments
        self.results = [Entry(cluster.store, id, None) for id in self._result_ids()]
        cluster.calls[self.id] = self

    def may_repeat(self, repeat: Callable[[], None]) -> None:
        if self.lineage is not None:
            self.lineage.repeat = repeat

    def _objects(self) -> list[Entry]:
        return [one.entry for one in self.arguments if isinstance(one, Hold)]

    @property
    def has_arguments(self) -> bool:
        return all(entry.value is not None for entry in self._objects())

    def when_it_has_arguments(self, then: Callable[[], None]) -> None:
        missing = [entry for entry in self._objects() if entry.value is None]
        left, self.awaits_arguments = len(missing), bool(missing)

        def arrived() -> None:
            nonlocal left
            left -= 1
            if left == 0:
                # One may have been lost meanwhile.
                self.when_it_has_arguments(then)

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
        while missing := [entry for entry in self._objects() if entry.value is None]:
            wait_for(member, "its arguments", missing, len(missing), None)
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
        store, arguments, lineage = self.owner.cluster.store, self.arguments, self.lineage
        self.is_done, self.arguments, self.children, self.lineage = True, [], [], None
        self.has_failed = any(value.is_error for value in results)
        self.owner.cluster.calls.pop(self.id, None)
        if self.stream is not None:
            self.stream.end(error)
        for entry, value in zip(self.results, results, strict=False):
            nodes = [] if member is None else nodes_with(value, member)
            store.entries.get(entry.id, entry).set_result(value, nodes, lineage)
        self.results, self.cancel = [], lambda force: None
        if lineage is not None:
            lineage.close(arguments, error)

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
