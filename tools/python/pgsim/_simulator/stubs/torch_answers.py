"""The calls to torch that only set a worker up, answered from the simulated process."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from ..machine.kernel import kernel

# The calls that need a device or the other ranks.
GPU_CALL = re.compile(
    r"torch\.cuda\.|.*\.cuda$|.*\.(DistributedDataParallel|FullyShardedDataParallel|fully_shard)$"
    r"|torch\.distributed\.(all_|reduce|broadcast|gather|scatter|barrier|send|recv|new_group|.*device_mesh)"
)


def _own() -> dict[object, Any]:
    return kernel.current.process.locals


def _device_count() -> int:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (
        int(_own().get("gpus on its node", 0))
        if visible is None
        else len([id for id in visible.split(",") if id])
    )


def _init_process_group(
    backend: Any = None, *_: Any, rank: int = -1, world_size: int = -1, **__: Any
) -> None:
    _own()["process group"] = (
        rank if rank >= 0 else int(os.environ.get("RANK", 0)),
        world_size if world_size >= 0 else int(os.environ.get("WORLD_SIZE", 1)),
        str(backend or "nccl"),
    )


def _of_group(field: int) -> Callable[..., Any]:
    return lambda *_, **__: _own().get("process group", (0, 1, "nccl"))[field]


def _nothing(*_: Any, **__: Any) -> None:
    pass


ANSWERS: dict[str, Callable[..., Any]] = {
    # All processes share what an installed package concludes at its import.
    "torch.cuda.is_available": lambda: kernel.current.imports_shared or _device_count() > 0,
    "torch.cuda.device_count": _device_count,
    "torch.cuda.set_device": lambda device: _own().update({"device": device}),
    "torch.cuda.current_device": lambda: int(str(_own().get("device", 0)).rpartition(":")[2]),
    "torch.cuda.is_initialized": lambda: False,
    "torch.cuda.empty_cache": _nothing,
    "torch.cuda.manual_seed": _nothing,
    "torch.cuda.manual_seed_all": _nothing,
    "torch.distributed.is_available": lambda: True,
    "torch.distributed.is_nccl_available": lambda: True,
    "torch.distributed.init_process_group": _init_process_group,
    "torch.distributed.destroy_process_group": lambda *_: (
        _own().pop("process group", None) and None
    ),
    "torch.distributed.is_initialized": lambda: "process group" in _own(),
    "torch.distributed.get_rank": _of_group(0),
    "torch.distributed.get_world_size": _of_group(1),
    "torch.distributed.get_backend": _of_group(2),
}
