"""Ray Train, beside a helper that scores checkpoints. With a worker for each GPU, it hangs."""

import argparse

import ray
import ray.train.torch
import torch


@ray.remote(num_gpus=1)
class Scorer:
    def ready(self):
        return True


def train_loop():
    model = ray.train.torch.prepare_model(torch.nn.Linear(1024, 1024))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(100):
        model(torch.randn(64, 1024, device="cuda")).sum().backward()
        optimizer.step()


parser = argparse.ArgumentParser()
parser.add_argument("--workers", type=int, default=8)
workers = parser.parse_args().workers

ray.init()
scorer = Scorer.remote()
ray.get(scorer.ready.remote())
scaling = ray.train.ScalingConfig(num_workers=workers, use_gpu=True)
ray.train.torch.TorchTrainer(train_loop, scaling_config=scaling).fit()
