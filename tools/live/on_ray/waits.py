"""Makes the blocking Ray calls that a `wait` step stands for."""

import contextlib
import threading
import traceback
from typing import Any

import ray

from live.journal import Submission
from live.on_ray import calls
from live.plan import Action
from live.workspace import Workspace

_FOR_EVER_SECONDS = 10**7


def in_background(action: Action, folder: str) -> threading.Event:
    """For the scenario's own steps, which may give up. The event is set when the wait is over."""
    is_over = threading.Event()

    def wait() -> None:
        # A journal has one reader, so this thread opens its own.
        workspace = Workspace(folder)
        try:
            block(action, workspace)
        except Exception:
            workspace.journal.write("crashed", error=traceback.format_exc())
        is_over.set()

    threading.Thread(target=wait, daemon=True).start()
    return is_over


def block(action: Action, workspace: Workspace) -> None:
    """Returns when the `wait` step is over, which may be never."""
    journal, targets = workspace.journal, workspace.plan.awaited(action)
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
