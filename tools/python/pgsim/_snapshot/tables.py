"""What either of a cluster's two doors gives, in the shape of Ray's state API."""

from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
Amounts = dict[str, float]

WAITING_ACTOR_STATES = ("PENDING_CREATION", "RESTARTING")
# An actor or a task whose arguments are not ready asks for nothing yet.
WAITING_TASK_STATES = (
    "PENDING_NODE_ASSIGNMENT",
    "PENDING_OBJ_STORE_MEM_AVAIL",
    "PENDING_ARGS_FETCH",
)
RUNNING_TASK_STATES = ("SUBMITTED_TO_WORKER", "GETTING_AND_PINNING_ARGS", "RUNNING")
LIVE_GROUP_STATES = ("PENDING", "PREPARED", "CREATED", "RESCHEDULING")


@dataclass
class Tables:
    ray_version: str | None = None
    nodes: list[Row] = field(default_factory=list)
    groups: list[Row] = field(default_factory=list)
    actors: list[Row] = field(default_factory=list)
    tasks: list[Row] = field(default_factory=list)
    free: dict[str, Amounts] = field(default_factory=dict)  # By node, outside placement groups.
    incomplete: list[str] = field(default_factory=list)
