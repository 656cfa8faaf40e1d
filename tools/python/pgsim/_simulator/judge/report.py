"""One run in words and in JSON: the program's own lines, around the usual diagnoses and tables."""

from __future__ import annotations

import collections
import json
from dataclasses import dataclass, field
from typing import Any

from ... import _core
from ..machine import guard
from ..machine.kernel import kernel
from ..machine.sites import Site, site_of
from ..runtime.cluster import Cluster
from ..runtime.members import Member
from ..runtime.simulation import simulation
from ..runtime.waits import Wait
from ..stubs import stops
from .outcome import Outcome
from .transcript import Transcript

# The search for fixes runs the recorded calls hundreds of times.
_LARGEST_FIXED = 5000
_MOST_NAMED = 3
_MOST_WAITS = 3
_NO_CLUSTER = {
    "diagnoses": [],
    "undiagnosed": 0,
    "warnings": [],
    "time": 0,
    "groups": [],
    "work": [],
    "ranks": [],
    "nodes": [],
    "hosts": [],
}


@dataclass
class Report:
    warnings: str = ""
    problem: str = ""  # What went wrong, or where the workers stopped.
    placement: str = ""
    choices: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=lambda: dict(_NO_CLUSTER))
    page: dict[str, Any] | None = None


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _place(site: Site) -> dict[str, Any]:
    return {
        "file": site.shown_file or None,
        "line": site.line or None,
        "source": site.source or None,
    }


def _is_of_interest(wait: Wait) -> bool:
    """A library's own polls say nothing, unless they are for what cannot start."""
    waiting = wait.member.cluster.waiting
    return not wait.member.is_gone and (
        not wait.site.library
        or wait.member.process.is_driver
        or any(one in waiting for one in wait.sources())
    )


def _waits(cluster: Cluster | None) -> list[dict[str, Any]]:
    """Those at one line stand together."""
    found: dict[tuple[Site, str], tuple[dict[str, None], dict[str, None]]] = (
        collections.defaultdict(lambda: ({}, {}))
    )
    waits = [wait for wait in cluster.waits if _is_of_interest(wait)] if cluster else []
    for wait in waits:
        names = [
            wait.member.cluster.session.name_of(one.party) if one.id >= 0 else one.step["name"]
            for one in wait.sources()
        ]
        who, awaited = found[wait.site, wait.call]
        who[wait.member.process.label] = None
        awaited.update(dict.fromkeys(names))
    in_ray = {wait.fiber for wait in waits} | {
        fiber
        for fiber in kernel.fibers.values()
        if any(stop.process is fiber.process for stop in stops.parked)
    }
    for fiber in kernel.fibers.values():
        if (
            fiber.process.alive
            and fiber.waits_for
            and fiber not in in_ray
            and (site := site_of(fiber.frame)).file
        ):
            found[site, "a call" if site.library else fiber.waits_for][0][fiber.process.label] = (
                None
            )
    return [
        {"who": list(who), "call": call, "for": list(awaited), "text": str(site), **_place(site)}
        for (site, call), (who, awaited) in found.items()
    ]


def _stopped() -> list[dict[str, Any]]:
    rows = []
    for stop in stops.parked:
        process, member = stop.process, stop.process.locals.get(Member)
        rank = process.variable("RANK") or ""
        rows.append(
            {
                "worker": process.label,
                "rank": int(rank) if rank.isdigit() else None,
                "node": member and member.node.name,
                "ip": process.host.address,
                "gpu_ids": process.locals.get("devices", []),
                "visible_devices": member and process.variable(member.node.device_variable),
                "call": stop.call,
                **_place(stop.site),
            }
        )
    return sorted(rows, key=lambda row: (row["rank"] is None, row["rank"] or 0))


def _stopped_text(rows: list[dict[str, Any]]) -> str:
    cells = [
        [
            "" if row["rank"] is None else str(row["rank"]),
            row["worker"],
            row["node"] or "",
            row["ip"],
            ",".join(map(str, row["gpu_ids"])),
            row["visible_devices"] or "",
            row["call"],
            f"{row['file']}:{row['line']}" if row["file"] else "",
        ]
        for row in rows
    ]
    table = _core.table(
        simulation.options,
        ["RANK", "WORKER", "NODE", "IP", "GPUS", "VISIBLE", "STOPPED IN", "AT"],
        cells,
        2,
    )
    return f"\n{table}  Nothing past those lines was checked.\n" if rows else ""


def _paragraph(rows: list[list[str]]) -> str:
    return f"\n{_core.table(simulation.options, [], rows, 2)}" if rows else ""


