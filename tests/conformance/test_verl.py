import json
from dataclasses import replace
from pathlib import Path

import pytest

from harness import IS_FULL, PYTHON, ROOT, Case, Grid, Player, ask, nodes

STUBS = [
    *("torch", "tensordict", "transformers", "torchdata", "peft", "accelerate", "datasets"),
    *("vllm", "safetensors", "huggingface_hub", "einops", "nvtx", "PIL", "openai", "regex"),
    *("codetiming", "tqdm", "cachetools", "zmq", "msgspec", "cloudpickle", "orjson"),
]
IMPORTS = [
    "verl.trainer.main_ppo",
    "verl.workers.rollout.vllm_rollout.vllm_async_server",
]
TP = "actor_rollout_ref.rollout.tensor_model_parallel_size"
DP = "actor_rollout_ref.rollout.data_parallel_size"
UNITS = "transfer_queue.backend.SimpleStorage.num_data_storage_units"
ONE_STEP = "verl.experimental.one_step_off_policy.main_ppo"
FULLY_ASYNC = "verl.experimental.fully_async_policy.fully_async_main"


def sized(count, gpus, section="trainer"):
    return {f"{section}.nnodes": count, f"{section}.n_gpus_per_node": gpus}


def case(name, cluster, *settings, fast=False, **options):
    merged = {key: value for some in (sized(1, 2), *settings) for key, value in some.items()}
    return Case(merged, cluster, name=name, slow=not fast, **options)


def alone(**resources):
    return nodes(0, head=resources)


def rollout(**settings):
    return {f"actor_rollout_ref.rollout.{key}": value for key, value in settings.items()}


def reward(**settings):
    return {f"reward.reward_model.{key}": value for key, value in settings.items()}


def teacher(name, replicas, tensor):
    inference = {"_target_": "verl.workers.config.RolloutConfig", "name": "vllm"}
    return {
        name: {
            "key": name,
            "model_path": name,
            "num_replicas": replicas,
            "inference": {**inference, "tensor_model_parallel_size": tensor},
        }
    }


def actor(name, size):
    return {f"actor_rollout_ref.actor.{name}": size}


TWO = nodes(2, CPU=16, GPU=2)
ONE = alone(CPU=64, GPU=8)
NO_HEAD_CPUS = nodes(1, head={"CPU": 0}, CPU=32, GPU=2)
APART = {"actor_rollout_ref.hybrid_engine": False, **sized(1, 4, "rollout")}
SEPARATE = {
    "trainer.v1.trainer_mode": "separate_async",
    **sized(1, 4, "actor_rollout_ref.rollout"),
}
POOLED = {**reward(enable=True, enable_resource_pool=True), **sized(1, 2, "reward.reward_model")}
TAUGHT = {"distillation.enabled": True, **sized(1, 4, "distillation")}
V0 = {"trainer.use_v1": False}

