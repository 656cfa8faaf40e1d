import json
import os
import shutil
from pathlib import Path

import pytest

import pgsim

NODES = [{"name": "a", "resources": {"CPU": 1}}]
YAML = """\
nodes:
  - {name: a, resources: {CPU: 1}}
steps:
  # One task.
  - op: task
    name: t
"""


def scenario(name, **task):
    steps = [{"op": "task", "name": "t", **task}]
    return json.dumps({"name": name, "nodes": NODES, "steps": steps})


def test_each_scenario_of_each_format_is_a_test(pytester):
    pytester.makefile(".jsonl", many=f"{scenario('good')}\n{scenario('big', num_cpus=2)}")
    pytester.makefile(".yaml", block=YAML)
    (pytester.path / "wide.json").write_text(scenario("wide"), encoding="utf-16")
    result = pytester.runpytest("-v", "-m", "pgsim")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["many.jsonl::big FAILED*", "never  big*", "*t is PENDING*"])


def test_every_shipped_scenario_is_recognised(pytester, scenarios):
    shutil.copytree(scenarios, pytester.path / "scenarios")
    items, _ = pytester.inline_genitems()
    files = (pytester.path / "scenarios").rglob("*.*")
    expected = {file for file in files if file.parent.name not in ("clusters", "jobs")}
    assert {item.path for item in items} == expected
    assert sum(item.path.stem == "colocate_trainer" for item in items) == 27


def test_a_broken_or_undecided_scenario_fails(pytester):
    slow = scenario("slow", count=2, duration=9).replace("{", '{"horizon": 1, ', 1)
    pytester.makefile(".json", typo=scenario("x", num_cpu=1), cut=scenario("y")[:-3], slow=slow)
    result = pytester.runpytest()
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines_random(["*cut.json:1:*", '*mean "num_cpus"*', "unknown  slow*"])


def test_other_files_are_left_alone(pytester):
    pytester.makefile(
        ".json",
        package='{"name": "x", "version": "1.0.0"}',
        patch='{"steps": [{"op": "add", "path": "/a"}]}',
        graph='{"steps": [100, 200], "nodes": [{"op": "conv"}]}',
        garbage="{{{",
        open_comments='{"nodes": 1, ' + '"steps": /*' * 100_000,
    )
    pytester.makefile(".yml", workflow="cluster: prod\nsteps:\n  - run: make\n    stop: true\n")
    pytester.makefile(".txt", notes=scenario("text"))
    assert pytester.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED


# They pass the test that the command applies to a folder of scenarios.
LOOKALIKES = {
    "images.yaml": "steps:\n  - {op: resize, width: 3}\n",
    "pipeline.yml": "cluster: prod\nsteps:\n  - {op: train, epochs: 3}\n  - {op: wait}\n",
    "waits.json": '{"steps": [{"op": "task"}]}',
    "dump.json": json.dumps({"nodes": NODES}),
    "drain.json": json.dumps({"nodes": NODES, "steps": [{"op": "cordon", "node": "a"}]}),
    "torn.json": '{"nodes": [{"name": "x", "resources": {"cpu": "1"}}], "steps": [{"op": "wait"',
    "template.yaml": "nodes: {{ nodes }}\nsteps:\n{% for s in steps %}\n  - op: {{ s }}\n",
}


def test_files_that_only_resemble_scenarios_are_left_alone(pytester):
    for name, text in LOOKALIKES.items():
        (pytester.path / name).write_text(text)
    pytester.makepyfile("def test_mine(): pass")
    result = pytester.runpytest("-W", "error")
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("pgsim:*")
    pytester.makefile(".json", good=scenario("good"))
    result = pytester.runpytest()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["pgsim: left out */drain.json, which only resembles*"])
    pytester.runpytest("drain.json").assert_outcomes(failed=1)


