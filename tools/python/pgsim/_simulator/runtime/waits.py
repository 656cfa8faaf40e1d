"""Waiting for objects and groups."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..machine.kernel import Fiber, kernel
from .members import Member
from .objects import Entry
from .requests import Request

COST_OF_A_QUERY = 1e-3


class Wait:
    """It stands among the cluster's waits from now until `close`, so that a hang can name it."""

    def __init__(
        self,
        member: Member,
        call: str,
        entries: Sequence[Entry],
        needs_all: bool,
        group: Request | None = None,
    ) -> None:
        self.member, self.call, self.needs_all = member, call, needs_all
        self.caller = member.caller
        self.site = member.site()
        self.fiber: Fiber = kernel.current
        self._entries, self._group = entries, group
        member.cluster.waits[self] = None

    def sources(self, are_set: bool = False) -> list[Request]:
        """Of the objects that are missing, or of those that are not."""
        found = [entry.source for entry in self._entries if (entry.value is not None) == are_set]
        if self._group is not None and (self._group not in self.member.cluster.waiting) == are_set:
            found.append(self._group)
        return list(dict.fromkeys(source for source in found if source is not None))

    def close(self) -> None:
        cluster = self.member.cluster
        if cluster.waits.pop(self, True) is None and (sources := self.sources(are_set=True)):
            cluster.record(self.caller, "wait", tuple(sources))
            # A process takes longer to start than a node takes to report.
            if any(source.op == "actor" for source in sources) and not cluster.is_stopped:
                cluster.session.pause(0)


def wait_for(
    member: Member,
    call: str,
    entries: Sequence[Entry],
    needed: int,
    timeout: float | None,
    ends_at_error: bool = False,
) -> None:
    missing = {entry: None for entry in entries if entry.value is None}
    left = needed - sum(entry.value is not None for entry in entries)
    if ends_at_error:
        left = (
            0
            if any(entry.value is not None and entry.value.is_error for entry in entries)
            else len(missing)
        )
    wait = Wait(member, call, entries, needed == len(entries))
    try:
        if left > 0 and timeout != 0:
            _block(wait, missing, left, timeout, ends_at_error)
        else:
            kernel.spend(COST_OF_A_QUERY / 10)
    finally:
        wait.close()


def wait_for_all(
    member: Member, call: str, entries: Sequence[Entry], timeout: float | None = None
) -> None:
    """Or for an error. An object that was there may be lost before the last one comes."""
    end = None if timeout is None else kernel.now + timeout
    while True:
        wait_for(member, call, entries, len(entries), timeout, ends_at_error=True)
        timeout = None if end is None else end - kernel.now
        if all(entry.value is not None for entry in entries) or (
            timeout is not None and timeout <= 0
        ):
            return
        if any(entry.value is not None and entry.value.is_error for entry in entries):
            return


def _block(
    wait: Wait, missing: dict[Entry, None], left: int, timeout: float | None, ends_at_error: bool
) -> None:
    member, fiber = wait.member, wait.fiber
    cluster = member.cluster
    end = None if timeout is None else kernel.now + timeout

    def arrived(entry: Entry) -> None:
        nonlocal left
        left = 0 if ends_at_error and entry.value is not None and entry.value.is_error else left - 1
        if left <= 0:
            kernel.wake(fiber)

    hooks = {entry: (lambda entry=entry: arrived(entry)) for entry in missing}
    for entry, hook in hooks.items():
        entry.when_set(hook)
    is_task = member.request is not None and member.request.op == "task"
    thread = member.thread() if is_task else 0
    lends_cpu = is_task and cluster.session.await_objects(thread)
    is_users = timeout is not None and kernel.runs_for_user(sys._getframe())
    try:
        while left > 0 and (end is None or kernel.now < end):
            remaining = None if end is None else end - kernel.now
            kernel.block(wait.call, remaining, remaining if is_users else None)
    finally:
        for entry, hook in hooks.items():
            entry.waiters.pop(hook, None)
        if lends_cpu and cluster.session.objects_arrived(thread):
            cluster.on_wait_over[thread] = lambda: kernel.wake(fiber)
            while thread in cluster.on_wait_over:
                kernel.block(wait.call)
