"""Sums up a series of plays: how many disagree, and how much of what pgsim allows was seen."""

import collections
from dataclasses import dataclass, field

from live import outcomes, scenario
from live.pgsim import Agreement, Pgsim
from live.scenario import Json


@dataclass
class _Scenario:
    # None where pgsim could not list them all.
    allowed: set[str] | None
    seen: list[str] = field(default_factory=list)


class Tally:
    def __init__(self, pgsim: Pgsim) -> None:
        self._pgsim = pgsim
        self._scenarios: dict[str, _Scenario] = {}
        self.runs: collections.Counter[Agreement] = collections.Counter()

    def add(self, recording: Json | None, agreement: Agreement) -> None:
        """Recordings that differ only in name and in what Ray did are runs of one scenario."""
        self.runs[agreement] += 1
        if recording is None:
            return
        source = {**scenario.without_expectations(recording), "name": "", "description": ""}
        key = scenario.one_line(_without_last_advance(source))
        if key not in self._scenarios:
            listed = self._pgsim.outcomes({**source, "name": recording["name"]})
            forms = None if listed is None else {outcomes.of_pgsim(each, source) for each in listed}
            self._scenarios[key] = _Scenario(forms)
        self._scenarios[key].seen.append(outcomes.of_recording(recording))

    def summary(self) -> str:
        """Scenarios with one outcome are counted apart, since any run that agrees shows it."""
        listed = [(s.allowed, s.seen) for s in self._scenarios.values() if s.allowed is not None]
        open_ones = [(allowed, seen) for allowed, seen in listed if len(allowed) > 1]
        found = sum(len(allowed.intersection(seen)) for allowed, seen in open_ones)
        total = sum(len(allowed) for allowed, _ in open_ones)
        ceiling = sum(min(len(allowed), len(seen)) for allowed, seen in open_ones)
        return (
            f"runs: {self.runs.total()}, disagreements: {self.runs[Agreement.DISAGREE]}, "
            f"undecided: {self.runs[Agreement.UNDECIDED]}; "
            f"outcomes seen: {found} of {total} (these runs could show {ceiling}); "
            f"scenarios with several outcomes: {len(open_ones)}, "
            f"with one: {len(listed) - len(open_ones)}, "
            f"with too many to list: {len(self._scenarios) - len(listed)}"
        )


def _without_last_advance(source: Json) -> Json:
    """A recording ends by running out the clock, for a time that depends on what started."""
    steps = list(source["steps"])
    while steps and steps[-1]["op"] == "advance":
        steps.pop()
    return {**source, "steps": steps}
