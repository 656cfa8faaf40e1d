"""What a generator has yielded, and how much of that its caller has taken."""

from __future__ import annotations

from collections.abc import Callable

import ray
from ray.exceptions import ObjectRefStreamEndOfStreamError

from . import ids
from .lineage import Lineage
from .members import Member
from .objects import Entry, Hold, Value, failure
from .requests import Request


class Stream:
    def __init__(self, owner: Member, task_id: bytes, source: Request, most_ahead: int) -> None:
        self._owner, self._task_id, self._source, self._most_ahead = (
            owner,
            task_id,
            source,
            most_ahead,
        )
        self._unread: dict[int, Hold] = {}
        self._ending: Value | None = None
        self._is_dropped = False
        self.read = self.written = 0
        self.on_read: list[Callable[[], object]] = []
        owner.cluster.streams[task_id] = self

    def entry(self, index: int) -> Entry:
        if index not in self._unread:
            self._unread[index] = Hold(
                self._owner.new_object(ids.object_id(self._task_id, index + 1), self._source)
            )
            if self._ending is not None:
                self._unread[index].entry.set(self._ending)
        return self._unread[index].entry

    def write(self, index: int, value: Value, nodes: list[int], lineage: Lineage | None) -> None:
        """A retry yields its first items again, which matters only to those that were lost."""
        cluster = self._owner.cluster
        cluster.activity += 1
        if self._ending is None:
            self.written = max(self.written, index + 1)
            if index >= self.read and not self._is_dropped:
                self.entry(index)
        entry = cluster.store.entries.get(ids.object_id(self._task_id, index + 1))
        if entry is not None:
            entry.set_result(value, nodes, lineage)

    @property
    def is_too_far_ahead(self) -> bool:
        return (
            not self._is_dropped
            and self._ending is None
            and not self._owner.is_gone
            and 0 < self._most_ahead <= self.written - self.read
        )

    @property
    def is_finished(self) -> bool:
        return self._ending is not None and self.read >= self.written

    def end(self, error: Value | None) -> None:
        self._ending = self._ending or error or failure(ObjectRefStreamEndOfStreamError)
        for index, hold in list(self._unread.items()):
            if index >= self.written:
                hold.entry.set(self._ending)

    def peek(self, count: int) -> list[tuple[ray.ObjectRef, bool]]:
        return [
            (ray.ObjectRef(self.entry(index).id), index < self.written)
            for index in range(self.read, self.read + count)
        ]

    def take(self, count: int = 1) -> ray.ObjectRef:
        if self.is_finished:
            raise ObjectRefStreamEndOfStreamError
        if self.read >= self.written:
            return ray.ObjectRef.nil()
        reference = ray.ObjectRef(self.entry(self.read).id)
        for _ in range(count):
            self._unread.pop(self.read, None)
            self.read += 1
        self._let_writer_on()
        return reference

    def drop(self) -> None:
        """Its caller may still wait for an item that it has peeked at."""
        self._is_dropped = True
        self._unread = {
            index: hold for index, hold in self._unread.items() if hold.entry.value is None
        }
        self._owner.cluster.streams.pop(self._task_id, None)
        self._let_writer_on()

    def _let_writer_on(self) -> None:
        while self.on_read:
            self.on_read.pop()()
