"""Translates the fields of a step into the arguments of Ray's call."""

import re
from typing import Any

from ray.util import scheduling_strategies as strategies

from live import scenario
from live.plan import Action, Plan, group_options
from live.scenario import Json

_NODE_ID_LABEL = "ray.io/node-id"
_GROUP_AS_WRITTEN = ("strategy", "topology_strategy", "lifetime")
_WORK_AS_WRITTEN = ("accelerator_type", "max_retries", "max_restarts", "lifetime")


def for_group(step: Json, plan: Plan) -> Json:
    options: Json = {key: step[key] for key in _GROUP_AS_WRITTEN if key in step}
    options["bundles"] = [_resources(bundle, plan) for bundle in scenario.bundles(step)]
    if "ray_name" in step:
        options["name"] = step["ray_name"]
    if "_soft_target_node_id" in step:
        options["_soft_target_node_id"] = plan.node_id(step["_soft_target_node_id"])
    if "bundle_label_selector" in step:
        selectors = step["bundle_label_selector"]
        options["bundle_label_selector"] = [_selector(each, plan) for each in selectors]
    return options


def for_work(action: Action, plan: Plan, group: Any) -> Json:
    """`group` is Ray's handle for the group that the step names, if it names one."""
    step = action.step
    options = {key: step[key] for key in _WORK_AS_WRITTEN if key in step}
    for key in ("num_cpus", "num_gpus", "memory"):
        if key in step:
            options[key] = scenario.amount(step[key])
    if "resources" in step:
        options["resources"] = _resources(scenario.amounts(step["resources"]), plan)
    if "label_selector" in step:
        options["label_selector"] = _selector(step["label_selector"], plan)
    if "fallback_strategy" in step:
        options["fallback_strategy"] = [
            {"label_selector": _selector(each["label_selector"], plan)}
            for each in step["fallback_strategy"]
        ]
    strategy = step.get("scheduling_strategy")
    if isinstance(strategy, dict) and "placement_group" in strategy:
        arguments = _group_arguments(strategy, action, group)
        options["scheduling_strategy"] = strategies.PlacementGroupSchedulingStrategy(**arguments)
        return options
    if strategy is not None:
        options["scheduling_strategy"] = _other_strategy(strategy, plan)
    return options | _group_arguments(step, action, group)


def _group_arguments(source: Json, action: Action, group: Any) -> Json:
    index = group_options(action.step)[1]
    arguments = {
        "placement_group_bundle_index": action.copy if index == "each" else index,
        "placement_group_capture_child_tasks": source.get(
            "capture_child_tasks", source.get("placement_group_capture_child_tasks")
        ),
    }
    given = {key: value for key, value in arguments.items() if value is not None}
    return {**given, "placement_group": group} if "placement_group" in source else given


def _other_strategy(strategy: str | Json, plan: Plan) -> Any:
    if isinstance(strategy, str):
        return strategy
    if "node_id" in strategy:
        arguments = {"soft": False, **strategy, "node_id": plan.node_id(strategy["node_id"])}
        return strategies.NodeAffinitySchedulingStrategy(**arguments)
    hard, soft = (_selector(strategy.get(key, {}), plan) for key in ("hard", "soft"))
    return strategies.NodeLabelSchedulingStrategy(_operators(hard), soft=_operators(soft))


def _resources(resources: dict[str, float], plan: Plan) -> dict[str, float]:
    return {plan.addresses.get(name, name): amount for name, amount in resources.items()}


def _split(condition: str) -> tuple[str, list[str]]:
    """`!in(a,b)` gives `("!", ["a", "b"])`, and `a` gives `("", ["a"])`."""
    body = condition.removeprefix("!")
    listed = re.fullmatch(r"in\((.*)\)", body)
    values = [value.strip() for value in listed[1].split(",")] if listed else [body]
    return condition[: len(condition) - len(body)], values


def _selector(selector: dict[str, str], plan: Plan) -> dict[str, str]:
    if _NODE_ID_LABEL not in selector:
        return selector
    negation, names = _split(selector[_NODE_ID_LABEL])
    ids = ",".join(map(plan.node_id, names))
    body = f"in({ids})" if "in(" in selector[_NODE_ID_LABEL] else ids
    return {**selector, _NODE_ID_LABEL: negation + body}


def _operators(selector: dict[str, str]) -> Json:
    split = {key: _split(condition) for key, condition in selector.items()}
    return {
        key: (strategies.NotIn if negation else strategies.In)(*values)
        for key, (negation, values) in split.items()
    }
