"""Placement groups."""

from __future__ import annotations

import re
from collections.abc import Callable

import ray
from ray.exceptions import RaySystemError, TaskPlacementGroupRemoved

from ..machine.kernel import kernel
from ..machine.sites import Site
from . import ids, steps
from .cluster import Cluster
from .members import Member
from .objects import Value, failure
from .requests import NONE, Request
from .waits import COST_OF_A_QUERY, Wait

# What each bundle has of the resource that ties work to it.
MARKER_TOTAL, MARKER_SHARE = 1000.0, 0.001
_ASSIGNED_TO = re.compile(r"(?:\w+\.)*(\w+)\s*(?::[^=]+)?=[^=]")


def _label(name: str, site: Site) -> str:
    if site.library:
        return f"{site.library.removeprefix('ray.')}.pg"
    variable = _ASSIGNED_TO.match(site.source)
    return name or (variable[1] if variable else "pg")


class Group(Request):
    def __init__(
        self,
        member: Member,
        name: str,
        bundles: list[dict[str, float]],
        strategy: str,
        is_detached: bool,
        soft_target: str | None,
        selectors: list[dict[str, str]],
        topology: dict[str, str],
    ) -> None:
        cluster, site = member.cluster, member.site()
        step = steps.group_step(
            cluster.nodes,
            steps.plain_name(_label(name, site)),
            bundles,
            strategy,
            is_detached,
            soft_target,
            selectors,
            topology,
        )
        super().__init__(step, site, member.caller)
        self.cluster, self.job, self.name, self.strategy = cluster, member.job, name, strategy
        self.bundles = [
            {key: float(amount) for key, amount in bundle.items() if amount} for bundle in bundles
        ]
        self.selectors, self.is_detached = selectors, is_detached
        self.ray_id = ray.PlacementGroupID(ids.new_id(18, member.job.job_id.binary()))
        if name and named_group(cluster, name, member.job.config.ray_namespace):
            raise RaySystemError(
                f"Failed to create placement group '{self.ray_id.hex()}' because name "
                f"'{name}' already exists."
            )
        cluster.submit(self, member.thread())
        if self.state == "REJECTED":
            del cluster.waiting[self]
            self.ended_at = kernel.now
            raise RaySystemError(cluster.session.rejection(self.party))
        cluster.groups[self.id] = cluster.groups_by_id[self.ray_id.binary()] = self

    @property
    def state(self) -> str:
        return self.cluster.session.group_state(self.id)[0]

    def remove(self, member: Member) -> None:
        if self.cluster.session.remove_group(member.thread(), self.id):
            self.cluster.record(member.caller, "remove_placement_group", (self,))

    def _when_answered(self, is_whole: bool, then: Callable[[], None]) -> int:
        thread = self.cluster.session.open_thread(NONE)
        if self.cluster.session.await_group(thread, self.id, is_whole):
            self.cluster.on_wait_over[thread] = then
        else:
            then()
        return thread

    def ready(self, member: Member, value: Value) -> ray.ObjectRef:
        entry = member.new_object(ids.new_id(28), self)
        reference = ray.ObjectRef(entry.id)
        self._when_answered(
            False,
            lambda: entry.set(
                failure(TaskPlacementGroupRemoved) if self.state == "REMOVED" else value
            ),
        )
        return reference

    def wait(self, member: Member, timeout: float) -> bool:
        fiber, end = kernel.current, kernel.now + timeout
        wait = Wait(member, "PlacementGroup.wait", (), True, self)
        thread = self._when_answered(True, lambda: kernel.wake(fiber))
        try:
            kernel.spend(COST_OF_A_QUERY)
            while thread in self.cluster.on_wait_over and kernel.now < end:
                kernel.block_for(wait.call, end - kernel.now)
        finally:
            if self.cluster.on_wait_over.pop(thread, None):
                self.cluster.session.unblock(thread)
            wait.close()
        if self.state == "REMOVED":
            raise Exception(f"Placement group {self.ray_id} does not exist.")
        return self.state == "CREATED"

    def names_of(self, resource: str, index: int) -> tuple[str, str]:
        """Ray's two names for what a bundle has reserved."""
        return (
            f"{resource}_group_{self.ray_id.hex()}",
            f"{resource}_group_{index}_{self.ray_id.hex()}",
        )


def named_group(cluster: Cluster, name: str, namespace: str) -> Group | None:
    for group in cluster.groups.values():
        if (group.name, group.job.config.ray_namespace) == (
            name,
            namespace,
        ) and group.ended_at is None:
            return group
    return None
