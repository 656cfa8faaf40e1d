"""Randomness that follows from the run's seed, with generators of each process's own."""

from __future__ import annotations

import os
import random
import sys
from typing import Any

from .clocks import Builtin
from .kernel import kernel
from .process import Process, swap_hooks

SEEDED_LIBRARIES = ("numpy.random", "torch")

_run_seed = 0
_seed_as_given = random.Random.seed
_source = random.Random(0)
# What imports draw must not shift the rest, since `check` makes them before its runs begin.
_source_for_imports = random.Random(0)


def begin(seed: int) -> None:
    global _run_seed
    _run_seed = seed
    _source.seed(seed)
    kernel.current.process.locals.pop(random.Random, None)
    for name in SEEDED_LIBRARIES:
        seed_library(name)


def random_bytes(count: int) -> bytes:
    return (_source_for_imports if kernel.current.imports_shared else _source).randbytes(count)


def _seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_as_given(self, random_bytes(16) if a is None else a, version)


def _own_generator() -> Any:
    own = kernel.current.process.locals
    if kernel.current.imports_shared:
        return _source_for_imports
    if random.Random not in own:
        own[random.Random] = random.Random()
    return own[random.Random]


def _numpy() -> Any:
    module = sys.modules.get("numpy.random")
    return module if hasattr(module, "set_bit_generator") else None


def _torch() -> Any:
    return vars(sys.modules["torch"]).get("default_generator") if sys.modules.get("torch") else None


def _seed_of(process: Process) -> int:
    return hash((process.pid, _run_seed)) % 2**32


def seed_library(name: str) -> None:
    """Once it is imported, since it takes its first seed from the system."""
    if name == "numpy.random" and (numpy := _numpy()):
        numpy.set_bit_generator(numpy.MT19937(_seed_of(kernel.current.process)))
    if name == "torch" and (generator := _torch()):
        generator.manual_seed(_seed_of(kernel.current.process))


def _swap_generators(old: Process, new: Process) -> None:
    if numpy := _numpy():
        old.locals["numpy"] = numpy.get_bit_generator()
        numpy.set_bit_generator(new.locals.get("numpy") or numpy.MT19937(_seed_of(new)))
    if generator := _torch():
        old.locals["torch"] = generator.get_state()
        if "torch" in new.locals:
            generator.set_state(new.locals["torch"])
        else:
            generator.manual_seed(_seed_of(new))


def install() -> None:
    def drawing(name: str) -> Builtin:
        return Builtin("random", name, lambda *a, **k: getattr(_own_generator(), name)(*a, **k))

    random.Random.seed = _seed  # type: ignore[method-assign]
    shared = vars(random)["_inst"]
    vars(random).update(
        {
            name: drawing(name)
            for name, value in vars(random).items()
            if getattr(value, "__self__", None) is shared
        }
    )
    vars(os).update(urandom=Builtin("os", "urandom", random_bytes))
    vars(random).update(_urandom=os.urandom)
    swap_hooks.append(_swap_generators)
