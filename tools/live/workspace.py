"""The scratch folder of one play, from which all of its processes learn what to do."""

import functools
import json
from pathlib import Path

from live.journal import Journal
from live.plan import Plan
from live.scenario import Json

_ORDER = "order.json"
RECORDING = "recording.json"


def write_order(folder: Path, source: Json, seed: int, patience: float) -> None:
    (folder / _ORDER).write_text(json.dumps({"source": source, "seed": seed, "patience": patience}))


class Workspace:
    def __init__(self, folder: str) -> None:
        order = json.loads(Path(folder, _ORDER).read_text())
        self.folder = folder
        self.source: Json = order["source"]
        self.patience: float = order["patience"]
        self.plan = Plan(self.source, order["seed"])
        self.journal = Journal(Path(folder, "journal.jsonl"))


@functools.cache
def open_workspace(folder: str) -> Workspace:
    """One for each process, however many tasks it runs."""
    return Workspace(folder)
