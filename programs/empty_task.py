"""A task that asks for nothing must still run in its bundle, as it did not in early releases."""

import ray
from ray.cluster_utils import Cluster
from ray.util.placement_group import placement_group, placement_group_table
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy


@ray.remote(num_cpus=0)
def node_id():
    return ray.get_runtime_context().get_node_id()


cluster = Cluster()
for _ in range(3):
    cluster.add_node(num_cpus=2)
ray.init(address=cluster.address)

group = placement_group([{"CPU": 2}] * 2, strategy="STRICT_SPREAD")
ray.get(group.ready())
for index, expected in placement_group_table(group)["bundles_to_node_id"].items():
    in_bundle = PlacementGroupSchedulingStrategy(group, placement_group_bundle_index=index)
    assert ray.get(node_id.options(scheduling_strategy=in_bundle).remote()) == expected
