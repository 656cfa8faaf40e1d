"""Reduces a scenario while some property of it, such as a disagreement, remains."""

from collections.abc import Callable, Iterator

from live.scenario import Json

# Without these a step is malformed, so there is no point in trying.
_REQUIRED = {"op", "name", "bundles", "for", "seconds"}


def shrink(source: Json, remains: Callable[[Json], bool]) -> Json:
    """A scenario for which `remains` holds, and from which no single part can be taken."""
    tried: list[Json] = []
    position, has_shrunk = 0, False
    while True:
        candidates = list(_smaller_scenarios(source))
        if position >= len(candidates):
            if not has_shrunk:
                return source
            position, has_shrunk = 0, False
        elif candidates[position] not in tried and remains(candidates[position]):
            # Each try is a play, so go on from here and come back to the earlier ones later.
            source, has_shrunk = candidates[position], True
        else:
            tried.append(candidates[position])
            position += 1


def _smaller_scenarios(source: Json) -> Iterator[Json]:
    """Bigger cuts come first."""
    yield from _with_fewer_steps(source)
    head, *others = source["nodes"]
    for fewer in _without_one(others):
        yield {**source, "nodes": [head, *fewer]}
    yield from _with_one_simpler(source, "steps")
    yield from _with_one_simpler(source, "nodes")


def _without_one(items: list[Json]) -> Iterator[list[Json]]:
    # Last first, since later steps depend on earlier ones.
    for position in reversed(range(len(items))):
        yield items[:position] + items[position + 1 :]


def _replaced(holder: Json, key: str, position: int, item: Json) -> Json:
    return {**holder, key: [*holder[key][:position], item, *holder[key][position + 1 :]]}


def _with_fewer_steps(holder: Json) -> Iterator[Json]:
    steps = holder.get("steps", [])
    for fewer in _without_one(steps):
        yield {**holder, "steps": fewer}
    for position, step in enumerate(steps):
        for smaller in _with_fewer_steps(step):
            yield _replaced(holder, "steps", position, smaller)


def _with_one_simpler(holder: Json, key: str) -> Iterator[Json]:
    for position, item in enumerate(holder.get(key, [])):
        for simpler in _simpler(item):
            yield _replaced(holder, key, position, simpler)


def _simpler(item: Json) -> Iterator[Json]:
    """A step, node or bundle with one field, copy or bundle less."""
    is_node_or_bundle = item.get("op", "add_node") == "add_node"
    for key, value in item.items():
        if key == "count":
            yield from (
                {**item, key: n} for n in sorted({1, value // 2, value - 1}) if 0 < n < value
            )
        elif key == "resources" and is_node_or_bundle:
            for name in value:
                yield {**item, key: {other: value[other] for other in value if other != name}}
        elif key not in _REQUIRED and not (key == "steps" and value):
            yield {other: item[other] for other in item if other != key}
    if len(item.get("bundles", [])) > 1:
        yield from ({**item, "bundles": fewer} for fewer in _without_one(item["bundles"]))
    yield from _with_one_simpler(item, "bundles")
    yield from _with_one_simpler(item, "steps")
