import pytest

VERL = ["--stub", "torch,tensordict,omegaconf,transformers"]
V1 = {"RAY_TRAIN_V2_ENABLED": "0"}
SETTING_FIXES = {
    "tune_grid": "ask for 8 GPUs instead of 9 in the resources of each trial",
    "serve_app": "lower the replicas of Model from 33 to 32",
    "batch_inference": "set num_gpus=8 instead of 9 in MapBatches(Double)",
}


def run(pgsim, name, *arguments, words=(), **variables):
    return pgsim.report(
        "run",
        "--cluster",
        pgsim.cluster,
        *words,
        f"programs/{name}.py",
        "--",
        *arguments,
        **variables,
    )


@pytest.mark.parametrize(
    ("name", "needs", "variables", "fits", "too_large"),
    [
        ("ranks", "pyarrow", {}, 12, 33),
        ("ranks", "pyarrow", V1, 12, 33),
        ("tune_grid", "pyarrow", {}, 8, 9),
        ("serve_app", "fastapi", {}, 3, 33),
        ("batch_inference", "pyarrow", {}, 1, 9),
        ("rllib_ppo", "gymnasium", {}, 2, 9),
    ],
    ids=["train-v2", "train-v1", "tune", "serve", "data", "rllib"],
)
def test_a_job_that_fits_passes_and_a_larger_one_is_diagnosed(
    pgsim, name, needs, variables, fits, too_large
):
    if not pgsim.has(needs):
        pytest.skip(f"{needs} is not installed")
    assert run(pgsim, name, fits, **variables)["verdict"] == "pass"
    report = run(pgsim, name, too_large, **variables)
    assert (report["verdict"], report["failure"]) == ("fail", "does-not-start")
    assert f"programs/{name}.py:" in str(report["diagnoses"][0])
    if name in SETTING_FIXES:
        assert SETTING_FIXES[name] in [fix["text"] for fix in report["diagnoses"][0]["fixes"]]


def test_torch_workers_stop_at_their_first_gpu_call(pgsim):
    report = run(pgsim, "train", "--workers", 31, words=["--stub", "torch"])
    assert (report["verdict"], report["status"]) == ("started", 0)
    assert [row["rank"] for row in report["stopped"]] == list(range(31))
    assert len({(row["node"], *row["gpu_ids"]) for row in report["stopped"]}) == 31
    assert all("prepare_model" in row["source"] for row in report["stopped"])


def test_a_traceback_that_ray_logs_at_each_retry_is_shown_once(pgsim):
    printed = run(pgsim, "train", "--workers", 32, words=["--stub", "torch"])["printed"]
    assert printed.count("Attempting to start training") > 10
    assert printed.count("Error count:") == 1
    assert "[FailurePolicy] RETRY [repeated" in printed


def test_verls_ranks_start_or_are_diagnosed(pgsim):
    if not pgsim.has("verl"):
        pytest.skip("verl is not installed")
    report = run(pgsim, "verl_workers", 4, 8, words=VERL)
    assert [row["gpu_ids"] for row in report["stopped"]] == [[rank % 8] for rank in range(32)]
    assert run(pgsim, "verl_workers", 5, 8, words=VERL)["failure"] == "does-not-start"
