"""Pickling, with Ray's own reducers for references and handles."""

from __future__ import annotations

import functools
import pickle
import traceback
from collections.abc import Callable
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError, RaySystemError, RayTaskError, UnserializableException

from ..machine.kernel import kernel
from .objects import Hold, Store, Value

# Each registers reducers for a package that has just been imported.
late_reducers: list[Callable[[], None]] = []


@functools.cache
def _shared_context() -> Any:
    return ray._private.serialization.SerializationContext(ray._private.worker.global_worker)


def context() -> Any:
    """One serves all processes, since it only registers reducers and keeps state for each
    thread.
    """
    while late_reducers and not kernel.current.imports_shared:
        late_reducers.pop()()
    return _shared_context()


def pack(value: object, store: Store) -> Value:
    serializer = context()
    buffers: list[pickle.PickleBuffer] = []
    serializer.set_in_band_serialization()
    try:
        data = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    finally:
        serializer.set_out_of_band_serialization()
        references = serializer.get_and_clear_contained_object_refs()
    entries = [
        store.entries.get(id) for id in sorted(reference.binary() for reference in references)
    ]
    return Value(
        data,
        [buffer.raw().tobytes() for buffer in buffers],
        [Hold(entry) for entry in entries if entry],
        isinstance(value, RayError),
        description=value.traceback_str if isinstance(value, RayTaskError) else "",
    )


def unpack(value: Value) -> Any:
    if value.make_error is not None:
        return value.make_error()
    try:
        return pickle.loads(value.data, buffers=value.buffers)
    except Exception as error:
        if value.description:
            return UnserializableException(value.description)
        return RaySystemError(error, traceback.format_exc())
