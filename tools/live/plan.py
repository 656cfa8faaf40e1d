"""A scenario with every copy written out under its own name, and references resolved."""

import hashlib
import re
from dataclasses import dataclass, field

from live import scenario
from live.errors import BadInputError
from live.scenario import Json

MAKERS = ("placement_group", "task", "actor", "job")
BLOCKING = ("wait", "advance")

# The copies that a step stands in, outermost first, as (step name, copy number).
Scope = tuple[tuple[str, int], ...]


@dataclass
class Action:
    """One copy of one step."""

    step: Json
    scope: Scope
    copy: int | None = None
    # For each of its own steps, the actions that start together.
    script: list[list["Action"]] = field(default_factory=list)

    @property
    def op(self) -> str:
        return str(self.step["op"])

    @property
    def inner_scope(self) -> Scope:
        return self.scope if self.copy is None else (*self.scope, (self.step["name"], self.copy))

    @property
    def name(self) -> str:
        """The reference that means this copy alone, such as `parent[2].child`."""
        parts = [f"{name}[{copy}]" for name, copy in self.inner_scope]
        return ".".join(parts if self.copy is not None else [*parts, self.step["name"]])


def group_options(step: Json) -> tuple[str | None, int | str | None]:
    """The group and bundle index that work names, in whichever form it does."""
    strategy = step.get("scheduling_strategy")
    source = strategy if isinstance(strategy, dict) and "placement_group" in strategy else step
    index = source.get("bundle_index", source.get("placement_group_bundle_index"))
    return source.get("placement_group"), index


class Plan:
    def __init__(self, source: Json, seed: int) -> None:
        # With the name, so that the scenarios of a series do not share one order of nodes.
        self.seed = f"{source.get('name', '')}/{seed}"
        self.settled: bool = source.get("settled", False)
        self.nodes = [node for entry in source["nodes"] for node in scenario.nodes(entry)]
        steps = [step for _, step in scenario.walk(source)]
        self._declared = {step["name"]: step for step in steps if step["op"] in MAKERS}
        added = [node for s in steps if s["op"] == "add_node" for node in scenario.nodes(s)]
        self.all_nodes = self.nodes + added
        self.node_names = {self.node_id(node.name): node.name for node in self.all_nodes}
        # Where a node has an address, `node:<name>` is another name for that resource.
        self.addresses = {f"node:<{n.name}>": f"node:{n.ip}" for n in self.all_nodes if n.ip}
        self.made: dict[str, Action] = {}
        self.script = [self._actions(step, ()) for step in source.get("steps", [])]

    def node_id(self, name: str) -> str:
        """Ray's id for a node. It is fixed in advance, so that work can name a later node."""
        return hashlib.sha224(f"{self.seed}/{name}".encode()).hexdigest()

    def resolve(self, reference: str, scope: Scope) -> list[Action]:
        """What `reference` means to a step in `scope`. A bundle means its group."""
        parts = self._parse(reference)
        target, chosen = parts[-1][0], dict(parts)
        own = {name: copy for name, copy in scope if name not in chosen}

        def is_meant(name: str, copy: int) -> bool:
            first, end = chosen.get(name, (0, None))
            return first <= copy and (end is None or copy < end) and own.get(name, copy) == copy

        return [
            action
            for action in self.made.values()
            if action.step["name"] == target and all(is_meant(*at) for at in action.inner_scope)
        ]

    def awaited(self, wait: Action) -> list[Action]:
        named = wait.step["for"]
        references = [named] if isinstance(named, str) else named
        return [target for each in references for target in self.resolve(each, wait.scope)]

    def _parse(self, reference: str) -> list[tuple[str, tuple[int, int | None]]]:
        if reference in self._declared:
            return [(reference, (0, None))]
        if match := re.fullmatch(r"(.+?(?:\]|-\d+))\.(.+)", reference):
            return self._parse(match[1]) + self._parse(match[2])
        match = re.fullmatch(r"(.+)(?:\[(\*|\d+|\d*:\d*)\]|-(\d+))", reference)
        if not match or match[1] not in self._declared:
            raise BadInputError(f"no step makes {reference!r}")
        first, colon, end = (match[2] or match[3]).replace("*", ":").partition(":")
        if not colon:
            return [(match[1], (int(first), int(first) + 1))]
        return [(match[1], (int(first or 0), int(end) if end else None))]

    def _actions(self, step: Json, scope: Scope) -> list[Action]:
        if step["op"] == "concurrent":
            return [action for inner in step["steps"] for action in self._actions(inner, scope)]
        if step["op"] not in MAKERS:
            return [Action(step, scope)]
        count = self._copies(step)
        copies: list[int | None] = [None] if count is None else list(range(count))
        actions = [Action(step, scope, copy) for copy in copies]
        for action in actions:
            self.made[action.name] = action
            action.script = [self._actions(s, action.inner_scope) for s in step.get("steps", [])]
        return actions

    def _copies(self, step: Json) -> int | None:
        group, index = group_options(step)
        if index == "each" and group is not None:
            return len(scenario.bundles(self._declared[self._parse(group)[-1][0]]))
        count: int | None = step.get("count")
        return count