CASES = [
    case("two-nodes", TWO, sized(2, 2)),
    case("helpers-just-fit", alone(CPU=15, GPU=2), fast=True),
    case("helpers-crowd-out-the-group", alone(CPU=14, GPU=2)),
    case("storage-waits", alone(CPU=8, GPU=2)),
    case("fewer-storage-units", alone(CPU=9, GPU=2), {UNITS: 2}),
    case("more-nodes-than-units", nodes(3, CPU=7, GPU=2), {UNITS: 2}),
    case(
        "units-kept-off-the-head",
        NO_HEAD_CPUS,
        {"transfer_queue.backend.SimpleStorage.required_node_resource": "CPU"},
    ),
    case("too-few-gpus", TWO, sized(3, 2), raises="Total available GPUs"),
    case("fragments", TWO, sized(1, 4)),
    case("default-tp-on-one-gpu", ONE, sized(1, 1), raises="not divisible by infer_world_size"),
    case("tp-and-dp", ONE, sized(1, 4), {DP: 2}, rollout(expert_parallel_size=4)),
    case("dp-does-not-divide", ONE, {DP: 2}, raises="not divisible by infer_world_size"),
    case("replica-on-two-nodes", TWO, sized(2, 2), {TP: 4}),
    case("replica-on-part-of-two", ONE, sized(3, 2), {TP: 3}, raises="divisible by gpus_per_node"),
    case("experts", ONE, rollout(expert_parallel_size=4), raises="expert_parallel_size must"),
    case("pipeline", ONE, rollout(pipeline_model_parallel_size=2), raises="not implemented"),
    case("sync-mode", ONE, rollout(mode="sync"), raises="has been removed"),
    case("colocate-async", ONE, {"trainer.v1.trainer_mode": "colocate_async"}),
    case("ulysses", ONE, actor("ulysses_sequence_parallel_size", 4), raises="not the world"),
    case("fsdp", ONE, sized(1, 6), actor("fsdp_config.fsdp_size", 4), raises="not the world"),
    case("fsdp-beyond-the-gpus", ONE, actor("fsdp_config.fsdp_size", 4)),
    case("megatron", ONE, actor("megatron.tensor_model_parallel_size", 2)),
    case(
        "megatron-does-not-divide",
        ONE,
        actor("megatron.context_parallel_size", 4),
        raises="must be divisible by model_parallel_size",
    ),
    case("reward-colocated", ONE, reward(enable=True)),
    case("reward-pool", TWO, POOLED),
    case("reward-pool-is-counted", TWO, sized(2, 2), POOLED, raises="Total available GPUs"),
    case("reward-pool-unused", TWO, POOLED, reward(enable=False)),
    case("reward-pool-unsized", ONE, reward(enable_resource_pool=True), raises="nnodes must be"),
    case("reward-tp", ONE, POOLED, reward(n_gpus_per_node=3), raises="must be a divisor"),
    case("teacher", ONE, TAUGHT),
    case("teacher-tp", ONE, TAUGHT, sized(1, 3, "distillation"), raises="must divide"),
    case("teacher-across-nodes", ONE, TAUGHT, sized(2, 3, "distillation"), raises="span 2 node"),
    case(
        "two-teachers",
        ONE,
        TAUGHT,
        sized(1, 3, "distillation"),
        {"distillation.teacher_models": {**teacher("a", 1, 2), **teacher("b", 1, 1)}},
    ),
    case(
        "teachers-leave-gpus",
        ONE,
        TAUGHT,
        {"distillation.teacher_models": teacher("a", 1, 2)},
        raises="Sum of teacher",
    ),
    case("older-trainer", alone(CPU=6, GPU=2), V0),
    case("older-trainer-and-pools", ONE, V0, POOLED, TAUGHT),
    case(
        "older-trainer-apart",
        ONE,
        V0,
        {"actor_rollout_ref.hybrid_engine": False},
        raises="only support hybrid",
    ),
    case("separate", ONE, SEPARATE),
    case("separate-only", ONE, SEPARATE, sized(1, 1), {"actor_rollout_ref.hybrid_engine": False}),
    case("separate-unsized", ONE, SEPARATE, rollout(nnodes=0), raises="nnodes must be > 0"),
    case("separate-lacks-gpus", TWO, SEPARATE, raises="Total available GPUs"),
    case("separate-and-reward", ONE, SEPARATE, reward(enable=True), raises="Colocate reward"),
    case(
        "separate-replica-is-split",
        nodes(2, CPU=32, GPU=3),
        SEPARATE,
        {TP: 4, "actor_rollout_ref.hybrid_engine": False},
        compares_nodes=False,
    ),
    case("one-step", ONE, {"module": ONE_STEP}, APART),
    case("one-step-lacks-cpus", alone(CPU=23, GPU=8), {"module": ONE_STEP}, APART),
    case("one-step-hybrid", ONE, {"module": ONE_STEP}, raises="AssertionError"),
    case("one-step-reward", ONE, {"module": ONE_STEP}, APART, POOLED, raises="KeyError"),
    case("fully-async", ONE, {"module": FULLY_ASYNC}, APART),
    case("fully-async-queue-waits", alone(CPU=36, GPU=8), {"module": FULLY_ASYNC}, APART),
    case(
        "fully-async-wide-replica",
        ONE,
        {"module": FULLY_ASYNC, TP: 4},
        APART,
        sized(3, 2, "rollout"),
    ),
    case(
        "fully-async-pools",
        alone(CPU=64, GPU=12),
        {"module": FULLY_ASYNC},
        APART,
        POOLED,
        TAUGHT,
    ),
    case(
        "fully-async-only-hybrid",
        ONE,
        {"module": FULLY_ASYNC, "async_training.use_dynamic_resource_scheduling": True},
        APART,
        {"rollout.nnodes": 0},
    ),
    case("generation", ONE, {"module": "verl.trainer.main_generation_server"}, sized(1, 4)),
    case("supervised", ONE, {"module": "verl.trainer.sft_trainer_ray"}),
]
NEWEST = Grid(
    "verl",
    "launch_verl.py",
    CASES,
    stubs=STUBS,
    imports=[*IMPORTS, "verl.trainer.ppo.v1"],
    environment={"HYDRA_FULL_ERROR": "1", "VERL_LOGGING_LEVEL": "WARN"},
    left_out={"get_master_addr_port": "It ends at once, in a bundle that has a CPU to spare."},
)


