"""The scenario that a run amounts to: the calls that it made, and the waits between them."""

from __future__ import annotations

import collections
import json
from dataclasses import dataclass, field

from ..runtime.cluster import Cluster
from ..runtime.requests import Deed, Request
from ..runtime.steps import Step

# Shorter gaps are the simulator's own costs for calls.
_SHORTEST_PAUSE = 0.1


@dataclass
class Transcript:
    scenario: Step
    keys: dict[str, int] = field(default_factory=dict)  # The call behind each name.
    generated: list[str] = field(default_factory=list)  # The steps that libraries made.

    def text(self) -> str:
        return _indented(self.scenario, 0)


def _indented(value: Step, depth: int) -> str:
    """One line for each step."""
    lists = {key: items for key, items in value.items() if key in ("nodes", "steps") and items}
    text = json.dumps(
        {key: item for key, item in value.items() if key not in lists}, default=float
    )[:-1]
    for key, items in lists.items():
        lines = ",\n".join("  " * (depth + 1) + _indented(item, depth + 1) for item in items)
        text += f', "{key}": [\n{lines}\n{"  " * depth}]'
    return text + "}"


def _alike(first: Request, other: Request, index: int) -> bool:
    """Whether both can be copies of one step, of which the other would be this one."""

    def without_index(request: Request) -> Step:
        return {key: value for key, value in request.step.items() if key != "bundle_index"}

    return (
        first.op in ("task", "actor")
        and first.site == other.site
        and first.group is other.group
        and without_index(first) == without_index(other)
        and _duration(first) == _duration(other)
        and not _makes_any(first)
        and not _makes_any(other)
        and other.step.get("bundle_index")
        in (first.step.get("bundle_index"), index if first.step.get("bundle_index") == 0 else ...)
    )


def _makes_any(request: Request) -> bool:
    return any(deed.op != "wait" for deed in request.deeds)


def _duration(request: Request) -> float | None:
    if request.op != "task" or request.started_at is None or request.ended_at is None:
        return None
    return round(request.ended_at - request.started_at, 1) or None


def _answered_at(request: Request) -> float:
    """When a scenario's wait for it would return."""
    return (request.ended_at if request.op == "task" else request.started_at) or 0.0


