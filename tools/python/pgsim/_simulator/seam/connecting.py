"""How a process comes to be connected: what `ray.init` reaches for, and a worker's start."""

from __future__ import annotations

import functools
import hashlib
import os
import sys
from collections.abc import Callable
from typing import Any

import ray
import ray.cluster_utils
from ray._private import services, state, utils
from ray._private import worker as worker_module
from ray.experimental import internal_kv

from ..machine import guard
from ..machine.kernel import kernel
from ..machine.process import Attributes, Process, keep_apart
from ..runtime import workers
from ..runtime.members import Member, current_member
from ..runtime.simulation import simulation
from . import node
from .core_worker import CoreWorker, begin_job
from .gcs import ADDRESS, GcsClient, GlobalStateAccessor

_RealGcsClient = ray._raylet.GcsClient
_RealWorker = worker_module.Worker


def _connect_worker(member: Member) -> None:
    worker = worker_module.global_worker
    worker.__init__()
    if not member.job.shows_workers_output:
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    worker_module._global_node = worker.node = node.Node(member.cluster, member.node)
    worker.mode, worker.core_worker, worker.gcs_client = (
        ray.WORKER_MODE,
        CoreWorker(member),
        GcsClient(),
    )
    worker.set_is_connected(True)
    internal_kv._initialize_internal_kv(worker.gcs_client)
    state.state._initialize_global_state(ADDRESS)


def _state_for(process: Process) -> dict[str, Any]:
    """A worker sets its own up once it has its environment."""
    return vars(_RealWorker()) if process.is_driver else {}


def _core_worker_for_driver(
    _mode: int, _store: str, _raylet: str, job_id: Any, *rest: Any
) -> CoreWorker:
    config = next(one for one in rest if isinstance(one, bytes))
    return begin_job(worker_module.global_worker.node.cluster, job_id, config)


class _Subscriber:
    """Workers print for themselves, so there is nothing to relay."""

    def __init__(self, **_: Any) -> None:
        pass

    def close(self) -> None:
        pass


def _copy_real_cluster(address: str) -> None:
    with guard.lifted():
        found = _RealGcsClient(address=address).get_all_node_info(timeout=10).values()
    live = sorted(
        (one for one in found if one.state == one.ALIVE), key=lambda one: not one.is_head_node
    )
    simulation.start_own(
        [
            {
                "name": f"node{at}" if at else "head",
                "ip": one.node_manager_address,
                "resources": {
                    name: amount
                    for name, amount in one.resources_total.items()
                    if not name.startswith("node:")
                },
                "labels": {
                    key: value for key, value in one.labels.items() if key != "ray.io/node-id"
                },
            }
            for at, one in enumerate(live)
        ],
        {},
    )
    simulation.note(f"the nodes are those of the cluster at {address}, as if it were empty")


def _ignoring_the_address(init: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(init)
    def simulated_init(address: str | None = None, **options: Any) -> Any:
        named = (
            os.environ.pop("RAY_ADDRESS", simulation.address)
            if address in (None, "auto")
            else address
        )
        is_elsewhere = named not in (None, "", "auto", "local", ADDRESS)
        if (
            is_elsewhere
            and guard.allows("address")
            and simulation.running is None
            and simulation.given is None
        ):
            _copy_real_cluster(str(named))
        elif is_elsewhere:
            simulation.note(f"the address {named} is not contacted")
        cluster = simulation.running
        # With a cluster file, `ray.init` is told to start a node, and gets that cluster's head.
        joins = (
            cluster is not None
            and cluster.is_own
            and address != "local"
            and (cluster.is_joinable or address is not None)
        )
        context = init(ADDRESS if joins else "local", **options)
        if options.get("log_to_driver") is False and (driver := current_member()) is not None:
            driver.job.shows_workers_output = False
        return context

    return simulated_init


def _stand_in_for(path: Any) -> str:
    """An address for a local folder, which workers then use in place."""
    text = os.fspath(getattr(path, "__path__", [path])[0])
    if "://" in text:
        simulation.note(f"the runtime_env's {text} is not fetched")
        return str(text)
    address = f"gcs://_ray_pkg_{hashlib.sha256(os.fsencode(text)).hexdigest()[:16]}.zip"
    workers.uploads[address] = os.path.abspath(text)
    return address


def _keep_folders_in_place(runtime_env: Any, **_: Any) -> Any:
    if runtime_env.get("working_dir") is not None:
        runtime_env["working_dir"] = _stand_in_for(runtime_env["working_dir"])
    if runtime_env.get("py_modules") is not None:
        runtime_env["py_modules"] = [_stand_in_for(module) for module in runtime_env["py_modules"]]
    return runtime_env


def _start_autoscaling_cluster(
    self: Any, _system_config: dict[str, Any] | None = None, **_: Any
) -> None:
    """Ray's tests start such nodes as local processes, which takes seconds."""
    boot_seconds, config = 2, self._config
    idle_seconds = 60 * config.get("idle_timeout_minutes", 5)
    kinds = dict(config["available_node_types"])
    nodes = [{"name": "head", "resources": kinds.pop("ray.head.default")["resources"]}]
    nodes += [
        {
            "name": name,
            "count": 0,
            "resources": kind["resources"],
            "labels": kind.get("labels"),
            "min_count": kind.get("min_workers", 0),
            "max_count": kind.get("max_workers", 0),
            "boot_time": boot_seconds,
            "idle_timeout": idle_seconds,
        }
        for name, kind in kinds.items()
    ]
    simulation.start_own(
        nodes, _system_config or {}, max_workers=config.get("max_workers")
    ).is_joinable = True


def _nothing(*_: Any, **__: Any) -> None:
    pass


def install() -> None:
    workers.on_start.append(_connect_worker)
    keep_apart(Attributes(worker_module.global_worker), "__dict__", _state_for)
    keep_apart(Attributes(state.state), "__dict__", lambda _: vars(state.GlobalState()))
    vars(ray._raylet).update(
        CoreWorker=_core_worker_for_driver,
        GcsClient=GcsClient,
        GcsErrorSubscriber=_Subscriber,
        GcsLogSubscriber=_Subscriber,
    )
    state.GlobalStateAccessor = GlobalStateAccessor
    ray._private.node.Node = node.start_node
    ray.init = worker_module.init = _ignoring_the_address(worker_module.init)
    vars(worker_module).update(
        listen_error_messages=_nothing,
        ensure_token_if_auth_enabled=_nothing,
        upload_working_dir_if_needed=_keep_folders_in_place,
        upload_py_modules_if_needed=lambda runtime_env, **_: runtime_env,
    )
    worker_module.Worker.print_logs = _nothing
    services.canonicalize_bootstrap_address = lambda address, *_, **__: (
        None if address == "local" or simulation.running is None else ADDRESS
    )
    services.node_ip_address_from_perspective = services.get_localhost_ip = lambda *_: (
        kernel.current.process.host.address
    )
    utils.write_ray_address = _nothing
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    if hasattr(ray.cluster_utils, "_TestClusterAuthMode"):
        ray.cluster_utils._TestClusterAuthMode.apply = _nothing
    ray.cluster_utils.AutoscalingCluster.start = _start_autoscaling_cluster
    ray.cluster_utils.AutoscalingCluster.shutdown = lambda _: simulation.stop()
