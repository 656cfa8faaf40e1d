"""Compares end states on Ray with those that pgsim lists, to count how many have been seen.

pgsim lists one end state for each set that differs only by a swap of equal nodes, bundles or
copies. Both sides are therefore brought to a form that such swaps do not change.
"""

import json
import re
from collections import defaultdict

from live import scenario
from live.plan import Plan
from live.scenario import Json

# The states in which a recording says where something is.
_PLACED = ("CREATED", "RESCHEDULING", "RUNNING", "FINISHED")


def of_recording(recording: Json) -> str:
    things: dict[str, Json] = defaultdict(dict)
    for step in recording["steps"]:
        if step["op"] == "expect" and "of" in step:
            for name in [step["of"]] if isinstance(step["of"], str) else step["of"]:
                things[name] |= step
    return _form(things, recording)


def of_pgsim(outcome: Json, source: Json) -> str:
    """`outcome` is one entry of `pgsim check --outcomes`."""
    things = {work["name"]: work for work in outcome["work"]}
    for group in outcome["groups"]:
        things[group["name"]] = {**group, "nodes": [each["node"] for each in group["bundles"]]}
    return _form(things, source)


def _form(things: dict[str, Json], source: Json) -> str:
    """Every state, and for each node in use its resources, its labels and what is on it."""
    plan = Plan(scenario.without_expectations(source), seed=0)
    states, contents = [], defaultdict(list)
    for name, facts in things.items():
        if facts.get("state", "NOT_SUBMITTED") == "NOT_SUBMITTED" or name not in plan.made:
            continue
        action, kind = plan.made[name], re.sub(r"\[\d+\]", "", name)
        states.append((kind, facts["state"]))
        if facts["state"] not in _PLACED or action.op == "job":
            continue
        if action.op != "placement_group":
            contents[facts.get("node")].append(kind)
        for bundle, node in zip(
            scenario.bundles(action.step), facts.get("nodes", []), strict=False
        ):
            contents[node].append(f"{kind} {sorted(bundle.items())}")
    places = [
        json.dumps([node.resources, node.labels, sorted(contents[node.name])], sort_keys=True)
        for node in plan.all_nodes
        if node.name in contents
    ]
    return json.dumps([sorted(states), sorted(places)])
