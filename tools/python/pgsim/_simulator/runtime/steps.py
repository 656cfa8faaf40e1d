"""The options of a call, as the step of a scenario. The core reads them in that form."""

from __future__ import annotations

import re
from typing import Any

from .nodes import Nodes

Step = dict[str, Any]
_MOST_RETRIES = 2**31 - 1
_OWN_FIELDS = {"CPU": "num_cpus", "GPU": "num_gpus", "memory": "memory"}


def group_step(
    nodes: Nodes,
    name: str,
    bundles: list[dict[str, float]],
    strategy: str,
    is_detached: bool,
    soft_target: str | None,
    selectors: list[dict[str, str]],
    topology: dict[str, str],
) -> Step:
    runs: list[Step] = []
    for bundle in bundles:
        # Ray reserves nothing for the object store, and the core takes no bundle of nothing.
        resources = nodes.resources_by_name(
            {
                key: amount
                for key, amount in bundle.items()
                if amount and key != "object_store_memory"
            }
        ) or {"memory": 1}
        if runs and runs[-1]["resources"] == resources:
            runs[-1]["count"] += 1
        else:
            runs.append({"count": 1, "resources": resources})
    step: Step = {
        "op": "placement_group",
        "name": name,
        "bundles": [run if run["count"] > 1 else run["resources"] for run in runs],
    }
    step.update(
        {"topology_strategy": {**topology, "ray.io/node-id": strategy}}
        if topology
        else {"strategy": strategy}
    )
    if is_detached:
        step["lifetime"] = "detached"
    if soft_target:
        step["_soft_target_node_id"] = nodes.name_of(soft_target)
    if any(selectors):
        step["bundle_label_selector"] = [nodes.selector_by_name(selector) for selector in selectors]
    return step


def work_step(
    nodes: Nodes,
    op: str,
    name: str,
    resources: dict[str, float],
    strategy: Any,
    selector: dict[str, str] | None,
    fallbacks: list[dict[str, Any]] | None,
) -> Step:
    """Without its group, which the caller names."""
    step: Step = {"op": op, "name": name}
    step.update({field: resources[key] for key, field in _OWN_FIELDS.items() if key in resources})
    custom = {key: amount for key, amount in resources.items() if key not in _OWN_FIELDS}
    if custom:
        step["resources"] = nodes.resources_by_name(custom)
    step.update(_strategy_fields(nodes, strategy))
    if selector:
        step["label_selector"] = nodes.selector_by_name(selector)
    if fallbacks:
        step["fallback_strategy"] = [
            {"label_selector": nodes.selector_by_name(one.get("label_selector") or {})}
            for one in fallbacks
        ]
    return step


def resources_of(step: Step) -> dict[str, float]:
    stated = {key: step[field] for key, field in _OWN_FIELDS.items() if step.get(field)}
    asked = {**stated, **step.get("resources", {})}
    # Ray gives a CPU to an actor that states none and asks for more than memory.
    if step["op"] == "actor" and "num_cpus" not in step and set(asked) - {"memory"}:
        asked["CPU"] = 1
    return asked


def plain_name(name: str) -> str:
    """One that a scenario can refer to."""
    return re.sub(r"[^\w.]+", "_", name).strip("_")[:100] or "unnamed"


def retries(count: int) -> int:
    return min(count, _MOST_RETRIES)


def one_fewer(retries: int) -> int:
    """-1 is without limit."""
    return retries - (retries > 0)


def _strategy_fields(nodes: Nodes, strategy: Any) -> Step:
    if hasattr(strategy, "placement_group"):
        index = strategy.placement_group_bundle_index
        return {
            **({} if index == -1 else {"bundle_index": index}),
            **(
                {"capture_child_tasks": True}
                if strategy.placement_group_capture_child_tasks
                else {}
            ),
        }
    if hasattr(strategy, "node_id"):
        flags = {
            name: True
            for name in ("_spill_on_unavailable", "_fail_on_unavailable")
            if getattr(strategy, name)
        }
        return {
            "scheduling_strategy": {
                "node_id": nodes.name_of(strategy.node_id),
                "soft": bool(strategy.soft),
                **flags,
            }
        }
    if hasattr(strategy, "hard"):
        return {
            "scheduling_strategy": {
                kind: nodes.selector_by_name(
                    {one.key: _constraint(one.operator) for one in getattr(strategy, kind)}
                )
                for kind in ("hard", "soft")
            }
        }
    if strategy not in ("DEFAULT", "SPREAD"):
        raise ValueError(f"Invalid scheduling_strategy value {strategy}")
    return {"scheduling_strategy": strategy} if strategy == "SPREAD" else {}


def _constraint(operator: Any) -> str:
    negation = "!" if type(operator).__name__ in ("NotIn", "DoesNotExist") else ""
    return negation + (
        f"in({','.join(operator.values)})" if hasattr(operator, "values") else "exists()"
    )
