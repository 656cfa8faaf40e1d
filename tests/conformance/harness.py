"""Holds a built-in model to the framework's own launch code, run as a program under pgsim.

    GRID = Grid("train", "launch_train.py", [Case({"num_workers": 2}, nodes(2, CPU=4))])

    @GRID.each_case
    def test_the_model_does_what_train_does(case):
        GRID.check(case)

Both must start, hang or raise alike. Unless they raise, the program's groups, actors, tasks and
ranks must be those of some run of the model. A launch program reads `probe.settings()`, and keeps
what it started until it ends.
"""

import difflib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import picture

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PYTHON = os.environ.get("PGSIM_PYTHON", str(ROOT / "build/programs/bin/python"))
IS_FULL = os.environ.get("PGSIM_FULL_GRID") == "1"
# Ties fall differently in a program and in a model, so the model is run until they fall alike.
MOST_SEEDS = 400


def nodes(count, head=None, **resources):
    """A head, by default with four CPUs, and equal workers. Addresses 9 and 10 sort badly."""
    workers = [
        {"name": f"n{index}", "ip": f"10.0.0.{9 + index}", "resources": resources}
        for index in range(count)
    ]
    first = {"name": "head", "ip": "10.0.0.1", "resources": {"CPU": 4} if head is None else head}
    return [first, *workers]


@dataclass
class Case:
    settings: dict  # For the model and the program alike.
    nodes: list
    raises: str = ""  # A pattern in the framework's error, so that no other error stands in.
    slow: bool = False  # Only in the full grid.
    compares_nodes: bool = True  # Turn it off where ties can fall in thousands of ways.
    name: str = ""
    since_ray: str = ""  # Before this release, the framework has no such setting and raises.

    def __str__(self):
        return self.name or re.sub(r'[\s"]', "", json.dumps(self.settings))[1:-1] or "defaults"


@dataclass
class Grid:
    op: str
    program: str
    cases: list
    stubs: list = field(default_factory=list)
    imports: list = field(default_factory=list)  # Modules to import once for all cases.
    environment: dict = field(default_factory=dict)
    python: str = PYTHON
    # Patterns for names of groups and work that are not compared, each with the reason.
    left_out: dict = field(default_factory=dict)
    # The model's rankings that the program must report too, and what is compared of each rank.
    rankings: tuple = ("rank",)
    rank_fields: tuple = ("node", "gpu_ids")
    gives_up: str = ""  # A pattern in the error that the framework raises in place of hanging.

    def each_case(self, test):
        chosen = [case for case in self.cases if IS_FULL or not case.slow]
        return pytest.mark.parametrize("case", chosen, ids=str)(test)

    def check(self, case, model_settings=None):
        """`model_settings` is for showing that a wrong model is caught."""
        played = Player.of(self).play(case)
        outcome = self._outcome_of_program(case, played)
        real = [outcome]
        if outcome != "raises":
            real += self._lines(case, played, lambda name: played["asks"].get(name, {}))
        step = {"op": self.op, "name": "j", "invariants": False}
        step.update(case.settings if model_settings is None else model_settings)
        differences = []
        for modelled in self._runs_of_model(case, step, played["ray"]):
            if modelled == real:
                return
            lines = difflib.unified_diff(real, modelled, "program", "model", lineterm="", n=99)
            differences.append(list(lines))
        nearest = "\n".join(min(differences, key=len))
        raise AssertionError(f"no run of the model is the program's; the nearest:\n{nearest}")

    def _outcome_of_program(self, case, played):
        error = "{type}: {message}".format(**played["error"]) if played.get("error") else ""
        if played.get("ray", case.since_ray) < case.since_ray:
            assert error, f"it was to raise, but: {played['told']}"
            return "raises"
        if case.raises:
            assert re.search(case.raises, error), f"it was to raise, but: {played['told']}{error}"
            return "raises"
        if played["verdict"] in ("pass", "started"):
            return "starts"
        gave_up = self.gives_up and re.search(self.gives_up, error)
        assert played.get("failure") == "does-not-start" or gave_up, played["told"] + error
        return "hangs"

    def _lines(self, case, report, asks):
        fields = [key for key in self.rank_fields if case.compares_nodes or key != "node"]
        ranks = [row for row in report["ranks"] if row["part"] in self.rankings]
        return [
            *picture.placements(report, asks, self.left_out, case.compares_nodes),
            *picture.ranks(ranks, fields),
        ]

    def _runs_of_model(self, case, step, release):
        scenario = json.dumps({"ray": release, "nodes": case.nodes, "steps": [step]})
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            print(scenario, file=file, flush=True)
            submits = ask("expand", file.name)["submits"]
            asked = {one["name"]: one.get("resources", {}) for one in submits}

            def asks(name):
                """A part of a copy has the copy's name in front."""
                return asked[re.sub(r"\[\d+\]$", "", name).rpartition("].")[2]]

            for seed in range(1, MOST_SEEDS + 1):
                report = ask("run", file.name, "--no-fixes", "--seed", str(seed))
                if any(one["state"] == "REJECTED" for one in report["groups"] + report["work"]):
                    yield ["raises"]
                    continue
                report["ranks"] = [
                    {**row, "part": row["name"].removeprefix("j.").rpartition("[")[0]}
                    for row in report["ranks"]
                    if row["node"]
                ]
                outcome = "starts" if report["verdict"] == "pass" else "hangs"
                yield [outcome, *self._lines(case, report, asks)]


def ask(*words):
    command = [ROOT / "build/pgsim", *words, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


class Player:
    """The process of player.py. Only the latest grid has one."""

    latest = None

    @classmethod
    def of(cls, grid):
        if cls.latest is None or cls.latest.grid is not grid:
            cls.close()
            cls.latest = cls(grid)
        return cls.latest

    @classmethod
    def close(cls):
        if cls.latest is not None:
            cls.latest.process.communicate()
            cls.latest = None

    def __init__(self, grid):
        self.grid, self.answers = grid, {}
        package = ROOT / "build/tools/python"
        given = {"program": grid.program, "stubs": grid.stubs, "imports": grid.imports}
        self.process = subprocess.Popen(
            [grid.python, "player.py", json.dumps(given)],
            cwd=HERE,
            env={
                **os.environ,
                "PYTHONPATH": str(package),
                "PYTHONHASHSEED": "0",
                "LD_PRELOAD": str(package / "pgsim/_guard.so"),
                **grid.environment,
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def play(self, case):
        asked = json.dumps({"settings": case.settings, "cluster": {"nodes": case.nodes}})
        if asked not in self.answers:
            print(asked, file=self.process.stdin, flush=True)
            self.answers[asked] = self.process.stdout.readline()
        assert self.answers[asked], "the player has ended; see its standard error"
        return json.loads(self.answers[asked])
