"""Every place in a scenario that the schema describes, and a small scenario around each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

Json = Any

# A cluster with no job is bad input.
JOB: Json = {"op": "task", "name": "t", "num_cpus": 0}

# What the walk puts into required fields that it is not trying out.
FILLERS: dict[str, Json] = {
    "name": "a",
    "bundles": [{"CPU": 1}],
    "for": "a",
    "steps": [],
    "seconds": 1,
    "gpus": 2,
    "gang_size": 1,
    "host": "h",
    "resources": {"CPU": 1},
    "node_id": "a",
    "soft": False,
    "label_selector": {},
}

# What the reader wants beside a field before it looks at it, by definition and field. "*" is any.
COMPANIONS: dict[tuple[str, str], dict[str, Json]] = {
    ("scenario", "*"): {"nodes": [{"name": "a", "resources": {"CPU": 1}}], "steps": [JOB]},
    ("node", "*"): {"resources": {"CPU": 1}, "max_count": 2},
    ("add_node", "*"): {"name": "b", "resources": {"CPU": 1}},
    ("host", "*"): {"name": "h", "allocator": "grid_engine"},
    ("expect", "*"): {"of": "a"},
    ("expect", "of"): {"state": "DEAD"},
    ("expect", "description"): {"same_node": "a"},
    ("expect", "of_node"): {"state": "ALIVE"},
    ("expect", "state"): {"of_node": "a"},
    ("expect", "label"): {"same_label": "a"},
    ("train", "label_selector"): {"version": 2},
    ("serve", "accelerator_type"): {"engine_kwargs": {}},
    ("serve", "placement_group_config"): {"engine_kwargs": {}},
    ("serve", "placement_group_strategy"): {"placement_group_bundles": [{"CPU": 1}]},
    ("serve", "placement_group_bundle_label_selector"): {"placement_group_bundles": [{"CPU": 1}]},
    ("deployment", "accelerator_type"): {"engine_kwargs": {}},
    ("deployment", "placement_group_config"): {"engine_kwargs": {}},
    ("deployment", "placement_group_strategy"): {"placement_group_bundles": [{"CPU": 1}]},
    ("deployment", "placement_group_bundle_label_selector"): {
        "placement_group_bundles": [{"CPU": 1}]
    },
    ("serve", "ingress_deployment_config"): {"engine_kwargs": {}},
    ("ingress", "placement_group_strategy"): {"placement_group_bundles": [{"CPU": 1}]},
    ("ingress", "placement_group_bundle_label_selector"): {"placement_group_bundles": [{"CPU": 1}]},
    ("llm_group", "strategy"): {"bundles": [{"GPU": 1}]},
    ("repeated_bundle", "*"): {"count": 1},
    ("group_strategy", "*"): {"bundle_index": None},
    ("label_strategy", "*"): {"hard": {}},
}

# What a list needs after the item that is tried out.
LATER_ITEMS: dict[str, list[Json]] = {"steps": [JOB], "steps[0].num_workers": [2]}


@dataclass(frozen=True)
class Place:
    label: str  # With the op, which the path lacks.
    path: str  # As in the reader's messages.
    forms: list[tuple[str, Json]]  # The schemas that can apply, each with its definition's name.
    around: Callable[[Json], Json]  # The scenario that has a given value here.

    def closed_maps(self) -> list[tuple[str, Json]]:
        return [pair for pair in self.forms if pair[1].get("additionalProperties") is False]


def least_map(name: str, form: Json, field: str = "*") -> Json:
    """A value for a closed map, with nothing in it but what `field` needs."""
    needed = {key: FILLERS[key] for key in form.get("required", [])}
    companions = COMPANIONS.get((name, field), COMPANIONS.get((name, "*"), {}))
    return ({"op": name} if "op" in form["properties"] else {}) | needed | companions


class Walk:
    def __init__(self, schema: Json) -> None:
        self.definitions = schema["definitions"]
        self.root = Place("", "", [("scenario", schema)], lambda value: value)

    def forms_of(self, schema: Json, name: str = "") -> list[tuple[str, Json]]:
        if schema is True:
            return []
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self.forms_of(self.definitions[name], name)
        branches = [schema[key] for key in ("then", "else") if key in schema]
        branches += schema.get("anyOf", []) + schema.get("allOf", [])
        return [(name, schema), *(form for one in branches for form in self.forms_of(one, name))]

    def places(self, place: Place | None = None) -> Iterator[Place]:
        place = place or self.root
        yield place
        # Nested steps are read by the same code as the scenario's own.
        if place.path.endswith(".steps"):
            return
        for name, form in place.forms:
            for child in self.children(place, name, form):
                yield from self.places(child)

    def children(self, place: Place, name: str, form: Json) -> Iterator[Place]:
        def child(step: str, schema: Json, wrap: Callable[[Json], Json], op: str = "") -> Place:
            return Place(
                (op or place.label) + step,
                (place.path + step).lstrip("."),
                self.forms_of(schema),
                lambda value: place.around(wrap(value)),
            )

        def setter(base: Json, key: str) -> Callable[[Json], Json]:
            return lambda value: base | {key: value}

        others = form.get("additionalProperties")
        if "items" in form:
            rest = LATER_ITEMS.get(place.path, [])
            yield child("[0]", form["items"], lambda value: [value, *rest])
        if isinstance(others, dict):
            yield child(".0", others, setter({}, "0"))
        if others is False:
            op = name if "op" in form["properties"] else ""
            for key, schema in form["properties"].items():
                if key != "op":
                    yield child(f".{key}", schema, setter(least_map(name, form, key), key), op)
