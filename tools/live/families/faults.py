"""Families in which a node or a group is taken away from under its work."""

import random

from live.families.parts import (
    Draft,
    any_work,
    group,
    holder,
    inside,
    node,
    on_node,
    retries,
    step,
    wait,
)
from live.scenario import Json


def restarts(rng: random.Random, case: int) -> Draft:
    """The node under a bundle dies. A spare is there already, joins later or dies too."""
    shape = {"CPU": 2, "GPU": 2}
    nodes = [node("head", CPU=1), node("a", None, **shape), node("b", None, **shape)]
    spare = node("spare", CPU=rng.choice([2, 3]), GPU=2)
    strategy = ("STRICT_SPREAD", "SPREAD", "PACK", "STRICT_SPREAD", None)[case % 5]
    has_spare = rng.random() < 0.35
    if has_spare:
        nodes.append({**spare, "resources": {"CPU": 2, "GPU": 1}})
    steps, places = [], [on_node("a", soft=True), rng.choice([{}, on_node("a")])]
    if strategy:
        size = 1 if strategy == "STRICT_SPREAD" else rng.choice([1, 2])
        steps.append(group("pg", [{"CPU": size, "GPU": size}] * 2, strategy))
        places = [inside("pg", 0), inside("pg", rng.choice([1, 1, None]))]
    for number, place in enumerate(places):
        op = any_work(rng)
        child = [step("actor", f"child{number}", num_cpus=0, **on_node("head"))]
        steps.append(
            holder(
                op,
                f"w{number}",
                num_gpus=rng.choice([1, 1, 0.5]),
                **place,
                **retries(op, rng.choice([None, 0, 1, 1, -1])),
                steps=child if rng.random() < 0.25 else None,
            )
        )
    steps.append(step("kill_node", "a"))
    if strategy and rng.random() < 0.5:
        steps.append(step("task", "probe", num_cpus=0, **inside("pg", rng.choice([0, 1]))))
    if not has_spare:
        steps.append({"op": "add_node", **spare})
    if rng.random() < 0.5:
        steps.append(step("kill_node", rng.choice(["spare", "spare", "b"])))
        steps.append({"op": "add_node", **node("last", CPU=4, GPU=4)})
    return nodes, steps


def drain(rng: random.Random, case: int) -> Draft:
    """A node is drained while empty, or holding work or a bundle; then it is let go."""
    nodes = [node("head", CPU=1), node("a", CPU=4, X=4), node("b", CPU=2, X=rng.choice([0, 2]))]
    load = ("bundle", "actor", "bundle and work", "nothing", "task")[case % 5]
    reason = "IDLE_TERMINATION" if case % 3 == 2 else rng.choice([None, "PREEMPTION"])
    steps, releases = [], []
    newcomers = [
        group("later", [{"CPU": 1, "X": 1}]),
        holder(any_work(rng), "plain", num_cpus=2),
        holder(any_work(rng), "pinned", num_cpus=1, **on_node("a", soft=rng.random() < 0.5)),
        holder(any_work(rng), "needs_x", num_cpus=1, resources={"X": 3}),
    ]
    newcomers = rng.sample(newcomers, 2)
    if "bundle" in load:
        steps.append(group("pg", [{"CPU": 2, "X": 3}]))
        aimed = holder(any_work(rng), "aimed", num_cpus=rng.choice([0, 1]), **inside("pg", 0))
        newcomers[rng.randrange(2)] = aimed
        releases.append(rng.choice([step("remove_placement_group", "pg"), step("kill_node", "a")]))
    if load in ("actor", "bundle and work"):
        place = inside("pg", 0) if "bundle" in load else on_node("a", soft=True)
        steps.append(step("actor", "w", num_cpus=1, **place, max_restarts=rng.choice([None, 1])))
        releases = releases or [rng.choice([step("kill_actor", "w"), step("kill_node", "a")])]
    if load == "task":
        steps.append(step("task", "w", resources={"X": 3}, duration=10))
        releases.append(step("advance", seconds=20))
    steps += [step("drain_node", "a", reason=reason), *newcomers, *releases]
    if rng.random() < 0.4:
        steps.append({"op": "add_node", **node("spare", CPU=4, X=4)})
    return nodes, steps


