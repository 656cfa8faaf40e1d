"""A simulator of Ray's placement-group scheduler.

    result = pgsim.check(cluster="raycluster.yaml", job={"op": "vllm", "tensor_parallel_size": 4})
    assert result.always, result

A scenario is a path, a dictionary, or a list of those. `run`, `check` and `expand` also take the
path of a Ray program. Keyword arguments are the options of the command of the same name.
Bad input raises `InputError`.

PYTEST_DONT_REWRITE keeps pytest from warning when this package was imported before it.
"""

import importlib

from ._errors import Error, InputError, InternalError

# Every run of pytest imports this file on its way to the plug-in, so the rest loads at first use.
# So does every run of a wheel's command, which `typing` would slow.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._lab import Comparison, Packing, PackingRow, compare, pack
    from ._questions import (
        RAY_VERSION,
        __version__,
        check,
        expand,
        fit,
        import_cluster,
        run,
        size,
        snapshot,
    )
    from ._results import CheckResult, Result
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for home in "._questions", "._lab":
            found = vars(importlib.import_module(home, __name__))
            globals().update({key: found[key] for key in __all__ if key in found})
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "RAY_VERSION",
    "CheckResult",
    "Comparison",
    "Error",
    "InputError",
    "InternalError",
    "Packing",
    "PackingRow",
    "Result",
    "__version__",
    "check",
    "compare",
    "expand",
    "fit",
    "import_cluster",
    "pack",
    "run",
    "size",
    "snapshot",
]
