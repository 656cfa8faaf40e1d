"""The snapshot as it is written. It keeps what bears on placement, and so no runtime_env."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timezone

from .tables import (
    RUNNING_TASK_STATES,
    WAITING_ACTOR_STATES,
    WAITING_TASK_STATES,
    Amounts,
    Row,
    Tables,
)

_BUNDLE_RESOURCE = re.compile(r"_group_(\d+_)?[0-9a-f]{32,}$")
_GROUP_FIELDS = (
    "placement_group_id",
    "name",
    "state",
    "strategy",
    "is_detached",
    "topology_strategy",
    "label_domain_key",
)


def _picked(row: Row, fields: Iterable[str]) -> Row:
    return {field: row[field] for field in fields if row.get(field)}


def _id(text: str | None) -> str | None:
    """Ray's id for nothing is all ones."""
    return text if text and text.strip("f") else None


def _outside_groups(amounts: Amounts) -> Amounts:
    return {name: amounts[name] for name in sorted(amounts) if not _BUNDLE_RESOURCE.search(name)}


def _node(node: Row, free: Amounts | None) -> Row:
    return {
        **_picked(node, ("node_id", "node_ip", "state", "is_head_node", "labels")),
        "resources_total": _outside_groups(node["resources_total"]),
        "resources_available": None if free is None else _outside_groups(free),
    }


def _group(group: Row) -> Row:
    bundles = sorted(group["bundles"], key=lambda one: one["bundle_id"].get("bundle_index", 0))
    return {
        **_picked(group, _GROUP_FIELDS),
        "stats": _picked(
            group.get("stats") or {}, ("creation_request_received_ns", "scheduling_state")
        ),
        "bundles": [
            {
                **_picked(one, ("unit_resources", "label_selector")),
                "node_id": _id(one.get("node_id")),
            }
            for one in bundles
        ],
    }


def _last_change(task: Row) -> float:
    return float(max((event["created_ms"] for event in task.get("events") or ()), default=0)) / 1000


def _request(row: Row, node: str | None, task: Row, now: float) -> Row:
    """`task` is the row itself, or what creates the actor. Only what holds room has a node."""
    fallbacks = row.get("fallback_strategy")
    facts = {
        "node_id": _id(node),
        "placement_group_id": _id(row.get("placement_group_id")),
        "has_fallbacks": bool(
            fallbacks.get("options") if isinstance(fallbacks, dict) else fallbacks
        ),
    }
    request = _picked(
        {**row, **facts}, ("name", "state", "required_resources", "label_selector", *facts)
    )
    if "node_id" not in request and _last_change(task):
        request["waited_seconds"] = max(0.0, round(now - _last_change(task), 1))
    return request


def _actors(tables: Tables, tasks: list[Row], parents: set[str], now: float) -> list[Row]:
    creations = {task["actor_id"]: task for task in tasks if task["type"] == "ACTOR_CREATION_TASK"}
    callers = {task.get("actor_id") for task in tasks if task["task_id"] in parents}
    actors = []
    for actor in tables.actors:
        if actor["state"] != "ALIVE" and actor["state"] not in WAITING_ACTOR_STATES:
            continue
        creation = creations.get(actor["actor_id"], {})
        # An actor holds its resources from the start of its constructor, and is ALIVE at its end.
        holds = actor["state"] == "ALIVE" or (
            actor["state"] == "PENDING_CREATION" and actor.get("pid")
        )
        node = actor.get("node_id") if holds else None
        if holds and not _id(node):
            continue  # It does not wait, and what it holds shows in the free amounts.
        actors.append(
            {
                **_picked(actor, ("actor_id", "class_name")),
                **_request(actor, node, creation, now),
                **({"has_children": True} if actor["actor_id"] in callers else {}),
            }
        )
    return actors


def compose(tables: Tables, now: float) -> Row:
    tasks = sorted(
        (
            task
            for task in tables.tasks
            if task["state"] in WAITING_TASK_STATES + RUNNING_TASK_STATES
        ),
        key=_last_change,
    )
    parents = {task["parent_task_id"] for task in tasks if task.get("parent_task_id")}
    return {
        "pgsim_snapshot": 1,
        "taken_at": datetime.fromtimestamp(now, timezone.utc).isoformat(timespec="seconds"),
        "ray_version": tables.ray_version,
        "incomplete": tables.incomplete,
        "nodes": [_node(node, tables.free.get(node["node_id"])) for node in tables.nodes],
        "placement_groups": [_group(group) for group in tables.groups],
        "actors": _actors(tables, tasks, parents, now),
        "tasks": [
            {
                "task_id": task["task_id"],
                **_request(
                    task,
                    task.get("node_id") if task["state"] in RUNNING_TASK_STATES else None,
                    task,
                    now,
                ),
                **({"has_children": True} if task["task_id"] in parents else {}),
            }
            for task in tasks
            if task["type"] == "NORMAL_TASK"
        ],
    }


def adds_up(snapshot: Row) -> bool:
    """Whether what is free on each node is what its bundles, actors and tasks leave."""
    held: Counter[tuple[str | None, str]] = Counter()
    for group in snapshot["placement_groups"]:
        for bundle in group["bundles"]:
            held.update(
                {(bundle["node_id"], name): n for name, n in bundle["unit_resources"].items()}
            )
    for work in snapshot["actors"] + snapshot["tasks"]:
        held.update(
            {
                (work.get("node_id"), name): n
                for name, n in work.get("required_resources", {}).items()
            }
        )
    return all(
        node["resources_available"] is not None
        and all(
            abs(total - held[node["node_id"], name] - node["resources_available"].get(name, 0))
            < 0.01
            for name, total in node["resources_total"].items()
            if "memory" not in name and not name.startswith("node:")
        )
        for node in snapshot["nodes"]
    )