def _error_rows(outcome: Outcome) -> list[list[str]]:
    rows = []
    if outcome.error is not None:
        lines = outcome.error.message.splitlines() or [""]
        rows.append(["raised", f"{outcome.error.kind}: {lines[0][:400]}".removesuffix(": ")])
    if outcome.site.file and (outcome.failure == "horizon" or not outcome.is_standing):
        rows.append(["at", str(outcome.site)])
    return rows


def _wait_rows(outcome: Outcome, waits: list[dict[str, Any]]) -> list[list[str]]:
    rows = [["hint", outcome.advice]] if outcome.advice else []
    shown = waits if simulation.options.full else waits[:_MOST_WAITS]
    for wait in shown:
        awaited = f" for {_listed(wait['for'])}" if wait["for"] else ""
        rows += [
            ["waiting", f"{_listed(wait['who'])}, in {wait['call']}{awaited}"],
            ["  at", wait["text"]],
        ]
    if len(shown) < len(waits):
        rows.append(["...", f"and {len(waits) - len(shown)} more that wait; --full shows all"])
    return rows


def _own_warnings(cluster: Cluster | None, outcome: Outcome) -> list[dict[str, str]]:
    warnings = [
        {"code": "refused", "text": f"{message}, at {site}"} for message, site in guard.refusals
    ]
    if cluster is not None and outcome.verdict == "pass":
        never = [one for one in cluster.waiting if one.started_at is None]
        if never:
            names = _listed([cluster.session.name_of(one.party) for one in never])
            warnings.append(
                {
                    "code": "never-started",
                    "text": f"it ended while {names} waited for room, asked at {never[0].site}",
                }
            )
    return warnings


def _explain(cluster: Cluster, outcome: Outcome, transcript: Transcript | None) -> None:
    has_rivals = sum(job.ended_at is None for job in cluster.jobs) > 1
    for wait in cluster.waits:
        # A lone driver that keeps what it made has a shortage, and no deadlock.
        if not wait.member.is_gone and (wait.caller.op != "job" or has_rivals):
            for source in wait.sources():
                if source.id >= 0:
                    cluster.session.note_wait(
                        cluster.session.open_thread(wait.caller.id), source.party
                    )
    cluster.session.explain([one.party for one in outcome.stuck])
    if (
        transcript is not None
        and outcome.stuck
        and outcome.verdict == "fail"
        and simulation.options.fixes
    ):
        recording = (
            read_back(transcript)
            if len(transcript.keys) <= _LARGEST_FIXED and not cluster.is_tuned
            else None
        )
        if recording is not None:
            cluster.session.add_fixes(recording)


def read_back(transcript: Transcript) -> _core.Recording | None:
    """None where the calls do not make a scenario, which costs fixes and steering but no
    verdict.
    """
    try:
        return _core.Recording(
            simulation.options, transcript.text(), transcript.keys, transcript.generated
        )
    except ValueError as error:
        simulation.note(f"the run cannot be searched as a scenario: {error}")
        return None


def describe(outcome: Outcome, transcript: Transcript | None) -> Report:
    cluster, report = simulation.cluster, Report()
    waits = _waits(cluster) if outcome.is_standing else []
    stopped, warnings = _stopped(), _own_warnings(cluster, outcome)
    if cluster is not None:
        _explain(cluster, outcome, transcript)
        core = cluster.session.report()
        report = Report(
            core.warnings,
            core.diagnoses,
            core.placement,
            core.choices,
            json.loads(core.json),
            json.loads(core.page or "null"),
        )
    report.warnings += _core.table(
        simulation.options,
        [],
        [["warning", f"{one['code']}: {one['text']}"] for one in warnings],
        2,
    )
    report.problem = (
        _paragraph(_error_rows(outcome))
        + report.problem
        + _paragraph(_wait_rows(outcome, waits))
        + _stopped_text(stopped)
    )
    error = outcome.error and {"type": outcome.error.kind, "message": outcome.error.message}
    happened = f"{error['type']}: {error['message']}" if error else outcome.summary
    failures = (
        []
        if outcome.failure is None
        else [
            {
                "kind": "program",
                "path": "",
                "expected": "the program ends well",
                "happened": happened,
                **_place(outcome.site),
            }
        ]
    )
    report.fields.update(
        failures=failures,
        error=error,
        hint=outcome.advice or None,
        waits=waits,
        stopped=stopped,
        warnings=[*report.fields["warnings"], *warnings],
    )
    return report
