"""A scenario's nodes as raylets on this machine."""

import os
import socket
import time
from pathlib import Path
from typing import Any

import ray
from ray._private import node as ray_node
from ray._private import services
from ray.cluster_utils import Cluster
from ray.core.generated.autoscaler_pb2 import DrainNodeReason

from live import processes
from live.errors import PlayError
from live.plan import Plan
from live.scenario import Node

LOOPBACK = "127.0.0.1"
_OBJECT_STORE_BYTES = 80 * 2**20
_AGENT_FLAGS = ("--dashboard_agent_command", "--runtime_env_agent_command")
_AGENT_PORTS = (
    "metrics_agent_port",
    "metrics_export_port",
    "dashboard_agent_listen_port",
    "runtime_env_agent_port",
)
_DRAIN_DEADLINE_SECONDS = 24 * 3600
_DEATH_TIMEOUT_SECONDS = 30


def connect(address: str) -> None:
    """Makes this process a driver. All share a namespace, as groups' `ray_name`s must."""
    ray.init(address=address, namespace="live", _node_ip_address=LOOPBACK, log_to_driver=False)


def _leave_out_side_services() -> None:
    """The dashboard and the agents schedule nothing, and would take most of the start-up time."""
    start_process = services.start_ray_process

    # Held so that the port given out as the agents' cannot be anyone else's.
    reserved = socket.socket()
    reserved.bind((LOOPBACK, 0))

    def start_with_idle_agents(command: list[str], *args: Any, **kwargs: Any) -> Any:
        flags = dict(word.partition("=")[::2] for word in command)
        if _AGENT_FLAGS[0] in flags:
            command = [word for word in command if not word.startswith(_AGENT_FLAGS)]
            command += [f'{flag}=sh -c "exec sleep infinity"' for flag in _AGENT_FLAGS]
            # A raylet waits until its agents have written down their ports.
            for port_name in _AGENT_PORTS:
                port_file = Path(flags["--session_dir"], f"{port_name}_{flags['--node_id']}")
                port_file.write_text(str(reserved.getsockname()[1]))
        return start_process(command, *args, **kwargs)

    services.start_ray_process = start_with_idle_agents
    ray_node.Node.start_api_server = lambda *_, **__: None


class LocalCluster:
    def __init__(self, plan: Plan) -> None:
        _leave_out_side_services()
        self._plan = plan
        self._cluster = Cluster(shutdown_at_exit=False)
        self._raylets: dict[str, Any] = {}
        self.asked_to_drain: list[str] = []
        self.add(plan.nodes[0])
        self.address: str = self._cluster.address
        connect(self.address)
        for node in plan.nodes[1:]:
            self.add(node)

    def add(self, node: Node) -> None:
        if node.name in self._raylets:
            return
        custom = {name: int(total) for name, total in node.resources.items()}
        # All raylets have one address, so each gets the resources of the one it should have.
        custom[f"node:<{node.name}>" if node.ip is None else f"node:{node.ip}"] = 1
        os.environ["RAY_OVERRIDE_NODE_ID_FOR_TESTING"] = self._plan.node_id(node.name)
        self._raylets[node.name] = self._cluster.add_node(
            num_cpus=custom.pop("CPU", 0),
            num_gpus=custom.pop("GPU", 0),
            memory=custom.pop("memory", 0),
            resources=custom,
            labels=node.labels,
            object_store_memory=_OBJECT_STORE_BYTES,
            node_ip_address=LOOPBACK,
            include_dashboard=False,
            include_log_monitor=False,
            no_monitor=True,
        )
        del os.environ["RAY_OVERRIDE_NODE_ID_FOR_TESTING"]

    def kill(self, name: str) -> None:
        """Stops the raylet cleanly, since Ray takes 15 s to notice one that vanishes."""
        if not self._is_alive(name):
            return
        raylet = self._raylets[name].all_processes["raylet"][0].process
        workers = [p for p in processes.in_session(os.getsid(0)) if p.parent == raylet.pid]
        raylet.terminate()
        deadline = time.monotonic() + _DEATH_TIMEOUT_SECONDS
        while self._is_alive(name):
            if time.monotonic() > deadline:
                raise PlayError(f"Ray did not notice the death of the node {name!r}")
            time.sleep(0.01)
        for pid in (raylet.pid, *(worker.pid for worker in workers)):
            processes.kill(pid)

    def drain(self, name: str, reason: str) -> None:
        if not self._is_alive(name):
            return
        self.asked_to_drain.append(name)
        deadline = time.time() + _DRAIN_DEADLINE_SECONDS if reason == "PREEMPTION" else 0
        ray._private.worker.global_worker.gcs_client.drain_node(
            self._plan.node_id(name),
            DrainNodeReason.Value(f"DRAIN_NODE_REASON_{reason}"),
            "a step of the scenario",
            int(deadline * 1000),
        )

    def _is_alive(self, name: str) -> bool:
        node_id = self._plan.node_id(name)
        return any(node["NodeID"] == node_id and node["Alive"] for node in ray.nodes())
