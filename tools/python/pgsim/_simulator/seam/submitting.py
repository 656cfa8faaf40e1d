"""The core worker's calls that make and end tasks, actors and groups."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import ray
from ray import exceptions
from ray.core.generated import common_pb2

from ..._core import Cause
from ..machine.errors import UnsupportedError
from ..machine.kernel import kernel
from ..runtime import steps, values
from ..runtime.actors import Actor, Settings
from ..runtime.calls import Call, Options
from ..runtime.groups import Group
from ..runtime.members import Member
from ..runtime.objects import Value
from ..runtime.simulation import simulation
from ..runtime.tasks import Task
from ..runtime.workers import merged_runtime_env

_COST_OF_A_CALL = 1e-4
_KNOWN_RUNTIME_ENV = {
    "env_vars",
    "working_dir",
    "py_modules",
    "worker_process_setup_hook",
    "config",
    "_ray_commit",
    "excludes",
}


class Resources(dict[str, float]):
    """Remembers whether the CPUs were asked for, or will be Ray's default."""

    states_cpus = False


class Submitting:
    member: Member

    @contextlib.contextmanager
    def _calling(self) -> Iterator[None]:
        if self.member.is_gone:
            raise exceptions.RaySystemError("The cluster has been shut down.")
        # Handles that were dropped before the call take effect before it.
        if self.member.cluster.store.unheld:
            kernel.yield_turn(True)
        yield
        kernel.yield_turn(True)
        kernel.spend(_COST_OF_A_CALL)

    def _group(self, id: Any) -> Group:
        group = self.member.cluster.groups_by_id.get(id.binary())
        if group is None:
            raise Exception(f"Placement group {id} does not exist.")
        return group

    def _actor(self, id: Any) -> Actor:
        actor = self.member.cluster.actors.get(id.binary())
        if actor is None:
            raise getattr(exceptions, "ActorHandleNotFoundError", ValueError)(
                f"Failed to find a corresponding actor handle for {id.hex()}"
            )
        return actor

    def _describe(
        self,
        op: str,
        name: str,
        language: Any,
        resources: dict[str, float],
        strategy: Any,
        selector: Any,
        fallbacks: Any,
    ) -> tuple[steps.Step, Group | None]:
        if language != ray.Language.PYTHON:
            raise UnsupportedError("calls to Java or C++")
        step = steps.work_step(
            self.member.cluster.nodes,
            op,
            steps.plain_name(name),
            resources,
            strategy,
            selector,
            fallbacks,
        )
        group = (
            self._group(strategy.placement_group.id)
            if hasattr(strategy, "placement_group")
            else None
        )
        # Ray's own code has decided on capture already.
        if group is None and self.member.caller.step.get("capture_child_tasks"):
            step.setdefault("scheduling_strategy", "DEFAULT")
        return step, group

    def _runtime_env(self, serialized: str) -> dict[str, Any]:
        runtime_env = merged_runtime_env(self.member.runtime_env, serialized)
        for field in runtime_env.keys() - _KNOWN_RUNTIME_ENV:
            simulation.note(
                f"the runtime_env field {field} is not applied; "
                "workers use the packages installed here"
            )
        return runtime_env

    def submit_task(
        self,
        language: Any,
        descriptor: Any,
        arguments: list[Any],
        name: str,
        returns: int,
        resources: dict[str, float],
        max_retries: int,
        retry_exceptions: bool,
        retry_allowlist: Any,
        strategy: Any,
        _breakpoint: bytes,
        runtime_env: str,
        most_ahead: int,
        *rest: Any,
    ) -> list[Any]:
        *per_yield, _events, _labels, selector, fallbacks = rest
        # Where `pg.ready()` is a task, the core has its rule already.
        if descriptor.function_name.endswith("bundle_reservation_check_func"):
            group = strategy.placement_group
            return [
                self.async_wait_placement_group_ready(
                    group.id, values.pack(group, self.member.cluster.store)
                )
            ]
        with self._calling():
            short_name = descriptor.function_name.rpartition(".")[2]
            step, group = self._describe(
                "task", short_name, language, resources, strategy, selector, fallbacks
            )
            step.update(
                function=f"{descriptor.module_name}.{descriptor.function_name}",
                max_retries=steps.retries(max_retries),
            )
            options = Options(
                name or short_name,
                returns,
                retry_allowlist or retry_exceptions,
                most_ahead,
                *per_yield,
            )
            task = Task(
                step,
                Call(self.member, descriptor, arguments, options),
                group,
                self._runtime_env(runtime_env),
            )
            references = task.call.promise(task)
            task.ask_when_ready()
        return references

    def create_actor(
        self,
        language: Any,
        descriptor: Any,
        arguments: list[Any],
        max_restarts: int,
        _task_retries: int,
        resources: dict[str, float],
        _placement: dict[str, float],
        max_concurrency: int,
        is_detached: bool | None,
        name: str,
        namespace: str,
        is_async: bool,
        **more: Any,
    ) -> Any:
        config = self.member.job.config
        namespace = namespace or config.ray_namespace
        if is_detached is None:
            is_detached = config.default_actor_lifetime == common_pb2.JobConfig.DETACHED
        with self._calling():
            if (namespace, name) in self.member.cluster.named_actors:
                raise getattr(exceptions, "ActorAlreadyExistsError", ValueError)(
                    f"Actor with name '{name}' already exists in the namespace {namespace}"
                )
            class_name = descriptor.class_name.rpartition(".")[2]
            step, group = self._describe(
                "actor",
                class_name,
                language,
                resources,
                more["scheduling_strategy"],
                more["label_selector"],
                more["fallback_strategy"],
            )
            if not getattr(resources, "states_cpus", True):
                del step["num_cpus"]
            step["function"] = f"{descriptor.module_name}.{descriptor.class_name}"
            step.update({"max_restarts": steps.retries(max_restarts)} if max_restarts else {})
            step.update({"lifetime": "detached"} if is_detached else {})
            lanes = more["concurrency_groups_dict"]
            settings = Settings(
                name,
                namespace,
                is_detached,
                is_async,
                not more["allow_out_of_order_execution"],
                {
                    "": max_concurrency,
                    **{lane: one["max_concurrency"] for lane, one in lanes.items()},
                },
                {
                    method.function_name: lane
                    for lane, one in lanes.items()
                    for method in one["function_descriptors"]
                },
                more["max_pending_calls"],
            )
            call = Call(self.member, descriptor, arguments, Options(f"{class_name}.__init__", 0))
            actor = Actor(
                step, call, group, self._runtime_env(more["serialized_runtime_env_info"]), settings
            )
            actor.resources = {key: amount for key, amount in resources.items() if amount}
            actor.ask_when_ready()
        return actor.ray_id

    def submit_actor_task(
        self,
        _language: Any,
        id: Any,
        descriptor: Any,
        arguments: list[Any],
        name: str,
        returns: int,
        retries: int | None,
        retry_exceptions: bool,
        retry_allowlist: Any,
        _cpus: int,
        lane: str | bytes,
        most_ahead: int,
        *rest: Any,
        **_: Any,
    ) -> list[Any]:
        actor = self._actor(id)
        per_yield = rest[:1] if len(rest) > 2 else ()
        if actor.is_full_for(self.member):
            raise exceptions.PendingCallsLimitExceeded(
                f"The task {descriptor} could not be submitted to {actor.class_name} because "
                "too many tasks are queued on the actor."
            )
        options = Options(
            name or f"{actor.step['name']}.{descriptor.function_name}",
            returns,
            retry_allowlist or retry_exceptions,
            most_ahead,
            *per_yield,
        )
        call = Call(self.member, descriptor, arguments, options)
        references = call.promise(actor)
        actor.submit(call, lane.decode() if isinstance(lane, bytes) else lane, retries or 0)
        kernel.spend(_COST_OF_A_CALL)
        return references

    def kill_actor(self, id: Any, no_restart: bool) -> None:
        actor = self._actor(id)
        with self._calling():
            if actor.ended_at is None:
                self.member.cluster.record(
                    self.member.caller,
                    "kill_actor",
                    (actor,),
                    {} if no_restart else {"no_restart": False},
                )
                actor.end(Cause.KILLED, self.member.thread(), may_restart=not no_restart)

    def cancel_task(self, reference: Any, force: bool, recursive: bool) -> None:
        with self._calling():
            named = self.member.cluster.calls.get(reference.task_id().binary())
            calls = [] if named is None else [named]
            while calls:
                call = calls.pop()
                call.is_cancelled = True
                calls += call.children if recursive else []
                call.cancel(force and (call is named or not call.descriptor.class_name))

    def create_placement_group(
        self,
        name: str,
        bundles: list[dict[str, float]],
        strategy: str,
        is_detached: bool,
        soft_target: str | None,
        selectors: list[dict[str, str]],
        topology: dict[str, str] | None = None,
    ) -> Any:
        with self._calling():
            group = Group(
                self.member,
                name,
                bundles,
                strategy,
                is_detached,
                soft_target,
                selectors,
                topology or {},
            )
        return group.ray_id

    def remove_placement_group(self, id: Any) -> None:
        with self._calling():
            if (group := self.member.cluster.groups_by_id.get(id.binary())) is not None:
                group.remove(self.member)

    def wait_placement_group_ready(self, id: Any, timeout: float) -> bool:
        return self._group(id).wait(self.member, timeout)

    def async_wait_placement_group_ready(self, id: Any, value: Value) -> Any:
        return self._group(id).ready(self.member, value)
