from dataclasses import replace
from pathlib import Path

import pytest

from harness import IS_FULL, PYTHON, ROOT, Case, Grid, nodes

PACKAGES = """
    torch torchvision transformers tokenizers safetensors huggingface_hub sentencepiece cachetools
    tqdm blake3 cpuinfo openai openai_harmony oss_harmony PIL zmq mistral_common einops
    cloudpickle cbor2 setproctitle meteorjson compressed_tensors partial_json_parser gguf uvloop
    torchcodec httpx
"""
# Nor are vLLM's own kernels, layers and parsers needed.
PARTS = """
    ir config.quantization model_executor multimodal lora reasoning tokenizers
    v1.structured_output
"""
STUBS = [*PACKAGES.split(), *(f"vllm.{part}" for part in PARTS.split())]
SHORT = {
    "tp": "tensor_parallel_size",
    "pp": "pipeline_parallel_size",
    "pcp": "prefill_context_parallel_size",
    "dcp": "decode_context_parallel_size",
    "dp": "data_parallel_size",
    "local": "data_parallel_size_local",
    "executor": "distributed_executor_backend",
    "backend": "data_parallel_backend",
    "pack": "VLLM_RAY_DP_PACK_STRATEGY",
    "share": "VLLM_RAY_PER_WORKER_GPUS",
    "newer": "VLLM_USE_RAY_V2_EXECUTOR_BACKEND",
}
CLUSTERS = {
    "cpu-head": nodes(2, CPU=4, GPU=4),
    "equal": nodes(3, head={"CPU": 4, "GPU": 2}, CPU=4, GPU=2),
    "small-head": nodes(2, head={"CPU": 4, "GPU": 1}, CPU=4, GPU=3),
    "no-cpus": nodes(1, head={"CPU": 4, "GPU": 2}, CPU=0, GPU=2),
    "npu": nodes(1, head={"CPU": 4, "NPU": 2}, CPU=4, NPU=2),
}


def case(cluster, raises="", is_quick=False, **short):
    name = ",".join([cluster, *(f"{key}={value}" for key, value in short.items())])
    settings = {SHORT.get(key, key): value for key, value in short.items()}
    return Case(settings, CLUSTERS[cluster], raises, slow=not is_quick, name=name)


