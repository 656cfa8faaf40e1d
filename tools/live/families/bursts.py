"""A family of a few calls of mixed kinds, on so little room that their order shows."""

import random

from live.families.parts import LONG, Draft, group, holder, inside, node, on_node, step, wait
from live.scenario import Json

# The calls that each case is sure to make, in this order. Others are drawn to go among them.
_PLOTS = (
    ("actor", "group"),
    ("group", "member", "member"),
    ("actor", "actor", "wait", "kill", "group"),
    ("actor", "task", "task"),
    ("group", "wait", "actor", "actor"),
    ("group", "wait", "remove", "group"),
    ("task", "group", "member"),
    ("errand", "wait", "group"),
    ("group", "wait", "member", "member"),
    ("actor", "pause", "kill", "actor", "task"),
    ("group", "pause", "remove", "actor", "group"),
    ("group", "group", "task"),
    (),
)
_EXTRAS = ("group", "actor", "task", "errand", "member", "kill", "remove", "wait")
_STRATEGIES = ("PACK", "PACK", "SPREAD", "SPREAD", "STRICT_PACK", "STRICT_SPREAD")
_MOST_CALLS = 7


class _Caller:
    """Writes one call of each kind, or nothing if what that call needs has not been made."""

    def __init__(self, rng: random.Random, *, has_gpus: bool) -> None:
        self._rng, self._has_gpus = rng, has_gpus
        self.steps: list[Json] = []

    def call(self, kind: str) -> None:
        rng, name = self._rng, f"{kind}{len(self.steps)}"
        groups = self._standing("placement_group", "remove_placement_group")
        actors = self._standing("actor", "kill_actor")
        if kind == "group":
            bundles = [self._amounts(1, 1, 2, 2, 3) for _ in range(rng.choice([1, 2, 2, 3]))]
            self.steps.append(group(name, bundles, rng.choice(_STRATEGIES)))
        elif kind in ("actor", "task"):
            self.steps.append(holder(kind, name, **_request(self._amounts(1, 2, 2, 3, 4))))
        elif kind == "errand":
            self.steps.append(step("task", name, **_request(self._amounts(1, 2, 4))))
        elif kind == "member" and groups:
            index = rng.randrange(len(groups[-1]["bundles"]))
            place = inside(groups[-1]["name"], rng.choice([None, None, index]))
            request = _request(groups[-1]["bundles"][index])
            self.steps.append(
                holder(rng.choice(["actor", "actor", "task"]), name, **request, **place)
            )
        elif kind == "kill" and actors:
            self.steps.append(step("kill_actor", rng.choice(actors)["name"]))
        elif kind == "remove" and groups:
            self.steps.append(step("remove_placement_group", rng.choice(groups)["name"]))
        elif kind == "wait":
            self._wait()
        elif kind == "pause":
            self.steps.append(step("advance", seconds=1))

    def _wait(self) -> None:
        """Waits for the latest group, actor or short task, unless that has been done."""
        made = [s for s in self.steps if s["op"] in ("placement_group", "actor", "task")]
        short = [each for each in made if "duration" not in each]
        if short and all(each.get("for") != short[-1]["name"] for each in self.steps):
            using = self._rng.choice([None, "wait"]) if "bundles" in short[-1] else None
            self.steps.append(wait(short[-1]["name"], using))

    def _standing(self, op: str, ending: str) -> list[Json]:
        ended = [each["name"] for each in self.steps if each["op"] == ending]
        return [each for each in self.steps if each["op"] == op and each["name"] not in ended]

    def _amounts(self, *cpus: int) -> Json:
        wants_gpu = self._has_gpus and self._rng.random() < 0.35
        return {"CPU": self._rng.choice(cpus), **({"GPU": 1} if wants_gpu else {})}


def _request(amounts: Json) -> Json:
    return {"num_cpus": amounts["CPU"], "num_gpus": amounts.get("GPU")}


def bursts(rng: random.Random, case: int) -> Draft:
    """Three to seven calls on two to four nodes, from the driver, a job or a parent."""
    gpus = rng.choice([0, 0, 2])
    nodes = [node("head", CPU=rng.choice([2, 4, 4])), node("a", CPU=4, GPU=gpus)]
    for name in "bc"[: rng.choice([0, 1, 1, 2])]:
        nodes.append(node(name, CPU=rng.choice([3, 4, 4]), GPU=rng.choice([0, gpus])))
    kinds = list(_PLOTS[case % len(_PLOTS)])
    for _ in range(rng.randint(0, min(3, _MOST_CALLS - len(kinds)))):
        kinds.insert(rng.randint(0, len(kinds)), rng.choice(_EXTRAS))
    caller = _Caller(rng, has_gpus=gpus > 0)
    for kind in kinds:
        caller.call(kind)
    while len(caller.steps) < 3 or len({each["op"] for each in caller.steps}) < 2:
        caller.call(rng.choice(_EXTRAS))
    if case % 10 == 4:
        return nodes, [step("job", "job", steps=caller.steps, duration=2 * LONG)]
    if case % 10 == 9:
        return nodes, [step("actor", "parent", num_cpus=0, **on_node("a"), steps=caller.steps)]
    return nodes, caller.steps
