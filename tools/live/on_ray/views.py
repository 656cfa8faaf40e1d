"""Finds signs that a scheduler's view of free resources is wrong, and will be put right.

A scheduler deducts what it sends to a node. If that never arrives, or is refused, the node has no
change to report, and the deduction stays until Ray's `ResetRemoteNodeView` undoes it.
"""

from dataclasses import dataclass

import ray
from ray._private import state

Amounts = dict[str, float]


@dataclass(frozen=True)
class Views:
    # By node id, what each raylet last said is free.
    reported: dict[str, Amounts]
    gcs_differs: bool
    # No table shows a raylet's view, so this stands in for it.
    queued_work_fits: bool


def look() -> Views:
    usage = ray._private.worker.global_worker.gcs_client.get_all_resource_usage()
    nodes = usage.resource_usage_data.batch
    reported = {node.node_id.hex(): _positive(node.resources_available) for node in nodes}
    in_gcs = state.available_resources_per_node()
    queued = [each.shape for node in nodes for each in node.resource_load_by_shape.resource_demands]
    return Views(
        reported,
        any(_positive(in_gcs[key]) != reported[key] for key in in_gcs.keys() & reported.keys()),
        any(_covers(free, shape) for free in reported.values() for shape in queued),
    )


def _positive(amounts: Amounts) -> Amounts:
    # Ray may cut a ten-thousandth off an amount each time that it passes one on.
    return {name: round(amount, 3) for name, amount in amounts.items() if amount > 0}


def _covers(free: Amounts, shape: Amounts) -> bool:
    return all(free.get(name, 0) >= amount for name, amount in _positive(shape).items())
