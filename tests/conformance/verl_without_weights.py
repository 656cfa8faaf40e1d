"""Leaves of verl and TransferQueue their configuration, their checks and their calls to Ray."""

import functools
import os

import ray
import verl

import probe
from hollow import Anything, answers, answers_later, device_mesh, nothing, replace, stop_in

RELEASE = tuple(map(int, verl.__version__.split(".")[:3]))


def stop(_self=None, *_, **__):
    """Workers are named after their group and bundle."""
    stop_in(
        ray.get_actor(next(name for name in ray.util.list_named_actors() if name.endswith("_0:0")))
    )


def hollow_transfer_queue():
    for actor in "controller:TransferQueueController", "storage.simple_storage:SimpleStorageUnit":
        replace(
            f"transfer_queue.{actor}",
            __init__=nothing,
            get_zmq_server_info=answers("no socket"),
            store_config=nothing,
            shutdown=nothing,
        )
    replace("transfer_queue.interface", _maybe_create_tq_client=nothing)


def hollow_model(self):
    self.tokenizer, self.processor, self.hf_config = Anything(), Anything(), Anything()


def note_ranks():
    from verl.single_controller.base import Worker

    def note_rank(self, store):
        configure(self, store)
        # The trainer's workers are set up once for each of their roles.
        if not os.environ["WG_PREFIX"].startswith("rollout_") and "IS_NOTED" not in os.environ:
            os.environ["IS_NOTED"] = "1"
            probe.rank(self.rank)

    configure = Worker._configure_with_store
    Worker._configure_with_store = note_rank


def hollow_older_workers():
    """Their check of the rollout's size lies among the weights, and is not run."""
    from verl.single_controller.base import Worker
    from verl.workers import fsdp_workers

    for worker in fsdp_workers.ActorRolloutRefWorker, fsdp_workers.AsyncActorRolloutRefWorker:
        worker.__init__ = lambda self, *_, **__: Worker.__init__(self)
        worker.init_model = functools.wraps(worker.init_model)(lambda _: None)


def hollow_workers():
    from verl.workers.engine.fsdp.transformer_impl import FSDPEngine

    def engine(*_, engine_config, **__):
        """Only FSDP's meshes are made."""
        if engine_config.strategy.startswith("fsdp"):
            made = FSDPEngine.__new__(FSDPEngine)
            made.engine_config = engine_config
            made._init_device_mesh()
        return Anything()

    replace("verl.workers.engine:EngineRegistry", new=engine)
    for module in "torch.distributed.device_mesh", "verl.workers.engine.fsdp.utils":
        replace(module, init_device_mesh=device_mesh)
    replace(
        "verl.workers.engine_workers",
        init_device_mesh=device_mesh,
        get_rollout_class=answers(Anything),
        FlopsCounter=Anything,
        set_numa_affinity=nothing,
        aggressive_empty_cache=nothing,
        CheckpointEngineRegistry=Anything(),
    )
    replace(
        "verl.checkpoint_engine.base",
        get_rollout_class=answers(Anything),
        CheckpointEngineRegistry=Anything(),
    )


def hollow_servers():
    replace(
        "verl.workers.rollout.vllm_rollout.vllm_async_server:vLLMHttpServer",
        __init__=nothing,
        get_master_address=answers(("", 0, 0) if RELEASE >= (0, 7, 1) else ("", 0)),
        get_server_address=lambda _: ("server", os.getpid()),
        launch_server=answers_later(),
        sleep=answers_later(),
        wait_for_requests_to_drain=answers_later(),
    )
    replace("verl.experimental.agent_loop.agent_loop:AgentLoopWorker", __init__=nothing)
    if RELEASE < (0, 7, 1):
        return
    replace(
        "verl.checkpoint_engine.base:CheckpointEngineManager",
        __init__=nothing,
        sleep_replicas=nothing,
        update_weights=nothing,
    )
    replace("verl.experimental.reward_loop.reward_loop:RewardLoopWorker", __init__=nothing)
    if RELEASE >= (0, 8):
        router = "verl.experimental.reward_loop.router.naive_router"
        replace(router, launch_router_process=answers(("router", None)))


def hollow_data(*modules):
    for module in modules:
        replace(module, create_rl_dataset=nothing, create_rl_sampler=nothing)
    replace("verl.utils", hf_tokenizer=Anything, hf_processor=Anything)


def hollow_loader(self, *_):
    self.train_dataloader, self.total_training_steps = [None], 1


def hollow_ppo():
    if RELEASE >= (0, 9):
        hollow_transfer_queue()
        replace(
            "verl.trainer.ppo.v1.trainer_base:PPOTrainer",
            _init_dataloader=nothing,
            _load_checkpoint=lambda self: setattr(self, "global_steps", 0),
            fit=stop,
        )
        replace("verl.trainer.ppo.v1.agent_loop_tq:AgentLoopWorkerTQ", __init__=nothing)
    hollow_data("verl.trainer.main_ppo_v0" if RELEASE >= (0, 9) else "verl.trainer.main_ppo")
    replace("verl.trainer.ppo.ray_trainer:RayPPOTrainer", fit=stop)


def hollow_ppo_sync():
    hollow_transfer_queue()
    replace(
        "verl.trainer.main_ppo_sync:PPOTrainer",
        _init_tokenizer=nothing,
        _init_dataloader=nothing,
        fit=stop,
    )
    replace("verl.trainer.main_ppo_sync:AgentLoopWorkerTQ", __init__=nothing)
    replace("verl.trainer.main_ppo_sync:ReplayBuffer", __init__=nothing)


def hollow_one_step_off():
    package = "verl.experimental.one_step_off_policy"
    hollow_data(f"{package}.main_ppo")
    replace(f"{package}.ray_trainer:OneStepOffRayTrainer", fit=stop)


def hollow_fully_async():
    package = "verl.experimental.fully_async_policy"
    hollow_data(f"{package}.fully_async_rollouter", "verl.trainer.main_ppo")
    replace(
        f"{package}.fully_async_trainer:FullyAsyncTrainer",
        set_rollouter=answers_later(),
        set_total_train_steps=nothing,
        load_checkpoint=answers_later(),
        _fit_update_weights=stop,
    )
    replace(f"{package}.fully_async_rollouter:FullyAsyncRollouter", load_checkpoint=nothing)


def hollow_generation():
    import pandas as pd

    table = pd.DataFrame({"prompt": []})
    replace("pandas", read_parquet=answers(table))
    replace("verl.trainer.main_generation_server", generate=stop)


def hollow_supervised():
    replace(
        "verl.trainer.sft_trainer_ray:SFTTrainer",
        _build_dataset=nothing,
        _build_dataloader=hollow_loader,
        _build_ckpt_handler=stop,
    )


BY_MODULE = {
    "verl.trainer.main_ppo": hollow_ppo,
    "verl.trainer.main_ppo_sync": hollow_ppo_sync,
    "verl.experimental.one_step_off_policy.main_ppo": hollow_one_step_off,
    "verl.experimental.fully_async_policy.fully_async_main": hollow_fully_async,
    "verl.trainer.main_generation_server": hollow_generation,
    "verl.trainer.sft_trainer_ray": hollow_supervised,
}


def prepare(module):
    note_ranks()
    replace("verl.workers.config:HFModelConfig", __post_init__=hollow_model)
    hollow_workers() if RELEASE >= (0, 8) else hollow_older_workers()
    hollow_servers()
    replace("verl.trainer.ppo.ray_trainer:RayPPOTrainer", _create_dataloader=hollow_loader)
    BY_MODULE[module]()
