"""Puts the simulated machine under Python. It must come before Ray is imported."""

import functools
import gc
import resource

from . import (
    children,
    clocks,
    entropy,
    locks,
    logs,
    loops,
    modules,
    network,
    polling,
    signals,
    system,
    threads,
)


def install() -> None:
    # Cycles are collected at chosen moments, since a finalizer runs in whichever process has the
    # turn.
    gc.disable()
    for part in (
        locks,
        threads,
        clocks,
        entropy,
        loops,
        logs,
        modules,
        system,
        network,
        children,
        signals,
        polling,
    ):
        part.install()
    for name in entropy.SEEDED_LIBRARIES:
        modules.after_import(
            name, functools.partial(lambda name, _: entropy.seed_library(name), name)
        )
    # The log files of all workers are open in this one process.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
