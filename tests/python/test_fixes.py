"""Applies each fix's changes to the scenario's text, as a user's program would, and checks it.

A line of reported_fixes.jsonl is a scenario rebuilt from a public bug report, with the fix that
the thread settles on and a pattern for it. Nodes that a report leaves out are guessed, and the
fixes are model-labelled. A line of own_fixes.jsonl has patterns for its fixes, in their order.
"""

import copy
import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def lines_of(name):
    return [json.loads(line) for line in (ROOT / "tests/data" / name).read_text().splitlines()]


def check(*words, scenario=None):
    done = subprocess.run(
        [ROOT / "build/pgsim", "check", "--format", "json", "--timeout", "600", *words],
        input=scenario and json.dumps(scenario),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return json.loads(done.stdout)


def first_diagnosis(report):
    return report["diagnoses"][0]


def changed(scenario, changes):
    scenario = copy.deepcopy(scenario)
    for change in changes:
        *outer, last = [
            int(index) if index else key
            for index, key in re.findall(r"\[(\d+)\]|([^.\[]+)", change["path"])
        ]
        at = scenario
        for part in outer:
            at = at[part] if isinstance(part, int) else at.setdefault(part, {})
        if change.get("inserts") or (isinstance(last, int) and last == len(at)):
            at.insert(last, change["value"])
        else:
            at[last] = change["value"]
    return scenario


def working_fixes(case):
    scenario = {"nodes": case["nodes"], "steps": case["steps"]}
    fixes = first_diagnosis(check("-", scenario=scenario))["fixes"]
    for fix in fixes:
        if fix["solves_everything"]:
            fixed = changed(scenario, fix["changes"])
            assert check("-", "--no-fixes", scenario=fixed)["verdict"] == "always", fix
    return [fix["text"] for fix in fixes]


@pytest.mark.parametrize("case", lines_of("reported_fixes.jsonl"), ids=lambda case: case["report"])
def test_the_fix_of_a_public_report_is_offered(case):
    fixes = working_fixes(case)
    assert any(re.search(case["says"], fix) for fix in fixes), fixes


@pytest.mark.parametrize("case", lines_of("own_fixes.jsonl"), ids=lambda case: case["name"])
def test_the_fixes_come_in_this_order(case):
    fixes = "\n".join(working_fixes(case))
    assert re.search("(?s)" + ".*".join(case["says"]), fixes), fixes
    assert "lacks" not in case or not re.search(case["lacks"], fixes), fixes


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        (
            "python -m verl.trainer.main_ppo \\\n  data.seed=1 \\\n  trainer.nnodes=4",
            "set trainer.nnodes=2 instead of 4 at job.sh:4",
        ),
        (
            "vllm serve model --distributed-executor-backend ray \\\n  -tp 8 \\\n  -pp 4",
            "set --pipeline-parallel-size 2 instead of 4 at job.sh:4",
        ),
        (
            "python3 -m openrlhf.cli.train_ppo_ray --vllm.num_engines 8",
            "add --train.colocate_all at job.sh:2",
        ),
        (
            "python3 -m openrlhf.cli.train_ppo_ray --vllm_num_engines 8",
            "add --colocate_all_models at job.sh:2",
        ),
        (
            "CUDA_VISIBLE_DEVICES=0,1 vllm serve model -tp 4",
            "set --distributed-executor-backend ray, and drop CUDA_VISIBLE_DEVICES at job.sh:2",
        ),
    ],
)
def test_a_fix_for_a_script_is_in_its_syntax_and_names_its_line(command, fix, tmp_path):
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/bash\n{command}\n")
    fixes = first_diagnosis(check("--nodes", "2x8gpu,96cpu", script))["fixes"]
    assert fix in [one["text"] for one in fixes]


@pytest.mark.parametrize(
    ("job", "fix"),
    [
        (["vllm", "tensor_parallel_size=32"], "set tensor_parallel_size=16 instead of 32"),
        (
            ["vllm serve model -tp 32 --distributed-executor-backend ray"],
            "set --tensor-parallel-size 16 instead of 32",
        ),
    ],
)
def test_a_fix_for_the_job_option_is_in_its_syntax(job, fix):
    fixes = first_diagnosis(check("--nodes", "2x8gpu,96cpu", "--job", *job))["fixes"]
    assert fix in [one["text"] for one in fixes]


def test_an_override_that_verl_lacks_is_marked_as_new_and_works():
    words = ["--nodes", "head,0cpu", "--nodes", "4x8gpu,96cpu", ROOT / "scenarios/jobs/run_grpo.sh"]
    override = first_diagnosis(check(*words))["fixes"][0]["text"].split()[1]
    assert override == "+transfer_queue.backend.SimpleStorage.required_node_resource=CPU"
    assert check(*words, f"--argument={override}")["verdict"] == "always"
