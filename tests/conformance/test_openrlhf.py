from dataclasses import replace

import pytest

from harness import Case, Grid, nodes

STUBS = [
    *("torch", "transformers", "torchdata", "peft", "datasets", "deepspeed", "flash_attn"),
    *("vllm", "tqdm", "PIL", "sympy", "pylatexenc"),
]
ROLES = ("actor", "ref", "critic", "reward")
ALL = {"train.colocate_all": True}
ASYNC = {"train.async_enable": True}


def sized(count, gpus, roles=ROLES):
    sizes = {"num_nodes": count, "num_gpus_per_node": gpus}
    return {f"{role}.{key}": size for role in roles for key, size in sizes.items()}


def engines(count, width=1):
    return {"vllm.num_engines": count, "vllm.tensor_parallel_size": width}


def case(name, cluster, *settings, fast=False, **options):
    given = (sized(1, 2), engines(2), *settings)
    merged = {key: value for some in given for key, value in some.items()}
    return Case(merged, cluster, name=name, slow=not fast, **options)


ONE = nodes(1, CPU=16, GPU=12)
TWO = nodes(2, CPU=8, GPU=2)
CASES = [
    case("apart", ONE),
    case("apart-lacks-gpus", nodes(1, CPU=16, GPU=8)),
    case("all-colocated", TWO, ALL, sized(2, 2), engines(4), fast=True),
    case("pairs", ONE, {"train.colocate_actor_ref": True, "train.colocate_critic_reward": True}),
    case("all-and-a-pair", ONE, ALL, {"train.colocate_critic_reward": True}),
    case("one-gpu-a-node", ONE, sized(1, 1), engines(1)),
    case("smaller-reward", ONE, ALL, sized(1, 1, ["reward"])),
    case("larger-reward", ONE, ALL, sized(1, 4, ["reward"]), raises="bundle index"),
    case("unequal-ref", ONE, ALL, sized(2, 1, ["ref"]), raises="must be the same"),
    case("no-ref", ONE, ALL, sized(2, 1, ["ref"]), {"algo.kl.init_coef": 0}),
    case(
        "unequal-critic",
        ONE,
        sized(1, 4, ["critic"]),
        {"train.colocate_critic_reward": True},
        raises="must be the same",
    ),
    case("no-critic", ONE, {"algo.advantage.estimator": "group_norm"}),
    case("remote-reward", ONE, {"reward.remote_url": "http://localhost/reward"}),
    case("agent", ONE, ALL, ASYNC, {"train.agent_func_path": "agent.py"}, engines(3), fast=True),
    case("async-sleep", ONE, ALL, ASYNC, {"vllm.enable_sleep": True}, raises="not supported"),
    case("sleep-is-dropped", ONE, ASYNC, {"vllm.enable_sleep": True}),
    case("engines-do-not-fill", ONE, ALL, engines(1), raises="must be equal to"),
    case("no-engines", ONE, engines(0), raises="IndexError"),
    case("ring", ONE, {"ds.ring_attn_size": 2}),
    case(
        "ring-does-not-divide",
        ONE,
        sized(1, 3, ["critic"]),
        {"ds.ring_attn_size": 2},
        raises="not the world",
    ),
    case("deepspeed-tp", ONE, {"ds.tensor_parallel_size": 2}),
]
NARROW = Grid(
    "openrlhf",
    "launch_openrlhf.py",
    CASES,
    stubs=STUBS,
    imports=["openrlhf.cli.train_ppo_ray", "openrlhf.trainer.ppo_trainer_async"],
    rankings=tuple(f"{part}.rank" for part in (*ROLES, "vllm")),
)
WIDE = replace(
    NARROW,
    cases=[
        case("colocated", TWO, ALL, sized(2, 2), engines(2, 2)),
        case("across-nodes", nodes(2, CPU=8, GPU=3), ALL, sized(2, 3), engines(3, 2)),
        case("apart", ONE, engines(2, 2)),
    ],
    left_out={
        r"RolloutRayActor|vllm\.engine": "It takes nothing, and is modelled beside its bundle."
    },
)


@NARROW.each_case
def test_openrlhf(case):
    NARROW.check(case)


@WIDE.each_case
def test_openrlhf_with_tensor_parallel_engines(case):
    WIDE.check(case)


def test_a_wrong_model_is_caught(monkeypatch):
    agent = next(case for case in CASES if case.name == "agent")
    monkeypatch.setattr("harness.MOST_SEEDS", 5)
    with pytest.raises(AssertionError, match="no run of the model"):
        NARROW.check(agent, {**agent.settings, "train.agent_func_path": ""})
