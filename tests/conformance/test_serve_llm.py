from dataclasses import replace
from pathlib import Path

import pytest

from harness import IS_FULL, PYTHON, ROOT, Case, Grid, nodes
from test_vllm import SHORT, STUBS

ROOMY = nodes(2, head={"CPU": 0}, CPU=8, GPU=4, **{"accelerator_type:A10G": 1})
ONE_CPU = nodes(1, head={"CPU": 0}, CPU=1, GPU=1)
CPU_ON_THE_HEAD = nodes(1, head={"CPU": 1}, CPU=1, GPU=1)
GPU, CPU = {"GPU": 1}, {"CPU": 1}


def engine(**short):
    return {"engine_kwargs": {SHORT[key]: value for key, value in short.items()}}


def bundles(*listed, **more):
    return {"placement_group_config": {"bundles": list(listed), **more}}


def each_worker(**bundle):
    return {"placement_group_config": {"bundle_per_worker": bundle}}


def case(settings, cluster=ROOMY, raises="", is_quick=False):
    name = f"{Case(settings, cluster)}-on-{cluster[0]['resources']['CPU']}+{len(cluster) - 1}"
    return Case({**engine(), **settings}, cluster, raises, slow=not is_quick, name=name)


def grid(vllm, *cases):
    return Grid(
        "serve",
        "launch_serve_llm.py",
        [replace(one, settings={**one.settings, "vllm_version": vllm}) for one in cases],
        stubs=[
            *STUBS,
            "vllm.v1.engine.async_llm",
            "vllm.entrypoints.openai.api_server",
            "boto3",
            "botocore",
        ],
        imports=["vllm.engine.arg_utils", "vllm.v1.engine.core", "ray.serve.llm"],
        left_out={
            "get_vllm_engine_config": "It takes a thousandth of a GPU in the group, and ends.",
            r"initialize_remote_node|\.download-": "The model has one for each bundle, not node.",
        },
    )


EITHER_RELEASE = [
    case(engine(tp=2, pp=3), is_quick=True),
    case({**engine(tp=2), "num_replicas": 3}),
    case(engine(tp=3, pp=3)),
    case({}, ONE_CPU),
    case({}, CPU_ON_THE_HEAD),
    case({"ingress_deployment_config": {"ray_actor_options": {"num_cpus": 0}}}, ONE_CPU),
    case({"ingress_deployment_config": {"num_replicas": 2}}),
    case({"accelerator_type": "A10", "ray_actor_options": {"num_cpus": 2}}),
    case({"accelerator_type": "RTX4090"}, raises="Unsupported accelerator type"),
    case(engine(executor="mp"), raises="is not allowed"),
    case({**engine(tp=2), **bundles(GPU, GPU, strategy="STRICT_SPREAD")}),
    case({**engine(tp=2), **bundles({"GPU": 2})}, raises="more than 1 GPU"),
    case({**engine(tp=2), **bundles(GPU)}, raises="exceeds the total"),
    case(bundles(CPU, GPU)),
    case({**bundles({"GPU": 0.4}), "num_replicas": 2, "VLLM_RAY_PER_WORKER_GPUS": 0.4}),
]
NEWEST = grid(
    "0.36.0",
    *EITHER_RELEASE,
    case({**bundles({"GPU": 0.4}), "num_replicas": 2}),
    case({**engine(tp=2), **each_worker(CPU=1, GPU=0.5)}),
    case({**bundles(CPU), "accelerator_type": "A10G"}, raises="CPU-only"),
    case(engine(pcp=2), raises="exceeds the total"),
    case(engine(tp=2, dp=3)),
    case(engine(tp=4, dp=2)),
    case(engine(tp=4, dp=3)),
    case({**engine(dp=2), **bundles(GPU, GPU)}, raises="same size"),
)
OLDER = grid(
    "0.15.1",
    *EITHER_RELEASE,
    case(bundles({"GPU": 0.4}), raises="cannot fit into any bundles"),
    case(each_worker(GPU=1), raises="bundle"),
)
# `tools/test --all` installs these.
FOLDERS = [
    Path(PYTHON).parents[1] / f"releases/{name}/site-packages"
    for name in ("ray-2.54.1", "vllm-0.15.1")
]
OLDER.environment["PYTHONPATH"] = ":".join(map(str, [ROOT / "build/tools/python", *FOLDERS]))


@NEWEST.each_case
def test_on_the_newest_ray(case):
    NEWEST.check(case)


@pytest.mark.skipif(not IS_FULL, reason="only with the full grid")
@OLDER.each_case
def test_on_ray_2_54(case):
    OLDER.check(case)
