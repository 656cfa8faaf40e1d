import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

import pytest

import pgsim

pytestmark = pytest.mark.usefixtures("beside_raycluster")

VERL = {"op": "verl", "nnodes": 4, "n_gpus_per_node": 8}


def tasks(name="tasks", cpus=1, **fields):
    return {
        "name": name,
        "nodes": [{"name": "a", "resources": {"CPU": 1}}],
        "steps": [{"op": "task", "name": "t", "num_cpus": cpus, "count": 2, "duration": 9}],
        **fields,
    }


def test_a_job_on_a_cluster_file(scenarios):
    shutil.copy(scenarios / "clusters/gpu_head.yaml", "raycluster.yaml")
    result = pgsim.check(cluster="raycluster.yaml", job={"op": "vllm", "tensor_parallel_size": 4})
    assert result.always, result
    assert (result.sometimes, result.never, result.undecided) == (False, False, False)
    assert (result.name, result.verdict, result["verdict"]) == ("vllm", "always", "always")
    assert "assumptions" in result


def test_a_failure_is_false_and_prints_the_report():
    result = pgsim.check(cluster=Path("raycluster.yaml"), job=VERL)
    assert not result
    assert (result.never, result.always, result.passed) == (True, False, False)
    assert str(result).startswith("never  verl")
    assert "give each node of group gpu 26 CPUs" in str(result)
    assert "give each node of group gpu" not in str(
        pgsim.check(cluster="raycluster.yaml", job=VERL, fixes=False)
    )


def test_overrides_change_the_cluster():
    assert pgsim.check(cluster="raycluster.yaml", job=VERL, overrides={"gpu.CPU": 26}).always


def test_a_token_replays_the_failing_run(scenarios):
    path = scenarios / "stuck/sometimes/two_jobs_each_hold_half.json"
    result = pgsim.check(path)
    assert result.sometimes
    assert pgsim.run(path, replay=result["failing"]["token"]).verdict == "fail"
    assert pgsim.run(path, replay=result["passing"]["token"]).verdict == "pass"


def test_undecided_does_not_pass():
    result = pgsim.check(tasks(horizon=1))
    assert (result.verdict, result.undecided, result.always) == ("unknown", True, False)
    assert not result


def test_the_other_questions(scenarios):
    stuck = scenarios / "stuck/gpu_bundle_takes_the_cpu_node.json"
    assert pgsim.fit(stuck)["placement"] == {"pg": ["small", "large"]}
    assert pgsim.size(scenarios / "size_cheapest.json")["always"]["cost"] == 2.6
    assert pgsim.expand(job=VERL)["submits"]
    assert pgsim.import_cluster("raycluster.yaml")["nodes"][1]["count"] == 4
    assert pgsim.run(tasks(), seed=7)["seed"] == 7
    assert pgsim.RAY_VERSION.startswith("2.61")


def test_several_scenarios_pass_only_together():
    result = pgsim.check([tasks("good"), tasks("slow", horizon=1), tasks("big", cpus=2)])
    assert [(one.name, one.always) for one in result] == [
        ("good", True),
        ("slow", False),
        ("big", False),
    ]
    assert (result.verdict, result.always, result.never, bool(result)) == ("never", *[False] * 3)
    assert str(result).endswith("3 scenarios: 1 always, 1 unknown, 1 never")
    with pytest.raises(ValueError, match="holds 3 scenarios"):
        result["states"]


def test_a_matrix_is_one_result(scenarios):
    path = scenarios / "colocate_trainer.json"
    assert len(pgsim.check(path)) == 27
    assert pgsim.check(path).always
    assert not pgsim.check(path, bugs=["train-separate-trainer-bundle"], fixes=False).always


def test_a_cluster_may_be_what_ray_nodes_returns(scenarios):
    nodes = json.loads((scenarios.parent / "tests/data/clusters/ray-nodes.json").read_text())
    assert pgsim.check(cluster=nodes, job={"op": "actor", "num_gpus": 2}).always
    assert pgsim.check(cluster=nodes, job={"op": "actor", "num_gpus": 3}).never


