"""Runs the command on small inputs whose right answers are known.

A line of cases.jsonl has a command, the exit statuses that are right, and perhaps a pattern that
the output has (`says`) or must not have (`lacks`). The answers are model-labelled, from reading
source.
"""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests/data/cases"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]
PGSIM = ROOT / "build/pgsim"


def pgsim(words, folder):
    return subprocess.run([PGSIM, *words], cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["command"])
def test_the_answer_is_right(case):
    done = pgsim(shlex.split(case["command"]), FOLDER)
    output = done.stdout + done.stderr
    assert done.returncode in case["exit"], f"{case['why']}\n{output}"
    assert re.search(case.get("says", ""), output), output
    assert "lacks" not in case or not re.search(case["lacks"], output), output


@pytest.mark.parametrize(
    "name",
    [
        "-a.json",
        "[a,b]",
        "it's a $HOME.json",
        "a\nb%s.json",
        "\x1b[1m\\n.json",
        "check",
        "é \u202e.json",
    ],
)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_printed_replay_command_runs(name, shell, tmp_path):
    (tmp_path / name).write_bytes((FOLDER / "copies_drop.json").read_bytes())
    words = ["--", name] if name.startswith("-") else [f"./{name}"]
    report = pgsim(["check", *words], tmp_path).stdout
    command = re.search(r"failing run: (.*)", report)[1]
    path = f"{PGSIM.parent}{os.pathsep}{os.environ['PATH']}"
    replayed = subprocess.run(
        [shell, "-c", command], cwd=tmp_path, env={"PATH": path}, capture_output=True, check=False
    )
    assert (replayed.returncode, replayed.stdout.split()[:1]) == (1, [b"fail"]), command
