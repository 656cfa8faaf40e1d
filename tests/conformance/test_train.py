from dataclasses import replace

import pytest

from harness import Case, Grid, nodes

GPUS = nodes(2, CPU=8, GPU=4, X=2, **{"accelerator_type:L4": 1})
ZONES = [{**node, "labels": {"zone": zone}} for node, zone in zip(GPUS, "hab", strict=True)]


def on_gpus(workers, **more):
    return {"num_workers": workers, "use_gpu": True, **more}


def slow(settings, cluster=GPUS, raises=""):
    return Case(settings, cluster, raises, slow=True)


SIX = Case(on_gpus(6), GPUS)
OF_BOTH = [
    SIX,
    Case({"resources_per_worker": {"GPU": 1}}, GPUS, raises="`use_gpu` is False"),
    slow({}),
    slow(on_gpus(9)),
    slow(on_gpus(1, resources_per_worker={"GPU": 0})),
    slow(on_gpus(3, resources_per_worker={"GPU": 2, "CPU": 2, "X": 1})),
    slow(on_gpus(3, resources_per_worker={"GPU": 0.5}, accelerator_type="L4")),
    *(
        slow(on_gpus(3, placement_strategy=strategy))
        for strategy in ("SPREAD", "STRICT_PACK", "STRICT_SPREAD")
    ),
]
OF_V1 = [slow(on_gpus(2, trainer_resources={"CPU": 6})), slow(on_gpus(2, trainer_resources={}))]
OF_V2 = [
    Case(on_gpus([2, 12]), GPUS),
    Case(on_gpus(5, label_selector={"zone": "b"}), ZONES),
    slow(on_gpus(2, label_selector=[{"zone": "b"}, {"zone": "a"}]), ZONES),
    slow(on_gpus(2, label_selector=[{"zone": "b"}]), ZONES, raises="same length"),
    slow(on_gpus(2, trainer_resources={"CPU": 1}), raises="trainer_resources"),
    slow({"resources_per_worker": {"TPU": 1}}, raises="`use_tpu` is False"),
    slow(on_gpus([0, 3])),
    slow(on_gpus([3, 2]), raises="min_workers"),
    slow(on_gpus([1, 4], resources_per_worker={"GPU": 3})),
    slow({"num_workers": [1, 20], "resources_per_worker": {"CPU": 3}}),
    # It counts nodes that its selector or its strategy rules out, and then waits for ever.
    slow(on_gpus([2, 8], label_selector={"zone": "b"}), ZONES),
    slow(on_gpus([2, 8], placement_strategy="STRICT_SPREAD")),
]
for case in OF_V2:
    case.since_ray = "2.55" if isinstance(case.settings.get("num_workers"), list) else ""
V2 = Grid(
    "train",
    "launch_train.py",
    OF_BOTH + OF_V2,
    stubs=["torch"],
    imports=["ray.train.torch"],
    rank_fields=("node", "gpu_ids", "visible_devices", "local_rank", "node_rank"),
)
V1 = replace(
    V2,
    cases=[replace(case, settings={**case.settings, "version": 1}) for case in OF_BOTH + OF_V1],
    environment={"RAY_TRAIN_V2_ENABLED": "0"},
)


@V1.each_case
def test_train_v1(case):
    V1.check(case)


@V2.each_case
def test_train_v2(case):
    V2.check(case)


@pytest.mark.parametrize(
    "wrong",
    [
        {"num_workers": 5},
        {"placement_strategy": "SPREAD"},
        {"resources_per_worker": {"CPU": 1}},
        {"share_cuda_visible_devices": False},
        {"trainer_resources": {"CPU": 1}},
        {"version": 1, "trainer_resources": {}},
    ],
    ids=["count", "strategy", "resources", "ranks", "rejection", "bundle-indices"],
)
def test_a_wrong_model_is_caught(wrong, monkeypatch):
    V2.check(SIX)
    monkeypatch.setattr("harness.MOST_SEEDS", 20)
    with pytest.raises(AssertionError, match="no run of the model"):
        V2.check(SIX, {**SIX.settings, **wrong})
