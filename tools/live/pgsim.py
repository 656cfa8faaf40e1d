"""Calls the pgsim program: to read scenario files, and to judge recordings."""

import enum
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from live import scenario
from live.errors import BadInputError
from live.scenario import Json

DEFAULT_PROGRAM = Path(__file__).resolve().parents[2] / "build" / "pgsim"
_BAD_INPUT = 2


class Agreement(enum.Enum):
    AGREE = "agree"
    DISAGREE = "disagree"
    UNDECIDED = "undecided"


_AGREEMENTS = {
    "always": Agreement.AGREE,
    "sometimes": Agreement.AGREE,
    "never": Agreement.DISAGREE,
    "unknown": Agreement.UNDECIDED,
}


@dataclass(frozen=True)
class Judgement:
    verdict: str
    # The observations that hold in none of pgsim's runs. Others may be impossible only together.
    impossible: list[str]

    @property
    def agreement(self) -> Agreement:
        return _AGREEMENTS[self.verdict]


class Pgsim:
    def __init__(self, program: str) -> None:
        self._program = program

    def expand(self, path: str) -> list[Json]:
        """The scenarios of a file or folder (`-` is standard input), as plain JSON."""
        return self._call(["expand", "--format", "json", path], None)

    def validate(self, source: Json) -> None:
        self._call(["expand", "--format", "json", "-"], scenario.one_line(source))

    def judge(self, recording: Json) -> Judgement:
        results = self._call(["check", "--format", "json", "-"], scenario.one_line(recording))
        if len(results) != 1 or results[0].get("verdict") not in _AGREEMENTS:
            raise BadInputError(f"{self._program} check gave no verdict: {results}")
        expectations = results[0].get("expectations", [])
        impossible = [each["text"] for each in expectations if each["verdict"] == "never"]
        return Judgement(results[0]["verdict"], impossible)

    def outcomes(self, source: Json) -> list[Json] | None:
        """Every end state that pgsim allows, or None if its budget or its list ran out."""
        arguments = ["check", "--outcomes", "--no-fixes", "--format", "json", "-"]
        [result] = self._call(arguments, scenario.one_line(source))
        return list(result["outcomes"]) if result.get("outcomes_complete") else None

    def _call(self, arguments: list[str], text: str | None) -> list[Json]:
        command = [self._program, *arguments]
        try:
            done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        except OSError as error:
            raise BadInputError(
                f"cannot run {self._program}: {error.strerror}; build it, or name it with --pgsim"
            ) from error
        if done.returncode == _BAD_INPUT:
            raise BadInputError(done.stderr.strip())
        if done.returncode not in (0, 1, 3):
            raise BadInputError(f"{' '.join(command)} crashed ({done.returncode}): {done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines()]
