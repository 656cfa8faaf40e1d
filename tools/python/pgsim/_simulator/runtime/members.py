"""A process as a member of a cluster: a driver or a worker."""

from __future__ import annotations

import collections
import functools
import json
import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ray.exceptions import OwnerDiedError

from ..._core import Cause
from ..machine import threads
from ..machine.kernel import Fiber, kernel
from ..machine.process import Process
from ..machine.sites import Site, site_of
from . import ids
from .cluster import Cluster
from .nodes import Node
from .objects import Entry, Hold, failure
from .requests import Request

if TYPE_CHECKING:
    from .actors import Actor


class Job(Request):
    def __init__(self, cluster: Cluster, id: Any, config: Any, launcher: Request) -> None:
        super().__init__({"op": "job", "name": "driver"}, site_of(sys._getframe()), launcher)
        self.cluster, self.job_id, self.config = cluster, id, config
        self.pid = kernel.current.process.pid
        self.runtime_env: dict[str, Any] = json.loads(
            config.runtime_env_info.serialized_runtime_env or "{}"
        )
        self.shows_workers_output = True
        self.search_path, self.folder = list(sys.path), kernel.current.process.folder

    def on_end(self, cause: Cause) -> None:
        for member in [member for member in self.cluster.members if member.job is self]:
            if member.request is None or member.request is self:
                member.kill()


class Member:
    def __init__(self, process: Process, node: Node, job: Job, runtime_env: dict[str, Any]) -> None:
        self.process, self.node, self.job, self.runtime_env = process, node, job, runtime_env
        self.cluster = job.cluster
        self.id = ids.new_id(28)
        self.request: Request | None = None  # The task, actor or driver that it is.
        self.actor: Actor | None = None
        self.holds: dict[int, Hold] = {}
        self.owned: dict[Entry, None] = {}  # What cannot be had without it.
        self.on_leave: dict[object, Callable[[], None]] = {}
        self.is_gone = False
        self._threads: dict[tuple[int, int], int] = {}
        self._callbacks: collections.deque[Callable[[], object]] = collections.deque()
        self._callback_thread: Fiber | None = None
        process.host = node.host
        process.locals.update({Member: self, "gpus on its node": node.resources.get("GPU", 0)})
        self.cluster.members[self] = None

    @property
    def caller(self) -> Request:
        """A thread that outlives its task calls for the job."""
        return self.request or self.job

    def thread(self) -> int:
        """The current one, as the core knows it."""
        key = (kernel.current.id, self.caller.id)
        if key not in self._threads:
            self._threads[key] = self.cluster.session.open_thread(self.caller.id)
        return self._threads[key]

    def site(self) -> Site:
        return site_of(sys._getframe(1), self.process.site)

    def new_object(self, id: bytes, source: Request | None = None) -> Entry:
        return self.own(self.cluster.store.add(id, source))

    def own(self, entry: Entry) -> Entry:
        self.owned[entry] = None
        entry.on_free.append(lambda: self.owned.pop(entry, None))
        return entry

    def post(self, callback: Callable[[], object]) -> None:
        """Runs it in this process, as Ray's own thread for callbacks would."""
        if self.is_gone:
            return
        self._callbacks.append(callback)
        if self._callback_thread is None:
            self._callback_thread = threads.start_in(
                self.process, self._call_back, "ray callbacks", is_daemon=True
            )
        elif self._callback_thread.waits_for is None:
            kernel.wake(self._callback_thread)

    def _call_back(self) -> None:
        while not self.is_gone:
            try:
                while self._callbacks:
                    self._callbacks.popleft()()
                kernel.block(None)
            except Exception:
                traceback.print_exc()

    def leave(self, keeps_objects: bool = False) -> None:
        """Ray lets a worker that exits by itself serve its objects for as long as they are
        needed.
        """
        if self.is_gone:
            return
        self.is_gone = True
        del self.cluster.members[self]
        self.holds.clear()
        self._callbacks.clear()
        if self._callback_thread is not None and self.process.alive:
            kernel.wake(self._callback_thread)
        for entry in [] if keeps_objects or self.cluster.is_stopped else list(self.owned):
            if entry.value is None or entry.nodes:
                entry.value = None
                entry.set(failure(functools.partial(OwnerDiedError, entry.id.hex(), None, "")))
        self.owned.clear()
        while self.on_leave and not keeps_objects and not self.cluster.is_stopped:
            self.on_leave.popitem()[1]()

    def kill(self) -> None:
        """A driver's process is its own, and only loses the cluster."""
        if not self.process.is_driver:
            kernel.end(self.process)
        self.leave()


def current_member() -> Member | None:
    member: Member | None = kernel.current.process.locals.get(Member)
    return None if member is None or member.is_gone else member
