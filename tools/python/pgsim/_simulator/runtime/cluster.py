"""One simulated cluster: the core's session, and who hears its news."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ... import _core
from ..._core import Cause, News
from ..machine.errors import BadInput, UnsupportedError
from ..machine.kernel import kernel
from ..machine.sites import Site
from . import ids
from .nodes import Node, Nodes
from .objects import Store
from .requests import NONE, Deed, Request
from .steps import Step

if TYPE_CHECKING:
    from .actors import Actor
    from .calls import Call
    from .groups import Group
    from .members import Job, Member
    from .streams import Stream
    from .waits import Wait

ROOT_THREAD = 0


class Cluster:
    def __init__(
        self,
        scenario: _core.Scenario,
        options: _core.Options,
        seed: int,
        environment: dict[str, str],
        config: dict[str, Any],
    ) -> None:
        self.config = config  # Ray's `_system_config`.
        tuning = {
            key: float(value) for key, value in config.items() if key.startswith("scheduler_")
        }
        self.session = _core.Session(scenario, options, kernel.pacer, seed, tuning)
        self.is_tuned = bool(tuning)
        self.description: Step = json.loads(scenario.json())
        self.id = ids.new_id(28)
        self.began_at = kernel.now
        self.nodes = Nodes(self.session, environment)
        self.store = Store()
        self.table: dict[tuple[bytes, bytes], bytes] = {}  # The GCS's keys and values.
        self.root = Request({"op": "cluster", "name": "cluster"}, Site(), None)
        self.work: dict[int, Request] = {}  # While it is pending or running.
        self.groups: dict[int, Group] = {}
        self.groups_by_id: dict[bytes, Group] = {}
        self.actors: dict[bytes, Actor] = {}
        self.named_actors: dict[tuple[str, str], Actor] = {}
        self.calls: dict[bytes, Call] = {}  # Those that are not done.
        self.streams: dict[bytes, Stream] = {}
        self.jobs: list[Job] = []
        self.members: dict[Member, None] = {}
        self.idle_workers: dict[tuple[Any, ...], list[Any]] = {}
        self.waits: dict[Wait, None] = {}
        self.waiting: dict[Request, None] = {}  # For room.
        self.given_up: list[Request] = []
        self.lost: list[Request] = []
        self.on_wait_over: dict[int, Callable[[], None]] = {}
        self.at_rest: list[Callable[[], bool]] = []  # Each says whether it did anything.
        self.on_start: Callable[[Request, Node], None] = lambda request, node: None
        self.has_entrypoint_to_start = self.session.entrypoint() != NONE
        self.on_entrypoint: list[Callable[[], None]] = []
        self.driver_node = self.nodes.by_index[0]
        self.progress = 0  # Counts the times that resources were taken or freed.
        self.activity = 0  # Counts other signs of the user's code at work.
        self.queries = self.job_ids = 0
        self._doomed: tuple[Node, Request] | None = None
        self._steps: dict[tuple[str, Any], _core.Step] = {}
        self.is_own = False  # The program has built it.
        self.is_joinable = False  # A `ray.init` with no address finds it.
        self.is_stopped = False

    def record(
        self, doer: Request, op: str, subjects: tuple[Request, ...] = (), fields: Step | None = None
    ) -> None:
        doer.deeds.append(Deed(kernel.now, op, subjects, fields))

    def submit(
        self, request: Request, thread: int, argument_bytes: dict[int, int] | None = None
    ) -> None:
        step = self._read(request)
        try:
            if request.op == "placement_group":
                request.id = self.session.create_group(thread, step, request.key)
            else:
                group = NONE if request.group is None else request.group.id
                request.id = self.session.submit(
                    thread, step, request.key, group, argument_bytes or {}
                )
                self.work[request.id] = request
        except ValueError as error:
            raise BadInput(str(error)) from None
        request.made_at = kernel.now
        self.waiting[request] = None
        self.record(request.maker or self.root, "make", (request,))

    def _read(self, request: Request) -> _core.Step:
        site, text = request.site, json.dumps(request.step, default=float)
        if (text, site) not in self._steps:
            described = json.dumps({**request.step, "description": str(site)}, default=float)
            try:
                self._steps[text, site] = self.session.read_call(
                    described, site.shown_file, site.line, bool(site.library)
                )
            except ValueError as error:
                raise UnsupportedError(f"this call: {error}") from None
        return self._steps[text, site]

    def add_node(self, node: Step, doer: Request) -> Node:
        step = {"op": "add_node", **node}
        index = self.session.add_node(json.dumps(step))
        if self.jobs:
            self.record(doer, "add_node", fields=step)
        else:
            self.description["nodes"].append(node)
        while index not in self.nodes.by_index:
            kernel.yield_turn(True)
        return self.nodes.by_index[index]

    def kill_node(self, node: Node, doer: Request) -> None:
        if node.is_alive:
            self.record(doer, "kill_node", fields={"name": node.name})
            node.is_taken_away = True
            self.session.kill_node(ROOT_THREAD, node.index)

    def lose_soon(self, node: Node, victim: Request) -> None:
        """While the work that has just started is on it: before it ends, or before time passes."""
        self._doomed = (node, victim)
        self.at_rest.append(self.lose_doomed_node)

    def lose_doomed_node(self, ending: Request | None = None) -> bool:
        if self._doomed is None or ending not in (None, self._doomed[1]):
            return False
        self.kill_node(self._doomed[0], self.jobs[0])
        self._doomed = None
        return True

    def drain_node(self, node: Node, only_if_idle: bool, doer: Request) -> bool:
        reason = "IDLE_TERMINATION" if only_if_idle else "PREEMPTION"
        self.record(doer, "drain_node", fields={"name": node.name, "reason": reason})
        node.is_taken_away |= not only_if_idle
        self.session.drain_node(ROOT_THREAD, node.index, only_if_idle)
        return self.session.node_state(node.index) != "ALIVE"

    def follow_news(self) -> None:
        for kind, group, work, node, thread, cause in self.session.take_news():
            if kind == News.WAIT_OVER:
                self.on_wait_over.pop(thread, lambda: None)()
            elif work != NONE:
                self._follow_work(kind, work, node, cause)
            elif group in self.groups:
                self._follow_group(kind, self.groups[group])
            elif kind == News.NODE_JOINED:
                self.progress += 1
                self.nodes.join(node)
            elif kind == News.NODE_DIED:
                self._bury_node(self.nodes.by_index[node])

    def _follow_work(self, kind: News, work: int, node: int, cause: Cause) -> None:
        request = self.work.get(work)
        if request is None:
            if kind == News.WORK_STARTED and work == self.session.entrypoint():
                self.has_entrypoint_to_start, self.driver_node = False, self.nodes.by_index[node]
                while self.on_entrypoint:
                    self.on_entrypoint.pop()()
            return
        was_waiting = self.waiting.pop(request, True) is None
        self.progress += request.holds_resources and (kind == News.WORK_STARTED or not was_waiting)
        if kind == News.WORK_STARTED:
            request.started_at = kernel.now
            request.on_start(self.nodes.by_index[node])
            self.on_start(request, self.nodes.by_index[node])
        elif kind == News.WORK_LOST:
            self.waiting[request] = None
            request.on_loss(cause)
        else:
            del self.work[work]
            request.ended_at = kernel.now
            request.cause = Cause.UNSCHEDULABLE if kind == News.WORK_REJECTED else cause
            if request.cause in (Cause.NODE_DIED, Cause.PREEMPTED, Cause.UNSCHEDULABLE):
                self.lost.append(request)
            elif was_waiting:
                self.given_up.append(request)
            request.on_end(request.cause)

    def _follow_group(self, kind: News, group: Group) -> None:
        was_waiting = self.waiting.pop(group, True) is None
        self.progress += kind == News.GROUP_PLACED or not was_waiting
        if kind == News.GROUP_PLACED:
            group.started_at = kernel.now
        elif kind == News.GROUP_LOST_BUNDLES:
            self.waiting[group] = None
        else:
            group.ended_at = kernel.now
            if was_waiting:
                self.given_up.append(group)

    def _bury_node(self, node: Node) -> None:
        node.is_alive = False
        self.progress += 1
        for member in [
            member for member in self.members if member.node is node and member.request is None
        ]:
            member.kill()
        if node.is_taken_away:
            # It imports Ray, and this module is loaded before the simulated machine is in place.
            from .lineage import lose_objects

            lose_objects(self.store, node.index)

    def stop(self) -> None:
        """Its last state stays, for the report."""
        self.is_stopped = True
        self.session.stop()
        for member in list(self.members):
            member.kill()
