"""Finds what a local Ray cluster cannot play, or must not, before anything is started."""

from collections.abc import Iterator

from live import scenario
from live.errors import BadInputError
from live.plan import Plan, group_options
from live.scenario import Json

_NODE_FIELDS = {"name", "resources", "labels", "ip", "count"}
_WORK_FIELDS = {
    *("name", "count", "steps", "duration", "function"),
    *("num_cpus", "num_gpus", "memory", "resources", "accelerator_type"),
    *("placement_group", "bundle_index", "placement_group_bundle_index"),
    *("capture_child_tasks", "placement_group_capture_child_tasks"),
    *("scheduling_strategy", "label_selector", "fallback_strategy"),
    *("max_retries", "max_restarts", "lifetime"),
}
# A field that is not listed is refused: ignoring it would play some other scenario.
_STEP_FIELDS = {
    "placement_group": {
        *("name", "bundles", "strategy", "topology_strategy", "bundle_label_selector"),
        *("lifetime", "_soft_target_node_id", "ray_name"),
    },
    "task": _WORK_FIELDS,
    "actor": _WORK_FIELDS,
    "remove_placement_group": {"name"},
    "kill_actor": {"name", "no_restart"},
    "add_node": _NODE_FIELDS,
    "kill_node": {"name"},
    "drain_node": {"name", "reason"},
    "job": {"name", "steps", "count", "duration"},
    "wait": {"for", "using"},
    "concurrent": {"steps"},
    "advance": {"seconds"},
}
_SCENARIO_FIELDS = {
    *("name", "description", "version", "nodes", "steps", "horizon", "waive"),
    *("ray", "settled"),
}
_SHARED_ADDRESS = "node:127.0.0.1"
# Each node is a raylet process, and each piece of work a Python process.
MAX_NODES = 64
MAX_WORK = 256


def require_playable(source: Json) -> None:
    """Raises BadInputError, naming every obstacle and its place."""
    found = list(_obstacles(source))
    found = found or list(_plan_obstacles(Plan(scenario.without_expectations(source), seed=0)))
    if found:
        name = source.get("name", "scenario")
        raise BadInputError("\n".join(f"{name}: cannot play {text}" for text in found))


def _obstacles(source: Json) -> Iterator[str]:
    yield from (f"the field {key!r}" for key in source if key not in _SCENARIO_FIELDS)
    for position, node in enumerate(source["nodes"]):
        place = f"nodes[{position}]"
        yield from (f"{place}: the field {key!r}" for key in node if key not in _NODE_FIELDS)
        yield from _resource_obstacles(place, node)
        yield from _node_obstacles(place, node)
    for place, step in scenario.walk(source):
        op = step["op"]
        if op == "expect":
            continue
        yield from _resource_obstacles(place, step)
        if op not in _STEP_FIELDS:
            yield f"{place}: the step {op!r}, which is not a call to Ray Core"
            continue
        known = _STEP_FIELDS[op] | {"op", "description"}
        yield from (f"{place}: the field {key!r}" for key in step if key not in known)
        if op == "add_node":
            yield from _node_obstacles(place, step)
        if "count" in step and group_options(step)[1] == "each":
            yield f"{place}: a count together with the bundle index 'each'"


def _resource_obstacles(place: str, holder: Json) -> Iterator[str]:
    names = {name for bundle in scenario.bundles(holder) for name in bundle}
    names |= set(holder.get("resources", {}))
    if "accelerator_type" in holder:
        names.add(f"accelerator_type:{holder['accelerator_type']}")
    for name in sorted(names):
        if name.removeprefix("accelerator_type:").startswith("TPU"):
            yield f"{place}: the resource {name!r}; TPUs make Ray contact a metadata service"
        elif name == _SHARED_ADDRESS:
            yield f"{place}: the resource {name!r}, which every local node has"


def _node_obstacles(place: str, node: Json) -> Iterator[str]:
    for name, total in scenario.amounts(node.get("resources", {})).items():
        if name == "object_store_memory":
            yield f"{place}: a total of {name}, which Ray would really allocate"
        elif total != int(total):
            yield f"{place}: {total} {name}; Ray needs whole totals"


def _plan_obstacles(plan: Plan) -> Iterator[str]:
    if len(plan.node_names) > MAX_NODES:
        yield f"{len(plan.node_names)} nodes on one machine; the limit is {MAX_NODES}"
    work = [action for action in plan.made.values() if action.op != "placement_group"]
    if len(work) > MAX_WORK:
        yield f"{len(work)} tasks, actors and jobs on one machine; the limit is {MAX_WORK}"
        return
    for task in (action for action in work if action.op == "task"):
        for wait in (inner for step in task.script for inner in step if inner.op == "wait"):
            if any(target.op == "job" for target in plan.awaited(wait)):
                yield f"the task {task.name!r}: Ray has no call by which it could wait for a job"
