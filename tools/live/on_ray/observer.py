"""Reads the state and place of everything from Ray's tables and the journal."""

import ray
from ray._private import state

from live import processes
from live.journal import Submission
from live.on_ray import calls
from live.plan import MAKERS, Action
from live.recording import Observation
from live.scenario import Json
from live.workspace import Workspace


class Observer:
    def __init__(self, workspace: Workspace, watched_nodes: list[str]) -> None:
        self._plan, self._journal = workspace.plan, workspace.journal
        self._watched_nodes = watched_nodes
        # For each waiting group that Ray will try again: how often it has tried so far.
        self.attempts: dict[str, int] = {}

    def look(self) -> Observation:
        self._journal.catch_up()
        self.attempts = {}
        actors = state.actors()
        things: dict[str, Json] = {}
        for name, made in self._journal.latest.items():
            action = self._plan.made[name]
            if made.rejected:
                things[name] = {"state": "REJECTED"}
            elif action.op == "placement_group":
                things[name] = self._group(name, made)
            else:
                things[name] = self._work(action, made, actors.get(made.ray_id))
            for child in (child for together in action.script for child in together):
                if self._is_yet_to_be_made(child):
                    things[child.name] = {"state": "NOT_SUBMITTED"}
        return Observation(things, self._nodes())

    def _is_yet_to_be_made(self, action: Action) -> bool:
        return action.op in MAKERS and action.name not in self._journal.latest

    def _group(self, name: str, made: Submission) -> Json:
        table = ray.util.placement_group_table(calls.group_handle(made))
        facts: Json = {"state": table["state"]}
        if table["state"] in ("CREATED", "RESCHEDULING"):
            places = sorted(table["bundles_to_node_id"].items())
            facts["nodes"] = [self._plan.node_names.get(node_id) for _, node_id in places]
        is_waiting = table["state"] not in ("CREATED", "REMOVED")
        if is_waiting and table["stats"]["scheduling_state"] != "INFEASIBLE":
            self.attempts[name] = table["stats"]["scheduling_attempt"]
        return facts

    def _work(self, action: Action, made: Submission, actor_row: Json | None) -> Json:
        if made.finished:
            status = "FINISHED"
        elif made.failed or (actor_row and actor_row["State"] == "DEAD"):
            status = "DEAD"
        elif made.pid is not None and processes.find(made.pid):
            status = "RUNNING"
        elif actor_row or action.op == "job" or processes.find(made.owner_pid):
            status = "PENDING"
        else:
            # A task lives in its owner's memory, so nobody is left to report its failure.
            status = "DEAD"
        if status in ("PENDING", "DEAD") or action.op == "job":
            return {"state": status}
        facts: Json = {"state": status, "node": self._plan.node_names[made.node_id]}
        if made.gpu_ids or "num_gpus" in action.step:
            facts["gpu_ids"] = list(made.gpu_ids)
        return facts

    def _nodes(self) -> dict[str, str]:
        if not self._watched_nodes:
            return {}
        status = {node["NodeID"]: "ALIVE" for node in ray.nodes() if node["Alive"]}
        status |= {key: "DRAINING" for key in state.state.get_draining_nodes() if key in status}
        return {name: status.get(self._plan.node_id(name), "DEAD") for name in self._watched_nodes}
