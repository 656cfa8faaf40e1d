"""Makes the Ray call that a step stands for, from whichever process runs the step."""

import base64
import functools
import uuid
from typing import Any

import ray
from ray.util.placement_group import PlacementGroup

from live.journal import Submission
from live.on_ray import options, remote
from live.plan import Action, group_options
from live.workspace import Workspace

# By token. Ray ends an actor whose last handle is dropped, which no scenario asks for.
_handles: dict[str, Any] = {}
_RAISED_AT_THE_CALL = (ValueError, TypeError, ray.exceptions.RaySystemError)


def perform(action: Action, workspace: Workspace) -> None:
    """Carries out a step that makes or ends a group, a task or an actor."""
    workspace.journal.catch_up()
    if action.op in ("placement_group", "task", "actor"):
        _make(action, workspace)
        return
    for target in workspace.plan.resolve(action.step["name"], action.scope):
        made = workspace.journal.latest.get(target.name)
        if made is None or made.rejected:
            continue
        if action.op == "remove_placement_group":
            ray.util.remove_placement_group(group_handle(made))
        else:
            ray.kill(work_handle(made), no_restart=action.step.get("no_restart", True))


def group_handle(made: Submission) -> Any:
    """The creator's own handle knows its bundles. Any other asks the GCS, which delays a call."""
    return _handles.get(made.token) or PlacementGroup(ray.PlacementGroupID.from_hex(made.ray_id))


def work_handle(made: Submission) -> Any:
    """An actor's handle or a task's result, even if another process submitted it."""
    if made.token not in _handles:
        _handles[made.token] = ray.cloudpickle.loads(base64.b64decode(made.pickled_handle))
    return _handles[made.token]


def _make(action: Action, workspace: Workspace) -> None:
    token = uuid.uuid4().hex
    report = functools.partial(workspace.journal.write, name=action.name, token=token)
    try:
        if action.op == "placement_group":
            group = ray.util.placement_group(**options.for_group(action.step, workspace.plan))
            _handles[token] = group
            report("submitted", ray_id=group.id.hex())
            return
        handle = _handles[token] = _submit(action, workspace, token)
    except _RAISED_AT_THE_CALL:
        report("rejected")
        return
    pickled = base64.b64encode(ray.cloudpickle.dumps(handle)).decode()
    if action.op == "actor":
        report("submitted", handle=pickled, ray_id=handle._actor_id.hex())
        return
    report("submitted", handle=pickled)
    # Only the owner learns that Ray has given up on a task. A callback does not block it.
    handle.future().add_done_callback(lambda result: result.exception() and report("failed"))


def _submit(action: Action, workspace: Workspace, token: str) -> Any:
    arguments = options.for_work(action, workspace.plan, _named_group(action, workspace))
    function = action.step.get("function", "")
    identity = (workspace.folder, action.name, token)
    if action.op == "task":
        return remote.task_function(function).options(**arguments).remote(*identity)
    actor = remote.actor_class(function).options(**arguments).remote(*identity)
    actor.run.remote()
    return actor


def _named_group(action: Action, workspace: Workspace) -> Any:
    reference = group_options(action.step)[0]
    if reference is None:
        return None
    made = workspace.journal.latest.get(workspace.plan.resolve(reference, action.scope)[0].name)
    if made is None or made.rejected:
        raise ValueError(f"there is no group {reference!r} to submit to")
    return group_handle(made)
