"""Runs the steps of a job or a parent, each in a turn that the conductor grants."""

import contextlib
import random
import traceback
import uuid
from typing import Any

import ray

from live.journal import Submission
from live.on_ray import calls
from live.plan import BLOCKING, Action
from live.scenario import Json, amount
from live.workspace import Workspace

CONDUCTOR_OPS = ("job", "add_node", "kill_node", "drain_node")
_FOR_EVER_SECONDS = 10**7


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
    elif action.op == "wait":
        _take_turn(workspace, began)
        _wait(action, workspace)
        workspace.journal.catch_up()
    else:
        _take_turn(workspace, began)
        calls.perform(action, workspace)


def _take_turn(workspace: Workspace, at: float, errand: Json | None = None) -> None:
    journal, token = workspace.journal, uuid.uuid4().hex
    journal.write("asked", token=token, at=at, errand=errand)
    journal.wait_until(lambda: token in journal.granted)


def _wait(action: Action, workspace: Workspace) -> None:
    journal, targets = workspace.journal, workspace.plan.awaited(action)
    journal.write("waiting", names=[target.name for target in targets])
    journal.wait_until(lambda: all(target.name in journal.latest for target in targets))
    awaited = [(target.op, journal.latest[target.name]) for target in targets]
    if any(made.rejected for _, made in awaited):
        return
    whole_groups = action.step.get("using") == "wait"
    with contextlib.suppress(ray.exceptions.RayError):
        results = {
            _result(op, made): made
            for op, made in awaited
            if op != "job" and not (op == "placement_group" and whole_groups)
        }
        _get_all(results, workspace)
        for op, made in awaited:
            if op == "placement_group" and whole_groups and not _wait_for_whole_group(made):
                return
        journal.wait_until(lambda: all(made.finished for op, made in awaited if op == "job"))


def _result(op: str, made: Submission) -> Any:
    if op == "placement_group":
        return calls.group_handle(made).ready()
    handle = calls.work_handle(made)
    return handle if op == "task" else handle.run.options(max_task_retries=-1).remote()


def _get_all(results: dict[Any, Submission], workspace: Workspace) -> None:
    """Like `ray.get` on the list, except that an actor which exits as planned is no error."""
    while results:
        first = ray.wait(list(results))[0][0] if len(results) > 1 else next(iter(results))
        made = results.pop(first)
        try:
            ray.get(first)
        except ray.exceptions.RayError:
            workspace.journal.catch_up()
            if not made.finished:
                raise


def _wait_for_whole_group(made: Submission) -> bool:
    try:
        return bool(calls.group_handle(made).wait(_FOR_EVER_SECONDS))
    except Exception as error:
        # Ray has no exception class for the removal of the group.
        if "removed" in str(error) or "does not exist" in str(error):
            return False
        raise
