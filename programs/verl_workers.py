"""A worker group of verl's. The arguments are the nodes, and the GPUs on each."""

import sys

import ray
import torch
from verl.single_controller.base import Worker
from verl.single_controller.base.decorator import Dispatch, register
from verl.single_controller.ray import RayClassWithInitArgs, RayResourcePool, RayWorkerGroup


@ray.remote
class Policy(Worker):
    @register(Dispatch.ONE_TO_ALL)
    def load(self):
        self.weights = torch.empty(1 << 20, device="cuda")


nodes, gpus = map(int, sys.argv[1:])
ray.init()
pool = RayResourcePool([gpus] * nodes, max_colocate_count=1)
RayWorkerGroup(pool, RayClassWithInitArgs(Policy)).load()
