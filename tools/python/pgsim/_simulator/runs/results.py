"""The results that go back to the library, as its `Result` has them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from ... import _core
from ..machine.kernel import real_clock
from ..runtime.simulation import simulation
from .play import Played
from .request import BAD_INPUT, Request, Result
from .sampling import Sample

_STATUS = {"pass": 0, "passed": 0, "started": 0, "unknown": 3}
_MOST_FILES = 5


@dataclass
class Composer:
    request: Request
    name: str
    scratch: str
    written: list[str]
    began: float

    def _headline(self, verdict: str, *parts: str) -> str:
        rest = "; ".join([*filter(None, parts), f"Ray {simulation.options.ray}"])
        return _core.headline(self.request.colour, verdict, self.name, rest)

    def _files_text(self) -> str:
        shown = (
            self.written
            if len(self.written) <= _MOST_FILES
            else list(dict.fromkeys("/".join(name.split("/")[:2]) for name in self.written))
        )
        more = len(shown) - _MOST_FILES
        names = ", ".join(shown[:_MOST_FILES]) + (f" and {more} more" if more > 0 else "")
        return f"\n  scratch: {self.scratch} has what it wrote: {names}\n" if self.written else ""

    def _witness(self, played: Played) -> dict[str, Any]:
        return {
            "verdict": played.verdict,
            "seed": played.seed,
            "token": played.token,
            "replay": self.request.replay_command(played.token),
            "failure": played.failure,
            "summary": played.summary,
            "failures": played.report.fields.get("failures", []),
        }

    def _page_of(self, played: Played) -> list[dict[str, Any]]:
        report = played.report
        shown: dict[str, Any] = {
            key: report.fields[key]
            for key in ("diagnoses", "undiagnosed", "warnings", "error", "waits", "stopped")
            if key in report.fields
        }
        return (
            [{**self._witness(played), **shown, "choices": report.choices, **report.page}]
            if report.page
            else []
        )

    def _result(
        self, verdict: str, text: str, fields: dict[str, Any], runs: list[Played]
    ) -> Result:
        common = {
            "name": self.name,
            "verdict": verdict,
            "ray": simulation.options.ray,
            "scratch": self.scratch if self.written else None,
            "written": self.written,
        }
        pages = [page for played in runs for page in self._page_of(played)]
        about = {key: fields.get(key) for key in ("summary", "needed_choices")}
        return {
            "name": self.name,
            "status": _STATUS.get(verdict, 1),
            "verdict": verdict,
            "text": text,
            "json": json.dumps({**common, **fields, "verdict": verdict}, separators=(",", ":"))
            + "\n"
            if self.request.json
            else "",
            "notes": list(dict.fromkeys(note for played in runs for note in played.notes)),
            "page": json.dumps({"description": "", **about, "runs": pages}) if pages else "",
            "seconds": real_clock() - self.began,
        }

    def of_run(self, played: Played) -> Result:
        report = played.report
        route = "replayed" if self.request.replay else f"seed {played.seed}"
        replay = (
            f"\n  replay: {self.request.replay_command(played.token)}\n"
            if _STATUS.get(played.verdict) != 0
            else ""
        )
        text = (
            self._headline(played.verdict, played.summary, route)
            + _findings(played)
            + replay
            + self._files_text()
            + report.placement
        )
        return self._result(
            played.verdict,
            text,
            {**self._witness(played), "expectations": [], **report.fields},
            [played],
        )

    def of_expansion(self, played: Played) -> Result:
        if played.transcript is None:
            return self.request.error_result(
                BAD_INPUT, f"it never started Ray{played.summary and ', and ' + played.summary}"
            )
        notes = (
            [f"the run did not end well ({played.summary}), so later calls are missing"]
            if played.verdict != "pass"
            else []
        )
        return {
            "name": self.name,
            "status": 0,
            "text": played.transcript.text() + "\n",
            "notes": [*played.notes, *notes],
            "json": json.dumps(played.transcript.scenario, default=float) + "\n",
        }

    def of_check(self, sample: Sample) -> Result:
        verdict, summary = _verdict_of(sample)
        failing = list(sample.failing.values())
        shown = failing[0] if failing else sample.undecided or sample.passing
        assert shown is not None
        text = self._headline(verdict, summary)
        for played in failing:
            text += self._failure_text(played, sample)
        if not failing:
            text += _findings(shown) + (
                f"\n  replay: {self.request.replay_command(shown.token)}\n"
                if sample.undecided
                else ""
            )
        if failing and sample.passing:
            text += f"  passing run: {self.request.replay_command(sample.passing.token)}\n"
        witnesses = {"passing": sample.passing, "failing": failing[0] if failing else None}
        fields = {
            "summary": summary,
            "runs": sample.runs,
            "passed_runs": sample.passes,
            "steered_runs": sample.steered,
            "assumptions": [],
            "key_assumptions": [],
            "needed_choices": sample.needed_choices(failing[0]) if failing else [],
            "expectations": [],
            "states": 0,
            "random_runs": sample.runs - sample.steered,
            **{
                key: played and {**self._witness(played), "choices": played.report.choices}
                for key, played in witnesses.items()
            },
            "failing_runs": [
                {**self._witness(played), "runs": sample.counts[played.signature]}
                for played in failing
            ],
            **{
                key: shown.report.fields.get(key)
                for key in (
                    "diagnoses",
                    "undiagnosed",
                    "warnings",
                    "error",
                    "hint",
                    "waits",
                    "stopped",
                )
            },
        }
        runs = [
            played
            for played in (sample.passing, failing[0] if failing else sample.undecided)
            if played is not None
        ]
        return self._result(verdict, text + self._files_text(), fields, runs)

    def _failure_text(self, played: Played, sample: Sample) -> str:
        is_first = played is next(iter(sample.failing.values()))
        count = _runs(sample.counts[played.signature])
        text = _findings(played) if is_first else f"\n  In {count}, it {played.summary}:\n"
        text += "" if is_first else played.report.problem
        text += _numbered("No run passed in which:", sample.needed_choices(played))
        if self.request.full:
            text += _numbered("A failing run:", played.report.choices)
        return f"{text}\n  failing run: {self.request.replay_command(played.token)}\n"


def _findings(played: Played) -> str:
    """Warnings never push a cause and its fix down."""
    report = played.report
    if _STATUS.get(played.verdict) == 0 or not report.problem:
        return report.warnings + report.problem
    return report.problem + (report.warnings and f"\n{report.warnings}")


def _numbered(title: str, lines: list[str]) -> str:
    rows = [[f"{number}.", line] for number, line in enumerate(lines, 1)]
    return f"\n  {title}\n{_core.table(simulation.options, [], rows, 4)}" if rows else ""


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"


def _verdict_of(sample: Sample) -> tuple[str, str]:
    failures = sum(sample.counts.values())
    if failures:
        fault = next(iter(sample.failing.values())).summary
        if sample.passes:
            return "sometimes", f"it {fault} in {failures} of {_runs(sample.runs)}, and others pass"
        if sample.is_hopeless:
            return (
                "never",
                f"{fault}; {_runs(sample.runs)} failed, and its calls fail in every order",
            )
        return "failed", f"it {fault}; {_runs(sample.runs)} tried, and none passed"
    if sample.undecided is not None:
        return "unknown", sample.undecided.summary
    assert sample.passing is not None
    started = f"started: {sample.passing.summary}; " if sample.passing.verdict == "started" else ""
    return "passed", f"{started}{_runs(sample.runs)} tried, which is not all of them"
