"""What a run placed, as lines without names, so that a program's can be set beside a model's."""

import re

HOUR = 3600
# Helpers pin themselves to the head with a thousandth of this, which keeps nothing else out.
NOTHING = ("{}", "{node:__internal_head__ 0.001}")


def amounts(resources):
    # An implicit resource is named after its deployment.
    resources = {re.sub("(?<=implicit_resource)_.*", "", name): n for name, n in resources.items()}
    shown = [f"{name} {round(amount, 4):g}" for name, amount in sorted(resources.items()) if amount]
    # A model names no address that is chosen at the call. Where the bundle went is compared.
    return "{" + re.sub(r"node:(\d\S+|\[chosen\])", "node:ADDRESS", ", ".join(shown)) + "}"


def shape_of(group):
    bundles = " ".join(amounts(bundle["resources"]) for bundle in group["bundles"])
    return f"{group['strategy']} [{bundles}]"


def fate_of(row, nodes, has_nodes):
    if row["started_at"] is None:
        return "waits"
    hour = int(row["started_at"] // HOUR)
    where = f" on {' '.join(map(str, nodes))}" if has_nodes else ""
    return f"starts{where}" + (f" after {hour} h" if hour else "")


def placements(report, asks, left_out, has_nodes):
    """Work that asks for nothing is left out, unless it is an actor in a group.

    So is work in a group that was never placed, which changes nothing by waiting.
    """

    def counts(row):
        is_left_out = any(re.search(pattern, row["name"]) for pattern in left_out)
        return not is_left_out and row["state"] not in ("NOT_SUBMITTED", "REJECTED")

    shapes = {group["name"]: shape_of(group) for group in report["groups"]}
    unplaced = {group["name"] for group in report["groups"] if group["started_at"] is None}
    rows = []
    for group in filter(counts, report["groups"]):
        nodes = [bundle["node"] for bundle in group["bundles"]]
        rows.append((group, f"group {shape_of(group)} {fate_of(group, nodes, has_nodes)}"))
    for work in filter(counts, report["work"]):
        group, asked = work["placement_group"], amounts(asks(work["name"]))
        if work["kind"] == "job" or (asked in NOTHING and (work["kind"] == "task" or not group)):
            continue
        if group in unplaced:
            continue
        index = "any bundle" if work["bundle_index"] < 0 else f"bundle {work['bundle_index']}"
        within = f" in {index} of {shapes[group]}" if group else ""
        fate = fate_of(work, [work["node"]], has_nodes)
        rows.append((work, f"{work['kind']} {asked}{within} {fate}"))

    # A request that is withdrawn and made again counts once.
    def is_withdrawn(row):
        return row["started_at"] is None and row["waited"] is None

    lines = [line for row, line in rows if not is_withdrawn(row)]
    return sorted([*lines, *{line for _, line in rows} - set(lines)])


def ranks(rows, fields):
    return [
        f"{row['part']}[{row['rank']}] " + ", ".join(f"{key} {row.get(key)}" for key in fields)
        for row in sorted(rows, key=lambda row: (row["part"], row["rank"]))
    ]
