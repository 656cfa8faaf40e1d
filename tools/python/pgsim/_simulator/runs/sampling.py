"""`check`: the program again and again, under other choices."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from ... import _core
from ..judge.report import read_back
from ..machine import guard
from ..machine.kernel import kernel, real_clock
from . import forks
from .play import Plan, Played, play
from .request import Request
from .scratch import Scratch

_DEFAULT_RUNS = 100
_DEFAULT_SECONDS = 10.0
_FEWEST_RUNS = 3
_MOST_REPORTED = 3
_MOST_NEEDED = 3


def _share(choice: str, runs: list[set[str]]) -> float:
    return sum(choice in run for run in runs) / max(len(runs), 1)


@dataclass
class Sample:
    """What the runs came to."""

    runs: int = 0
    passes: int = 0
    steered: int = 0
    passing: Played | None = None
    undecided: Played | None = None
    failing: dict[tuple[object, ...], Played] = field(default_factory=dict)
    counts: dict[tuple[object, ...], int] = field(default_factory=dict)
    is_hopeless: bool = False  # No order of the calls that were seen could start.
    passing_choices: list[set[str]] = field(default_factory=list)
    failing_choices: dict[tuple[object, ...], list[set[str]]] = field(default_factory=dict)

    def needed_choices(self, played: Played) -> list[str]:
        """The fewest choices of a failing run that no passing run made together.

        Empty if it takes many, since enough coincidences tell any two runs apart.
        """
        alike, rivals = self.failing_choices.get(played.signature, []), self.passing_choices
        made, needed = list(dict.fromkeys(played.report.choices)), list[str]()
        while rivals and len(needed) < min(len(made), _MOST_NEEDED):
            # Best is the choice that the most failing runs made, and the fewest passing ones.
            _, _, best = min(
                (_share(choice, rivals) - _share(choice, alike), at, choice)
                for at, choice in enumerate(made)
                if choice not in needed
            )
            needed.append(best)
            alike = [run for run in alike if best in run]
            rivals = [run for run in rivals if best in run]
        if rivals:
            return []
        for choice in list(needed):
            rest = set(needed) - {choice}
            if not any(rest <= run for run in self.passing_choices):
                needed.remove(choice)
        return sorted(needed, key=made.index)

    def add(self, played: Played) -> None:
        self.runs += 1
        if played.verdict in ("pass", "started"):
            self.passing_choices.append(set(played.report.choices))
            self.passes += 1
            self.passing = self.passing or played
        elif played.verdict == "fail" and not played.is_limit:
            self.failing.setdefault(played.signature, played)
            self.failing_choices.setdefault(played.signature, []).append(set(played.report.choices))
            self.counts[played.signature] = self.counts.get(played.signature, 0) + 1
        else:
            self.undecided = self.undecided or played


def _import_ahead(
    imports: list[tuple[str, dict[str, str]]], scratch: Scratch, request: Request
) -> bool:
    """Spares each run the imports of the first.

    Returns whether this process can still be copied.
    """
    environment = dict(os.environ)
    guard.begin(scratch.path, request.allowed)
    for name, as_it_was in imports:
        os.environ.update(as_it_was)
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    guard.end()
    os.environ.clear()
    os.environ.update(environment)
    return len(kernel.fibers) == 1


def _routes(guides: list[_core.Guide]) -> Iterator[str | _core.Guide]:
    """Every third seed leaves the calls in order, and varies only the ties."""
    seeds = (f"-{'s' if seed % 3 == 0 else 'h'}{seed}" for seed in itertools.count(2))
    for guide in guides:
        yield guide
        yield next(seeds)
    yield from seeds


def _play_more(
    request: Request, lost_node: str, scratch: Scratch, first: Played, began: float
) -> tuple[Sample, list[Played]]:
    sample = Sample()
    sample.add(first)
    recording = first.transcript and read_back(first.transcript)
    most, seconds = (
        request.budget or _DEFAULT_RUNS,
        request.timeout or (None if request.budget else _DEFAULT_SECONDS),
    )
    for route in _routes(recording.guides() if recording else []):
        is_late = (
            seconds is not None
            and real_clock() - began > seconds
            and (sample.runs >= _FEWEST_RUNS or request.timeout)
        )
        if sample.runs >= most or is_late or sample.undecided:
            break
        scratch.clear()
        played = play(request, Plan(route, lost_node, is_reported=False, is_silent=True), scratch)
        if played.bad_input or played.fault:
            return sample, [played]
        sample.add(played)
        sample.steered += not isinstance(route, str)
    sample.is_hopeless = bool(
        not sample.passes
        and first.failure == "does-not-start"
        and recording
        and recording.never_starts()
    )
    return sample, []


def sample_runs(
    request: Request, lost_node: str, scratch: Scratch, first: Played, began: float
) -> Sample | Played:
    """A `Played` is bad input or a fault."""

    def go_on(reply: forks.Reply, is_warm: bool) -> None:
        reply(
            _play_more(request, lost_node, scratch, first, began)
            if not is_warm or _import_ahead(first.imports, scratch, request)
            else None
        )

    sample: Sample
    sample, errors = forks.in_a_copy(
        lambda reply: go_on(reply, True), None, True
    ) or forks.in_a_copy(lambda reply: go_on(reply, False), None, True)
    if errors:
        return errors[0]  # type: ignore[no-any-return]

    def again(played: Played) -> Played:
        """As `run --replay` would play it, so that no failure is told that the user cannot see."""
        if played.token == first.token:
            return first
        scratch.clear()
        return play(request, Plan(played.token, lost_node, is_silent=True), scratch)

    for signature, played in list(sample.failing.items())[:_MOST_REPORTED]:
        repeated = again(played)
        if repeated.signature == signature:
            sample.failing[signature] = repeated
        else:
            played.summary += (
                ", though not when it is replayed, so the program has randomness of its own"
            )
    sample.passing = sample.passing and again(sample.passing)
    sample.undecided = sample.undecided and again(sample.undecided)
    return sample
