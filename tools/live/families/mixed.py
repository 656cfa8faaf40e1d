"""A family with no story, to find the combinations that the others do not think of."""

import random

from live.families.parts import (
    LONG,
    Draft,
    any_work,
    group,
    inside,
    node,
    on_node,
    retries,
    step,
    wait,
)
from live.scenario import Json

_BUNDLES: list[Json] = [{"CPU": 1}, {"CPU": 2}, {"CPU": 1, "GPU": 1}, {"CPU": 1, "GPU": 0.5}]


class _Author:
    """Draws steps that name only what earlier steps have made."""

    def __init__(self, rng: random.Random, node_names: list[str]) -> None:
        self._rng, self._node_names = rng, node_names
        self._groups: list[Json] = []
        self._actors: list[str] = []
        self._names_used = 0

    def _name(self, prefix: str) -> str:
        self._names_used += 1
        return f"{prefix}{self._names_used}"

    def group(self) -> Json:
        rng = self._rng
        bundles = [rng.choice(_BUNDLES) for _ in range(rng.randint(1, 3))]
        strategy = rng.choice([None, "SPREAD", "STRICT_SPREAD", "STRICT_PACK"])
        self._groups.append(group(self._name("pg"), bundles, strategy))
        return self._groups[-1]

    def work(self, depth: int = 0) -> Json:
        rng = self._rng
        op, name = any_work(rng), self._name("w")
        script = None
        if depth < 2 and rng.random() < 0.3:
            child = self.work(depth + 1)
            script = [child, wait(child["name"])] if rng.random() < 0.5 else [child]
        if op == "actor" and depth == 0:
            self._actors.append(name)
        # The worker of a finished task is reused, and takes that task's children with it.
        lengths = [LONG] if op == "task" and script else [None, 7, 13, LONG]
        return step(
            op,
            name,
            num_cpus=rng.choice([None, 0, 1, 1, 1]),
            num_gpus=rng.choice([None, None, None, 0.5, 1]),
            **self._place(),
            **retries(op, rng.choice([None, 0, 1])),
            duration=rng.choice(lengths),
            steps=script,
        )

    def _place(self) -> Json:
        rng = self._rng
        if self._groups and rng.random() < 0.55:
            chosen = rng.choice(self._groups)
            index = rng.choice([None, *range(len(chosen["bundles"]))])
            return {
                **inside(chosen["name"], index),
                "capture_child_tasks": rng.choice([None, True]),
            }
        others: list[Json] = [
            {},
            {},
            {"scheduling_strategy": "SPREAD"},
            {"label_selector": {"zone": rng.choice(["a", "!a"])}},
            on_node(rng.choice(self._node_names), soft=rng.random() < 0.5),
        ]
        return rng.choice(others)

    def upset(self) -> Json:
        rng = self._rng
        victim = rng.choice(self._node_names[1:])
        options = [
            step("kill_node", victim),
            step("drain_node", victim),
            step("advance", seconds=10),
            {"op": "add_node", **node(self._name("new"), {"zone": "a"}, CPU=2, GPU=1)},
        ]
        if self._groups:
            options.append(step("remove_placement_group", rng.choice(self._groups)["name"]))
        if self._actors:
            restart = rng.choice([None, False])
            options.append(step("kill_actor", rng.choice(self._actors), no_restart=restart))
        return rng.choice(options)


def mixed(rng: random.Random, case: int) -> Draft:
    nodes = [
        node(f"n{i}", {"zone": rng.choice("ab")}, CPU=rng.randint(1, 3), GPU=rng.randint(0, 2))
        for i in range(3 + case % 2)
    ]
    author = _Author(rng, [each["name"] for each in nodes])
    steps = [author.group(), author.work(), author.work()]
    draws = [author.group, *[author.work] * 3, *[author.upset] * 4]
    return nodes, steps + [rng.choice(draws)() for _ in range(6)]
