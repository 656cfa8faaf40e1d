"""vLLM, from its engine's arguments to the point where each worker would load the model."""

import copy
import os
import threading

import ray
from vllm.engine.arg_utils import EngineArgs
from vllm.v1.engine.utils import CoreEngineActorManager
from vllm.v1.executor.abstract import Executor

import probe
import vllm_without_weights


def start_engine(config, index):
    """On a cluster, each of these is a child process."""
    own = copy.deepcopy(config)
    own.instance_id = index
    vllm_without_weights.name_rankings(own, index)
    Executor.get_class(own)(own)


def launch(settings):
    config = EngineArgs(**settings).create_engine_config()
    parallel = config.parallel_config
    if parallel.data_parallel_backend == "ray":
        CoreEngineActorManager(config, None, Executor.get_class(config), False)
    elif parallel.use_ray and parallel.data_parallel_size == 1:
        Executor.get_class(config)(config)
    elif parallel.use_ray:
        for index in range(parallel.data_parallel_size):
            threading.Thread(target=start_engine, args=(config, index)).start()


settings = probe.settings()
settings.pop("version", None)
for name in [name for name in settings if name.isupper()]:
    os.environ[name] = str(settings.pop(name))
# A step that names no backend means Ray.
if "distributed_executor_backend" not in settings and settings.get("data_parallel_size", 1) > 1:
    settings.setdefault("data_parallel_backend", "ray")
if settings.setdefault("distributed_executor_backend", "ray") == "auto":
    del settings["distributed_executor_backend"]
ray.init()
vllm_without_weights.prepare("NPU" if "NPU" in ray.cluster_resources() else "GPU")
launch(settings)
