"""Other packages that Ray uses, where they would reach outside or share what they must not."""

from __future__ import annotations

import asyncio
import importlib
from typing import Any

from ..machine.errors import UnsupportedError
from ..machine.kernel import kernel
from ..machine.modules import after_import
from ..machine.process import keep_apart


class _GrpcServer:
    """Serve starts one even for calls through a handle. A real one polls in native code."""

    def __getattr__(self, name: str) -> Any:
        return lambda *_, **__: 9000

    async def start(self, *_: Any, **__: Any) -> None:
        pass

    stop = start

    async def wait_for_termination(self, timeout: float | None = None) -> None:
        await asyncio.Future()


class _GrpcChannel:
    def __getattr__(self, name: str) -> Any:
        def call(*_: Any, **__: Any) -> None:
            raise UnsupportedError("gRPC calls")

        return lambda *_, **__: call

    async def close(self, *_: Any) -> None:
        pass


def _keep_grpc_inside(aio: Any) -> None:
    aio.server = lambda *_, **__: _GrpcServer()
    aio.insecure_channel = lambda *_, **__: _GrpcChannel()


def _keep_validators_apart(validators: Any) -> None:
    """pydantic 1 refuses a validator's name twice, so a module could not be imported by each
    process.
    """
    keep_apart(vars(validators), "_FUNCS", lambda _: set())


def _report_no_spilling(internal_api: Any) -> None:
    """Ray Data asks after each dataset, which would open a real channel."""
    internal_api.get_memory_info_reply = lambda *_, **__: importlib.import_module(
        "ray.core.generated.node_manager_pb2"
    ).FormatGlobalMemoryInfoReply()


def _hide_workers_bars(tqdm_ray: Any) -> None:
    """A worker prints its progress in a form that only Ray's relay of logs can read."""
    show = tqdm_ray.tqdm._dump_state

    def dump_state(*arguments: Any, **keywords: Any) -> None:
        if kernel.current.process.is_driver:
            show(*arguments, **keywords)

    tqdm_ray.tqdm._dump_state = dump_state


def _refuse_jobs(sdk: Any) -> None:
    def refuse(*_: Any, **__: Any) -> None:
        raise UnsupportedError("the Jobs API; run the job's entrypoint on pgsim instead")

    sdk.JobSubmissionClient.__init__ = refuse


def install() -> None:
    after_import("ray._private.internal_api", _report_no_spilling)
    after_import("ray.experimental.tqdm_ray", _hide_workers_bars)
    after_import("ray.dashboard.modules.job.sdk", _refuse_jobs)
    after_import("grpc.aio", _keep_grpc_inside)
    after_import("pydantic.v1.class_validators", _keep_validators_apart)
