"""Short ways to write the nodes and steps of a generated scenario."""

import random
from typing import Any

from live.scenario import Json

# A scenario's nodes and steps.
Draft = tuple[list[Json], list[Json]]
# A duration that outlasts every step.
LONG = 100_000


def step(op: str, name: str | None = None, **fields: Any) -> Json:
    """Fields that are None are left out."""
    return {
        key: value for key, value in {"op": op, "name": name, **fields}.items() if value is not None
    }


def node(name: str, labels: dict[str, str] | None = None, **resources: int) -> Json:
    entry = {"name": name, "resources": {key: total for key, total in resources.items() if total}}
    return {**entry, "labels": labels} if labels else entry


def group(name: str, bundles: list[Json], strategy: str | None = None, **fields: Any) -> Json:
    return step("placement_group", name, bundles=bundles, strategy=strategy, **fields)


def holder(op: str, name: str, **fields: Any) -> Json:
    """An actor, or a task that holds its resources as long as an actor would."""
    return step(op, name, **{"duration": LONG if op == "task" else None, **fields})


def wait(name: str, using: str | None = None) -> Json:
    return step("wait", using=using) | {"for": name}


def inside(name: str, index: int | str | None = None) -> Json:
    return {"placement_group": name, "bundle_index": index}


def on_node(name: str, *, soft: bool = False, **flags: bool) -> Json:
    return {"scheduling_strategy": {"node_id": name, "soft": soft, **flags}}


def retries(op: str, count: int | None) -> Json:
    return {"max_retries" if op == "task" else "max_restarts": count}


def any_work(rng: random.Random) -> str:
    return rng.choice(["task", "actor"])
