"""Families about which node work goes to, and who goes first."""

import random

from live.families.parts import Draft, any_work, group, holder, inside, node, on_node, step
from live.scenario import Json

_AFFINITY_MODES: list[dict[str, bool]] = [
    {"soft": False},
    {"soft": True},
    {"soft": False, "_fail_on_unavailable": True},
    {"soft": True, "_spill_on_unavailable": True},
]
_ZONE_CONDITIONS = ["a", "b", "c", "!a", "in(a,b)", "in(b,c)", "!in(a,b)", "nowhere"]


def affinity(rng: random.Random, case: int) -> Draft:
    """Each kind of node affinity, for a target that is free, busy, too small, dead or unknown."""
    target = ("busy", "free", "small", "dead", "unknown")[case % 5]
    nodes = [node("head", CPU=rng.choice([1, 4])), node("b", CPU=4, GPU=rng.choice([0, 1]))]
    aim = node("a", CPU=1 if target == "small" else 4)
    steps = []
    if target != "unknown":
        nodes.append(aim)
    if target == "busy":
        steps.append(step("actor", "blocker", num_cpus=rng.choice([3, 4]), **on_node("a")))
    if target == "dead":
        steps.append(step("kill_node", "a"))
    op = ("task", "actor")[case // 5 % 2]
    for number, mode in enumerate(rng.sample(_AFFINITY_MODES, 4)):
        steps.append(holder(op, f"w{number}", num_cpus=2, **on_node("a", **mode)))
    if rng.random() < 0.4:
        steps.append(step("actor", "empty", num_cpus=0, **on_node("a", soft=rng.random() < 0.5)))
    if target == "busy":
        steps.append(step("kill_actor", "blocker"))
    if target == "unknown":
        steps.append({"op": "add_node", **aim})
    if target == "free" and rng.random() < 0.7:
        steps.append(step("kill_node", "a"))
    return nodes, steps


def spread(rng: random.Random, case: int) -> Draft:
    """SPREAD work goes round unequal nodes, from the driver or from a parent on another node."""
    nodes = [
        node(f"n{i}", CPU=rng.choice([1, 2, 2, 4]), GPU=rng.choice([0, 0, 1]))
        for i in range(rng.choice([3, 4]))
    ]
    work = []
    for number in range(rng.randint(5, 7)):
        op = ("actor", "task", any_work(rng))[case % 3]
        make = holder if rng.random() < 0.7 else step
        cpus = rng.choice([1, 1, 1, 2])
        work.append(make(op, f"w{number}", num_cpus=cpus, scheduling_strategy="SPREAD"))
    if case % 4 == 3:
        parent = step("actor", "parent", num_cpus=0, **on_node("n1"), steps=work[2:5])
        return nodes, [*work[:2], parent, *work[5:]]
    return nodes, work


def labels(rng: random.Random, case: int) -> Draft:
    """Label selectors, their fallbacks, selectors on node ids, and the label strategy."""
    nodes = [node("head", CPU=rng.choice([0, 2]))]
    for zone in "abc":
        tags = {"zone": zone, "disk": rng.choice(["ssd", "hdd"])}
        nodes.append(node(f"n{zone}", tags, CPU=rng.choice([1, 2]), GPU=rng.choice([0, 0, 1])))

    def zone_selector() -> Json:
        return {"zone": rng.choice(_ZONE_CONDITIONS)}

    def options() -> Json:
        if case % 5 == 0:
            return {"label_selector": zone_selector() | rng.choice([{}, {"disk": "ssd"}])}
        if case % 5 == 1:
            ids = rng.choice(["na", "nb", "!na", "in(na,nb)", "late", "in(late,nc)"])
            return {"label_selector": {"ray.io/node-id": ids}}
        if case % 5 == 2:
            return {"scheduling_strategy": {"hard": zone_selector(), "soft": {"disk": "ssd"}}}
        fallbacks = [{"label_selector": zone_selector()} for _ in range(rng.randint(1, 2))]
        primary = {"zone": rng.choice(["a", "a", "b", "nowhere"])}
        return {"label_selector": primary, "fallback_strategy": fallbacks}

    steps = [
        holder(any_work(rng), f"w{number}", num_cpus=rng.choice([1, 1, 2]), **options())
        for number in range(rng.randint(4, 5))
    ]
    steps += [step("kill_actor", each["name"]) for each in steps if each["op"] == "actor"][:1]
    late = node("late", {"zone": rng.choice(["a", "nowhere"]), "disk": "ssd"}, CPU=2)
    return nodes, [*steps, {"op": "add_node", **late}]


def waiters(rng: random.Random, case: int) -> Draft:
    """Several tasks and actors queue for resources that come free a little at a time."""
    nodes = [node("head", CPU=rng.choice([0, 1])), node("a", CPU=2, GPU=2)]
    steps: list[Json] = []
    place: Json = {}
    if case % 3 == 1:
        steps.append(group("pg", [{"CPU": 1, "GPU": 1}] * 2))
        place = inside("pg")
    if case % 3 == 2:
        nodes.append(node("b", CPU=2, GPU=1))
    op, held = any_work(rng), 3 if case % 3 == 2 else 2
    for number in range(held):
        steps.append(step(op, f"h{number}", num_gpus=1, **place, duration=10 * (number + 1)))
    for number in range(rng.randint(3, 4)):
        fields: Json = {"num_gpus": 1, **place, "duration": rng.choice([7, 23, 41])}
        if rng.random() < 0.4:
            odd: list[Json] = [{"num_gpus": 0.5}, {"function": "other"}]
            fields |= rng.choice([*odd, {"bundle_index": 0} if place else {"num_gpus": 2}])
        steps.append(step(op if rng.random() < 0.8 else any_work(rng), f"w{number}", **fields))
    return nodes, steps + [step("advance", seconds=seconds) for seconds in (12, 10, 10)]


def large(rng: random.Random, case: int) -> Draft:
    """Ten to sixteen nodes, where the default policy picks among the best two or three."""
    count = (10, 11, 12, 15, 16)[case % 5]
    gpu_nodes = rng.choice([0, 2, 3])
    nodes = [
        node("head", CPU=rng.choice([0, 1, 2])),
        {**node("cpu", CPU=rng.choice([2, 4])), "count": count - 1 - gpu_nodes},
        {**node("gpu", CPU=4, GPU=2), "count": gpu_nodes},
    ]
    steps = []
    if case % 2:
        bundles: list[Json] = [{"count": rng.choice([2, 3]), "resources": {"CPU": 2}}]
        steps.append(group("pg", bundles, rng.choice(["SPREAD", "STRICT_SPREAD", "PACK"])))
    for number in range(rng.randint(5, 7)):
        gpus = 1 if gpu_nodes and rng.random() < 0.3 else None
        cpus = rng.choice([1, 1, 2])
        steps.append(holder(any_work(rng), f"w{number}", num_cpus=cpus, num_gpus=gpus))
    return nodes, steps
