"""The driver process of a `job` step."""

import sys

import ray

from live.on_ray import cluster, remote, script
from live.workspace import open_workspace


def main(folder: str, name: str, token: str, address: str) -> None:
    workspace = open_workspace(folder)
    cluster.connect(address)
    if ray.get_runtime_context().get_node_id() != workspace.plan.node_id(
        workspace.plan.nodes[0].name
    ):
        sys.exit(f"the job {name!r} connected to a node other than the head")
    remote.report_start(folder, token)
    script.run(workspace, name, token)
    ray.shutdown()


if __name__ == "__main__":
    main(*sys.argv[1:])
