"""What the fixture `pgsim_cluster` gives a test."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import ray

from .._errors import InputError
from .._sources import Inputs, cluster_sources, node_descriptions
from .machine.errors import BadInput
from .machine.kernel import kernel
from .runs import setup
from .runs.request import Request
from .runtime.cluster import Cluster
from .runtime.nodes import HEAD, Node
from .runtime.simulation import simulation
from .seam.gcs import doer


class SimulatedCluster:
    def __init__(self) -> None:
        self._given_before = simulation.given

    def start(
        self,
        cluster: Inputs | None = None,
        *,
        nodes: str | Sequence[str] | None = None,
        **init_options: Any,
    ) -> SimulatedCluster:
        """Calls `ray.init` on the cluster of this file or these nodes, or of pytest's options."""
        ray.shutdown()
        simulation.stop()
        if cluster is not None or nodes is not None:
            options = Request().core_options(simulation.options.ray)
            if cluster is not None:
                options.cluster = cluster_sources("cluster", cluster)
            if nodes is not None:
                options.nodes = node_descriptions("nodes", nodes)
            try:
                setup.use_cluster_file(options)
            except BadInput as error:
                raise InputError(str(error)) from None
        elif simulation.given is None:
            raise InputError(
                "give pgsim_cluster.start a cluster file or nodes, or pytest --pgsim-cluster"
            )
        ray.init(**init_options)
        return self

    def shutdown(self) -> None:
        ray.shutdown()
        simulation.stop()
        simulation.given = self._given_before

    @property
    def nodes(self) -> list[str]:
        """The names of the live nodes, the head's first."""
        return [node.name for node in self._settled().nodes.alive()]

    def node_of(self, actor: Any) -> str | None:
        """None while the actor is not running."""
        found = self._settled().actors[actor._actor_id.binary()]
        return None if found.worker is None else found.worker.node.name

    def nodes_of(self, group: Any) -> list[str | None]:
        """For each bundle, with None for one that is not placed."""
        cluster = self._settled()
        bundles = cluster.session.bundles(cluster.groups_by_id[group.id.binary()].id)
        return [
            cluster.nodes.by_index[node].name if node in cluster.nodes.by_index else None
            for node, _ in bundles
        ]

    def placements(self) -> dict[str, Any]:
        """The `groups`, `work` and `nodes` of pgsim's JSON report."""
        report = json.loads(self._settled().session.report().json)
        return {key: report[key] for key in ("groups", "work", "nodes")}

    def kill_node(self, name: str) -> None:
        cluster = self._settled()
        node = self._named(cluster, name)
        if node.index == HEAD:
            raise ValueError("a cluster ends with its head")
        cluster.kill_node(node, doer(cluster))
        self._settled()

    def _named(self, cluster: Cluster, name: str) -> Node:
        for node in cluster.nodes.alive():
            if name in (node.name, node.id):
                return node
        raise ValueError(f"no live node is called {name!r}; the nodes are {', '.join(self.nodes)}")

    def _settled(self) -> Cluster:
        """The clock moves only once all that can happen has happened."""
        if simulation.running is None:
            raise RuntimeError("the cluster is not running; call pgsim_cluster.start first")
        kernel.sleep(1e-3)
        return simulation.running
