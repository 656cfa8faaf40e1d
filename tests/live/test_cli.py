"""The command line, with stand-ins for both Ray and pgsim."""

import json
import sys

import pytest

from live import cli, player, scenario
from live.errors import PlayError
from live.families.parts import node, step

# Takes the verdict from the scenario's name; "culprit" is `never` while that step is left.
FAKE_PGSIM = """
import json, sys
text = sys.stdin.read() if sys.argv[-1] == "-" else open(sys.argv[-1]).read()
if "malformed" in text:
    print("s.jsonl:1: malformed", file=sys.stderr)
    sys.exit(2)
if sys.argv[1] == "expand":
    print(text)
    sys.exit(0)
source = json.loads(text)
verdict = source["name"].partition("#")[0]
verdict = {"drain-0-0": "always", "drain-0-1": "never"}.get(verdict, verdict)
if verdict == "culprit":
    verdict = "never" if "culprit" in json.dumps(source["steps"]) else "always"
print(json.dumps({"verdict": verdict, "expectations": [{"text": "w is DEAD", "verdict": verdict}]}))
"""


@pytest.fixture
def played(monkeypatch):
    sources = []

    def play(source, seed, patience):
        sources.append(source)
        if source["name"] == "crash":
            raise PlayError("the raylet crashed")
        return source

    monkeypatch.setattr(player, "require_ray", lambda: None)
    monkeypatch.setattr(player, "play", play)
    return sources


@pytest.fixture
def run(tmp_path, played):
    program, path = tmp_path / "pgsim", tmp_path / "s.jsonl"
    program.write_text(f"#!{sys.executable}{FAKE_PGSIM}")
    program.chmod(0o755)

    def run(command, sources, *options):
        path.write_text("\n".join(map(scenario.one_line, sources)))
        return cli.main([command, "--pgsim", str(program), *options, str(path)])

    return run


def named(name, *steps):
    return {"name": name, "nodes": [node("head")], "steps": list(steps)}


@pytest.mark.parametrize(
    ("names", "status"),
    [
        (["always", "sometimes"], 0),
        (["unknown", "never", "always"], 1),
        (["never", "malformed"], 2),
        (["always", "unknown"], 3),
        (["crash", "always"], 3),
    ],
)
def test_exit_status(run, names, status):
    assert run("play", map(named, names)) == status


def test_a_disagreement_shows_the_impossible_observation(run, capsys):
    run("play", [named("never")])
    assert capsys.readouterr().out.splitlines()[:-1] == [
        "never: disagree (never)",
        "  seen on Ray, never in pgsim: w is DEAD",
    ]


def test_nothing_is_played_if_any_scenario_has_a_tpu(run, played, capsys):
    sources = [named("always"), named("tpu", step("task", "t", resources={"TPU": 1}))]
    assert run("play", sources) == 2
    assert played == []
    assert "s.jsonl: tpu: cannot play steps[0]" in capsys.readouterr().err


def test_save_appends_the_recordings(run, tmp_path):
    saved = tmp_path / "saved.jsonl"
    for name in ("always", "never"):
        run("play", [named(name)], "--save", str(saved))
    assert [json.loads(line)["name"] for line in saved.read_text().splitlines()] == [
        "always",
        "never",
    ]


def test_repeats_have_names_of_their_own_and_can_be_settled(run, played):
    assert run("play", [named("always")], "--repeat", "2", "--settled") == 0
    assert [(each["name"], each["settled"]) for each in played] == [
        ("always#1", True),
        ("always#2", True),
    ]


def test_replay_prints_only_disagreements_and_a_summary(run, tmp_path, capsys):
    options = ["--family", "drain", "--count", "2", "--pgsim", str(tmp_path / "pgsim")]
    assert cli.main(["replay", *options]) == 1
    first, _, summary = capsys.readouterr().out.splitlines()
    assert first == "drain-0-1: disagree (never)"
    assert summary.startswith("runs: 2, disagreements: 1, undecided: 0;")


def test_judge_plays_nothing(run, played, capsys):
    assert run("judge", [named("always"), named("unknown")]) == 3
    assert played == []
    assert "runs: 2, disagreements: 0, undecided: 1;" in capsys.readouterr().out


def test_a_missing_pgsim_is_explained(tmp_path, capsys):
    assert cli.main(["play", "--pgsim", str(tmp_path / "absent"), "s.json"]) == 2
    assert "name it with --pgsim" in capsys.readouterr().err


def test_shrink_prints_the_smallest_disagreement(run, capsys):
    source = named("culprit", step("task", "bystander"), step("task", "culprit", num_cpus=2))
    assert run("shrink", [source]) == 1
    assert json.loads(capsys.readouterr().out)["steps"] == [step("task", "culprit")]


def test_shrink_says_so_when_there_is_no_disagreement(run, played, capsys):
    assert run("shrink", [named("always")], "--tries", "3") == 0
    assert len(played) == 3
    assert "no disagreement" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["generate", "record"])
def test_drawn_scenarios_are_named_by_family_seed_and_case(command, played, capsys):
    assert cli.main([command, "--family", "drain", "--seed", "7", "--count", "2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["drain-7-0", "drain-7-1"]
    assert len(played) == (2 if command == "record" else 0)
