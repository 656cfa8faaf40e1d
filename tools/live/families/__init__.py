"""Seeded random scenarios, in families that each press on one part of the scheduler.

A family is a function of a random source and a case number. Where Ray's behaviour is a table,
the case number walks through its rows, so that a short series leaves none out.
"""

import random
from collections.abc import Callable

from live.families import bursts, faults, mixed, parents, policies, racks
from live.families.parts import Draft
from live.scenario import Json

FAMILIES: dict[str, Callable[[random.Random, int], Draft]] = {
    "capture": parents.capture,
    "blocking": parents.blocking,
    "owners": parents.owners,
    "jobs": parents.jobs,
    "restarts": faults.restarts,
    "drain": faults.drain,
    "removal": faults.removal,
    "affinity": policies.affinity,
    "spread": policies.spread,
    "labels": policies.labels,
    "waiters": policies.waiters,
    "large": policies.large,
    "preempted": faults.preempted,
    "stranded": faults.stranded,
    "mixed": mixed.mixed,
    "bursts": bursts.bursts,
    "racks": racks.racks,
}


def generate(family: str, seed: int, case: int) -> Json:
    name = f"{family}-{seed}-{case}"
    nodes, steps = FAMILIES[family](random.Random(name), case)
    return {"name": name, "nodes": nodes, "steps": steps}
