"""Families in which tasks, actors and jobs run steps of their own."""

import random

from live.families.parts import (
    LONG,
    Draft,
    any_work,
    group,
    holder,
    inside,
    node,
    on_node,
    step,
    wait,
)
from live.scenario import Json

_CHILD_OPTIONS: list[Json] = [
    {},
    {"scheduling_strategy": "DEFAULT"},
    {},
    {"scheduling_strategy": {"placement_group": None}},
    {"placement_group": "pg", "bundle_index": 1},
    {"num_cpus": 3},
    {"placement_group": "pg", "bundle_index": 1, "capture_child_tasks": False},
    {"scheduling_strategy": "SPREAD"},
    {"placement_group": "pg", "bundle_index": 1, "capture_child_tasks": True},
    {"placement_group": "other"},
    {"num_gpus": 1},
]
_ALSO_CONTESTED: list[Json] = [{}, {"num_gpus": 1}, {}, {"resources": {"X": 1}}, {"memory": 2**30}]


def capture(rng: random.Random, case: int) -> Draft:
    """Three generations. The group fills its nodes, so a place shows who was captured."""
    size = rng.choice([1, 2, 2])
    nodes = [
        node("head", CPU=rng.choice([3, 4])),
        node("a", CPU=2, GPU=2, A=1),
        node("b", CPU=size, B=1),
        node("c", CPU=2, C=1),
    ]
    options = _CHILD_OPTIONS[case % len(_CHILD_OPTIONS)]
    bundles: list[Json] = [{"CPU": 2, "GPU": rng.choice([1, 2]), "A": 1}, {"CPU": size, "B": 1}]
    steps = [group("pg", bundles)]
    if options.get("placement_group") == "other":
        steps.append(group("other", [{"CPU": 2, "C": 1}]))
    grandchild = holder(any_work(rng), "grandchild", num_cpus=rng.choice([0, 1, 1, None]))
    children = [holder(any_work(rng), "child", **{"num_cpus": 1, **options}, steps=[grandchild])]
    if rng.random() < 0.5:
        children.append(holder(any_work(rng), "sibling", num_cpus=rng.choice([1, 2])))
    parent = holder(
        any_work(rng),
        "parent",
        num_cpus=rng.choice([0, 1]),
        **inside("pg", rng.choice([0, 0, 1, None])),
        capture_child_tasks=rng.choice([True, True, True, True, False, None]),
        steps=children,
    )
    return nodes, [*steps, parent]


def blocking(rng: random.Random, case: int) -> Draft:
    """A parent waits for a child that needs what the parent holds."""
    op = ("task", "actor", "task")[case % 3]
    contested = _ALSO_CONTESTED[case % len(_ALSO_CONTESTED)]
    cpus = rng.choice([1, 1, 2])
    totals = {"CPU": cpus, "GPU": rng.choice([1, 1, 2]), "X": 1, "memory": 2**30}
    nodes, steps = [node("head"), node("a", None, **totals)], []
    place: Json = {}
    if rng.random() < 0.6:
        steps.append(group("pg", [dict(totals)]))
        place = inside("pg", rng.choice([0, None]))
    demand = {"num_cpus": cpus, **contested, **place}
    nested = [step("task", "grandchild", num_cpus=cpus, **place), wait("grandchild")]
    child_op = rng.choice(["task", "task", "task", "actor"])
    child = step(
        child_op,
        "child",
        **demand,
        duration=rng.choice([None, 10, 10]),
        steps=nested if rng.random() < 0.3 else None,
    )
    script = [child, wait("child")]
    steps.append(step(op, "parent", **demand, steps=script, duration=rng.choice([None, 30])))
    # It takes the CPU that the child frees, or finds the parent has taken it back.
    steps.append(step(any_work(rng), "rival", num_cpus=1, **place, duration=50, function="rival"))
    steps.append(step("advance", seconds=15))
    if rng.random() < 0.5:
        steps.append(step("task", "late", num_cpus=1, **place, function="late"))
    return nodes, steps


