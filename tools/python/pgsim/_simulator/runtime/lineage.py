"""Objects that are lost with their node, and the calls that make them again."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ray.core.generated import common_pb2
from ray.exceptions import ObjectLostError, ObjectReconstructionFailedError

from .objects import Entry, Hold, Store, Value, failure

if TYPE_CHECKING:
    from .calls import Call


class _Copy(NamedTuple):
    """A value that no longer keeps what it mentions alive."""

    value: Value
    mentions: list[Entry]

    @staticmethod
    def of(value: Value) -> _Copy:
        mentions = [hold.entry for hold in value.mentions]
        return _Copy(dataclasses.replace(value, mentions=[]), mentions)

    def revived(self) -> Value:
        return dataclasses.replace(self.value, mentions=list(map(_revived, self.mentions)))


class Lineage:
    """What it takes to repeat a call. It lasts as long as a result that could be lost."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._arguments: list[Entry | _Copy] = []
        self._lost: list[Entry] = []  # What the running attempt is to bring back.
        self._lost_since: list[Entry] = []  # It may already be past these.
        self.repeat: Callable[[], None] | None = None  # While retries are left.

    def recover(self, entry: Entry) -> None:
        owner = self._call.owner
        if owner.is_gone:
            entry.set(_lost(entry))
        else:
            owner.own(entry)
            owner.post(functools.partial(self._ask_again, entry))

    def _ask_again(self, entry: Entry) -> None:
        call = self._call
        if entry.value is not None or not entry.holds:
            return
        if not call.is_done:
            self._lost_since.append(entry)
        elif self.repeat is None:
            reason = common_pb2.OBJECT_UNRECONSTRUCTABLE_MAX_ATTEMPTS_EXCEEDED
            entry.set(
                failure(functools.partial(ObjectReconstructionFailedError, entry.id.hex(), reason))
            )
        else:
            self._lost.append(entry)
            repeat, self.repeat = self.repeat, None
            call.reopen(
                self,
                [
                    _revived(one) if isinstance(one, Entry) else one.revived()
                    for one in self._arguments
                ],
            )
            repeat()

    def close(self, arguments: list[Hold | Value], error: Value | None) -> None:
        """At the end of an attempt."""
        self._arguments = list(map(_remembered, arguments))
        lost, since, self._lost, self._lost_since = self._lost, self._lost_since, [], []
        for entry in lost if error is None else lost + since:
            entry.set(error or _lost(entry))
        for entry in since:
            if entry.value is None:
                self.recover(entry)


def _lost(entry: Entry) -> Value:
    return failure(functools.partial(ObjectLostError, entry.id.hex(), None, ""))


def _remembered(argument: Hold | Value) -> Entry | _Copy:
    if isinstance(argument, Value):
        return _Copy.of(argument)
    entry = argument.entry
    return entry if entry.lineage or entry.value is None else _Copy.of(entry.value)


def _revived(freed: Entry) -> Hold:
    entry = freed.store.entries.get(freed.id)
    if entry is not None:
        return Hold(entry)
    hold = Hold(entry := freed.store.add(freed.id, freed.source))
    entry.lineage = freed.lineage
    if entry.lineage is None:
        entry.set(_lost(entry))
    else:
        entry.lineage.recover(entry)
    return hold


def lose_objects(store: Store, node: int) -> None:
    """What `ray.put` made has no lineage, and is lost with its owner instead."""
    for entry in list(store.entries.values()):
        if entry.lineage is not None and node in entry.nodes:
            entry.nodes.remove(node)
            if not entry.nodes and entry.value is not None and not entry.value.is_error:
                entry.value = None
                entry.lineage.recover(entry)