@pytest.mark.parametrize(
    "text",
    [
        YAML.replace("op: task", "op: tsak"),
        YAML.replace("steps", "stepz"),
        YAML.replace("nodes", "nodse"),
        YAML.replace("{CPU: 1}}", "{CPU: 1}"),
        "cluster: moved.yaml\nsteps: [{op: vllm}]",
        "cluster:\n  - moved.json\nsteps: [{op: vllm}]",
    ],
)
def test_a_slip_does_not_hide_a_scenario(pytester, text):
    pytester.makefile(".yaml", slip=text)
    pytester.runpytest().assert_outcomes(failed=1)


def test_unusual_scenarios_are_found(pytester):
    nodes = [{"name": f"n{index}", "resources": {"slot": 1}} for index in range(3)]
    steps = [{"op": "actor", "name": "a", "resources": {"slot": 1}, "num_cpus": 0}]
    long = {"nodes": nodes, "description": "words " * 50_000, "steps": steps}
    pytester.makefile(".json", long=json.dumps(long))
    (pytester.path / "windows.yaml").write_text(YAML, encoding="utf-8-sig", newline="\r\n")
    shared = [{"name": "a", "resources": {"CPU": 4}, "host": "h", "count": 2}]
    hosts = {"hosts": [{"name": "h", "gpus": 4}], "nodes": shared}
    pytester.makefile(".json", no_steps=json.dumps(hosts))
    pytester.runpytest().assert_outcomes(passed=2, failed=1)


@pytest.fixture
def broken_install(pytester, monkeypatch, tmp_path):
    package = tmp_path / "pgsim"
    package.mkdir()
    for module in Path(pgsim.__file__).parent.glob("*.py"):
        shutil.copy(module, package)
    (package / "_core.so").write_text("not a library")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.usefixtures("broken_install")
def test_only_scenarios_need_the_native_module(pytester):
    pytester.makefile(".yml", pipeline=LOOKALIKES["pipeline.yml"])
    pytester.makepyfile("def test_good(): pass\ndef test_bad(): assert 1 == 2")
    pytester.runpytest_subprocess().assert_outcomes(passed=1, failed=1)
    pytester.makefile(".json", good=scenario("good"))
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*native module cannot be loaded*_core.so*"])


def test_an_unrelated_run_is_as_it_would_be_without_pgsim(pytester):
    pytester.makefile(".json", package='{"name": "x"}', deep="[" * 100_000, empty="")
    pytester.makefile(".yml", workflow="cluster: prod\nsteps:\n  - run: make\n")
    (pytester.path / "binary.json").write_bytes(bytes(range(256)))
    (pytester.path / "dangling.json").symlink_to("nowhere")
    (pytester.path / "unreadable.yaml").symlink_to("/proc/self/mem")
    pytester.mkdir("folder.json")
    os.mkfifo(pytester.path / "pipe.json")
    with (pytester.path / "huge.jsonl").open("wb") as huge:
        huge.truncate(1 << 36)
    pytester.makeconftest("""
        def pytest_addoption(parser):
            for name in "pg", "cluster", "nodes", "seed", "stub", "allow":
                parser.addoption(f"--{name}")
    """)
    pytester.makepyfile("""
        import sys

        def test_mine(request):
            assert request.config.getoption("pg") == "15"
            assert "pgsim.pytest_plugin" in sys.modules
            assert "pgsim._core" not in sys.modules
    """)
    result = pytester.runpytest_subprocess("--pg=15", "--seed=x", "-W", "error", timeout=300)
    result.assert_outcomes(passed=1)


def test_patterns_replace_the_guess(pytester):
    pytester.makeini("[pytest]\npgsim_files = checks/*.json")
    pytester.makefile(".json", fixture=scenario("big", num_cpus=2))
    folder = pytester.mkdir("checks")
    (folder / "good.json").write_text(scenario("good"))
    (folder / "unrecognisable.json").write_text("{{{")
    pytester.runpytest().assert_outcomes(passed=1, failed=1)


def test_a_failed_assertion_shows_the_whole_report(pytester, scenarios):
    pytester.makepyfile(f"""
        import pgsim

        def test_verl():
            result = pgsim.check({str(scenarios / "stuck/trials_reserve_every_cpu.json")!r})
            assert result.never, result
    """)
    result = pytester.runpytest()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*- pgsim report: result -*", "always  trials_reserve*"])
