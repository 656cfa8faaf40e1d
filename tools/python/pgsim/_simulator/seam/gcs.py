"""Ray's two clients of the GCS."""

from __future__ import annotations

from typing import Any

import ray
from ray.core.generated import autoscaler_pb2, gcs_pb2, gcs_service_pb2
from ray.exceptions import RpcError

from ..machine.kernel import kernel
from ..runtime.cluster import Cluster
from ..runtime.groups import named_group
from ..runtime.members import current_member
from ..runtime.requests import Request
from ..runtime.simulation import simulation
from ..runtime.waits import COST_OF_A_QUERY
from . import tables
from .facade import Facade

ADDRESS = "127.0.0.1:6379"


def asked(cost: float = COST_OF_A_QUERY) -> Cluster:
    """The cluster, once the question has reached it."""
    if (cluster := simulation.running) is not None and cluster.store.unheld:
        kernel.yield_turn(True)
    kernel.spend(cost)
    if (cluster := simulation.running) is None:
        raise RpcError("Failed to connect to the GCS: the cluster is not running")
    cluster.queries += 1
    return cluster


def doer(cluster: Cluster) -> Request:
    member = current_member()
    return cluster.root if member is None else member.caller


def _key(namespace: str | bytes | None, key: str | bytes) -> tuple[bytes, bytes]:
    namespace = namespace or b""
    return namespace.encode() if isinstance(
        namespace, str
    ) else namespace, key.encode() if isinstance(key, str) else key


def _table() -> dict[tuple[bytes, bytes], bytes]:
    kernel.spend(COST_OF_A_QUERY / 10)
    return {} if simulation.running is None else simulation.running.table


class GlobalStateAccessor(Facade):
    def __init__(self, *_: Any) -> None:
        pass

    def connect(self) -> bool:
        return True

    def get_next_job_id(self) -> int:
        cluster = asked()
        cluster.job_ids += 1
        return cluster.job_ids

    def get_node_table(self) -> list[dict[str, Any]]:
        return [tables.node_row(node) for node in asked().nodes.by_id.values()]

    def get_all_total_resources(self) -> list[bytes]:
        return [
            gcs_pb2.TotalResources(
                node_id=bytes.fromhex(id), resources_total=own
            ).SerializeToString()
            for id, own in tables.amounts(asked(), False).items()
        ]

    def get_all_available_resources(self) -> list[bytes]:
        return [
            gcs_pb2.AvailableResources(
                node_id=bytes.fromhex(id), resources_available=own
            ).SerializeToString()
            for id, own in tables.amounts(asked(), True).items()
        ]

    def get_draining_nodes(self, timeout: float | None = None) -> dict[str, int]:
        return {
            node.id: node.drain_deadline
            for node in asked().nodes.alive()
            if node.drain_deadline is not None
        }

    def get_placement_group_table(self) -> list[bytes]:
        return [
            tables.group_message(group).SerializeToString() for group in asked().groups.values()
        ]

    def get_placement_group_info(self, id: Any) -> Any:
        group = asked().groups_by_id.get(id.binary())
        return group and tables.group_message(group).SerializeToString()

    def get_placement_group_by_name(self, name: str, namespace: str) -> Any:
        group = named_group(asked(), name, namespace)
        return group and tables.group_message(group).SerializeToString()

    def get_actor_table(self, job_id: Any, state: str | None) -> list[bytes]:
        return [
            tables.actor_message(actor).SerializeToString()
            for actor in asked().actors.values()
            if state in (None, actor.state) and (job_id is None or job_id == actor.job.job_id)
        ]

    def get_actor_info(self, id: Any) -> Any:
        actor = asked().actors.get(id.binary())
        return actor and tables.actor_message(actor).SerializeToString()

    def get_job_table(self, **_: Any) -> list[bytes]:
        return [tables.job_message(job).SerializeToString() for job in asked().jobs]

    def get_internal_kv(self, namespace: bytes, key: bytes) -> bytes | None:
        return GcsClient().internal_kv_get(key, namespace)

    def add_worker_info(self, _: bytes) -> bool:
        """Ray's hook for a driver's uncaught exception calls it."""
        return True

    def get_task_events(self) -> list[bytes]:
        simulation.note("Ray's timeline is empty; --html shows the run")
        return []

    def get_system_config(self) -> str:
        return "{}"


def _cluster_config(cluster: Cluster) -> bytes | None:
    """What the autoscaler tells Ray's libraries about how far the cluster can grow."""
    if not cluster.description["autoscaling"] or not any(
        "max_count" in node for node in cluster.description["nodes"]
    ):
        return None
    config = autoscaler_pb2.ClusterConfig()
    for node in cluster.description["nodes"]:
        config.node_group_configs.add(
            name=node["name"],
            resources={name: int(amount) for name, amount in node["resources"].items()},
            min_count=node.get("min_count") or 0,
            max_count=node.get("max_count", node["count"]),
        )
    return bytes(config.SerializeToString())


