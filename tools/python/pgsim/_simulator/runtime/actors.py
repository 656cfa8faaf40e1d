"""Actors: their handles, their start and restarts, and the order of their calls."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray import exceptions
from ray.core.generated import common_pb2

from ..._core import Cause
from ..machine import threads
from ..machine.kernel import kernel
from . import execution, ids, steps, values
from .calls import Call, current_call
from .lanes import EventLoop, Lane, Threads
from .members import Member
from .nodes import Node
from .objects import Hold, Value, failure
from .requests import Request
from .steps import Step
from .tasks import UNSCHEDULABLE, Placed
from .workers import Worker

_DEFAULT_LANE = ""
_WHY_DEAD = {
    Cause.KILLED: "it was killed by `ray.kill`",
    Cause.OUT_OF_SCOPE: "all references to the actor were removed",
    Cause.EXITED: "its worker process has died. exit_actor() is called",
    Cause.WORKER_DIED: "its worker process has died",
    Cause.OWNER_DIED: "its owner has died",
    Cause.OWNER_ENDED: "its owner has died",
    Cause.NODE_DIED: "its node has died",
}


@dataclass
class Settings:
    name: str
    namespace: str
    is_detached: bool
    is_async: bool
    keeps_order: bool
    limits: dict[str, int]  # For each concurrency group.
    lanes: dict[str, str]  # For the methods that name one.
    most_pending: int


@dataclass
class _Method:
    call: Call
    lane: str
    retries: int
    hold: Hold  # An actor stays for as long as a call to it is under way.


class Actor(Placed):
    def __init__(
        self,
        step: Step,
        call: Call,
        group: Request | None,
        runtime_env: dict[str, Any],
        settings: Settings,
    ) -> None:
        super().__init__(step, call, group, runtime_env)
        self.settings, self.class_name = settings, call.descriptor.class_name
        self.ray_id = ray.ActorID(ids.new_id(16, self.job.job_id.binary()))
        self.state, self.restarts, self.pid = "PENDING_CREATION", 0, 0
        self.resources: dict[str, float] = {}
        self.handle_fields: dict[str, Any] = {}
        self.should_exit = self._is_leaving = self._has_last_words = False
        self._error: Value | None = None
        self._lanes: dict[str, Lane] = {}
        self._methods: dict[Call, _Method] = {}  # All that are not done.
        self._unsent: dict[Member, collections.deque[Call]] = {}
        self._cut_off: list[Call] = []
        # Handles refer to this object, as they do on Ray.
        self.scope = self.cluster.store.add(ids.new_id(28))
        self.scope.set(Value())
        self.first_hold: Hold | None = Hold(self.scope)  # Until its first handle is made.
        if not settings.is_detached:
            self.scope.on_free.append(self._go_out_of_scope)
        self.cluster.actors[self.ray_id.binary()] = self
        if settings.name:
            self.cluster.named_actors[settings.namespace, settings.name] = self

    def submit(self, call: Call, lane: str, retries: int, is_repeat: bool = False) -> None:
        if self._error is not None:
            return call.fail(self._error)
        if self.state == "RESTARTING" and not retries and not is_repeat:
            return call.fail(self._unavailable("The actor is restarting."))
        lane = lane or self.settings.lanes.get(call.descriptor.function_name, _DEFAULT_LANE)
        self._methods[call] = _Method(call, lane, retries, Hold(self.scope))
        call.cancel = functools.partial(self._cancel, call)
        unsent = self._unsent.setdefault(call.owner, collections.deque())
        # Calls that wait for a lost result must not hold up the one that makes it again.
        (unsent.appendleft if is_repeat else unsent.append)(call)
        return call.when_it_has_arguments(lambda: self._send(call.owner))

    def is_full_for(self, caller: Member) -> bool:
        most = self.settings.most_pending
        return most > 0 and sum(call.owner is caller for call in self._methods) >= most

    def _send(self, caller: Member) -> None:
        """A call that waits for its arguments holds up its caller's later ones, unless order
        does not matter.
        """
        unsent, kept = self._unsent.get(caller), []
        while unsent and self.state == "ALIVE":
            call = unsent.popleft()
            if call.is_done:
                self._methods.pop(call, None)
            elif call.has_arguments:
                self._lane(self._methods[call].lane).add(call)
            else:
                kept.append(call)
                if not call.awaits_arguments:  # One has been lost since.
                    call.when_it_has_arguments(lambda: self._send(caller))
                if self.settings.keeps_order:
                    break
        if unsent is not None:
            unsent.extendleft(reversed(kept))
            if not unsent:
                del self._unsent[caller]

    def _lane(self, name: str) -> Lane:
        if name not in self._lanes:
            kind = EventLoop if self.settings.is_async else Threads
            limit = 0 if self._is_leaving else self.settings.limits.get(name, 1)
            self._lanes[name] = kind(self.worker, limit, self._find, self._deliver)
        return self._lanes[name]

    def _find(self, call: Call) -> Callable[..., Any]:
        state = ray._private.worker.global_worker
        method = state.function_actor_manager.get_execution_info(
            self.job.job_id, call.descriptor
        ).function
        return functools.partial(method, state.actors[self.ray_id])

    def _deliver(self, call: Call, ending: execution.Ending) -> None:
        assert self.worker is not None
        method = self._methods[call]
        if self.cluster.lose_doomed_node(self):
            kernel.park("nothing")
        if ending.exit_status and not self.should_exit:
            return self._exit(Cause.WORKER_DIED)
        if ending.exit_status is not None or (self.should_exit and not self._is_leaving):
            # Calls that are running go on to their end, and no other starts.
            self._is_leaving = True
            for lane in self._lanes.values():
                lane.limit = 0
        else:
            self._answer(method, ending)
        if self._is_leaving and all(
            one is call for lane in self._lanes.values() for one in lane.active
        ):
            self._exit(Cause.EXITED)
        return None

    def _answer(self, method: _Method, ending: execution.Ending) -> None:
        assert self.worker is not None
        call = method.call
        if ending.may_retry and method.retries and not call.is_cancelled:
            method.retries = steps.one_fewer(method.retries)
            return self._lane(method.lane).queue.append(call)
        del self._methods[call]
        if method.retries:
            call.may_repeat(
                functools.partial(
                    self.submit, call, method.lane, steps.one_fewer(method.retries), True
                )
            )
        return ending.deliver(call, self.worker)

    def _cancel(self, call: Call, force: bool) -> None:
        if force:
            raise ValueError("force=True is not supported for actor tasks.")
        if call.coroutine is not None:
            call.coroutine.get_loop().call_soon_threadsafe(self._cancel_coroutine, call)
        elif call.thread is None:
            call.fail(
                failure(functools.partial(exceptions.TaskCancelledError, ray.TaskID(call.id)))
            )
            self._send(call.owner)

    @staticmethod
    def _cancel_coroutine(call: Call) -> None:
        if call.coroutine is not None:
            call.coroutine.cancel()

    def on_start(self, node: Node) -> None:
        self.worker = worker = Worker(node, self.job, self.runtime_env, self._live)
        worker.actor, self.node, self.pid = self, node, worker.process.pid
        worker.take(self)

    def _live(self, worker: Worker) -> None:
        worker.process.label = self.cluster.session.name_of(self.party)
        lane = self._lane(_DEFAULT_LANE)
        if isinstance(lane, EventLoop):
            lane.has_thread = True
            asyncio.set_event_loop(lane.loop)
        elif isinstance(lane, Threads):
            lane.count += 1
        with worker.seeing_its_devices():
            if worker.setup_error is not None:
                self._error = failure(
                    functools.partial(exceptions.RuntimeEnvSetupError, worker.setup_error)
                )
            elif isinstance(lane, EventLoop):
                lane.loop.run_until_complete(self._construct_async(worker))
            else:
                with self._constructing(worker) as construct:
                    construct()
            if self._error is not None:
                return self._exit(Cause.RAISED)
            if self.settings.is_async or self.settings.limits[_DEFAULT_LANE] > 1:
                threads.give_up_being_main()
            self._become_alive()
            return lane.serve()

    async def _construct_async(self, worker: Worker) -> None:
        with self._constructing(worker) as construct:
            if inspect.isawaitable(result := construct()):
                await result

    @contextlib.contextmanager
    def _constructing(self, worker: Worker) -> Any:
        def construct() -> Any:
            state = ray._private.worker.global_worker
            cls = state.function_actor_manager.load_actor_class(
                self.job.job_id, self.call.descriptor
            )
            state.actors[self.ray_id] = cls.__new__(cls)
            self._has_last_words = hasattr(cls, "__ray_shutdown__") or hasattr(cls, "__del__")
            arguments, keywords = self.call.unpack(worker)
            return self._find(self.call)(*arguments, **keywords)

        current_call.set(self.call)
        try:
            yield construct
        except (SystemExit, exceptions.AsyncioActorExit) as leaving:
            is_meant = self.should_exit or not execution.exit_status(leaving)
            self._exit(Cause.EXITED if is_meant else Cause.WORKER_DIED)
        except (Exception, KeyboardInterrupt, asyncio.CancelledError) as error:
            cause = execution.task_error(self.call, worker, error)
            self._error = values.pack(exceptions.ActorDiedError(cause), self.cluster.store)
        current_call.set(None)

    def _become_alive(self) -> None:
        self.state = "ALIVE"
        if not self.step.get("max_restarts"):
            self.call.arguments = []
        self._fail_cut_off()
        for caller in list(self._unsent):
            self._send(caller)

    def _exit(self, cause: Cause) -> None:
        """From one of its own threads, which goes no further."""
        worker = self.worker
        assert worker is not None
        if cause != Cause.WORKER_DIED:
            worker.wind_down(calls_shutdown=cause != Cause.RAISED)
        self.end(cause, 0, may_restart=cause == Cause.WORKER_DIED)
        worker.kill()
        kernel.park("nothing")

    def _go_out_of_scope(self) -> None:
        worker = self.worker
        if self.ended_at is not None or self.cluster.is_stopped:
            return
        self.cluster.record(self.maker or self.job, "kill_actor", (self,))
        if (
            worker is not None
            and self.state == "ALIVE"
            and (self._has_last_words or worker.process.exit_hooks)
        ):
            threads.start_in(worker.process, lambda: self._exit(Cause.OUT_OF_SCOPE), "ray exit")
        else:
            self.end(Cause.OUT_OF_SCOPE, self._thread)

    def on_loss(self, cause: Cause) -> None:
        self.state, self.restarts = "RESTARTING", self.restarts + 1
        sent = [call for lane in self._lanes.values() for call in (*lane.active, *lane.queue)]
        self.drop_worker()
        self._lanes, self.should_exit, self._is_leaving = {}, False, False
        for call in reversed(sent):
            call.thread = call.coroutine = None
            method = self._methods.get(call)
            if method is not None and method.retries:
                method.retries = steps.one_fewer(method.retries)
                self._unsent.setdefault(call.owner, collections.deque()).appendleft(call)
            elif method is not None:
                self._cut_off.append(call)
        if self._cut_off:
            self.cluster.at_rest.append(lambda: self.worker is None and self._fail_cut_off())

    def _fail_cut_off(self) -> bool:
        """Callers learn that a call was lost once the actor is back, or once that takes long."""
        calls, self._cut_off = self._cut_off, []
        for call in calls:
            self._methods.pop(call, None)
            call.fail(self._unavailable("The actor was restarted"))
        return bool(calls)

    def _unavailable(self, why: str) -> Value:
        return failure(
            functools.partial(
                exceptions.ActorUnavailableError,
                f"The actor is temporarily unavailable: {why}",
                self.ray_id.binary(),
            )
        )

    def on_end(self, cause: Cause) -> None:
        self.state, self._error = (
            "DEAD",
            self._error or failure(functools.partial(self._death, cause)),
        )
        self.drop_worker()
        if self.cluster.named_actors.get((self.settings.namespace, self.settings.name)) is self:
            del self.cluster.named_actors[self.settings.namespace, self.settings.name]
        methods, self._methods, self._unsent, self._lanes, self.call.arguments = (
            self._methods,
            {},
            {},
            {},
            [],
        )
        for call in methods:
            call.fail(self._error)

    def _death(self, cause: Cause) -> BaseException:
        error: BaseException
        if cause == Cause.UNSCHEDULABLE:
            error = exceptions.ActorUnschedulableError(UNSCHEDULABLE)
        elif cause == Cause.GROUP_REMOVED and self.started_at is None:
            error = exceptions.ActorPlacementGroupRemoved()
        else:
            context = common_pb2.ActorDiedErrorContext(
                error_message=f"The actor is dead because {_WHY_DEAD.get(cause, cause.clause)}.",
                actor_id=self.ray_id.binary(),
                class_name=self.class_name,
                pid=self.pid,
                name=self.settings.name,
                ray_namespace=self.settings.namespace,
                never_started=self.started_at is None,
            )
            if cause == Cause.PREEMPTED:
                context.node_death_info.reason = common_pb2.NodeDeathInfo.AUTOSCALER_DRAIN_PREEMPTED
            error = exceptions.ActorDiedError(context)
            error.args = ()  # The context does not pickle.
        return error
