"""One run of the program, in a process that ends with it."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import traceback
from dataclasses import dataclass, field
from typing import NoReturn

from ... import _core
from ..judge import endings, report
from ..judge.outcome import Outcome
from ..judge.transcript import Transcript, transcribe
from ..judge.watch import Watch
from ..judge.watchdog import DEFAULT_SECONDS, Watchdog
from ..machine import children, guard, modules, scripts, system
from ..machine.errors import BadInput
from ..machine.kernel import kernel
from ..machine.sites import site_of
from ..runtime.cluster import Cluster
from ..runtime.nodes import HEAD, Node
from ..runtime.requests import Request as Placed
from ..runtime.simulation import simulation
from . import forks, repeats, setup
from .request import Request
from .scratch import Scratch

# For the report, after which a process that has not answered is killed.
_GRACE_SECONDS = 15


@dataclass
class Plan:
    route: str | _core.Guide  # The end of a token, or a schedule to follow.
    lost_node: str = ""
    is_reported: bool = True  # Otherwise only its verdict and its choices are wanted.
    is_silent: bool = False


@dataclass
class Played:
    verdict: str = ""
    summary: str = ""
    failure: str | None = None
    is_limit: bool = False
    signature: tuple[object, ...] = ()  # Equal for failures of one kind.
    token: str = ""
    seed: int | None = None
    report: report.Report = field(default_factory=report.Report)
    transcript: Transcript | None = None
    used_nodes: dict[str, str] = field(default_factory=dict)  # With the kind of each.
    imports: list[tuple[str, dict[str, str]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bad_input: str = ""
    fault: str = ""  # pgsim's own.


class _Run:
    def __init__(self, request: Request, plan: Plan, reply: forks.Reply) -> None:
        self._request, self._plan, self._reply = request, plan, reply
        self._used_nodes: dict[str, str] = {}
        self._is_over = False

    def play(self, scratch: Scratch, seconds: float) -> NoReturn:
        request = self._request
        modules.outermost_imports.clear()
        setup.begin_run(
            _core.Pacer(self._plan.route), scratch.path, scratch.temporary, request.allowed
        )
        kernel.on_fault = self._on_fault  # type: ignore[method-assign]
        kernel.main.process.on_death = self._on_death
        simulation.on_new_cluster = self._watch_nodes
        if simulation.given is not None:
            os.environ.update(json.loads(simulation.given.json())["nodes"][HEAD].get("env", {}))
        watch, watchdog = Watch(request.horizon, self._conclude), Watchdog(self._conclude)
        watchdog.arm(seconds)
        words = request.words
        if request.module == "pytest":
            from .. import testing

            words = testing.hand_over(words, watch, watchdog, request, seconds)
        else:
            repeats.fold_rays_tracebacks()
        copies = [children.PythonChild(words, words) for _ in range(request.copies - 1)]
        status, error = scripts.run_main(words)
        if status == 0 and copies:
            _end_first_driver()
            failed = [copy for copy in copies if copy.wait() != 0]
            status, error = (failed[0].wait(), failed[0].error) if failed else (0, None)
        if isinstance(error, BadInput):
            self._on_fault(error)
        if request.module == "pytest":
            # Each test has had its own report.
            simulation.stop()
            simulation.cluster = None
        if status == 0:
            scripts.wind_down()
        self._conclude(endings.at_end(status, error or SystemExit(status)))

    def _watch_nodes(self, cluster: Cluster) -> None:
        def on_start(request: Placed, node: Node) -> None:
            if node.index == HEAD or request.op == "job":
                return
            if node.name == self._plan.lost_node and node.name not in self._used_nodes:
                cluster.lose_soon(node, request)
            self._used_nodes[node.name] = (
                f"{node.kind} {sorted(node.resources.keys() - {f'node:{node.host.address}'})}"
            )

        cluster.on_start = on_start

    def _on_death(self, status: int) -> None:
        outcome = (
            Outcome("fail", f"exits with {status}", "raises", site_of(sys._getframe()))
            if status
            else Outcome("pass")
        )
        self._conclude(outcome)

    def _on_fault(self, error: BaseException) -> NoReturn:
        is_input = isinstance(error, BadInput)
        self._reply(
            Played(bad_input=str(error))
            if is_input
            else Played(fault="".join(traceback.format_exception(error)))
        )

    def _conclude(self, outcome: Outcome) -> NoReturn:
        if self._is_over:
            kernel.park("nothing")
        self._is_over = kernel.is_frozen = True
        try:
            guard.end()
            for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
                with contextlib.suppress(Exception):
                    stream.flush()  # type: ignore[union-attr]
            played = self._played(outcome)
        except BaseException as error:
            self._on_fault(error)
        self._reply(played)

    def _played(self, outcome: Outcome) -> Played:
        request, plan, pacer, cluster = self._request, self._plan, kernel.pacer, simulation.cluster
        if pacer.went_astray() and outcome.failure != "horizon":
            raise BadInput(
                "the replay token does not fit: the program, "
                "the cluster or pgsim has changed since it was made"
            )
        signature = (
            outcome.failure,
            outcome.site,
            outcome.error and outcome.error.kind,
            tuple(sorted({one.site for one in outcome.stuck})),
        )
        played = Played(
            outcome.verdict,
            outcome.summary,
            outcome.failure,
            outcome.is_limit,
            signature,
            pacer.token(request.mark(plan.lost_node)),
            pacer.seed(),
        )
        if not plan.is_reported:
            played.report.choices = cluster.session.report().choices if cluster else []
            return played
        if cluster is not None and (request.question != "run" or outcome.verdict == "fail"):
            played.transcript = transcribe(
                cluster, request.name, simulation.options.ray, kernel.now, outcome.stuck
            )
        if request.question != "expand":
            played.report = report.describe(outcome, played.transcript)
        played.used_nodes, played.imports, played.notes = (
            self._used_nodes,
            modules.outermost_imports,
            list(simulation.notes),
        )
        return played


def _end_first_driver() -> None:
    """Its copies may be waiting for what it holds."""
    system.run_exit_hooks()
    sys.modules["ray"].shutdown()


def play(request: Request, plan: Plan, scratch: Scratch, seconds: float | None = None) -> Played:
    limit = seconds or request.timeout or DEFAULT_SECONDS
    # A suite's tests each have the limit.
    patience = None if request.module == "pytest" else limit + _GRACE_SECONDS
    try:
        played: Played = forks.in_a_copy(
            lambda reply: _Run(request, plan, reply).play(scratch, limit), patience, plan.is_silent
        )
    except forks.NoReplyError as error:
        if not error.timed_out and not error.stacks.startswith("Fatal Python error"):
            return Played(fault=error.stacks or f"a run ended with {error}")
        summary = (
            "blocks in native code" if error.timed_out else f"crashes in native code, with {error}"
        )
        lines = [
            line
            for line in error.stacks.splitlines()
            if line.startswith("  File") and "/pgsim/_" not in line
        ]
        shown = report.Report(problem="\n" + "".join(f"{line}\n" for line in lines[:12]))
        token = request.mark(plan.lost_node) + (plan.route if isinstance(plan.route, str) else "")
        return Played("fail", summary, "unsupported", True, (summary,), token, report=shown)
    return played