def test_a_job_joins_a_scenario_of_bare_nodes():
    nodes = [{"name": "gpu", "count": 2, "resources": {"GPU": 4}}]
    assert pgsim.check({"nodes": nodes}, job={"op": "vllm", "tensor_parallel_size": 4}).always


def test_settings_need_not_be_plain():
    scenario = {"cluster": Path("raycluster.yaml"), "steps": ({"op": "task", "name": "tâche"},)}
    assert pgsim.run(MappingProxyType(scenario))["work"][0]["name"] == "tâche"


def test_notes_are_logged(caplog):
    nodes = [{"name": "n", "count": 2, "resources": {"CPU": 1}}]
    scenario = {"nodes": nodes, "steps": [{"op": "task", "name": "t"}]}
    result = pgsim.check(scenario, kill_each_node=True)
    assert "the head is not tried" in result.notes[0]
    assert result.notes[0] in caplog.text


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(4) as pool:
        verdicts = pool.map(lambda cpus: pgsim.check(tasks(cpus=cpus)).verdict, [1, 2] * 8)
    assert list(verdicts) == ["always", "never"] * 8


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        (None, {}, "give a job file or a scenario"),
        ("absent.json", {}, "absent.json: cannot read it"),
        ("absent\udcff.json", {}, "cannot read it"),
        ("raycluster.yaml\0.json", {}, "is not a path"),
        ([], {"cluster": "raycluster.yaml"}, "scenario: the list is empty"),
        ([tasks(), tasks(stepz=[])], {}, r'<scenario\[1\]>.*did you mean "steps"'),
        (tasks(cpus=float("nan")), {}, "NaN"),
        (tasks(cpus={1}), {}, "has no form in JSON"),
        (tasks(), {"job": {"op": "vlm"}}, 'did you mean "vllm"'),
        (tasks(), {"job": {}}, "op"),
        (tasks(), {"budget": 0}, "at least 1"),
    ],
)
def test_bad_input_raises(scenario, options, message):
    with pytest.raises(pgsim.InputError, match=message):
        pgsim.check(scenario, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "unknown option 'seed'"),
        ({"budget": "many"}, "budget cannot be 'many'"),
        ({"job": 3}, "job must be a dictionary"),
        ({"cluster": 3}, "cluster must be a path or a dictionary"),
    ],
)
def test_a_wrong_call_raises(options, message):
    with pytest.raises(TypeError, match=message):
        pgsim.check(tasks(), **options)


def test_nodes_by_description():
    job = {"op": "actor", "num_gpus": 8, "count": 3}
    result = pgsim.check(nodes="2x8gpu,96cpu", job=job)
    assert result.never
    assert "pgsim run --nodes 2x8gpu,96cpu --job" in str(result)
    assert pgsim.check(nodes=["2x8gpu,96cpu", "8gpu,4cpu"], job=job).always
    assert pgsim.import_cluster(nodes="3x1cpu")["nodes"][0]["count"] == 3
    with pytest.raises(pgsim.InputError, match="only one of"):
        pgsim.check(nodes="1cpu", cluster="raycluster.yaml", job=job)


def test_the_page():
    result = pgsim.check([tasks("tâche"), tasks("big", cpus=2)], html="page.html")
    assert Path("page.html").read_text(encoding="utf-8") == result.html
    assert result.html.lower().startswith("<!doctype html>")
    assert ["tâche" in one.html for one in result] == [True, False]
    assert (
        "worker-of-note"
        in pgsim.run(job={"op": "task", "name": "worker-of-note"}, nodes="1cpu", html=True).html
    )
    with pytest.raises(ValueError, match="html=True"):
        pgsim.check(tasks()).html  # noqa: B018


def test_a_page_replaces_an_older_one_but_no_input():
    Path("page.html").write_text("always")
    with pytest.raises(pgsim.InputError):
        pgsim.check("absent.json", html="page.html")
    assert "absent.json: cannot read it" in Path("page.html").read_text(encoding="utf-8")
    with pytest.raises(pgsim.InputError, match="will not write over"):
        pgsim.check(tasks(), html="raycluster.yaml")


def test_every_public_name_is_there():
    assert all(getattr(pgsim, name) for name in pgsim.__all__)
    assert set(pgsim.__all__) <= set(dir(pgsim))
    assert not hasattr(pgsim, "chekc")
