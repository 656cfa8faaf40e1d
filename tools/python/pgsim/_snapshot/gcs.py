"""A cluster's tables, from its GCS. They have no limits, and are read without a driver.

Ray's client may end its process when a connection fails, so it gets a process of its own.
"""

import dataclasses
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .._errors import InputError
from .tables import LIVE_GROUP_STATES, Row, Tables

_CHILD = (
    "import sys; sys.path.insert(0, sys.argv[1]); from pgsim._snapshot import gcs; "
    "gcs.main(sys.argv[2])"
)


def read(address: str, timeout: float) -> Tables:
    if importlib.util.find_spec("ray") is None:
        raise InputError(
            f"{address} is a GCS, and {sys.executable} has no Ray to read it with; "
            "install the cluster's release, or give its dashboard, as http://HOST:8265"
        )
    try:
        done = subprocess.run(
            [sys.executable, "-c", _CHILD, str(Path(__file__).parents[2]), address],
            env={**os.environ, "RAY_grpc_enable_http_proxy": "0"},
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"the GCS at {address} did not answer in {timeout:g} s") from None
    if done.returncode != 0:
        cause = (done.stderr.strip().splitlines() or ["Ray's client failed"])[-1]
        raise InputError(f"cannot read from the GCS at {address}: {cause!r}")
    return Tables(**json.loads(done.stdout.splitlines()[-1]))


def _name_of(message: Any, field: str) -> str:
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name)


def _node(node: Row) -> Row:
    return {
        "node_id": node["NodeID"],
        "node_ip": node["NodeManagerAddress"],
        "state": "ALIVE",
        "resources_total": node["Resources"],
        "labels": node["Labels"],
    }


def _group(group: Any) -> Row:
    from google.protobuf.json_format import MessageToDict

    row: Row = MessageToDict(group, preserving_proto_field_name=True)
    for bundle, listed in zip(group.bundles, row.get("bundles", ()), strict=True):
        listed.update(
            node_id=bundle.node_id.hex(), bundle_id={"bundle_index": bundle.bundle_id.bundle_index}
        )
    names = {field: _name_of(group, field) for field in ("state", "strategy")}
    return {**row, **names, "placement_group_id": group.placement_group_id.hex()}


def _request(work: Any) -> Row:
    fallbacks = getattr(work, "fallback_strategy", None)
    return {
        "name": work.name,
        "required_resources": dict(work.required_resources),
        "placement_group_id": work.placement_group_id.hex(),
        "label_selector": dict(work.label_selector),
        "fallback_strategy": {"options": len(fallbacks.options) if fallbacks else 0},
    }


def _actor(actor: Any) -> Row:
    return {
        **_request(actor),
        "actor_id": actor.actor_id.hex(),
        "class_name": actor.class_name,
        "state": _name_of(actor, "state"),
        "pid": actor.pid,
        "node_id": actor.address.node_id.hex(),
    }


def _task(task: Any) -> Row:
    from ray.core.generated.common_pb2 import TaskStatus

    # Ray numbers the states in the order in which a task passes through them.
    times = sorted(task.state_updates.state_ts_ns.items())
    events = [{"state": TaskStatus.Name(state), "created_ms": ns / 1e6} for state, ns in times]
    return {
        **_request(task.task_info),
        "task_id": task.task_id.hex(),
        "type": _name_of(task.task_info, "type"),
        "actor_id": task.task_info.actor_id.hex(),
        "parent_task_id": task.task_info.parent_task_id.hex(),
        "node_id": task.state_updates.node_id.hex(),
        "state": events[-1]["state"] if events else "NIL",
        "events": events,
    }


def main(address: str) -> None:
    from ray._raylet import GcsClientOptions, GlobalStateAccessor
    from ray.core.generated import gcs_pb2

    gcs = GlobalStateAccessor(GcsClientOptions.create(address, None, True, True))
    if not gcs.connect():
        sys.exit("it refused the connection; if it needs a token, put that in RAY_AUTH_TOKEN")
    metadata = gcs.get_internal_kv(b"cluster", b"CLUSTER_METADATA")
    groups = map(gcs_pb2.PlacementGroupTableData.FromString, gcs.get_placement_group_table())
    tasks = sorted(
        map(gcs_pb2.TaskEvents.FromString, gcs.get_task_events()),
        key=lambda task: task.attempt_number,
    )
    free = map(gcs_pb2.AvailableResources.FromString, gcs.get_all_available_resources())
    tables = Tables(
        ray_version=json.loads(metadata)["ray_version"] if metadata else None,
        nodes=[_node(node) for node in gcs.get_node_table() if node["Alive"]],
        groups=[row for row in map(_group, groups) if row["state"] in LIVE_GROUP_STATES],
        actors=[
            _actor(gcs_pb2.ActorTableData.FromString(one))
            for one in gcs.get_actor_table(None, None)
        ],
        tasks=list({task.task_id: _task(task) for task in tasks}.values()),
        free={node.node_id.hex(): dict(node.resources_available) for node in free},
    )
    # A draining node takes nothing new.
    tables.free.update({node: {} for node in gcs.get_draining_nodes()})
    print(f"\n{json.dumps(dataclasses.asdict(tables))}", flush=True)
    os._exit(0)
