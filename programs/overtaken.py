"""The group can overtake the coordinator, and then no node has room for that."""

import ray
from ray.cluster_utils import Cluster
from ray.util.placement_group import placement_group


@ray.remote(num_cpus=4)
class Coordinator:
    def ready(self):
        return True


cluster = Cluster()
for _ in range(3):
    cluster.add_node(num_cpus=4)
ray.init(address=cluster.address)

coordinator = Coordinator.remote()
group = placement_group([{"CPU": 2}] * 3, strategy="SPREAD")
ray.get([coordinator.ready.remote(), group.ready()])
