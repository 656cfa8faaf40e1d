"""Where torch is installed, it does the work on the CPU, and only its GPU calls are replaced."""

from __future__ import annotations

import functools
import sys
from typing import Any, NoReturn

from ..machine.errors import UnsupportedError
from . import stops
from .torch_answers import ANSWERS, GPU_CALL


def _stop(call: str, *_: object, **__: object) -> NoReturn:
    stops.park(call)


def stop_at_gpu_calls(torch: Any) -> None:
    for path, answer in ANSWERS.items():
        module, _, name = path.rpartition(".")
        setattr(sys.modules[module], name, answer)
    # Whatever puts a tensor on a GPU calls this first.
    torch.cuda._lazy_init = functools.partial(_stop, "torch.cuda")
    # Except for these, which a build for CPUs refuses outright.
    for name in "Stream", "Event", "CUDAGraph":
        getattr(torch.cuda, name).__new__ = functools.partial(_stop, f"torch.cuda.{name}")
    for name, value in list(vars(torch.distributed).items()):
        if (
            GPU_CALL.match(path := f"torch.distributed.{name}")
            and callable(value)
            and name.islower()
        ):
            setattr(torch.distributed, name, functools.partial(_stop, path))
    torch.nn.parallel.DistributedDataParallel.__init__ = functools.partial(
        _stop, "DistributedDataParallel"
    )


def refuse_process_groups(torch: Any) -> None:
    """Each rank would wait in native code for the others, which never get their turn."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise UnsupportedError(
            "torch.distributed.init_process_group; with --stub torch, "
            "workers go on to their first GPU call"
        )

    torch.distributed.init_process_group = refuse