class GcsClient(Facade):
    address = ADDRESS

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    @property
    def cluster_id(self) -> Any:
        return ray.ClusterID(asked(0).id)

    def internal_kv_get(
        self, key: bytes, namespace: Any = None, timeout: float | None = None
    ) -> bytes | None:
        space, key = _key(namespace, key)
        if space.decode() == ray._raylet.GCS_AUTOSCALER_STATE_NAMESPACE:
            if key.decode() == ray._raylet.GCS_AUTOSCALER_V2_ENABLED_KEY:
                return b"1"
            if key.decode() == ray._raylet.GCS_AUTOSCALER_CLUSTER_CONFIG_KEY:
                return _cluster_config(asked())
        return _table().get((space, key))

    def internal_kv_multi_get(
        self, keys: list[bytes], namespace: Any = None, timeout: float | None = None
    ) -> dict[bytes, bytes]:
        return {
            key: value
            for key in keys
            if (value := self.internal_kv_get(key, namespace)) is not None
        }

    def internal_kv_exists(
        self, key: bytes, namespace: Any = None, timeout: float | None = None
    ) -> bool:
        return _key(namespace, key) in _table()

    def internal_kv_keys(
        self, prefix: bytes, namespace: Any = None, timeout: float | None = None
    ) -> list[bytes]:
        space, start = _key(namespace, prefix)
        return [key for other, key in _table() if other == space and key.startswith(start)]

    def internal_kv_put(
        self,
        key: bytes,
        value: bytes | str,
        overwrite: bool = False,
        namespace: Any = None,
        timeout: float | None = None,
    ) -> int:
        table = _table()
        is_new = _key(namespace, key) not in table
        if is_new or overwrite:
            table[_key(namespace, key)] = value.encode() if isinstance(value, str) else value
        return int(is_new)

    def internal_kv_del(
        self, key: bytes, del_by_prefix: bool, namespace: Any = None, timeout: float | None = None
    ) -> int:
        keys, table = self.internal_kv_keys(key, namespace) if del_by_prefix else [key], _table()
        return sum(table.pop(_key(namespace, one), None) is not None for one in keys)

    def get_all_node_info(
        self,
        timeout: float | None = None,
        node_selectors: Any = None,
        state_filter: int | None = None,
        **_: Any,
    ) -> dict[Any, Any]:
        def is_selected(message: Any) -> bool:
            def matches(selector: Any) -> bool:
                return all(
                    value
                    == getattr(
                        message,
                        {"node_ip_address": "node_manager_address"}.get(field.name, field.name),
                    )
                    for field, value in selector.ListFields()
                )

            return state_filter in (None, message.state) and (
                not node_selectors or any(map(matches, node_selectors))
            )

        messages = map(tables.node_message, asked().nodes.by_id.values())
        return {
            ray.NodeID(message.node_id): message for message in messages if is_selected(message)
        }

    def get_all_resource_usage(self, timeout: float | None = None) -> Any:
        cluster, reply = asked(), gcs_service_pb2.GetAllResourceUsageReply()
        for id, free in tables.amounts(cluster, True).items():
            reply.resource_usage_data.batch.add(
                node_id=bytes.fromhex(id),
                resources_available=free,
                resources_total=cluster.nodes.by_id[id].resources,
            )
        return reply

    def get_cluster_status(self, timeout_s: float | None = None) -> bytes:
        return bytes(tables.status_message(asked()).SerializeToString())

    get_draining_nodes = GlobalStateAccessor.get_draining_nodes

    def drain_node(
        self, node_id: str | bytes, reason: int, _message: str, deadline_timestamp_ms: int, **_: Any
    ) -> tuple[bool, str]:
        cluster = asked()
        node = cluster.nodes.by_id[node_id if isinstance(node_id, str) else node_id.decode()]
        is_accepted = cluster.drain_node(
            node, reason == autoscaler_pb2.DRAIN_NODE_REASON_IDLE_TERMINATION, doer(cluster)
        )
        node.drain_deadline = deadline_timestamp_ms if is_accepted else None
        kernel.yield_turn(True)
        return (
            is_accepted,
            "" if is_accepted else "The node to be idle terminated is no longer idle.",
        )

    def request_cluster_resource_constraint(
        self, bundles: list[Any], selectors: list[Any], counts: list[int], **_: Any
    ) -> None:
        asked().session.request_resources(list(zip(bundles, selectors, counts, strict=True)))

    def pin_runtime_env_uri(self, *_: Any, **__: Any) -> None:
        pass

    publish_error = pin_runtime_env_uri
