"""Puts the simulator under the real `ray` package."""

from __future__ import annotations

import functools
import importlib
import sys
import weakref
from typing import Any

import ray
from ray._private import accelerators, function_manager, serialization
from ray.cloudpickle import cloudpickle
from ray.util import serialization_addons

from ..machine.modules import after_import
from ..machine.process import keep_apart
from ..runtime import values
from ..runtime.members import current_member
from ..runtime.objects import Value
from ..runtime.simulation import simulation
from . import connecting, gcs, handles, libraries, state_api
from .submitting import Resources

_REDUCERS = {
    "pyarrow": ("ray._private.arrow_serialization", "_register_custom_datasets_serializers"),
    "pydantic": ("ray._common.pydantic_compat", "register_pydantic_serializers"),
    "starlette": ("ray.util.serialization_addons", "register_starlette_serializer"),
}


def _serialize(_: Any, value: object) -> Value:
    assert simulation.cluster is not None
    return values.pack(value, simulation.cluster.store)


def _deserialize(
    _: Any, objects: list[tuple[Value | None, bytes, None]], *__: Any, **___: Any
) -> list[Any]:
    return [value and values.unpack(value) for value, _, _ in objects]


def _replace_serialization() -> None:
    worker = ray._private.worker.Worker
    worker.get_serialization_context = lambda _: values.context()
    worker.deserialize_objects = _deserialize
    serialization.SerializationContext.serialize = _serialize
    # Ray's reducers for other packages would import all of them, which most programs never need.
    serialization_addons.apply = lambda _: None
    for package, (module, function) in _REDUCERS.items():
        after_import(package, functools.partial(_register_reducers, module, function))
    # It disassembles each function and class.
    function_manager.FunctionActorManager.compute_collision_identifier = lambda *_: b""
    # Or a class that is pickled by value would be one object in all processes.
    keep_apart(
        vars(cloudpickle), "_DYNAMIC_CLASS_TRACKER_BY_CLASS", lambda _: weakref.WeakKeyDictionary()
    )
    keep_apart(
        vars(cloudpickle), "_DYNAMIC_CLASS_TRACKER_BY_ID", lambda _: weakref.WeakValueDictionary()
    )


def _register_reducers(module: str, function: str, _: Any) -> None:
    values.late_reducers.append(
        lambda: getattr(importlib.import_module(module), function)(values.context())
    )


def _remember_stated_cpus() -> None:
    convert = ray._common.utils.resources_from_ray_options

    def resources_of(options: dict[str, Any]) -> Resources:
        resources = Resources(convert(options))
        resources.states_cpus = "CPU" in resources
        return resources

    ray._common.utils.resources_from_ray_options = resources_of


def _use_each_nodes_vendor() -> None:
    """Ray would look at this machine's devices."""
    managers = sorted(
        accelerators.get_all_accelerator_managers(), key=lambda manager: manager.__name__
    )
    by_resource = {manager.get_resource_name(): manager for manager in managers}
    by_resource["GPU"] = accelerators.NvidiaGPUAcceleratorManager
    for_gpus = {
        manager.get_visible_accelerator_ids_env_var(): manager
        for manager in managers
        if manager.get_resource_name() == "GPU"
    }
    for_gpus.pop("CUDA_VISIBLE_DEVICES", None)

    def manager_for(resource: str) -> Any:
        member = current_member()
        if resource == "GPU" and member is not None and member.node.device_variable in for_gpus:
            return for_gpus[member.node.device_variable]
        return by_resource.get(resource)

    accelerators.get_accelerator_manager_for_resource = manager_for
    names = sorted(by_resource)
    accelerators.get_all_accelerator_resource_names = lambda: names


def install() -> None:
    real_client = ray._raylet.GcsClient
    connecting.install()
    for name, module in list(sys.modules.items()):
        if (
            name.startswith("ray.")
            and module is not None
            and vars(module).get("GcsClient") is real_client
        ):
            vars(module)["GcsClient"] = gcs.GcsClient
    handles.install()
    libraries.install()
    _replace_serialization()
    _remember_stated_cpus()
    _use_each_nodes_vendor()
    after_import("ray.util.state.api", state_api.install)
