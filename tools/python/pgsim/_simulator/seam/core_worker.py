"""Ray's `CoreWorker`, through which all of its Python code reaches the cluster."""

from __future__ import annotations

import json
from typing import Any

import ray
from ray.core.generated import common_pb2, gcs_pb2

from ..machine.kernel import kernel
from ..runtime.calls import current_call
from ..runtime.cluster import ROOT_THREAD, Cluster
from ..runtime.members import Job, Member
from ..runtime.waits import COST_OF_A_QUERY
from ..runtime.workers import Worker
from .facade import Facade
from .fetching import Fetching
from .handles import handle_for
from .submitting import Submitting


class CoreWorker(Submitting, Fetching, Facade):
    def __init__(self, member: Member) -> None:
        super().__init__()
        self.member = member

    def shutdown_driver(self) -> None:
        end_job(self.member)
        kernel.yield_turn(True)

    def serialize_actor_handle(self, id: Any) -> tuple[bytes, Any]:
        return id.binary(), ray.ObjectRef(self._actor(id).scope.id)

    def deserialize_and_register_actor_handle(self, data: bytes, _outer: Any, is_weak: bool) -> Any:
        return handle_for(self._actor(ray.ActorID(data)), is_weak)

    def get_actor_handle(self, id: Any) -> Any:
        return handle_for(self._actor(id), True)

    def get_named_actor_handle(self, name: str, namespace: str) -> Any:
        kernel.spend(COST_OF_A_QUERY)
        actor = self.member.cluster.named_actors.get(
            (namespace or self.member.job.config.ray_namespace, name)
        )
        # Its maker has yet to return from the call.
        while actor is not None and not actor.handle_fields:
            kernel.sleep(COST_OF_A_QUERY, "ray.get_actor")
        if actor is None:
            raise ValueError(
                f"Failed to look up actor with name '{name}'. It was never created, has died, "
                "or is in another namespace."
            )
        return handle_for(actor, True)

    def list_named_actors(self, all_namespaces: bool) -> list[tuple[str, str]]:
        kernel.spend(COST_OF_A_QUERY)
        own = self.member.job.config.ray_namespace
        return [key for key in self.member.cluster.named_actors if all_namespaces or key[0] == own]

    def get_local_actor_state(self, id: Any) -> int:
        return int(gcs_pb2.ActorTableData.ActorState.Value(self._actor(id).state))

    def set_current_actor_should_exit(self) -> None:
        assert self.member.actor is not None
        self.member.actor.should_exit = True

    def get_current_job_id(self) -> Any:
        return self.member.job.job_id

    def get_job_config(self) -> Any:
        return self.member.job.config

    def get_current_node_id(self) -> Any:
        return ray.NodeID.from_hex(self.member.node.id)

    def get_worker_id(self) -> Any:
        return ray.WorkerID(self.member.id)

    def get_actor_id(self) -> Any:
        return self.member.actor.ray_id if self.member.actor else ray.ActorID.nil()

    def get_actor_name(self) -> bytes:
        return self.member.actor.settings.name.encode() if self.member.actor else b""

    def current_actor_is_asyncio(self) -> bool:
        return self.member.actor is not None and self.member.actor.settings.is_async

    def get_current_task_id(self) -> Any:
        call = current_call.get()
        return ray.TaskID(
            call.id if call else self.member.id[:20] + self.member.job.job_id.binary()
        )

    def get_current_task_name(self) -> str:
        return call.options.name if (call := current_call.get()) else ""

    def get_current_task_function_name(self) -> str:
        if (call := current_call.get()) is None:
            return ""
        parts = (
            call.descriptor.module_name,
            call.descriptor.class_name,
            call.descriptor.function_name,
        )
        return ".".join(part for part in parts if part)

    def get_task_depth(self) -> int:
        return call.depth if (call := current_call.get()) else 0

    def is_canceled(self) -> bool:
        return (call := current_call.get()) is not None and call.is_cancelled

    def get_current_runtime_env(self) -> str:
        return json.dumps(self.member.runtime_env)

    def resource_ids(self) -> dict[str, list[tuple[int, float]]]:
        return self.member.resource_ids() if isinstance(self.member, Worker) else {}

    def get_placement_group_id(self) -> Any:
        return getattr(self.member.caller.group, "ray_id", None) or ray.PlacementGroupID.nil()

    def should_capture_child_tasks_in_placement_group(self) -> bool:
        return bool(self.member.caller.step.get("capture_child_tasks"))

    def get_disable_job_level_lineage_reconstruction(self) -> bool:
        return bool(self.member.job.config.disable_job_level_lineage_reconstruction)

    def get_local_ongoing_lineage_reconstruction_tasks(self) -> list[Any]:
        return []

    def get_local_memory_store_bytes_used(self) -> int:
        return 0

    def has_consume_once_objects(self) -> bool:
        return False

    def _tell_nobody(self, *_: Any) -> None:
        """For logs and the like, and for counts that are kept another way."""

    log_plasma_usage = push_error = global_gc = remove_actor_handle_reference = _tell_nobody


def begin_job(cluster: Cluster, job_id: Any, serialized_config: bytes) -> CoreWorker:
    """Connects the current process as a driver."""
    process = kernel.current.process
    launcher = process.parent and process.parent.locals.get(Member)
    job = Job(
        cluster,
        job_id,
        common_pb2.JobConfig.FromString(serialized_config),
        launcher.caller if launcher and not launcher.is_gone else cluster.root,
    )
    member = Member(process, cluster.driver_node, job, job.runtime_env)
    member.request, process.key = job, job.key
    cluster.jobs.append(job)
    cluster.submit(job, ROOT_THREAD)
    process.label = cluster.session.name_of(job.party)
    report_exit = process.on_death

    def on_death(status: int) -> None:
        end_job(member)
        report_exit(status)

    process.on_death = on_death
    kernel.yield_turn(True)
    return CoreWorker(member)


def end_job(driver: Member) -> None:
    if not driver.is_gone:
        driver.cluster.session.finish(ROOT_THREAD, driver.job.id)
        driver.leave()
