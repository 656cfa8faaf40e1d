"""`ray.util.state`, which a real cluster serves over HTTP."""

from __future__ import annotations

from typing import Any

from ray._private.protobuf_compat import message_to_dict

from ..machine.errors import UnsupportedError
from ..runtime.cluster import Cluster
from ..runtime.members import Job
from ..runtime.tasks import Task
from . import tables
from .gcs import asked


def _row(message: Any, *ids: str) -> dict[str, Any]:
    row: dict[str, Any] = message_to_dict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return {**row, **{name: getattr(message, name).hex() or None for name in ids}}


def _group_row(message: Any) -> dict[str, Any]:
    row = _row(message, "placement_group_id", "creator_job_id")
    for bundle, source in zip(row["bundles"], message.bundles, strict=True):
        bundle["node_id"] = source.node_id.hex()
    return row


def _job_row(job: Job) -> dict[str, Any]:
    return {
        "job_id": job.job_id.hex(),
        "type": "DRIVER",
        "status": "RUNNING" if job.ended_at is None else "SUCCEEDED",
        "entrypoint": "",
    }


def _task_row(task: Task) -> dict[str, Any]:
    ended = "FAILED" if task.call.has_failed else "FINISHED"
    state = (
        ended
        if task.ended_at is not None
        else "RUNNING"
        if task.worker
        else "PENDING_NODE_ASSIGNMENT"
    )
    return {
        "task_id": task.call.id.hex(),
        "attempt_number": 0,
        "name": task.call.options.name,
        "state": state,
        "job_id": task.job.job_id.hex(),
        "actor_id": None,
        "type": "NORMAL_TASK",
        "func_or_class_name": task.step["name"],
        "parent_task_id": "",
        "node_id": task.node and task.node.id,
        "worker_id": None,
        "worker_pid": None,
        "error_type": None,
    }


def _tasks(cluster: Cluster) -> list[Task]:
    found, makers = [], [cluster.root]
    while makers:
        made = [deed.subjects[0] for deed in makers.pop().deeds if deed.op == "make"]
        found += [one for one in made if isinstance(one, Task)]
        makers += made
    return found


def _rows(kind: str) -> list[dict[str, Any]]:
    cluster = asked()
    if kind == "actors":
        return [
            _row(tables.actor_message(actor), "actor_id", "job_id", "node_id", "placement_group_id")
            for actor in cluster.actors.values()
        ]
    if kind == "placement_groups":
        return [_group_row(tables.group_message(group)) for group in cluster.groups.values()]
    if kind == "nodes":
        return [
            {
                **_row(tables.node_message(node), "node_id"),
                "node_ip": node.host.address,
                "state_message": None,
            }
            for node in cluster.nodes.by_id.values()
        ]
    if kind == "jobs":
        return [_job_row(job) for job in cluster.jobs]
    if kind == "tasks":
        return [_task_row(task) for task in _tasks(cluster)]
    raise UnsupportedError(f"the state API for {kind}")


def install(api: Any) -> None:
    def states(resource: Any, filters: Any) -> list[Any]:
        def matches(row: dict[str, Any]) -> bool:
            return all(
                (str(row.get(key)).lower() == str(value).lower()) == (operator == "=")
                for key, operator, value in filters
            )

        return [api.dict_to_state(row, resource) for row in _rows(resource.value) if matches(row)]

    def select(_: Any, resource: Any, options: Any, **__: Any) -> list[Any]:
        return states(resource, options.filters or ())[: options.limit]

    def get(_: Any, resource: Any, id: str, options: Any, **__: Any) -> Any:
        return next(
            iter(states(resource, [(f"{resource.value.removesuffix('s')}_id", "=", id)])), None
        )

    def summary(*_: Any, **__: Any) -> None:
        raise UnsupportedError("the state API's summaries")

    api.StateApiClient.summary = summary
    api.StateApiClient.__init__ = lambda *_, **__: None
    api.StateApiClient.list, api.StateApiClient.get = select, get
