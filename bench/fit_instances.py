"""Seeded questions for `fit`, in the format of tests/data/feasibility/instances.jsonl.

Nearly all bundles differ, and the nodes have almost nothing to spare, as in slow.json there. No
solver takes part in the drawing, so the set is not tilted towards what one of them can decide.
"""

import random
from typing import NamedTuple

GIB = 1 << 30
# The bundles want at least this share of the scarcest resource, and of the next.
LEAST_SHARES = (0.97, 0.85)


class Amounts(NamedTuple):
    half_cpus: int
    gpus: int
    quarter_gibs: int

    def covers(self, other: "Amounts") -> bool:
        return all(has >= wants for has, wants in zip(self, other, strict=True))

    def resources(self) -> dict[str, float]:
        return {"CPU": self.half_cpus / 2, "GPU": self.gpus, "memory": self.quarter_gibs * GIB // 4}


class Instance(NamedTuple):
    nodes: list[Amounts]
    bundles: list[Amounts]

    def to_json(self, name: str) -> dict[str, object]:
        return {
            "id": name,
            "nodes": [
                {"name": f"n{index}", "resources": node.resources()}
                for index, node in enumerate(self.nodes)
            ],
            "bundles": [bundle.resources() for bundle in self.bundles],
            "strategy": "PACK",
        }


MACHINES = [
    Amounts(2 * cpus, gpus, 4 * gibs)
    for cpus, gpus, gibs in [
        (16, 1, 64),
        (24, 2, 170),
        (16, 2, 120),
        (32, 4, 244),
        (48, 4, 192),
        (64, 8, 488),
        (96, 8, 768),
        (96, 8, 1152),
        (128, 8, 768),
        (192, 8, 2048),
        (32, 0, 128),
        (36, 0, 72),
    ]
]


def draw_bundle(rng: random.Random) -> Amounts:
    gpus = rng.choice([0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 4])
    cpus = rng.randint(2 * gpus, 15 * gpus) if gpus else rng.randint(2, 24)
    return Amounts(2 * cpus, gpus, rng.randint(8, 280 * max(gpus, 1)))


def draw_node(rng: random.Random, machine: Amounts) -> Amounts:
    if rng.random() < 0.3:
        return machine
    half_cpus = rng.randint(machine.half_cpus // 4, machine.half_cpus)
    return Amounts(
        half_cpus if rng.random() < 0.2 else half_cpus // 2 * 2,
        rng.randint((machine.gpus + 3) // 4, machine.gpus),
        4 * rng.randint(machine.quarter_gibs // 8, machine.quarter_gibs // 4),
    )


def total(amounts: list[Amounts]) -> Amounts:
    return Amounts(*map(sum, zip(*amounts, strict=True)))


def draw(seed: int) -> Instance:
    """24 to 40 bundles on the fewest nodes of a random sequence whose totals suffice: 8 to 16."""
    rng = random.Random(seed)
    bundles = [draw_bundle(rng) for _ in range(rng.randint(24, 40))]
    wanted = total(bundles)
    while True:
        machines = rng.sample(MACHINES, rng.randint(2, 4))
        nodes = [draw_node(rng, rng.choice(machines)) for _ in range(7)]
        while len(nodes) < 16 and not total(nodes).covers(wanted):
            nodes.append(draw_node(rng, rng.choice(machines)))
        supply = total(nodes)
        if len(nodes) < 8 or not supply.covers(wanted):
            continue
        shares = sorted(
            (want / has for want, has in zip(wanted, supply, strict=True)), reverse=True
        )
        is_tight = shares[0] >= LEAST_SHARES[0] and shares[1] >= LEAST_SHARES[1]
        if is_tight and all(any(node.covers(bundle) for node in nodes) for bundle in bundles):
            return Instance(nodes, bundles)
