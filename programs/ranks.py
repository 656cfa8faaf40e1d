"""Checks that Train's ranks are consecutive on each node. RAY_TRAIN_V2_ENABLED=0 picks Train v1."""

import os
import sys

import ray
import ray.train

if os.environ.get("RAY_TRAIN_V2_ENABLED") == "0":
    from ray.train.data_parallel_trainer import DataParallelTrainer
else:
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer


@ray.remote(num_cpus=0)
class Roll:
    def __init__(self):
        self.nodes = {}

    def sign(self, rank, node):
        self.nodes[rank] = node

    def in_order(self):
        return [self.nodes[rank] for rank in sorted(self.nodes)]


def train_loop(config):
    rank = ray.train.get_context().get_world_rank()
    ray.get(config["roll"].sign.remote(rank, ray.util.get_node_ip_address()))


workers = int(sys.argv[1])
ray.init()
roll = Roll.remote()
scaling = ray.train.ScalingConfig(num_workers=workers, use_gpu=True)
DataParallelTrainer(train_loop, train_loop_config={"roll": roll}, scaling_config=scaling).fit()
nodes = ray.get(roll.in_order.remote())
assert len(nodes) == workers, nodes
assert nodes == sorted(nodes, key=nodes.index), nodes
