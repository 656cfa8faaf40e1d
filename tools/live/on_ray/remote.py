"""The remote function and the actor class behind every task and actor of a scenario."""

import functools
import importlib
import uuid
from typing import Any

import ray

from live.workspace import open_workspace


def report_start(folder: str, token: str) -> None:
    node_id = ray.get_runtime_context().get_node_id()
    gpu_ids = sorted(int(device) for device in ray.get_gpu_ids())
    open_workspace(folder).journal.write("started", token=token, node=node_id, gpus=gpu_ids)


def _run_script(folder: str, name: str, token: str) -> None:
    # Scripts submit work and work runs scripts, so one of the two imports has to be late.
    importlib.import_module("live.on_ray.script").run(open_workspace(folder), name, token)


class _Actor:
    def __init__(self, folder: str, name: str, token: str) -> None:
        self._identity = (folder, name, token)
        self._step = open_workspace(folder).plan.made[name].step
        self._has_run = False
        report_start(folder, token)
        context = ray.get_runtime_context()
        # The creator's one call to `run` does not outlast a restart, or the creator.
        if context.was_current_actor_reconstructed or self._step.get("lifetime") == "detached":
            # Without retries, a call fails at once while Ray still counts us as restarting.
            context.current_actor.run.options(max_task_retries=-1).remote()

    def run(self) -> None:
        """Runs the actor's steps in a method, as real code does. Later calls just return."""
        if self._has_run:
            return
        self._has_run = True
        _run_script(*self._identity)
        if "duration" in self._step:
            # `exit_actor` would linger, holding its resources, until its own tasks had ended.
            ray.kill(ray.get_runtime_context().current_actor)


@functools.cache
def task_function(function: str) -> Any:
    def task(folder: str, name: str, token: str) -> None:
        report_start(folder, token)
        _run_script(folder, name, token)

    remote_function = ray.remote(task)
    # Ray tells functions apart by this id. Real code ships one definition to every process.
    remote_function._uuid = uuid.uuid5(uuid.NAMESPACE_OID, function)
    return remote_function


@functools.cache
def actor_class(function: str) -> Any:
    return ray.remote(type(f"Actor_{function.encode().hex()}", (_Actor,), {}))
