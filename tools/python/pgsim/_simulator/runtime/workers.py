"""A worker's process: its environment, and Ray's own state in it."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import ray
from ray._private import ray_constants, utils
from ray._private.runtime_env.setup_hook import load_and_execute_setup_hook

from ..._core import Cause
from ..machine import system, threads
from ..machine.kernel import kernel
from ..machine.process import Process
from .groups import MARKER_SHARE
from .members import Job, Member
from .nodes import Node
from .requests import NONE, Request

# The folders that `ray.init` would have uploaded, by the address that stands for each.
uploads: dict[str, str] = {}
# Each runs in a new worker's process. The seam connects it to its cluster here.
on_start: list[Callable[[Member], None]] = []
# What killed processes left behind. No finalizer of theirs may run.
_remains: list[object] = []


def merged_runtime_env(parent: dict[str, Any], serialized_info: str) -> dict[str, Any]:
    if serialized_info == "{}":
        return parent
    own = json.loads(json.loads(serialized_info).get("serializedRuntimeEnv") or "{}")
    variables = {**parent.get("env_vars", {}), **own.get("env_vars", {})}
    return {**parent, **own, **({"env_vars": variables} if variables else {})}


def _set_thread_counts() -> list[str]:
    """Returns the variables that were set."""
    if hasattr(utils, "set_num_threads_env_vars_if_unset"):
        return list(utils.set_num_threads_env_vars_if_unset())
    return ["OMP_NUM_THREADS"] if utils.set_omp_num_threads_if_unset() else []


class Worker(Member):
    def __init__(
        self, node: Node, job: Job, runtime_env: dict[str, Any], body: Callable[[Worker], None]
    ) -> None:
        folder = uploads.get(runtime_env.get("working_dir", ""), job.folder)
        process = Process(node.host, {**node.environment, "RAY_JOB_ID": job.job_id.hex()}, folder)
        super().__init__(process, node, job, runtime_env)
        process.on_death = self._on_death
        self.setup_error: str | None = None
        self.main_thread = threads.start_in(process, lambda: self._live(body), "MainThread")

    def take(self, request: Request) -> None:
        self.request = request
        self.process.key, self.process.site = request.key, request.site
        self.process.locals["devices"] = sorted(
            device
            for _, device, _, _ in self.cluster.session.charges(request.id)[2]
            if device != NONE
        )

    def _live(self, body: Callable[[Worker], None]) -> None:
        for name, value in self.runtime_env.get("env_vars", {}).items():
            os.environ[name] = os.path.expandvars(value)
        modules = [
            os.path.dirname(uploads[one])
            for one in self.runtime_env.get("py_modules", ())
            if one in uploads
        ]
        extra = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
        sys.path[:] = dict.fromkeys(
            [
                *([self.process.folder] if "working_dir" in self.runtime_env else []),
                *modules,
                *self.job.search_path,
                *extra,
            ]
        )
        for prepare in on_start:
            prepare(self)
        if (logging_config := ray._private.worker.global_worker.job_logging_config) is not None:
            logging_config._apply()
        if hook := os.environ.get(ray_constants.WORKER_PROCESS_SETUP_HOOK_ENV_VAR):
            self.setup_error = load_and_execute_setup_hook(hook)
        body(self)

    @contextlib.contextmanager
    def seeing_its_devices(self) -> Iterator[None]:
        """Ray's own code sets the variables."""
        before = utils.set_visible_accelerator_ids()
        thread_counts = _set_thread_counts()
        yield
        utils.reset_visible_accelerator_env_vars(before)
        for name in thread_counts:
            os.environ.pop(name, None)

    def resource_ids(self) -> dict[str, list[tuple[int, float]]]:
        if self.request is None:
            return {}
        group_id, index, charges = self.cluster.session.charges(self.request.id)
        group = self.cluster.groups.get(group_id)
        held: dict[str, list[tuple[int, float]]] = {}
        for resource, device, amount, _ in [
            *charges,
            *([("bundle", 0, MARKER_SHARE, 0)] if group else []),
        ]:
            for name in (
                group.names_of(resource, index)[: 1 if index == NONE else 2]
                if group
                else (resource,)
            ):
                held.setdefault(name, []).append((max(device, 0), amount))
        return held

    def wind_down(self, calls_shutdown: bool = False) -> None:
        """What a process does when it exits by itself."""
        instances = ray._private.worker.global_worker.actors
        for id in instances if calls_shutdown else ():
            if hasattr(type(instances[id]), "__ray_shutdown__"):
                with contextlib.suppress(Exception):
                    instances[id].__ray_shutdown__()
        instances.clear()
        system.run_exit_hooks()

    def retire(self) -> None:
        """From its own thread, once it has run as many tasks as it may."""
        self.wind_down()
        self.request = None
        self.leave(keeps_objects=True)
        kernel.end(self.process)

    def kill(self) -> None:
        if not self.is_gone and (self.actor is not None or self.process.modules):
            _remains.append(self.process)
        super().kill()

    def _on_death(self, status: int) -> None:
        if self.request is not None and not self.cluster.is_stopped:
            self.cluster.session.kill(0, self.request.id, True, Cause.WORKER_DIED)
        self.kill()
