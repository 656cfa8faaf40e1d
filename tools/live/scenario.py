"""Reads the plain JSON of a scenario: amounts, repeated nodes and bundles, nested steps."""

import ipaddress
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from live.errors import BadInputError

Json = dict[str, Any]

# The steps that are calls of a driver or a worker, and so follow one another with no pause.
CALLS = ("placement_group", "task", "actor", "kill_actor", "remove_placement_group", "wait")

_UNITS = {"": Fraction(1), "m": Fraction(1, 1000)}
for _power, _letter in enumerate("kMGTP", start=1):
    _UNITS[_letter] = _UNITS[f"{_letter}B"] = Fraction(1000**_power)
    _UNITS[f"{_letter.upper()}i"] = _UNITS[f"{_letter.upper()}iB"] = Fraction(1024**_power)


def amount(value: float | str) -> float:
    """The number that `value` stands for; an int where it is whole."""
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([A-Za-z]*)\s*", value)
    if not match or match[2] not in _UNITS:
        raise BadInputError(f"{value!r} is not an amount, such as 2, '500m' or '64GiB'")
    exact = Fraction(match[1]) * _UNITS[match[2]]
    return int(exact) if exact.denominator == 1 else float(exact)


def amounts(resources: Json) -> dict[str, float]:
    return {name: amount(value) for name, value in resources.items()}


def bundles(group: Json) -> list[dict[str, float]]:
    """A group's bundles, with `{"count": n, "resources": ...}` written out."""
    result = []
    for entry in group.get("bundles", []):
        if isinstance(entry.get("resources"), dict):
            result += [amounts(entry["resources"]) for _ in range(entry.get("count", 1))]
        else:
            result.append(amounts(entry))
    return result


@dataclass(frozen=True)
class Node:
    name: str
    resources: dict[str, float]
    labels: dict[str, str]
    ip: str | None


def nodes(entry: Json) -> list[Node]:
    """The nodes that one entry of `nodes`, or one `add_node` step, stands for."""
    resources, labels = amounts(entry.get("resources", {})), entry.get("labels", {})
    ip = entry.get("ip")
    if "count" not in entry:
        return [Node(entry["name"], resources, labels, ip)]
    return [
        Node(f"{entry['name']}-{i}", resources, labels, ip and str(ipaddress.ip_address(ip) + i))
        for i in range(entry["count"])
    ]


def walk(holder: Json, place: str = "") -> Iterator[tuple[str, Json]]:
    """Every step under `holder`, at any depth, with its place, such as `steps[1].steps[0]`."""
    for position, step in enumerate(holder.get("steps", [])):
        here = f"{place}steps[{position}]"
        yield here, step
        yield from walk(step, f"{here}.")


def without_nulls(value: Any) -> Any:
    """Drops unset fields. A null group stays: it escapes capture, and an unset one does not."""
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without_nulls(item)
        for key, item in value.items()
        if item is not None or key == "placement_group"
    }


def is_call(step: Json) -> bool:
    """Whether the step is made of calls alone, and so needs no rest before or after it."""
    return all(map(is_call, step["steps"])) if step["op"] == "concurrent" else step["op"] in CALLS


def without_expectations(source: Json) -> Json:
    """An expectation waits for rest, so one between two calls leaves an `advance` of no time."""
    return _without_expectations(source, keeps_pauses=not source.get("settled", False))


def _without_expectations(holder: Json, *, keeps_pauses: bool) -> Json:
    if "steps" not in holder:
        return holder
    kept: list[Json] = []
    has_paused = False
    for written in holder["steps"]:
        step = _without_expectations(written, keeps_pauses=keeps_pauses)
        if step["op"] == "expect" or (step["op"] == "concurrent" and not step["steps"]):
            has_paused = keeps_pauses and holder.get("op") != "concurrent"
            continue
        # A job or parent may start amid other calls. The scenario itself starts at rest.
        follows_a_call = is_call(kept[-1]) if kept else "op" in holder
        if has_paused and follows_a_call and is_call(step):
            kept.append({"op": "advance", "seconds": 0})
        kept.append(step)
        has_paused = step["op"] == "concurrent" and keeps_pauses and _has_expectation(written)
    return {**holder, "steps": kept}


def _has_expectation(concurrent: Json) -> bool:
    return any(step["op"] == "expect" for step in concurrent["steps"])


def one_line(scenario: Json) -> str:
    return json.dumps(scenario, separators=(",", ":"))
