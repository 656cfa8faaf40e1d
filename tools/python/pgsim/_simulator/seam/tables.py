"""The cluster's state in Ray's own messages, from which Ray's code makes its dictionaries."""

from __future__ import annotations

import collections
from typing import Any

from ray.core.generated import autoscaler_pb2, common_pb2, gcs_pb2

from ..runtime.actors import Actor
from ..runtime.cluster import Cluster
from ..runtime.groups import MARKER_TOTAL, Group
from ..runtime.members import Job
from ..runtime.nodes import HEAD, Node
from ..runtime.requests import NONE, Request
from ..runtime.steps import resources_of

Amounts = dict[str, float]


def socket_name(node: Node) -> str:
    return f"pgsim/{node.id}"


def amounts(cluster: Cluster, are_free: bool) -> dict[str, Amounts]:
    """For each live node, with what its bundles have under the names of their groups."""
    found: dict[int, Amounts] = {}
    for node in cluster.nodes.alive():
        own = found[node.index] = collections.defaultdict(float, node.resources)
        for name, used in cluster.session.used(node.index).items() if are_free else ():
            own[name] = round(own[name] - used, 4)
    for group in cluster.groups.values():
        for index, (at, left) in enumerate(
            cluster.session.bundles(group.id) if group.ended_at is None else ()
        ):
            for resource, amount in (
                {**(left if are_free else group.bundles[index]), "bundle": MARKER_TOTAL}.items()
                if at in found
                else ()
            ):
                for name in group.names_of(resource, index):
                    found[at][name] += amount
    return {
        cluster.nodes.by_index[index].id: {
            name: amount for name, amount in own.items() if amount > 0
        }
        for index, own in found.items()
    }


def node_row(node: Node) -> dict[str, Any]:
    ports = dict.fromkeys(
        (
            "NodeManagerPort",
            "ObjectManagerPort",
            "MetricsExportPort",
            "MetricsAgentPort",
            "DashboardAgentListenPort",
            "RuntimeEnvAgentPort",
        ),
        0,
    )
    return {
        "NodeID": node.id,
        "Alive": node.is_alive,
        "NodeManagerAddress": node.host.address,
        "NodeManagerHostname": node.host.name,
        **ports,
        "ObjectStoreSocketName": socket_name(node),
        "RayletSocketName": socket_name(node),
        "NodeName": node.host.address,
        "DeathReason": 0 if node.is_alive else common_pb2.NodeDeathInfo.UNEXPECTED_TERMINATION,
        "DeathReasonMessage": "",
        "alive": node.is_alive,
        "Resources": dict(node.resources) if node.is_alive else {},
        "Labels": dict(node.labels),
    }


def node_message(node: Node) -> Any:
    return gcs_pb2.GcsNodeInfo(
        node_id=bytes.fromhex(node.id),
        state="ALIVE" if node.is_alive else "DEAD",
        node_name=node.host.address,
        node_manager_address=node.host.address,
        node_manager_hostname=node.host.name,
        is_head_node=node.index == HEAD,
        labels=node.labels,
        resources_total=node.resources,
        node_type_name=node.kind,
    )


def group_message(group: Group) -> Any:
    cluster = group.cluster
    state, scheduling = cluster.session.group_state(group.id)
    message = gcs_pb2.PlacementGroupTableData(
        placement_group_id=group.ray_id.binary(),
        name=group.name,
        strategy=group.strategy,
        state=state,
        is_detached=group.is_detached,
        creator_job_id=group.job.job_id.binary(),
        ray_namespace=group.job.config.ray_namespace,
    )
    message.stats.scheduling_state, message.stats.scheduling_attempt = scheduling or "QUEUED", 1
    if group.started_at is not None:
        message.stats.scheduling_latency_us = 1
        message.stats.end_to_end_creation_latency_us = 1 + int(
            (group.started_at - group.made_at) * 1e6
        )
    for index, (node, _) in enumerate(cluster.session.bundles(group.id)):
        message.bundles.add(
            bundle_id={"bundle_index": index, "placement_group_id": group.ray_id.binary()},
            unit_resources=group.bundles[index],
            node_id=b"" if node == NONE else bytes.fromhex(cluster.nodes.by_index[node].id),
            label_selector=group.selectors[index] if group.selectors else None,
        )
    return message


def actor_message(actor: Actor) -> Any:
    settings = actor.settings
    message = gcs_pb2.ActorTableData(
        actor_id=actor.ray_id.binary(),
        state=actor.state,
        name=settings.name,
        class_name=actor.class_name,
        num_restarts=actor.restarts,
        is_detached=settings.is_detached,
        job_id=actor.job.job_id.binary(),
        ray_namespace=settings.namespace,
        pid=actor.pid,
        required_resources=actor.resources,
    )
    if actor.id == NONE and actor.state != "DEAD":
        message.state = "DEPENDENCIES_UNREADY"
    if actor.node is not None:
        message.address.ip_address = actor.node.host.address
        message.node_id = message.address.node_id = bytes.fromhex(actor.node.id)
    if isinstance(actor.group, Group):
        message.placement_group_id = actor.group.ray_id.binary()
    return message


def _demand(request: Request) -> Amounts:
    asked = resources_of(request.step)
    if not isinstance(request.group, Group):
        return asked
    index = request.step.get("bundle_index", NONE)
    names = slice(1 if index == NONE else 2)
    return {
        name: amount
        for resource, amount in asked.items()
        for name in request.group.names_of(resource, index)[names]
    }


def status_message(cluster: Cluster) -> Any:
    """What `ray status` prints."""
    reply, free = autoscaler_pb2.GetClusterStatusReply(), amounts(cluster, True)
    state = reply.cluster_resource_state
    for id, total in amounts(cluster, False).items():
        node = cluster.nodes.by_id[id]
        state.node_states.add(
            node_id=bytes.fromhex(id),
            ray_node_type_name=node.kind,
            node_ip_address=node.host.address,
            total_resources=total,
            available_resources=free[id],
            status="IDLE" if free[id] == total and node.index != HEAD else "RUNNING",
        )
    for request in cluster.waiting:
        if isinstance(request, Group):
            state.pending_gang_resource_requests.add(
                details=f"{request.ray_id.hex()}:{request.strategy}|{request.state}",
                requests=[{"resources_bundle": bundle} for bundle in request.bundles],
            )
        elif (request.group is None or request.group.ended_at is None) and (
            demand := _demand(request)
        ):
            state.pending_resource_requests.add(request={"resources_bundle": demand}, count=1)
    return reply


def job_message(job: Job) -> Any:
    message = gcs_pb2.JobTableData(
        job_id=job.job_id.binary(),
        is_dead=job.ended_at is not None,
        driver_pid=job.pid,
        config=job.config,
    )
    message.driver_address.ip_address = job.cluster.driver_node.host.address
    return message
