"""Ray's `Node`, which would start a node's processes.

`ray.init` and `Cluster` run as they are on it.
"""

from __future__ import annotations

import os
from typing import Any

import ray

from ..machine.errors import UnsupportedError
from ..machine.kernel import kernel
from ..runtime import nodes
from ..runtime.cluster import Cluster
from ..runtime.simulation import simulation
from ..runtime.steps import Step
from . import tables
from .facade import Facade
from .gcs import ADDRESS, GcsClient, doer

LOCAL_ADDRESS = "127.0.0.1"
_SHARE_OF_MEMORY = 0.7


def _describe(parameters: Any, name: str) -> Step:
    memory = parameters.memory or int(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _SHARE_OF_MEMORY
    )
    cpus = len(os.sched_getaffinity(0)) if parameters.num_cpus is None else parameters.num_cpus
    stated = {
        **(parameters.resources or {}),
        "CPU": cpus,
        "GPU": parameters.num_gpus or 0,
        "memory": memory,
        "object_store_memory": parameters.object_store_memory or 0,
    }
    for resource, amount in stated.items():
        if amount < 0 or amount != int(amount):
            raise ValueError(
                "Resource quantities must all be whole numbers and nonnegative. "
                f"Violated by resource '{resource}'."
            )
    node = {
        "name": name,
        "resources": {resource: amount for resource, amount in stated.items() if amount},
        "ip": parameters.node_ip_address or LOCAL_ADDRESS,
    }
    return {**node, "labels": parameters.labels} if parameters.labels else node


class Node(Facade):
    session_name = "session_pgsim"
    address = gcs_address = ADDRESS
    redis_address = redis_username = redis_password = None
    webui_url = ""
    node_manager_port = metrics_agent_port = metrics_export_port = max_bytes = backup_count = 0
    runtime_env_agent_address = ""

    def __init__(self, cluster: Cluster, node: nodes.Node, owns_it: bool = False) -> None:
        self.cluster, self.node, self._owns_it = cluster, node, owns_it
        self.head = node.index == nodes.HEAD
        self.node_id = self.unique_id = node.id
        self.node_ip_address, self.node_labels = node.host.address, node.labels
        self.plasma_store_socket_name = self.raylet_socket_name = self._raylet_socket_name = (
            tables.socket_name(node)
        )
        self.cluster_id = ray.ClusterID(cluster.id)
        self.temp_dir = os.path.join(simulation.temporary, "ray")

    @property
    def address_info(self) -> dict[str, Any]:
        return {
            "node_ip_address": self.node_ip_address,
            "redis_address": None,
            "object_store_address": self.plasma_store_socket_name,
            "raylet_socket_name": self.raylet_socket_name,
            "webui_url": "",
            "session_dir": self.get_session_dir_path(),
            "metrics_export_port": 0,
            "gcs_address": ADDRESS,
            "address": ADDRESS,
            "dashboard_agent_listen_port": 0,
        }

    def get_temp_dir_path(self) -> str:
        return self.temp_dir

    def get_session_dir_path(self) -> str:
        return os.path.join(self.temp_dir, self.session_name)

    def get_logs_dir_path(self) -> str:
        os.makedirs(folder := os.path.join(self.get_session_dir_path(), "logs"), exist_ok=True)
        return folder

    get_runtime_env_dir_path = get_logs_dir_path

    def get_gcs_client(self) -> GcsClient:
        return GcsClient()

    def is_head(self) -> bool:
        return self.head

    def should_redirect_logs(self) -> bool:
        return False

    def check_version_info(self) -> None:
        pass

    destroy_external_storage = check_version_info

    def kill_all_processes(self, **_: Any) -> None:
        if not self._owns_it or self.cluster.is_stopped:
            return
        if self.head:
            simulation.stop()
        else:
            self.cluster.kill_node(self.node, doer(self.cluster))
            kernel.yield_turn(True)

    def kill_raylet(self, *_: Any, **__: Any) -> None:
        if self.head:
            raise UnsupportedError("a cluster that outlives its head's raylet")
        self.kill_all_processes()

    def any_processes_alive(self) -> bool:
        return self.node.is_alive and not self.cluster.is_stopped

    def remaining_processes_alive(self) -> bool:
        return True


def start_node(
    ray_params: Any,
    head: bool = False,
    connect_only: bool = False,
    ray_init_cluster: bool = False,
    **_: Any,
) -> Node:
    """Takes the place of the class's constructor."""
    cluster = simulation.running
    if ray_init_cluster and simulation.given is not None:
        if (
            ray_params.num_cpus is not None
            or ray_params.num_gpus is not None
            or ray_params.resources
        ):
            simulation.note("--cluster takes the place of the resources given to ray.init")
        cluster = (
            cluster if cluster is not None and not cluster.is_own else simulation.start_given()
        )
        return _drivers_node(cluster)
    if head:
        if (
            ray_init_cluster
            and ray_params.num_cpus is None
            and ray_params.num_gpus is None
            and not ray_params.resources
        ):
            simulation.note(
                "there is no --cluster, "
                "so the cluster is one node with this machine's CPUs and no GPU"
            )
        cluster = simulation.start_own(
            [_describe(ray_params, "head")], ray_params._system_config or {}
        )
        cluster.is_joinable = not ray_init_cluster
        return Node(cluster, cluster.nodes.by_index[nodes.HEAD], owns_it=True)
    if cluster is None:
        raise ConnectionError("the simulated cluster is not running")
    if connect_only:
        return _drivers_node(cluster)
    cluster.nodes.environment = dict(os.environ)
    node = cluster.add_node(
        _describe(ray_params, f"node{len(cluster.nodes.by_index)}"), doer(cluster)
    )
    return Node(cluster, node, owns_it=True)


def _drivers_node(cluster: Cluster) -> Node:
    fiber = kernel.current
    kernel.yield_turn(True)
    while cluster.has_entrypoint_to_start:
        cluster.on_entrypoint.append(lambda: kernel.wake(fiber))
        kernel.block("the job's entrypoint")
    return Node(cluster, cluster.driver_node)
