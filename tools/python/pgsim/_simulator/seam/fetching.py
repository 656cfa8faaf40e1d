"""The core worker's calls about objects and streams."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import ray
from ray import exceptions

from ..machine.errors import UnsupportedError
from ..runtime import ids, values
from ..runtime.calls import fetch
from ..runtime.members import Member
from ..runtime.objects import Entry, Hold, Value, failure
from ..runtime.streams import Stream
from ..runtime.waits import Wait, wait_for, wait_for_all

# How `ray.wait` spells "for ever".
_NO_TIMEOUT_MS = 10**9


class Fetching:
    member: Member

    def __init__(self) -> None:
        self._callbacks: dict[int, Callable[[BaseException | None], None]] = {}
        self._callback_ids = itertools.count(1)

    def _entry(self, reference: Any) -> Entry:
        return self.member.cluster.store.find(reference)

    def put_object(self, value: Value, _is_experimental_channel: bool = False, **_: Any) -> Any:
        if _is_experimental_channel:
            raise UnsupportedError("compiled graphs")
        entry = self.member.new_object(ids.new_id(28))
        entry.nodes.append(self.member.node.index)
        entry.set(value)
        return ray.ObjectRef(entry.id)

    def get_objects(
        self, references: list[Any], timeout_ms: int = -1
    ) -> list[tuple[Value | None, bytes, None]]:
        entries = [self._entry(reference) for reference in references]
        wait_for_all(self.member, "ray.get", entries, None if timeout_ms < 0 else timeout_ms / 1000)
        found = [entry.value and fetch(entry, self.member) for entry in entries]
        if None in found and not any(value is not None and value.is_error for value in found):
            raise exceptions.GetTimeoutError("Get timed out: some object(s) not ready.")
        return [(value, b"", None) for value in found]

    def wait(
        self, waitables: list[Any], count: int, timeout_ms: int, fetch_local: bool
    ) -> tuple[list[Any], list[Any]]:
        holds = [
            Hold(
                self._next_of(one) if isinstance(one, ray.ObjectRefGenerator) else self._entry(one)
            )
            for one in waitables
        ]
        entries = [hold.entry for hold in holds]
        wait_for(
            self.member,
            "ray.wait",
            entries,
            count,
            None if timeout_ms == _NO_TIMEOUT_MS else timeout_ms / 1000,
        )
        ready = set([at for at, entry in enumerate(entries) if entry.value is not None][:count])
        for at in ready if fetch_local else ():
            fetch(entries[at], self.member)
        return [one for at, one in enumerate(waitables) if at in ready], [
            one for at, one in enumerate(waitables) if at not in ready
        ]

    def _when_set(self, reference: Any, then: Callable[[Entry], object]) -> None:
        hold = Hold(self._entry(reference))
        wait = Wait(self.member, "await", [hold.entry], True)

        def arrived() -> None:
            wait.close()
            self.member.post(deliver)

        def deliver() -> None:
            if hold.entry.value is None:  # It has been lost meanwhile.
                self._when_set(ray.ObjectRef(hold.entry.id), then)
            else:
                then(hold.entry)

        hold.entry.when_set(arrived)

    def set_get_async_callback(self, reference: Any, callback: Callable[[Any], None]) -> None:
        self._when_set(reference, lambda entry: callback(values.unpack(fetch(entry, self.member))))

    def set_wait_async_callback(
        self, reference: Any, callback: Callable[[BaseException | None], None]
    ) -> int:
        id = next(self._callback_ids)
        self._callbacks[id] = callback
        self._when_set(reference, lambda _: self._call_once(id, None))
        return id

    def cancel_wait_async(self, id: int) -> None:
        self._call_once(id, exceptions.RaySystemError("WaitAsync cancelled"))

    def _call_once(self, id: int, error: BaseException | None) -> None:
        if callback := self._callbacks.pop(id, None):
            callback(error)

    def add_object_ref_reference(self, reference: Any) -> None:
        self.member.cluster.store.count(reference, self.member.holds)

    def remove_object_ref_reference(self, reference: Any) -> None:
        self.member.cluster.store.discount(reference)

    def serialize_object_ref(self, reference: Any) -> tuple[Any, bytes, bytes]:
        return reference, b"", b""

    def add_object_out_of_scope_callback(
        self, reference: Any, callback: Callable[[bytes], None]
    ) -> bool:
        entry = self._entry(reference)
        entry.on_free.append(
            functools.partial(self.member.post, functools.partial(callback, entry.id))
        )
        return True

    def free_objects(self, references: list[Any], _local_only: bool) -> None:
        for reference in references:
            self._entry(reference).value = failure(
                functools.partial(exceptions.ObjectFreedError, reference.hex(), None, "")
            )

    def object_exists(self, reference: Any, memory_store_only: bool = False) -> bool:
        entry = self._entry(reference)
        return entry.value is not None and (
            not entry.nodes or (not memory_store_only and self.member.node.index in entry.nodes)
        )

    def get_object_locations(
        self, references: list[Any], _timeout_ms: int = -1
    ) -> dict[Any, dict[str, Any]]:
        nodes = self.member.cluster.nodes.by_index
        entries = {reference: self._entry(reference) for reference in references}
        return {
            reference: {
                "node_ids": [nodes[node].id for node in entry.nodes if nodes[node].is_alive],
                "object_size": entry.value.size if entry.value else None,
                "did_spill": False,
            }
            for reference, entry in entries.items()
        }

    get_local_object_locations = get_object_locations

    def _stream(self, reference: Any) -> Stream:
        return self.member.cluster.streams[reference.task_id().binary()]

    def _next_of(self, generator: Any) -> Entry:
        stream = self._stream(generator._generator_ref)
        return stream.entry(stream.read)

    def peek_object_ref_stream(self, reference: Any) -> tuple[Any, bool]:
        return self._stream(reference).peek(1)[0]

    def peek_object_ref_stream_n(self, reference: Any, count: int) -> list[tuple[Any, bool]]:
        return self._stream(reference).peek(count)

    def peek_next_object_id_binary(self, reference: Any) -> bytes:
        stream = self._stream(reference)
        return stream.entry(stream.read).id

    def try_read_next_object_ref_stream(self, reference: Any) -> Any:
        return self._stream(reference).take()

    def try_read_next_object_ref_stream_n(self, reference: Any, count: int) -> None:
        self._stream(reference).take(count)

    def is_object_ref_stream_finished(self, reference: Any) -> bool:
        return self._stream(reference).is_finished

    def async_delete_object_ref_stream(self, reference: Any) -> None:
        if (stream := self.member.cluster.streams.get(reference.task_id().binary())) is not None:
            stream.drop()