class _Writer:
    def __init__(self, cluster: Cluster, now: float, stuck: list[Request]) -> None:
        self._cluster, self._now, self._stuck = cluster, now, set(stuck)
        self._dropped = set(cluster.given_up) - self._stuck
        self._names: dict[Request, str] = {}
        self._copies: dict[str, int] = {}
        self._uses = collections.Counter(step["name"] for step in cluster.description["steps"])
        self.transcript = Transcript({})

    def steps_of(self, doer: Request, since: float) -> list[Step]:
        steps: list[Step] = []
        awaited: set[Request] = set()
        deeds = collections.deque(
            deed for deed in self._deeds_of(doer) if not self._is_dropped(deed)
        )
        while deeds:
            deed = deeds.popleft()
            if deed.op == "wait":
                fresh = [
                    one
                    for one in deed.subjects
                    if one not in awaited and one is not doer and one in self._names
                ]
                awaited.update(fresh)
                self._add_wait(fresh, steps)
                since = max([since, *map(_answered_at, fresh)])
                continue
            if deed.time - since >= _SHORTEST_PAUSE:
                steps.append({"op": "advance", "seconds": round(deed.time - since, 1)})
                since = deed.time
            if deed.op == "make":
                steps += self._made(self._copies_from(deed.subjects[0], deeds))
            elif deed.op != "end" and all(one in self._names for one in deed.subjects):
                subject = {"name": self._names[deed.subjects[0]]} if deed.subjects else {}
                steps.append({"op": deed.op, **subject, **(deed.fields or {})})
        return steps

    def _deeds_of(self, doer: Request) -> list[Deed]:
        """With a last wait for all that it waits for now, so that it does not end before."""
        deeds = list(doer.deeds)
        if doer is self._cluster.root:
            return deeds
        made = [deed.subjects[0] for deed in deeds if deed.op == "make"]
        waits = [
            source
            for wait in self._cluster.waits
            if wait.caller is doer
            for source in wait.sources()
        ]
        open_ones = [
            one for one in made if one.ended_at is None and (one in self._stuck or _makes_any(one))
        ]
        if doer.ended_at is None:
            deeds.append(Deed(self._now, "wait", (*waits, *open_ones)))
        if doer.op != "actor" and (doer.ended_at is not None or not self._stuck):
            deeds.append(Deed(doer.ended_at or self._now, "end"))
        return deeds

    def _is_dropped(self, deed: Deed) -> bool:
        """The program did without what it withdrew, and could not have done without its group."""
        if deed.op != "make":
            return False
        request = deed.subjects[0]
        never_ran = (
            request.started_at is None and request not in self._stuck and request.op != "job"
        )
        return request in self._dropped or (
            never_ran and (request.ended_at is not None or not self._stuck)
        )

    def _add_wait(self, requests: list[Request], steps: list[Step]) -> None:
        if not requests:
            return
        if not steps or steps[-1]["op"] != "wait":
            steps.append({"op": "wait", "for": []})
        names = [*steps[-1]["for"], *(self._names[one] for one in requests)]
        counts = collections.Counter(name.partition("[")[0] for name in names)
        whole = {name for name, count in counts.items() if count == self._copies[name]}
        steps[-1]["for"] = list(
            dict.fromkeys(
                base if (base := name.partition("[")[0]) in whole else name for name in names
            )
        )

    def _copies_from(self, first: Request, deeds: collections.deque[Deed]) -> list[Request]:
        copies = [first]
        while deeds and deeds[0].op == "make" and _alike(first, deeds[0].subjects[0], len(copies)):
            copies.append(deeds.popleft().subjects[0])
        return copies

    def _made(self, copies: list[Request]) -> list[Step]:
        first = copies[0]
        step = dict(first.step)
        if first.group is not None:
            if first.group not in self._names:
                return []
            step["placement_group"] = self._names[first.group]
        indices = [copy.step.get("bundle_index") for copy in copies]
        if len(set(indices)) > 1:
            if indices != list(range(len(getattr(first.group, "bundles", ())))):
                return [one for copy in copies for one in self._made([copy])]
            step["bundle_index"] = "each"
        elif len(copies) > 1:
            step["count"] = len(copies)
        name = step["name"] = self._unused(step["name"])
        self._copies[name] = len(copies)
        for index, copy in enumerate(copies):
            self._names[copy] = f"{name}[{index}]" if len(copies) > 1 else name
            self.transcript.keys[self._names[copy]] = copy.key
        if first.site.library:
            self.transcript.generated.append(name)
        step["description"] = str(first.site)
        if _makes_any(first) or first.op == "job":
            step["steps"] = self.steps_of(first, first.started_at or 0.0)
        elif duration := _duration(first):
            step["duration"] = duration
        return [step]

    def _unused(self, name: str) -> str:
        self._uses[name] += 1
        return name if self._uses[name] == 1 else self._unused(f"{name}_{self._uses[name]}")


def transcribe(
    cluster: Cluster, name: str, release: str, now: float, stuck: list[Request]
) -> Transcript:
    writer = _Writer(cluster, now, stuck)
    steps = [
        *cluster.description["steps"],
        *writer.steps_of(cluster.root, cluster.root.deeds[0].time if cluster.root.deeds else 0.0),
    ]
    scenario = {**cluster.description, "name": name, "ray": release, "steps": steps}
    if cluster.is_own:
        # They share this machine's address, and not its devices.
        scenario["waive"] = ["shared-device"]
    writer.transcript.scenario = {
        key: value for key, value in scenario.items() if value is not None
    }
    return writer.transcript