def preempted(rng: random.Random, case: int) -> Draft:
    """Work loses two nodes in turn, with or without notice. Which losses use up its retries?"""
    op, allowed = ("actor", "task")[case % 2], (1, 0)[case // 2 % 2]
    steps = [group("pg", [{"CPU": 1}])] if rng.random() < 0.5 else []
    place = inside("pg", 0) if steps else {}
    steps.append(holder(op, "w", num_cpus=1, **place, **retries(op, allowed)))
    for name, successor, has_notice in (("a", "b", case // 4 % 3 != 1), ("b", "c", case >= 4)):
        if has_notice:
            steps.append(step("drain_node", name))
        steps += [step("kill_node", name), {"op": "add_node", **node(successor, CPU=1)}]
    return [node("head"), node("a", CPU=1)], steps


def stranded(rng: random.Random, case: int) -> Draft:
    """A node dies with work queued on it. Does work that never started lose a retry?"""
    op, allowed = ("actor", "task", "actor")[case % 3], (0, 1)[case // 3 % 2]
    steps = [group("pg", [{"CPU": 1}])] if case // 6 % 2 == 0 else []
    place = inside("pg", 0) if steps else rng.choice([{}, on_node("a", soft=True)])
    steps.append(step("actor", "ahead", num_cpus=1, **place))
    steps.append(holder(op, "w", num_cpus=1, **place, **retries(op, allowed)))
    if case % 3 == 2 and rng.random() < 0.5:
        steps.append(step("drain_node", "a"))
    for name, successor in (("a", "b"), ("b", "c")):
        steps += [step("kill_node", name), {"op": "add_node", **node(successor, CPU=1)}]
    return [node("head"), node("a", CPU=1)], steps


def removal(rng: random.Random, case: int) -> Draft:
    """A group is removed with work running, queued, waiting for it to be placed or yet to come."""
    nodes = [node("head", CPU=1), node("a", CPU=2, GPU=2)]
    situation = ("running", "running", "queued", "unplaced", "afterwards", "awaited")[case % 6]
    op = ("task", "actor")[case // 6 % 2]
    is_placed = situation not in ("unplaced", "awaited")
    bundles: list[Json] = [{"CPU": 1, "GPU": 1 if is_placed else 4}] * 2
    place = inside("pg", rng.choice([0, 0, None]))
    allowed = (0, 1)[case % 2] if situation == "running" else rng.choice([None, 0, 1])
    subject = holder(op, "w", num_cpus=1, num_gpus=1, **place, **retries(op, allowed))
    remove = step("remove_placement_group", "pg")
    steps = [group("pg", bundles)]
    if situation == "queued":
        steps.append(holder(any_work(rng), "ahead", num_cpus=1, **inside("pg", "each")))
    if situation == "running" and rng.random() < 0.6:
        steps.append(holder(any_work(rng), "weightless", num_cpus=0, **inside("pg", 1)))
    if situation == "awaited":
        script = [wait("pg", using=(None, "wait")[case // 6 % 2]), step("task", "after")]
        subject = step(rng.choice(["job", "actor"]), "w", steps=script)
    outsider = rng.choice(
        [holder(any_work(rng), "outsider", num_gpus=2), group("next", [{"CPU": 2, "GPU": 1}])]
    )
    steps += (
        [remove, subject, outsider] if situation == "afterwards" else [subject, outsider, remove]
    )
    if not is_placed and rng.random() < 0.5:
        steps.append({"op": "add_node", **node("big", CPU=8, GPU=8)})
    return nodes, steps
