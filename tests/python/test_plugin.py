import json
import shutil

import pytest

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
    assert {item.path for item in items} == {f for f in files if f.parent.name != "clusters"}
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