def owners(rng: random.Random, case: int) -> Draft:
    """A parent ends in one of five ways. What it made dies with it, or does not."""
    nodes = [node("head", CPU=2), node("a", CPU=2, A=2), node("b", CPU=4, B=4)]
    ending = ("kill_actor", "kill_node", "duration", "restart", "removal")[case % 5]
    op = "actor" if ending in ("kill_actor", "restart") else any_work(rng)
    on_b: Json = {"num_cpus": 1, "resources": {"B": 1}}
    made = [
        step("actor", "child", **on_b, max_restarts=rng.choice([None, 1])),
        holder("task", "errand", **on_b),
        step("actor", "detached", **on_b, lifetime="detached"),
        group("inner", [{"B": 1}], lifetime=rng.choice([None, None, "detached"])),
        step(any_work(rng), "stuck", num_cpus=1, resources={"B": 5}),
        step("actor", "middle", **on_b, steps=[step("actor", "leaf", num_cpus=0, **on_node("b"))]),
    ]
    # What outlives a parent would be made twice by its restart, under one name.
    lasting = ("detached", "inner") if ending == "restart" else ()
    script = rng.sample([each for each in made if each["name"] not in lasting], 3)
    fields: Json = {"num_cpus": 1, "resources": {"A": 1}, "steps": script}
    if op == "actor":
        fields["lifetime"] = rng.choice([None, "detached"])
    steps = []
    if ending == "removal":
        steps.append(group("pg", [{"CPU": 1, "A": 1}]))
        fields |= inside("pg", 0)
    fields |= {"duration": {"duration": 10}, "restart": {"max_restarts": 1}}.get(ending, {})
    if op == "task":
        fields["max_retries"] = 0
    endings = {
        "kill_actor": step("kill_actor", "parent"),
        "kill_node": step("kill_node", "a"),
        "duration": step("advance", seconds=20),
        "restart": step("kill_actor", "parent", no_restart=False),
        "removal": step("remove_placement_group", "pg"),
    }
    steps += [holder(op, "parent", **fields), group("heir", [{"B": rng.choice([3, 4])}])]
    return nodes, [*steps, endings[ending]]


def jobs(rng: random.Random, case: int) -> Draft:
    """Two jobs want the same GPUs. The first ends, and frees all that is not detached."""
    nodes = [node("head", CPU=2), node("a", CPU=4, GPU=2), node("b", CPU=2, GPU=rng.choice([1, 2]))]
    bundle: Json = {"CPU": 1, "GPU": 1}
    lifetime = "detached" if case % 4 == 1 else None
    worker_op = "actor" if case % 4 == 2 else any_work(rng)
    worker = holder(worker_op, "w", num_gpus=1, **inside("pg", rng.choice([0, 1, None])))
    if worker_op == "actor" and (case % 4 == 2 or rng.random() < 0.4):
        worker["lifetime"] = "detached"
    script = [
        group("pg", [bundle] * rng.choice([2, 3]), rng.choice([None, "SPREAD"]), lifetime=lifetime),
        wait("pg", using=rng.choice([None, "wait"])),
        worker,
    ]
    extras = [
        step("actor", "loose", num_cpus=1, lifetime=rng.choice([None, "detached"])),
        step("task", "unplaceable", num_gpus=8),
        group("unplaced", [{"GPU": 8}], lifetime=rng.choice([None, "detached"])),
        step("actor", "maker", num_cpus=1, lifetime="detached", steps=[group("own", [{"CPU": 1}])]),
    ]
    script.append(rng.choice(extras))
    rival_script = [
        group("pg2", [bundle] * rng.choice([1, 2, 3]), rng.choice([None, "STRICT_SPREAD"])),
        wait("pg2", using=rng.choice([None, "wait"])),
        step("task", "t", num_gpus=1, **inside("pg2", 0), duration=rng.choice([None, 5])),
        wait("t"),
    ]
    if rng.random() < 0.25:
        rival_script.insert(0, wait("first"))
    both = [
        step("job", "first", steps=script, duration=10),
        step("job", "second", steps=rival_script, duration=rng.choice([None, LONG])),
    ]
    steps = [step("concurrent", steps=both)] if case % 4 == 3 else both
    steps.append(step("advance", seconds=12))
    if script[-1]["name"] == "maker":
        steps.append(step("kill_actor", "maker"))
    return nodes, steps
