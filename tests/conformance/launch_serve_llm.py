"""Serve LLM's application, as far as each of vLLM's workers would load the model."""

import asyncio
import dataclasses

import ray
from ray import serve

import probe
import vllm_without_weights
from hollow import nothing, replace

SERVE = "ray.llm._internal.serve"


@dataclasses.dataclass
class FrontendArgs:
    pass


@ray.remote(num_cpus=0)
class Gate:
    """The ingress opens it."""

    def __init__(self):
        self.opened = asyncio.Event()

    async def open(self):
        self.opened.set()

    async def wait(self):
        await self.opened.wait()


def open_gate(_self, *_, **__):
    ray.get(ray.get_actor("gate", "test").open.remote())


class Engine:
    """In place of AsyncLLM, whose child process would start the executor."""

    def __init__(self, vllm_config, executor_class, **_):
        parallel = vllm_config.parallel_config
        vllm_config.gate = ray.get_actor("gate", "test")
        is_in_gang = getattr(serve.get_replica_context(), "gang_context", None) is not None
        is_first = vars(probe).setdefault("first_engine", self) is self
        vllm_config.rankings = ["rank"] if is_in_gang or is_first else []
        vllm_config.first_rank = parallel.data_parallel_rank * parallel.world_size * is_in_gang
        self.executor = executor_class(vllm_config)


def prepare():
    vllm_without_weights.prepare()
    replace("vllm.v1.engine.async_llm", AsyncLLM=Engine)
    for module in "vllm_engine", "vllm_models":
        replace(f"{SERVE}.engines.vllm.{module}", FrontendArgs=FrontendArgs)
    replace(f"{SERVE}.engines.vllm.vllm_engine", _clear_current_platform_cache=nothing)
    replace(f"{SERVE}.utils.node_initialization_utils", download_model_files=nothing)
    replace(f"{SERVE}.core.configs.llm_config:LLMConfig", apply_checkpoint_info=nothing)
    replace(f"{SERVE}.core.ingress.ingress:OpenAiIngress", __init__=open_gate, check_health=nothing)
    for builder in "core.ingress", "serving_patterns.data_parallel":
        replace(f"{SERVE}.{builder}.builder", make_fastapi_ingress=lambda ingress: ingress)


def application(settings):
    from ray.serve import llm

    settings.pop("vllm_version")
    arguments = {"ingress_deployment_config": settings.pop("ingress_deployment_config", {})}
    variables = {name: str(settings.pop(name)) for name in list(settings) if name.isupper()}
    own = ("engine_kwargs", "accelerator_type", "placement_group_config")
    config = {
        **{key: settings.pop(key) for key in own if key in settings},
        "model_loading_config": {"model_id": "model"},
        "deployment_config": settings,
        "runtime_env": {"env_vars": variables},
        "log_engine_metrics": False,
    }
    if config["engine_kwargs"].get("data_parallel_size", 1) == 1:
        return llm.build_openai_app({"llm_configs": [config], **arguments})
    return llm.build_dp_openai_app({"llm_config": config, **arguments})


if __name__ == "__main__":
    ray.init()
    gate = Gate.options(name="gate", namespace="test").remote()
    prepare()
    built = application(probe.settings())
    try:
        serve.run(built)
    except RuntimeError as error:
        # Only the status says what a replica raised.
        deployments = serve.status().applications["default"].deployments.values()
        raise RuntimeError(" ".join(one.message[-600:] for one in deployments)) from error
