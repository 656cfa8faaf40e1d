"""Runs the steps of a job or a parent, pausing for turns that the conductor grants."""

import random
import traceback
import uuid

from live.on_ray import calls, waits
from live.plan import BLOCKING, Action
from live.scenario import Json, amount
from live.workspace import Workspace

CONDUCTOR_OPS = ("job", "add_node", "kill_node", "drain_node")


def in_some_order(together: list[Action], rng: random.Random) -> list[Action]:
    """One of the orders that concurrent steps may take: those that block come last."""
    return sorted(rng.sample(together, len(together)), key=lambda action: action.op in BLOCKING)


def errand_for(action: Action) -> Json:
    return {**action.step, "name": action.name} if action.op == "job" else action.step


def run(workspace: Workspace, name: str, token: str) -> None:
    """Runs the steps and the duration of `name`, and reports its end if it has one."""
    journal, owner = workspace.journal, workspace.plan.made[name]
    rng = random.Random(f"{workspace.plan.seed}/{name}")
    try:
        journal.catch_up()
        for together in owner.script:
            began = journal.now
            for action in in_some_order(together, rng):
                _perform(action, workspace, began)
        if owner.script or "duration" in owner.step:
            _take_turn(workspace, journal.now + amount(owner.step.get("duration", 0)))
    except Exception:
        # Left to Ray, a fault of the harness would be recorded as the death of the work.
        journal.write("crashed", error=f"{name}: {traceback.format_exc()}")
        raise
    exits = owner.op == "job" or (owner.op == "actor" and "duration" in owner.step)
    if exits or owner.op == "task":
        journal.write("finished", token=token)
    # One that exits counts as busy until its process is gone.
    if not exits:
        journal.write("idle")


def _perform(action: Action, workspace: Workspace, began: float) -> None:
    if action.op == "advance":
        _take_turn(workspace, began + amount(action.step["seconds"]))
    elif action.op in CONDUCTOR_OPS:
        _take_turn(workspace, began, errand_for(action))
        if not workspace.plan.settled:
            _take_turn(workspace, began)
    else:
        if workspace.plan.settled:
            _take_turn(workspace, began)
        if action.op == "wait":
            _wait(action, workspace)
        else:
            calls.perform(action, workspace)


def _wait(action: Action, workspace: Workspace) -> None:
    journal = workspace.journal
    journal.write("waiting", names=[target.name for target in workspace.plan.awaited(action)])
    waits.block(action, workspace)
    journal.write("woke")
    journal.catch_up()


def _take_turn(workspace: Workspace, at: float, errand: Json | None = None) -> None:
    journal, token = workspace.journal, uuid.uuid4().hex
    journal.write("asked", token=token, at=at, errand=errand)
    journal.wait_until(lambda: token in journal.granted)
