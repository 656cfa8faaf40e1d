"""The object store, with Ray's reference counting."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .lineage import Lineage
    from .requests import Request


@dataclass
class Value:
    """A pickled value, or an error of Ray's own."""

    data: bytes = b""
    buffers: list[bytes] = field(default_factory=list)
    mentions: list[Hold] = field(default_factory=list)  # It keeps these objects and actors alive.
    is_error: bool = False
    make_error: Callable[[], BaseException] | None = None
    description: str = ""  # Of a task's error, in case that cannot be unpickled.

    @property
    def size(self) -> int:
        return len(self.data) + sum(map(len, self.buffers))

    total_bytes = size  # Ray Data reads it by this name, to estimate its blocks.


def failure(make_error: Callable[[], BaseException]) -> Value:
    return Value(is_error=True, make_error=make_error)


class Entry:
    __slots__ = (
        "holds",
        "id",
        "lineage",
        "nodes",
        "on_free",
        "source",
        "store",
        "value",
        "waiters",
    )

    def __init__(self, store: Store, id: bytes, source: Request | None) -> None:
        self.store, self.id = store, id
        self.source = source  # The task, actor or group that will give it.
        self.value: Value | None = None
        self.holds = 0
        # That have a copy. Empty for a value that travels with its reference.
        self.nodes: list[int] = []
        self.lineage: Lineage | None = None
        self.waiters: dict[Callable[[], None], None] = {}
        self.on_free: list[Callable[[], None]] = []

    def set(self, value: Value) -> None:
        if self.value is None:
            self.value = value if self.id in self.store.entries else Value()
            waiters, self.waiters = self.waiters, {}
            for waiter in waiters:
                waiter()

    def set_result(self, value: Value, nodes: list[int], lineage: Lineage | None) -> None:
        if self.value is None:
            self.nodes, self.lineage = nodes, lineage if nodes else None
            self.set(value)

    def when_set(self, then: Callable[[], None]) -> None:
        if self.value is None:
            self.waiters[then] = None
        else:
            then()


class Hold:
    """One reference. To drop it only queues work, since that can happen anywhere."""

    __slots__ = ("entry",)

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        entry.holds += 1

    def __del__(self) -> None:
        self.entry.holds -= 1
        if not self.entry.holds:
            self.entry.store.unheld.append(self.entry)


class Store:
    def __init__(self) -> None:
        self.entries: dict[bytes, Entry] = {}
        self.unheld: list[Entry] = []
        # By the address of each ObjectRef, the holds of the process that made it.
        self._holders: dict[int, dict[int, Hold]] = {}
        self._for_ever: list[Hold] = []

    def add(self, id: bytes, source: Request | None = None) -> Entry:
        entry = self.entries[id] = Entry(self, id, source)
        return entry

    def find(self, reference: Any) -> Entry:
        entry = self.entries.get(reference.binary())
        if entry is None:
            raise ValueError(
                "An application is trying to access a Ray object whose owner is unknown: "
                f"{reference}"
            )
        return entry

    def count(self, reference: Any, holds: dict[int, Hold]) -> None:
        entry = self.entries.get(reference.binary())
        if entry is None:
            return
        address = id(reference)
        earlier = self._holders.get(address, {}).get(address)
        if earlier is not None and earlier.entry is entry:
            # Ray counts a reference again when it is pickled where Ray cannot follow it.
            self._for_ever.append(Hold(entry))
        else:
            holds[address] = Hold(entry)
            self._holders[address] = holds

    def discount(self, reference: Any) -> None:
        self._holders.pop(id(reference), {}).pop(id(reference), None)

    def free_unheld(self) -> None:
        while self.unheld:
            batch, self.unheld = self.unheld, []
            for entry in batch:
                if not entry.holds and self.entries.pop(entry.id, None) is not None:
                    entry.value = entry.value and Value()
                    for hook in entry.on_free:
                        hook()
                    entry.on_free = []
