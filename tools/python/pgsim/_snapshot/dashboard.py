"""A cluster's tables, from its dashboard."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from .connection import Connection
from .state_api import StateApi
from .tables import (
    LIVE_GROUP_STATES,
    RUNNING_TASK_STATES,
    WAITING_ACTOR_STATES,
    WAITING_TASK_STATES,
    Amounts,
    Row,
    Tables,
)

_ACTOR_STATES = (*WAITING_ACTOR_STATES, "ALIVE")
_USAGE = re.compile(r"(\S+)/\S+ (.+?)(?: \((\S+) used of (\S+) reserved in placement groups\))?")
_DEMAND = re.compile(r"(.*) \((\w+)\): (\d+)\+ pending placement groups")
_UNITS = {"TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10, "B": 1}


def read(connection: Connection) -> Tables:
    tables = Tables(ray_version=connection.get("/api/version")["ray_version"])
    api = StateApi(connection)

    def listed(kind: str, states: Sequence[str]) -> list[Row]:
        rows, is_whole = api.rows(kind, states)
        if not is_whole:
            tables.incomplete.append(
                f"the dashboard gave only {len(rows)} of the {kind.replace('_', ' ')}; "
                "a snapshot from the GCS's address has no such limit"
            )
        return rows

    tables.nodes = listed("nodes", ["ALIVE"])
    tables.groups = listed("placement_groups", LIVE_GROUP_STATES)
    tables.tasks = listed("tasks", WAITING_TASK_STATES + RUNNING_TASK_STATES)
    tables.actors, is_whole = api.rows("actors", _ACTOR_STATES)
    if not is_whole:
        tables.actors = _every_actor(connection)
    usage = connection.get("/nodes", [("view", "summary")])["data"]["nodeLogicalResources"]
    tables.free = {
        node["node_id"]: _free_amounts(node["resources_total"], usage[node["node_id"]])
        for node in tables.nodes
        if usage.get(node["node_id"])
    }
    if starting := [one for one in tables.actors if one["state"] != "ALIVE" and one.get("pid")]:
        _add_nodes(starting, api.workers(), tables)
    if waiting := [group for group in tables.groups if group["state"] != "CREATED"]:
        status = connection.get("/api/cluster_status", [("format", 1)])["data"]["clusterStatus"]
        _add_strategies(waiting, status)
    return tables


def _every_actor(connection: Connection) -> list[Row]:
    """The list behind the dashboard's page, which has no limit."""
    return [
        {
            "actor_id": actor["actorId"],
            "class_name": actor["className"],
            "name": actor["name"],
            "state": actor["state"],
            "pid": actor["pid"],
            "node_id": actor["address"].get("nodeId"),
            "required_resources": actor["requiredResources"],
            "placement_group_id": actor.get("placementGroupId"),
            "label_selector": actor.get("labelSelector"),
            "fallback_strategy": actor.get("fallbackStrategy"),
        }
        for actor in connection.get("/logical/actors")["data"]["actors"].values()
        if actor["state"] in _ACTOR_STATES
    ]


def _add_nodes(starting: list[Row], workers: list[Row], tables: Tables) -> None:
    """Of an actor in its constructor, the state API gives the process but not the node."""
    busy = {(one["node_id"], one.get("pid")) for one in tables.actors if one["state"] == "ALIVE"}
    busy |= {
        (one.get("node_id"), one.get("worker_pid"))
        for one in tables.tasks
        if one["type"] == "NORMAL_TASK"
    }
    bundles = {group["placement_group_id"]: group["bundles"] for group in tables.groups}
    for actor in starting:
        nodes = {one["node_id"] for one in workers if one["pid"] == actor["pid"]}
        nodes = {node for node in nodes if (node, actor["pid"]) not in busy}
        # Containers number their processes alike, but a bundle has one node.
        for bundle in bundles.get(actor.get("placement_group_id"), ()):
            index = bundle["bundle_id"].get("bundle_index", 0)
            if f"bundle_group_{index}_{actor['placement_group_id']}" in actor["required_resources"]:
                nodes = {bundle["node_id"]}
        if len(nodes) == 1:
            actor["node_id"] = nodes.pop()


def _amount(text: str) -> float:
    unit = next((unit for unit in _UNITS if text.endswith(unit)), "")
    return float(text.removesuffix(unit)) * _UNITS.get(unit, 1)


def _free_amounts(totals: Amounts, usage: str) -> Amounts:
    """From lines as `ray status -v` prints them."""
    free = dict(totals)
    for line in usage.splitlines():
        if (found := _USAGE.fullmatch(line)) and found[2] in free:
            used, used_in_groups, reserved = (_amount(found[i] or "0") for i in (1, 3, 4))
            free[found[2]] = max(0.0, round(free[found[2]] - used + used_in_groups - reserved, 4))
    return free


def _shape(bundles: Iterable[Amounts]) -> frozenset[object]:
    return frozenset(Counter(frozenset(bundle.items()) for bundle in bundles).items())


def _add_strategies(waiting: list[Row], status: str) -> None:
    """The state API leaves strategies out, but `ray status` has those of the groups that wait."""
    demands: dict[frozenset[object], list[tuple[str, int]]] = {}
    for line in status.splitlines():
        if found := _DEMAND.fullmatch(line.strip()):
            runs = re.findall(r"(\{.*?\}) \* (\d+)", found[1])
            shape = _shape(one for text, n in runs for one in [ast.literal_eval(text)] * int(n))
            demands.setdefault(shape, []).append((found[2], int(found[3])))
    shapes = [_shape(one["unit_resources"] for one in group["bundles"]) for group in waiting]
    alike = Counter(shapes)
    for group, shape in zip(waiting, shapes, strict=True):
        # Otherwise some of them have another strategy, or are newer than the report.
        match demands.get(shape):
            case [(strategy, count)] if count == alike[shape]:
                group.setdefault("strategy", strategy)
