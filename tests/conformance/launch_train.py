"""Ray Train, whose workers note their ranks and stop."""

import ray
import ray.train
import ray.train.torch

import probe


def train_loop():
    context = ray.train.get_context()
    probe.rank(
        context.get_world_rank(),
        local_rank=context.get_local_rank(),
        node_rank=context.get_node_rank(),
    )
    probe.stop()


settings = probe.settings()
settings.pop("version", None)
if isinstance(settings.get("num_workers"), list):
    settings["num_workers"] = tuple(settings["num_workers"])
ray.init()
scaling = ray.train.ScalingConfig(**settings)
ray.train.torch.TorchTrainer(train_loop, scaling_config=scaling).fit()
