"""Leaves of vLLM its parallel configuration, its choice of an executor, and its calls to Ray."""

import os
from types import SimpleNamespace

import ray
import torch
import vllm

import probe
from hollow import Anything, answers, nothing, replace

RELEASE = tuple(map(int, vllm.__version__.split(".")[:3]))


class Unset(SimpleNamespace):
    """For the parts of a configuration that have no bearing on placement."""

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)


class ParallelConfigMadeError(Exception):
    pass


def create_engine_config(arguments, *_, **__):
    """Runs vLLM's own as far as the parallel configuration, since the rest needs a model."""
    arguments.enable_prefix_caching = arguments.enable_chunked_prefill = False
    try:
        arguments.create_whole_engine_config()
    except ParallelConfigMadeError as made:
        (parallel,) = made.args
    model = Unset(is_moe=True, model="model", runner_type="generate")
    return Unset(parallel_config=parallel, model_config=model, instance_id=os.getpid())


def hollow_arguments():
    from vllm.engine.arg_utils import EngineArgs

    def stop(_, *, target_parallel_config, **__):
        raise ParallelConfigMadeError(target_parallel_config)

    if not hasattr(EngineArgs, "create_whole_engine_config"):
        EngineArgs.create_whole_engine_config = EngineArgs.create_engine_config
    model = Unset(is_moe=True, hf_text_config=Unset(), hf_config=Unset(), max_model_len=1)
    model.get_sliding_window = nothing
    replace(
        "vllm.engine.arg_utils:EngineArgs",
        __post_init__=nothing,
        create_model_config=answers(model),
        _check_feature_supported=nothing,
        _is_v1_supported_oracle=answers(True),
        _set_default_args=nothing,
        _set_default_args_v1=nothing,
        _set_default_chunked_prefill_and_prefix_caching_args=nothing,
        create_speculative_config=stop,
        create_engine_config=create_engine_config,
    )
    replace(
        "vllm.engine.arg_utils",
        CacheConfig=Anything,
        is_interleaved=nothing,
        DeviceConfig=Anything,
        maybe_override_with_speculators=lambda model, tokenizer, **_: (model, tokenizer, None),
        resolve_kv_cache_dtype_string=answers("auto"),
    )


def use_platform(device):
    from vllm.platforms import PlatformEnum

    variable = "CUDA_VISIBLE_DEVICES" if device == "GPU" else "ASCEND_RT_VISIBLE_DEVICES"
    replace(
        "vllm.platforms.interface:UnspecifiedPlatform",
        _enum=PlatformEnum.CUDA if device == "GPU" else PlatformEnum.OOT,
        ray_device_key=device,
        device_control_env_var=variable,
        ray_noset_device_env_vars=[f"RAY_EXPERIMENTAL_NOSET_{variable}"],
        device_count=staticmethod(torch.cuda.device_count),
    )
    if RELEASE < (0, 20):
        replace("vllm.config.parallel", vllm_is_batch_invariant=nothing)
        utilities = "vllm.utils.torch_utils" if RELEASE >= (0, 11, 1) else "vllm.utils"
        for module in "vllm.config.parallel", utilities:
            replace(module, cuda_device_count_stateless=torch.cuda.device_count)


def note_rank(config, rank, local_rank):
    for part in ["rank"] if config.rankings is None else config.rankings:
        probe.rank((config.first_rank or 0) + rank, part=part, local_rank=local_rank)
    # A run has started once its workers stop, so they wait for whatever else has to start.
    if config.gate:
        ray.get(config.gate.wait.remote())
    probe.stop()


def hollow_newer_workers():
    def start(_, vllm_config, rank, local_rank, **__):
        # It addresses these GPUs by their ids, where the older executor lists them.
        if ids := getattr(vllm_config.parallel_config, "assigned_physical_gpu_ids", None):
            os.environ[vllm.platforms.current_platform.device_control_env_var] = ",".join(
                map(str, ids)
            )
        note_rank(vllm_config, rank, local_rank)

    replace("vllm.v1.executor.multiproc_executor:WorkerProc", __init__=start)
    replace("vllm.v1.executor.ray_executor_v2", MessageQueue=Anything, VllmConfig=SimpleNamespace)


def hollow_older_workers():
    def start(self, all_kwargs):
        own = all_kwargs[self.rpc_rank]
        note_rank(own["vllm_config"], own["rank"], own["local_rank"])

    def keep_rank(self, *_, rpc_rank=0, **__):
        self.rpc_rank, self.worker = rpc_rank, None

    package = "vllm.v1.worker" if RELEASE >= (0, 11, 1) else "vllm.worker"
    replace(f"{package}.worker_base:WorkerWrapperBase", __init__=keep_rank, init_worker=start)
    if RELEASE < (0, 11, 1):
        for module in "ray_distributed_executor", "ray_utils":
            replace(f"vllm.executor.{module}", msgspec=Anything())


def name_rankings(config, index):
    config.rankings = [f"engine-{index}.rank", *(["rank"] if index == 0 else [])]


class EngineActor:
    """vLLM's own would also start a scheduler and open its sockets."""

    def __init__(self, vllm_config, executor_class, dp_rank, **_):
        name_rankings(vllm_config, dp_rank)
        vllm_config.instance_id = dp_rank
        self.executor = executor_class(vllm_config)

    wait_for_init = nothing


def prepare(device="GPU"):
    use_platform(device)
    hollow_arguments()
    if RELEASE >= (0, 20):
        hollow_newer_workers()
    if RELEASE < (0, 33):
        hollow_older_workers()
    engines = ("EngineCoreActor", "DPEngineCoreActor", "DPMoEEngineCoreActor")
    replace("vllm.v1.engine.core", **dict.fromkeys(engines, EngineActor))
