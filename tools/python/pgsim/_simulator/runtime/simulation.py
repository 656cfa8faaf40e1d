"""The one simulation of this process: which cluster is running, and how the next one starts."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any

from ... import _core
from ..machine.errors import BadInput, UnsupportedError
from ..machine.kernel import kernel
from .cluster import Cluster
from .steps import Step

_HONOURED_CONFIG = {
    "scheduler_spread_threshold",
    "scheduler_top_k_absolute",
    "scheduler_top_k_fraction",
    "locality_aware_leasing_enabled",
    "max_direct_call_object_size",
}
# These set how soon Ray notices or reports something, or how it stores objects. None chooses a
# node.
_IDLE_CONFIG = re.compile(
    r".*(_ms|_milliseconds|_s|_seconds|_failure_threshold|spilling\w*)"
    r"|prestart_\w+|enable_(autoscaler_v2|worker_prestart|timeline|metrics_collection)|(object|plasma|event|task_events|metrics?)_\w+"
)


class Simulation:
    def __init__(self) -> None:
        self.options = _core.Options()
        self.seed = 1
        self.given: _core.Scenario | None = None  # From a cluster file.
        self.may_replace_given = False
        self.environment: dict[str, str] = {}  # With which pgsim was started.
        self.address: str | None = None  # What RAY_ADDRESS was.
        self.temporary = ""  # The folder for Ray's own files.
        self.cluster: Cluster | None = None  # The latest, which may have been stopped.
        self.notes: dict[str, None] = {}
        self.on_new_cluster: Callable[[Cluster], None] = lambda cluster: None

    @property
    def running(self) -> Cluster | None:
        return None if self.cluster is None or self.cluster.is_stopped else self.cluster

    def note(self, text: str) -> None:
        self.notes[text] = None

    def start_given(self) -> Cluster:
        assert self.given is not None
        return self._start(self.given, self.environment, {})

    def start_own(self, nodes: list[Step], config: dict[str, Any], **fields: Any) -> Cluster:
        """Its nodes are this machine's processes, and so have the driver's environment."""
        if self.given is not None and not self.may_replace_given:
            raise BadInput("the program builds a cluster of its own, so it takes no --cluster")
        for key in config:
            if key not in _HONOURED_CONFIG and not _IDLE_CONFIG.fullmatch(key):
                raise UnsupportedError(f"the _system_config key {key}")
        tuning = {
            key: float(value)
            for key in _HONOURED_CONFIG
            if key.startswith("scheduler_") and (value := os.environ.get(f"RAY_{key}"))
        }
        scenario = _core.Scenario(
            self.options, json.dumps({"name": "cluster", "nodes": nodes, **fields})
        )
        cluster = self._start(scenario, dict(os.environ), {**tuning, **config})
        cluster.is_own = True
        return cluster

    def _start(
        self, scenario: _core.Scenario, environment: dict[str, str], config: dict[str, Any]
    ) -> Cluster:
        self.stop()
        try:
            self.cluster = Cluster(scenario, self.options, self.seed, environment, config)
        except ValueError as error:
            raise BadInput(str(error)) from None
        kernel.on_news, kernel.on_turn_over = (
            self.cluster.follow_news,
            self.cluster.store.free_unheld,
        )
        self.on_new_cluster(self.cluster)
        return self.cluster

    def stop(self) -> None:
        if (cluster := self.running) is not None:
            kernel.on_turn_over = lambda: None
            cluster.stop()


simulation = Simulation()
