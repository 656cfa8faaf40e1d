"""Keeps a local cluster in which each kind of thing holds a GPU, and each kind waits for one.

It prints the addresses of the dashboard and the GCS. For each line of its input it prints the
number of jobs that the cluster has seen.
"""

import socket
import sys
import time

import ray
from ray.cluster_utils import Cluster
from ray.util import placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

LOOPBACK = "127.0.0.1"
NODE = {"node_ip_address": LOOPBACK, "object_store_memory": 80 * 2**20}


@ray.remote(num_cpus=0, num_gpus=1)
class Model:
    def __init__(self, seconds=0):
        time.sleep(seconds)


@ray.remote(num_cpus=0, num_gpus=1)
def render():
    time.sleep(3600)


with socket.socket() as probe:
    probe.bind((LOOPBACK, 0))
    port = probe.getsockname()[1]
cluster = Cluster()
cluster.add_node(
    num_cpus=1, include_dashboard=True, dashboard_host=LOOPBACK, dashboard_port=port, **NODE
)
cluster.add_node(num_cpus=2, num_gpus=4, resources={"fast_disk": 1}, labels={"zone": "a"}, **NODE)
ray.init(address=cluster.address, _node_ip_address=LOOPBACK, log_to_driver=False)

train = placement_group([{"GPU": 1}], name="train")
train.wait(120)
ready = [
    Model.options(name="server", resources={"fast_disk": 1}).remote(),
    Model.options(
        name="rank", scheduling_strategy=PlacementGroupSchedulingStrategy(train, 0)
    ).remote(),
]
holders = [Model.options(name="loading").remote(3600), render.options(num_cpus=1).remote()]
ray.get([actor.__ray_ready__.remote() for actor in ready])
while ray.available_resources().get("GPU"):
    time.sleep(0.2)
waiting = [
    Model.options(name="late").remote(),
    Model.options(name="elsewhere", label_selector={"zone": "b"}).remote(),
    render.options(
        name="inside", scheduling_strategy=PlacementGroupSchedulingStrategy(train)
    ).remote(),
    [render.options(name="queued").remote() for _ in range(12)],
    placement_group([{"GPU": 1}] * 2, strategy="STRICT_PACK", name="gang"),
]
time.sleep(8)  # Until Ray's lists and reports have caught up.
print(f"http://{LOOPBACK}:{port}", cluster.address, flush=True)
for _ in sys.stdin:
    print(len(ray._private.state.jobs()), flush=True)
