"""A pytest session on the simulator. A test that hangs fails, and the next one runs.

PYTEST_DONT_REWRITE, since it is imported before pytest starts.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from collections.abc import Generator
from typing import Any, NoReturn

import pytest

from .. import _core
from .judge import report
from .judge.outcome import Outcome
from .judge.transcript import transcribe
from .judge.watch import Watch
from .judge.watchdog import DEFAULT_SECONDS, Watchdog
from .machine import guard
from .machine.kernel import kernel, real_exit, real_ident
from .machine.system import real_signal
from .runs import setup
from .runs.request import Request
from .runs.scratch import Scratch
from .runtime.simulation import simulation
from .stubs import stops

_PLUGINS = ["-p", __name__]


class _Suite:
    def __init__(
        self,
        request: Request,
        watch: Watch | None,
        watchdog: Watchdog | None,
        seconds: float,
        scratch: Scratch | None,
    ) -> None:
        self.request, self.seconds, self.scratch = request, seconds, scratch
        self.watch = watch or Watch(request.horizon, self._conclude)
        self.watchdog = watchdog or Watchdog(self._conclude)
        self.watch.conclude = self.watchdog.conclude = self._conclude
        self.watchdog.disarm()
        self._verdict: BaseException | None = None
        simulation.may_replace_given = True
        simulation.options.json = True  # For the fixture's placements.
        real_signal(signal.SIGUSR1, self._raise_verdict)

    def _conclude(self, outcome: Outcome) -> None:
        cluster = simulation.cluster
        transcript = (
            None
            if cluster is None
            else transcribe(cluster, "test", simulation.options.ray, kernel.now, outcome.stuck)
        )
        told = report.describe(outcome, transcript)
        text = f"pgsim: {outcome.verdict} ({outcome.summary})\n{told.problem}"
        stops.parked.clear()
        self.watch.reset()
        # Nothing past the stop was checked, so the test has neither passed nor failed.
        verdict = (
            pytest.skip.Exception(text)
            if outcome.verdict == "started"
            else pytest.fail.Exception(text, pytrace=False)
        )
        if real_ident() == kernel.current.ident:
            kernel.interrupt(kernel.main, verdict)
        elif kernel.current is kernel.main:
            self._verdict = verdict
            signal.pthread_kill(kernel.main.ident, signal.SIGUSR1)
        else:
            abandoned = kernel.current
            kernel.take_turn_back(verdict)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(abandoned.ident), ctypes.py_object(SystemExit)
            )

    def _raise_verdict(self, *_: object) -> None:
        verdict, self._verdict = self._verdict, None
        if verdict is not None:
            raise verdict

    def begin_test(self) -> None:
        cluster = simulation.running
        # A cluster that a fixture has built, or that a driver still uses, lasts beyond its test.
        if (
            cluster is not None
            and not cluster.is_own
            and all(job.ended_at is not None for job in cluster.jobs)
        ):
            simulation.stop()
        if simulation.running is None:
            simulation.cluster = None
        guard.refusals.clear()
        stops.faked.clear()
        self.watch.reset()

    def guarded(self) -> Generator[None, Any, None]:
        """pytest's own reports are written for real, unless the whole command is a dry run."""
        if self.scratch is not None:
            guard.begin(self.scratch.path, self.request.allowed)
        self.watchdog.arm(self.seconds)
        yield
        self.watchdog.disarm()
        if self.scratch is not None:
            guard.end()


suite: _Suite


def hand_over(
    words: list[str], watch: Watch, watchdog: Watchdog, request: Request, seconds: float
) -> list[str]:
    """For `pgsim run -m pytest`."""
    global suite
    suite = _Suite(request, watch, watchdog, seconds, None)
    return [*words[:2], *_PLUGINS, *words[2:]]


def run_suite(request: Request, arguments: list[str]) -> NoReturn:
    """For `pytest --pgsim`."""
    global suite
    scratch = Scratch(request.scratch, (os.getcwd(), "pytest"))
    setup.begin_run(
        _core.Pacer(f"-s{request.seed}"), scratch.path, scratch.temporary, request.allowed
    )
    guard.end()
    suite = _Suite(request, None, None, request.timeout or DEFAULT_SECONDS, scratch)
    status = pytest.main([*_PLUGINS, *arguments])
    if scratch.keep_what_was_written():
        print(f"pgsim: {scratch.path} has what the tests wrote")
    scratch.close()
    sys.stdout.flush()
    real_exit(status)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    if getattr(config.option, "numprocesses", None):
        raise pytest.UsageError("pgsim runs a suite in one process, so it takes no -n")


def pytest_runtest_logstart() -> None:
    suite.begin_test()


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    yield from suite.guarded()


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = pytest_make_collect_report