def older(version, *cases):
    """`tools/test --all` installs these releases."""
    folder = Path(PYTHON).parents[1] / f"releases/verl-{version}/site-packages"
    path = f"{ROOT / 'build/tools/python'}:{folder}"
    grid = replace(NEWEST, imports=IMPORTS, environment={**NEWEST.environment, "PYTHONPATH": path})
    grid.cases = [replace(one, settings={**one.settings, "version": version}) for one in cases]
    return grid


def same(*names):
    return [replace(one, slow=True) for one in CASES if one.name in names]


OLDER = {
    "0.9.0": older(
        "0.9.0",
        *same("two-nodes", "helpers-just-fit", "helpers-crowd-out-the-group", "storage-waits"),
        *same("separate", "older-trainer"),
        case("head-without-cpus", NO_HEAD_CPUS),
    ),
    "0.8.0": older(
        "0.8.0",
        *same("two-nodes", "too-few-gpus", "default-tp-on-one-gpu", "reward-pool", "teacher"),
        *same("one-step", "fully-async", "generation", "supervised"),
        case("runner-just-fits", alone(CPU=7, GPU=2)),
        case("runner-crowds-out-the-group", alone(CPU=6, GPU=2)),
        case("with-transfer-queue", TWO, {"module": "verl.trainer.main_ppo_sync"}),
    ),
    "0.7.1": older("0.7.1", *same("two-nodes"), case("just-fits", alone(CPU=7, GPU=2))),
    "0.7.0": older(
        "0.7.0",
        *same("two-nodes", "replica-on-two-nodes"),
        case("servers-just-fit", alone(CPU=15, GPU=4), sized(1, 4)),
        case("server-waits", alone(CPU=14, GPU=4), sized(1, 4)),
    ),
    "0.6.1": older(
        "0.6.1",
        *same("two-nodes"),
        case("just-fits", alone(CPU=3, GPU=2)),
        case("servers", TWO, sized(2, 2), rollout(mode="async")),
    ),
}


@NEWEST.each_case
def test_verl(case):
    NEWEST.check(case)


@pytest.mark.skipif(not IS_FULL, reason="only in the full grid")
def test_a_storage_unit_dies_on_a_head_without_cpus(tmp_path):
    """It is Ray that gives up, so the model has no rejection to compare."""
    played = Player.of(NEWEST).play(case("", NO_HEAD_CPUS))
    assert "ActorUnschedulable" in "{type}: {message}".format(**played["error"])
    scenario = tmp_path / "scenario.json"
    steps = [{"op": "verl", "name": "j", **sized(1, 2)}]
    scenario.write_text(json.dumps({"nodes": NO_HEAD_CPUS, "steps": steps}))
    work = ask("run", scenario, "--no-fixes")["work"]
    assert [one["state"] for one in work if "storage" in one["name"]].count("DEAD") == 4


@pytest.mark.parametrize("wrong", [{"version": "0.8.0"}, {"version": "0.9.0"}, {UNITS: 7}], ids=str)
def test_a_wrong_model_is_caught(wrong, monkeypatch):
    monkeypatch.setattr("harness.MOST_SEEDS", 5)
    NEWEST.check(CASES[1])
    with pytest.raises(AssertionError, match="no run of the model"):
        NEWEST.check(CASES[1], {**CASES[1].settings, **wrong})


@pytest.mark.skipif(not IS_FULL, reason="only in the full grid")
@pytest.mark.parametrize(
    ("version", "case"),
    [(version, one) for version, grid in OLDER.items() for one in grid.cases],
    ids=str,
)
def test_older_verl(version, case):
    OLDER[version].check(case)
