"""A family of groups that must stay within one value of a label, and of losses under them."""

import random

from live.families.parts import Draft, group, inside, node, step
from live.scenario import Json

_ONE_RACK = {"rack": "STRICT_PACK"}
_NODE_ID = "ray.io/node-id"
_NODE_STRATEGIES = (None, "STRICT_SPREAD", "SPREAD", "STRICT_PACK", "PACK")
_INVALID: list[Json] = [
    {"topology_strategy": _ONE_RACK, "strategy": "PACK"},
    {"topology_strategy": {"rack": "SPREAD"}},
    {"topology_strategy": {**_ONE_RACK, "zone": "STRICT_PACK"}},
    {"topology_strategy": {_NODE_ID: "pack"}},
    {"topology_strategy": _ONE_RACK, "_soft_target_node_id": "a0"},
]


def _machine(name: str, cpus: int) -> Json:
    """Its rack is the first letter of its name."""
    return node(name, {"rack": name[0]}, CPU=cpus)


def _joins(name: str, cpus: int) -> Json:
    return {"op": "add_node", **_machine(name, cpus)}


def _racked(name: str, sizes: list[int], strategy: str | None) -> Json:
    topology = {**_ONE_RACK, _NODE_ID: strategy} if strategy else _ONE_RACK
    return group(name, [{"CPU": size} for size in sizes], topology_strategy=topology)


def racks(rng: random.Random, case: int) -> Draft:
    """Groups compete for unequal racks, or one loses part of its rack, or all of it."""
    strategy = _NODE_STRATEGIES[case % len(_NODE_STRATEGIES)]
    return _contest(rng, case, strategy) if case % 8 < 3 else _loss(rng, case, strategy)


def _contest(rng: random.Random, case: int, strategy: str | None) -> Draft:
    nodes = [node("head", CPU=rng.choice([0, 8]))]
    for rack in "ab":
        nodes += [_machine(f"{rack}{i}", rng.choice([2, 4, 4])) for i in range(rng.randint(1, 3))]
    steps = []
    for name, chosen in (("first", strategy), ("second", rng.choice(_NODE_STRATEGIES))):
        sizes = [rng.choice([1, 2, 2, 3]) for _ in range(rng.randint(2, 3))]
        steps.append(_racked(name, sizes, chosen))
    if case % 8 == 0:
        steps.append(group("invalid", [{"CPU": 1}], **_INVALID[case // 8 % len(_INVALID)]))
    if case % 8 == 1:
        only_nodes = rng.choice([{}, {_NODE_ID: "SPREAD"}])
        steps.append(group("anywhere", [{"CPU": 1}] * 2, topology_strategy=only_nodes))
    endings = [step("remove_placement_group", "first"), _joins(rng.choice(["a9", "c0"]), 8)]
    return nodes, [*steps, rng.choice(endings)]


def _loss(rng: random.Random, case: int, strategy: str | None) -> Draft:
    """The group is in rack `a`, since rack `b` joins after it. `probe` shows a blocked queue."""
    cpus = 4 if strategy == "STRICT_PACK" else rng.choice([2, 2, 3, 4])
    nodes = [node("head", CPU=1), _machine("a0", cpus), _machine("a1", cpus)]
    steps = [_racked("pg", [2, 2], strategy)]
    if rng.random() < 0.4:
        steps.append(step("actor", "w", num_cpus=1, **inside("pg", 0), max_restarts=-1))
    steps += [{**_joins("b", rng.choice([2, 4, 4])), "count": 2}, step("kill_node", "a0")]
    if rng.random() < 0.5:
        steps.append(group("probe", [{"CPU": 1}]))
    if case % 8 in (3, 4, 5):
        steps.append(step("kill_node", "a1"))
    if case % 8 in (5, 6, 7):
        steps.append(_joins(rng.choice(["a2", "a2", "c0"]), rng.choice([2, 4])))
    return nodes, steps
