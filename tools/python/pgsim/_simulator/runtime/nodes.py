"""The nodes, as a program knows them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ... import _core
from ..machine import network
from ..machine.process import Host
from . import ids

NODE_ID_LABEL = "ray.io/node-id"
HEAD = 0
# Ray's share of a node's memory for objects, beside the seven tenths for work.
_OBJECT_STORE_SHARE = 3 / 7
_OBJECT_STORE_WITHOUT_MEMORY = 2 << 30
_NODE_ID = re.compile(r"\b[0-9a-f]{56}\b")


@dataclass
class Node:
    index: int
    name: str  # In reports, and for the core.
    kind: str
    id: str
    host: Host
    resources: dict[str, float]
    labels: dict[str, str]
    environment: dict[str, str]
    device_variable: str
    states_address: bool
    is_alive: bool = True
    # Ray stops no idle node that has objects, so those are lost only with a node that is taken.
    is_taken_away: bool = False
    drain_deadline: int | None = None


class Nodes:
    def __init__(self, session: _core.Session, environment: dict[str, str]) -> None:
        self._session = session
        self.environment = environment  # With which the next node starts.
        self.by_index: dict[int, Node] = {}  # The latest to join under each name.
        self.by_id: dict[str, Node] = {}
        for index in range(session.node_count()):
            if session.node_state(index) == "ALIVE":
                self.join(index)

    def join(self, index: int) -> Node:
        facts = self._session.node(index)
        address, id = facts["ip"], ids.new_id(28).hex()
        host = network.hosts.get(address) or Host(address, facts["name"], 1000.0 * (1 + index))
        network.hosts.update({address: host, host.name: host})
        resources = {name: amount for name, amount in facts["resources"].items() if amount}
        memory = resources.get("memory")
        resources.setdefault(
            "object_store_memory",
            float(int(memory * _OBJECT_STORE_SHARE) if memory else _OBJECT_STORE_WITHOUT_MEMORY),
        )
        resources[f"node:{address}"] = 1.0
        if index == HEAD:
            resources["node:__internal_head__"] = 1.0
        node = Node(
            index,
            facts["name"],
            facts["kind"],
            id,
            host,
            resources,
            {**facts["labels"], NODE_ID_LABEL: id},
            {**self.environment, **facts["environment"]},
            facts["variable"],
            facts["states_ip"],
        )
        self.by_index[index] = self.by_id[id] = node
        return node

    def alive(self) -> list[Node]:
        return [node for node in self.by_id.values() if node.is_alive]

    def name_of(self, id: str) -> str:
        """An id that no node has now stays as it is, which the core takes for a stranger's."""
        node = self.by_id.get(id)
        return node.name if node is not None and self.by_index[node.index] is node else id

    def selector_by_name(self, selector: dict[str, str]) -> dict[str, str]:
        if NODE_ID_LABEL not in selector:
            return dict(selector)
        return {
            **selector,
            NODE_ID_LABEL: _NODE_ID.sub(
                lambda found: self.name_of(found[0]), selector[NODE_ID_LABEL]
            ),
        }

    def resources_by_name(self, resources: dict[str, Any]) -> dict[str, float]:
        """An address that was drawn for this run means nothing in another."""

        def spelled(name: str) -> str:
            for node in self.by_index.values() if name.startswith("node:") else ():
                if name == f"node:{node.host.address}" and not node.states_address:
                    return f"node:<{node.name}>"
            return name

        return {spelled(name): amount for name, amount in resources.items()}
