"""Tasks, and the pools of workers that run them."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import Any

import ray
from ray import exceptions

from ..._core import Cause
from ..machine.kernel import kernel
from . import execution, steps
from .calls import Call
from .members import Member
from .nodes import Node
from .objects import failure
from .requests import NONE, Request
from .steps import Step
from .workers import Worker

UNSCHEDULABLE = (
    "The node that it is tied to doesn't exist any more or is infeasible, and soft=False."
)


def _error_for(cause: Cause, call: Call) -> Callable[[], BaseException]:
    errors: dict[Cause, Callable[[], BaseException]] = {
        Cause.KILLED: functools.partial(exceptions.TaskCancelledError, ray.TaskID(call.id)),
        Cause.GROUP_REMOVED: exceptions.TaskPlacementGroupRemoved,
        Cause.UNSCHEDULABLE: functools.partial(exceptions.TaskUnschedulableError, UNSCHEDULABLE),
        Cause.NODE_DIED: functools.partial(
            exceptions.NodeDiedError, "Task failed due to the node dying."
        ),
        Cause.PREEMPTED: functools.partial(
            exceptions.NodeDiedError, "Task failed because its node was preempted."
        ),
    }
    return errors.get(cause, functools.partial(exceptions.WorkerCrashedError))


class Placed(Request):
    """A task or an actor, which Ray asks for once its arguments are there."""

    def __init__(
        self, step: Step, call: Call, group: Request | None, runtime_env: dict[str, Any]
    ) -> None:
        super().__init__(step, call.site, call.owner.caller, group)
        self.call, self.runtime_env = call, runtime_env
        self.cluster, self.job = call.owner.cluster, call.owner.job
        self.worker: Worker | None = None
        self.node: Node | None = None  # Where it runs, or last ran.
        self._thread = call.owner.thread()
        call.owner.on_leave[self] = self._abandon

    def ask_when_ready(self) -> None:
        self.call.when_it_has_arguments(self._ask)

    def _ask(self) -> None:
        if self.call.owner.on_leave.pop(self, None) is None or self.ended_at is not None:
            return
        if self.maker is not None and (sources := self.call.argument_sources()):
            self.cluster.record(self.maker, "wait", sources)
        self.cluster.submit(self, self._thread, self.call.argument_bytes())

    def _abandon(self) -> None:
        self.end(Cause.OWNER_DIED, 0)

    def end(self, cause: Cause, thread: int, may_restart: bool = False) -> None:
        if self.id != NONE:
            self.cluster.session.kill(thread, self.id, may_restart, cause)
        elif self.ended_at is None and not may_restart:
            self.ended_at, self.cause = kernel.now, cause
            self.on_end(cause)

    def drop_worker(self) -> None:
        if self.worker is not None:
            self.worker.kill()
            self.worker = None


class Task(Placed):
    def __init__(
        self, step: Step, call: Call, group: Request | None, runtime_env: dict[str, Any]
    ) -> None:
        super().__init__(step, call, group, runtime_env)
        call.cancel = self._cancel
        self._is_over = False  # Its call may go on, as another task.
        self._retries_left: int = step["max_retries"]

    def on_start(self, node: Node) -> None:
        pool = self.cluster.idle_workers.setdefault(
            (node.id, self.job, json.dumps(self.runtime_env, sort_keys=True)), []
        )
        while pool and pool[-1].is_gone:
            pool.pop()
        self.worker = worker = (
            pool.pop()
            if pool
            else Worker(node, self.job, self.runtime_env, functools.partial(_serve, pool=pool))
        )
        self.node = node
        worker.take(self)
        kernel.wake(worker.main_thread)

    def _ask_anew(self, retries: int) -> None:
        step = {**self.step, "max_retries": retries}
        Task(step, self.call, self.group, self.runtime_env).ask_when_ready()

    def on_loss(self, cause: Cause) -> None:
        self._retries_left = steps.one_fewer(self._retries_left)
        self.drop_worker()

    def on_end(self, cause: Cause) -> None:
        if self._is_over:
            return
        # The worker is killed with its bundle, and its caller sees only that.
        seen = (
            Cause.WORKER_DIED if cause == Cause.GROUP_REMOVED and self.worker is not None else cause
        )
        self.drop_worker()
        self.call.fail(failure(_error_for(seen, self.call)))

    def _cancel(self, force: bool) -> None:
        if self.call.thread is not None and not force:
            kernel.interrupt(self.call.thread, KeyboardInterrupt())
        else:
            self.end(Cause.KILLED, 0)

    def _finish(self, thread: int) -> None:
        self._is_over = True
        self.cluster.session.finish(thread, self.id)

    def _release(self, worker: Worker) -> int:
        """Returns the thread that ran it."""
        thread = worker.thread()
        worker.request = self.worker = None
        return thread

    def run(self, worker: Worker) -> bool:
        """Returns whether the worker takes another task."""
        call, session = self.call, self.cluster.session
        if not call.has_arguments:
            # One was lost while it queued. Ray holds no resources for a task that waits for those.
            self._finish(self._release(worker))
            self._ask_anew(self._retries_left)
            return True
        if worker.setup_error is not None:
            call.fail(
                failure(functools.partial(exceptions.RuntimeEnvSetupError, worker.setup_error))
            )
        manager = ray._private.worker.global_worker.function_actor_manager
        worker.process.label = session.name_of(self.party)
        with worker.seeing_its_devices():
            function = manager.get_execution_info(self.job.job_id, call.descriptor)
            ending = (
                execution.Ending([])
                if call.is_done
                else execution.run(call, worker, lambda: function.function)
            )
        if self.cluster.lose_doomed_node(self):
            kernel.park("nothing")
        if ending.exit_status is not None:
            worker.process.on_death(1)
            return False
        thread = self._release(worker)
        if not (ending.may_retry and not call.is_cancelled and session.retry(thread, self.id)):
            self._finish(thread)
            if self._retries_left:
                call.may_repeat(
                    functools.partial(self._ask_anew, steps.one_fewer(self._retries_left))
                )
            ending.deliver(call, worker)
        manager.increase_task_counter(call.descriptor)
        return bool(manager.get_task_counter(call.descriptor) != function.max_calls)


def _serve(worker: Worker, pool: list[Member]) -> None:
    while True:
        while not isinstance(worker.request, Task):
            kernel.block(None)
        if not worker.request.run(worker):
            return None if worker.is_gone else worker.retire()
        pool.append(worker)
