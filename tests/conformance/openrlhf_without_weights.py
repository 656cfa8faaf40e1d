"""Leaves of OpenRLHF its flags, its checks and its calls to Ray."""

import os
from types import SimpleNamespace

import ray
import torch
from openrlhf.trainer.ray.launcher import BaseDistributedActor
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

import probe
from hollow import Anything, answers, answers_later, device_mesh, nothing, replace, stop_in

ROLES = {
    "actor": "ppo_actor:PolicyModelActor",
    "critic": "ppo_critic:CriticModelActor",
    "ref": "launcher:ReferenceModelActor",
    "reward": "launcher:RewardModelActor",
}


def start_as(role):
    def start(self, *arguments):
        BaseDistributedActor.__init__(self, *arguments)
        probe.rank(self._rank, part=f"{role}.rank")

    return start


def load(self, strategy, *_):
    self._setup_distributed(strategy)


def respond(self, **_):
    stop_in(self.llm.workers[0]) if self.llm.workers else probe.stop()


class VllmWorker:
    def note(self, rank):
        probe.rank(rank, part="vllm.rank")


def start_engine(arguments):
    """Stands for vLLM, which starts a worker in each bundle that OpenRLHF names to it."""
    first = (arguments["seed"] - 42) * arguments["tensor_parallel_size"]
    workers = []
    if arguments["distributed_executor_backend"] != "ray":
        probe.rank(first, part="vllm.rank")
    else:
        group = ray.util.get_current_placement_group()
        for index in map(int, os.environ["VLLM_RAY_BUNDLE_INDICES"].split(",")):
            options = {
                "num_cpus": 0,
                "num_gpus": float(os.environ["VLLM_RAY_PER_WORKER_GPUS"]),
                "scheduling_strategy": PlacementGroupSchedulingStrategy(group, index),
            }
            workers.append(ray.remote(VllmWorker).options(**options).remote())
            workers[-1].note.remote(first + len(workers) - 1)
    return SimpleNamespace(is_sleeping=answers_later(), workers=workers)


def generate(self, **_):
    ray.get(self._dispatch_prompts_to_vllm(["prompt"], ["label"]))


def prepare():
    replace(
        "vllm",
        AsyncEngineArgs=dict,
        AsyncLLMEngine=SimpleNamespace(from_engine_args=start_engine),
    )
    replace("openrlhf.trainer.ray.vllm_engine", _load_agent_executor=nothing)
    replace(
        "openrlhf.trainer.ray.vllm_engine:RolloutRayActor",
        get_num_unfinished_requests=answers_later(0),
        generate_responses=respond,
    )
    for role, actor in ROLES.items():
        replace(
            f"openrlhf.trainer.ray.{actor}",
            __init__=start_as(role),
            init_model_from_pretrained=load,
            get_checkpoint_states=answers(None),
        )
    replace(
        "openrlhf.utils.deepspeed.deepspeed",
        transformers=Anything(),
        deepspeed=SimpleNamespace(
            version="0.17.0", init_distributed=lambda **_: torch.distributed.init_process_group()
        ),
        init_device_mesh=device_mesh,
    )
    replace("openrlhf.utils.deepspeed.deepspeed:DeepspeedStrategy", setup_ring_attn=nothing)
    for module in "ppo_trainer", "ppo_trainer_async":
        replace(
            f"openrlhf.trainer.{module}",
            get_tokenizer=nothing,
            prepare_datasets=answers((["prompt"], None, 1)),
            tqdm=Anything,
        )
    replace(
        "openrlhf.trainer.ppo_utils.samples_generator:SamplesGenerator", generate_samples=generate
    )
