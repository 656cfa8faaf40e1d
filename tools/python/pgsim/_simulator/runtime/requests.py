"""What the core places: groups, tasks, actors and drivers."""

from __future__ import annotations

import collections
from typing import TYPE_CHECKING, NamedTuple

from ... import _core
from ..machine.sites import Site
from . import ids
from .steps import Step

if TYPE_CHECKING:
    from .nodes import Node

NONE = -1


class Deed(NamedTuple):
    """What a driver, task or actor did, for the scenario that the run amounts to."""

    time: float
    op: str  # `make`, `wait`, or the op of a scenario's step.
    subjects: tuple[Request, ...] = ()
    fields: Step | None = None


class Request:
    """Its kinds follow the core's news about it."""

    def __init__(
        self, step: Step, site: Site, maker: Request | None, group: Request | None = None
    ) -> None:
        self.step, self.site, self.maker, self.group = step, site, maker, group
        self.id = NONE  # The core's, once it has been told.
        self.deeds: list[Deed] = []
        self.made_at = 0.0
        self.started_at: float | None = None
        self.ended_at: float | None = None
        self.cause = _core.Cause.NONE
        self._made: collections.Counter[str] | None = None
        self.key = ids.key_of(step["name"]) if maker is None else maker._key_for(step["name"])

    def _key_for(self, name: str) -> int:
        self._made = self._made or collections.Counter()
        self._made[name] += 1
        return ids.key_of(self.key, name, self._made[name])

    @property
    def op(self) -> str:
        return str(self.step["op"])

    @property
    def party(self) -> tuple[int, int]:
        return (self.id, NONE) if self.op == "placement_group" else (NONE, self.id)

    @property
    def holds_resources(self) -> bool:
        return self.op == "placement_group" or any(
            self.step.get(field) for field in ("num_cpus", "num_gpus", "memory", "resources")
        )

    def on_start(self, node: Node) -> None:
        pass

    def on_loss(self, cause: _core.Cause) -> None:
        """The core will start it again."""

    def on_end(self, cause: _core.Cause) -> None:
        pass
