import pytest

from harness import Case, Grid, nodes

GPUS = nodes(2, CPU=8, GPU=4)
SIX = Case({"num_workers": 6, "use_gpu": True}, GPUS)
CASES = [
    SIX,
    Case({"num_workers": 9, "use_gpu": True}, GPUS),
    Case({"resources_per_worker": {"GPU": 1}}, GPUS, raises="use_gpu"),
]
V2 = Grid(
    "train",
    "launch_train.py",
    CASES,
    stubs=["torch"],
    imports=["ray.train.torch"],
    rank_fields=("node", "gpu_ids", "visible_devices", "local_rank", "node_rank"),
)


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