ANY_RELEASE = [
    case("equal"),
    case("equal", tp=2, pp=3),
    case("equal", tp=4, dcp=2),
    case("equal", tp=3, pp=3),
    case("equal", tp=2, share=0.5),
    case("small-head", tp=2, pp=3, is_quick=True),
    case("equal", tp=2, executor="auto"),
    case("equal", dp=2),
    case("equal", tp=2, dp=2, raises="Not enough resources", is_quick=True),
    case("equal", tp=2, dp=3, local=1, is_quick=True),
    case("equal", tp=2, dp=4, local=1),
    case("equal", tp=2, dp=5, local=1, raises="Not enough resources"),
    case("equal", dp=2, local=3, raises="must be <="),
    case("equal", tp=2, dp=2, local=1, executor="auto", backend="ray"),
    case("no-cpus", tp=2, dp=2, local=1),
]
WITH_PACK_STRATEGIES = [
    case("equal", tp=4, executor="auto", raises="larger than the number"),
    case("equal", backend="ray", raises="DP master node"),
    case("equal", dp=5, local=1, raises="Not enough resources"),
    case("equal", dp=4, local=2),
    case("equal", dp=4, local=1, pack="fill"),
    case("equal", dp=2, pack="fill", all2all_backend="deepep_low_latency", raises="DeepEP"),
    case("cpu-head", tp=2, dp=3, local=0, pack="fill"),
    case("cpu-head", tp=2, dp=2, local=0, raises="Not enough resources"),
    case("cpu-head", tp=2, dp=2, local=0, executor="auto", backend="ray", raises="larger"),
    case("equal", tp=2, dp=2, pack="span", raises="smaller than"),
    case("equal", tp=3, dp=2, pack="span", raises="multiple of"),
    case("equal", tp=4, dp=3, pack="span", raises="Not enough total"),
    case("equal", tp=4, dp=2, local=2, pack="span", raises="should be set as the default"),
    case("small-head", tp=6, dp=2, pack="span", raises="not homogen"),
    case("cpu-head", tp=8, dp=2, pack="span", raises="Not enough"),
]
NEWEST = Grid(
    "vllm",
    "launch_vllm.py",
    [
        *ANY_RELEASE,
        *WITH_PACK_STRATEGIES,
        # Before 0.20, its engine may be on another of its nodes, which is not modelled.
        case("equal", tp=2, pp=2, dp=2, pack="span", is_quick=True),
        case("cpu-head", tp=4, pp=2, is_quick=True),
        case("cpu-head", tp=4, dp=2, executor="ray"),
        case("equal", tp=2, pcp=2, dcp=4),
        case("equal", tp=2, dcp=4, raises="divisible"),
        case("equal", tp=4, pcp=2, dcp=4, raises="valid DCP sizes"),
    ],
    stubs=STUBS,
    imports=["vllm.engine.arg_utils", "vllm.v1.engine.core", "vllm.v1.executor.ray_executor_v2"],
    rankings=("rank", *(f"engine-{index}.rank" for index in range(4))),
    rank_fields=("node", "gpu_ids", "local_rank", "visible_devices"),
    gives_up="Cannot provide a placement group",
)
NPUS = replace(
    NEWEST,
    cases=[case("npu", tp=2, pp=2), case("npu", tp=2, dp=2, local=1)],
    rank_fields=("node", "local_rank", "visible_devices"),
)


def older(version, *cases):
    """`tools/test --all` installs these releases."""
    folder = Path(PYTHON).parents[1] / f"releases/vllm-{version}/site-packages"
    return replace(
        NEWEST,
        cases=[replace(one, settings={**one.settings, "version": version}) for one in cases],
        imports=NEWEST.imports[:2],
        environment={"PYTHONPATH": f"{ROOT / 'build/tools/python'}:{folder}"},
    )


# From 0.11.1 to 0.22, vLLM makes groups on those nodes too, and then raises.
WITH_NODES_TO_SPARE = {
    "equal,dp=2",
    "equal,tp=2,dp=3,local=1",
    "equal,tp=2,dp=2,local=1,executor=auto,backend=ray",
    "equal,dp=4,local=2",
    "equal,dp=4,local=1,pack=fill",
}
OLDER = {
    "0.15.1": older(
        "0.15.1",
        *[
            replace(one, raises="Created . DP") if one.name in WITH_NODES_TO_SPARE else one
            for one in ANY_RELEASE + WITH_PACK_STRATEGIES
        ],
        case("cpu-head", tp=2, raises="Current node has no GPU"),
    ),
    "0.10.2": older(
        "0.10.2",
        *ANY_RELEASE,
        case("equal", tp=4, executor="auto"),
        case("equal", dp=5, local=1),
        case("cpu-head", tp=2, raises="Current node has no GPU"),
    ),
}


@NEWEST.each_case
def test_the_newest_release(case):
    NEWEST.check(case)


def test_the_older_executor_is_not_taken_for_the_newer(monkeypatch):
    monkeypatch.setattr("harness.MOST_SEEDS", 10)
    played = case("small-head", tp=2, pp=3)
    with pytest.raises(AssertionError, match="no run of the model"):
        NEWEST.check(played, {**played.settings, "version": "0.15.1"})


@NPUS.each_case
def test_another_device(case):
    NPUS.check(case)


@pytest.mark.skipif(not IS_FULL, reason="only with the full grid")
@pytest.mark.parametrize(
    ("version", "case"),
    [(version, case) for version, grid in OLDER.items() for case in grid.cases],
    ids=str,
)
def test_an_older_release(version, case):
    OLDER[version].check(case)
